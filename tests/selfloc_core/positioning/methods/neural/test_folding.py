import numpy as np
import pytest
import torch

from selfloc_core.positioning.features.stream import Stream
from selfloc_core.positioning.filter.compiling import compiled
from selfloc_core.positioning.filter.network import network_estimate
from selfloc_core.positioning.methods.neural.folding import folded
from selfloc_core.positioning.methods.neural.network_method import repeatable
from selfloc_core.positioning.methods.neural.scaling import WRONG_FLOOR_M
from selfloc_core.positioning.methods.neural.student import StudentNetwork, StudentSettings
from selfloc_core.tables.scan_table import from_table
from tests.sites import GRID, stops, trained, walk

compiled_estimate = compiled(network_estimate)


@pytest.fixture(scope="module")
def stream():
    rng, table = np.random.default_rng(0), walk([(1, 1), (11, 7)], noise_m=0.5)
    signals = table.filter(regex=" rtt | rssi ").columns
    table[signals] = table[signals].mask(rng.random((len(table), len(signals))) < 0.2)
    table["time"] = np.cumsum(rng.choice([0.03, 0.2, 0.7, 20], len(table), p=[0.7, 0.2, 0.05, 0.05]))
    return Stream.of(from_table(table).scans, trained(stops(GRID), "knn").site)[0]


@pytest.mark.parametrize("settings", [StudentSettings(), StudentSettings(window=5, width=12, layers=3)])
def test_the_filter_gets_the_estimates_that_torch_gives(stream, settings):
    with repeatable(0), torch.no_grad():
        student = StudentNetwork(stream.site, settings)
        for tensor in student.network.state_dict().values():
            if tensor.is_floating_point():
                tensor += 0.2 * torch.randn_like(tensor).clamp(-2, 2)
    student.network.scaler.fit(stream.signals[:20])
    network, rows = folded(student.network, 1.0), np.arange(len(stream))
    stretches = [slice(row - stream.age[row], row + 1) for row in rows]
    found = [compiled_estimate(network, stream.signals[each], stream.time_s[each]) for each in stretches]
    expected = student.estimate(stream, rows)
    assert np.ptp(expected[:, 0]) > 0.1
    assert np.array([each.xy_m for each in found]) == pytest.approx(expected[:, :2], abs=2e-4)
    floor_miss_m = WRONG_FLOOR_M * (1 - expected[:, 2:].clip(0, 1))
    assert np.array([each.floor_miss_m for each in found]) == pytest.approx(floor_miss_m, abs=2e-3)

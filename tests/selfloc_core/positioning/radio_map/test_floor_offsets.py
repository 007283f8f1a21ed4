"""Two floors of the made-up mall, whose plans have their origins far apart."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.sparse import csr_array
from shapely.affinity import translate

from floorplans.georeference import Georeference
from floorplans.zones import Zone
from selfloc_core.evaluation.evaluate import Basis, Evaluation, held_out_scans, score
from selfloc_core.exchange.onnx_model.running import OnnxModel
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.file import model_from_bytes, model_to_bytes
from selfloc_core.positioning.radio_map.floor_offsets import fit_floor_offsets
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData
from selfloc_core.training.update import update_model
from tests.selfloc_core.exchange.test_onnx import assert_same_fixes, exported
from tests.selfloc_core.positioning.test_without_rtt import APS, AREA, TEST, on_floor, walks

SHIFT_M = (300, -120)
BELOW, ABOVE = on_floor(walks(14, seed=3)[0].query("x < 50"), "0"), on_floor(walks(14, seed=4)[0], "1")


def moved(table, shift_m):
    return table.assign(x=table["x"] + shift_m[0], y=table["y"] + shift_m[1])


def trained(shift_m):
    scans = from_table(pd.concat([BELOW, moved(ABOVE, shift_m)])).scans
    model = train(TrainingData(scans, {"0": AREA, "1": translate(AREA, *shift_m)}), TrainingOptions())
    return model_from_bytes(model_to_bytes(model))


@pytest.fixture(scope="module")
def aligned():
    return trained((0, 0))


@pytest.fixture(scope="module")
def shifted():
    return trained(SHIFT_M)


def median_error_m(model, table):
    fixes = model.locate(table)
    return np.hypot(fixes["x"] - table["x"], fixes["y"] - table["y"]).median()


def test_plans_that_line_up_share_an_origin(aligned):
    assert len(set(aligned.site.origins_m)) == 1


def test_a_shifted_plan_is_located_as_well_as_an_aligned_one(aligned, shifted):
    above, unsurveyed = on_floor(TEST, "1"), on_floor(TEST.query("x > 55"), "0")
    assert median_error_m(shifted, moved(above, SHIFT_M)) < 1.1 * median_error_m(aligned, above)
    assert median_error_m(shifted, unsurveyed) < 1.3 * median_error_m(aligned, unsurveyed)
    assert np.median(shifted.held_out.errors_m) < 1.2 * np.median(aligned.held_out.errors_m)


def test_a_fix_on_the_wrong_floor_errs_only_by_its_distance_across_the_building(shifted):
    below = on_floor(TEST.query("x < 50"), "0")
    mistaken = Evaluation(Basis.TEST, score(shifted, from_table(moved(below, SHIFT_M).assign(floor="1")).scans))
    assert mistaken.right_floor < 0.3
    assert mistaken.overall.mean_m < 10
    assert (shifted.held_out.floor != shifted.held_out.true_floor).any()
    validated = Evaluation(Basis.HELD_OUT, held_out_scans(shifted))
    np.testing.assert_allclose(validated.errors_m, shifted.held_out.errors_m, atol=1e-3)


def test_each_floor_places_the_radios_by_its_own_scans():
    mirrored = ABOVE.assign(x=80 - ABOVE["x"])
    scans = from_table(pd.concat([on_floor(ABOVE, "0"), mirrored.assign(recording=mirrored["recording"] + "m")])).scans
    below_m, above_m = train(TrainingData(scans), TrainingOptions("radio-map")).method.filter.map.rssi.radio_xy_m
    assert np.corrcoef(below_m[:, 0], above_m[:, 0])[0, 1] < -0.9
    assert np.corrcoef(below_m[:, 1], above_m[:, 1])[0, 1] > 0.9


def test_no_plan_is_shifted_if_some_positions_have_no_floor():
    scans = from_table(pd.concat([BELOW, moved(ABOVE, SHIFT_M), TEST])).scans
    assert len(set(TrainingData(scans).site(TrainingOptions()).origins_m)) == 1


def test_the_onnx_file_gives_positions_zones_and_degrees_on_each_floors_own_plan(shifted, tmp_path):
    east = Zone("East", translate(shapely.box(40, 0, 80, 50), *SHIFT_M))
    model = replace(shifted, atlas=Atlas({"1": (east,)}, {"1": Georeference.north_up(52.2, 0.12)}))
    fixes = assert_same_fixes(OnnxModel(exported(model, tmp_path / "mall.onnx")), model, on_floor(TEST, "1"))
    assert ((fixes["zone"] == "East") == (TEST["x"] > 40)).mean() > 0.7


def test_an_update_keeps_each_area_on_its_own_plan(shifted):
    new = pd.concat([on_floor(walks(6, seed=5)[0], "0"), on_floor(walks(6, seed=6)[0], "1")])
    site = update_model(shifted, from_table(new).scans).accepted_model().site
    assert translate(site.areas[1], *site.origin_of(1)).equals(translate(AREA, *SHIFT_M))


@pytest.mark.parametrize("seed", range(5))
def test_floors_join_through_their_neighbours_and_one_that_shares_no_radio_stays(seed):
    rng, floor = np.random.default_rng(seed), np.repeat(np.arange(4), 300)
    xy_m, shifts_m = rng.uniform(0, (80, 50), (len(floor), 2)), rng.normal(0, 200, (4, 2))
    strengths = 60 - 30 * np.log10(np.hypot(4, np.linalg.norm(xy_m[:, None] - APS, axis=2)) / 4)
    heard_on = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1)])[:, np.arange(len(APS)) % 3]
    offsets_m = fit_floor_offsets(csr_array(strengths * heard_on[floor]), xy_m + shifts_m[floor], floor, 4)
    np.testing.assert_allclose(offsets_m[:3] - offsets_m[1], shifts_m[:3] - shifts_m[1], atol=1)
    assert not offsets_m[3].any()

import datetime

import numpy as np
import pandas as pd
import pytest

from selfloc_core.errors import InputError
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.update import update_model
from tests.sites import APS, GRID, stops, trained, walk

RANGES = {"a": 1.4, "b": 11.7, "d": 7.4}
WALK = walk([(1, 1), (5, 1)])
SHOUTED = WALK.rename(columns=lambda name: name[0].upper() + name[1:] if name.split()[0] in APS else name)


@pytest.fixture(scope="module")
def model():
    return trained(stops(GRID[::3], scans=2))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"rtt": [1.4]}, "rtt is of type list"),
        ({"rssi": {"a": "-50 dBm"}}, r"rssi\['a'\] is of type str"),
        ({"rtt": RANGES, "time": datetime.datetime(2026, 1, 1)}, "time is of type datetime"),
        ({"rtt": RANGES, "time": np.inf}, "time is infinite"),
    ],
)
def test_a_wrong_scan_is_named_and_leaves_the_tracker_as_it_was(model, wrong, cause):
    tracker = model.tracker()
    with pytest.raises(InputError, match=cause):
        tracker.update(**wrong)
    assert tracker.update(RANGES, time=0) == model.tracker().update(RANGES, time=0)


def test_a_row_of_a_table_is_a_scan_too(model):
    assert model.tracker().update(pd.Series(RANGES | {"c": pd.NA}), time=np.int64(3)) == model.tracker().update(RANGES)


def test_only_a_table_can_be_located(model):
    with pytest.raises(InputError, match="pandas DataFrame"):
        model.locate([RANGES])


def test_an_ap_is_known_in_either_letter_case(model):
    pd.testing.assert_frame_equal(model.locate(SHOUTED), model.locate(WALK))
    first = model.locate(WALK)["x"][0]
    assert model.tracker().observe(next(iter(from_table(SHOUTED).scans))).x == pytest.approx(first)
    assert model.tracker().update({ap.upper(): m for ap, m in RANGES.items()}) == model.tracker().update(RANGES)
    assert update_model(model, from_table(SHOUTED).scans).changes.appeared == ()


def test_live_fixes_equal_batch_fixes_when_the_network_has_the_longer_window():
    network = {"window": 48, "width": 8, "epochs": 1, "pretraining_epochs": 0, "batch_size": 4}
    model = trained(stops(GRID[::6], scans=2), "selfloc", settings={"window": 1, "network": network})
    stop, tracker = stops([(5, 3)], scans=50, noise_m=0.2), model.tracker()
    live = [tracker.observe(scan).x for scan in from_table(stop).scans]
    assert live == pytest.approx(model.locate(stop)["x"].tolist(), abs=1e-5)


def test_an_update_from_test_scans_alone_says_why_it_has_nothing(model):
    with pytest.raises(InputError, match="test scans"):
        update_model(model, from_table(WALK.assign(role="test")).scans)


@pytest.mark.parametrize(("others", "unheard", "wifi_scan"), [(1, {}, True), (8, {}, False), (8, {"0": None}, True)])
def test_ranging_alone_is_no_wifi_scan_where_most_aps_do_not_range(others, unheard, wifi_scan):
    silent = {str(number): (number, 9) for number in range(others)}
    survey = stops(GRID[::3], scans=2, aps=APS | silent).drop(columns=[f"{ap} rtt (m)" for ap in silent])
    survey.loc[survey["x"] > 6, [f"{ap} rssi (dBm)" for ap in silent]] = np.nan
    model = trained(survey)
    tracker = model.tracker()
    fixes = [
        tracker.update({ap: row[f"{ap} rtt (m)"] for ap in APS}, {ap: row[f"{ap} rssi (dBm)"] for ap in APS} | unheard)
        for row in WALK.to_dict("records")
    ]
    recorded = model.locate(WALK.drop(columns="time").assign(**{"wifi scan": wifi_scan}))
    np.testing.assert_allclose([(fix.x, fix.y, fix.radius) for fix in fixes], recorded[["x", "y", "radius"]], atol=1e-4)


def test_a_tracker_looks_as_far_back_as_locate_to_tell_that_a_phone_has_moved(model):
    """The last scan is over 1.5 m from the median of the eight before it, but not from that of seven."""
    ranges_m = np.outer([0, 0, 0, 0, 0.4, 0.4, 0.4, 0.4, 1.8], [1, -1, 0.2]) + list(RANGES.values())
    tracker = model.tracker()
    *_, fix = (tracker.update(dict(zip(RANGES, scan, strict=True))) for scan in ranges_m)
    recorded = model.locate(pd.DataFrame(ranges_m, columns=[f"{ap} rtt (m)" for ap in RANGES]).assign(recording="r"))
    assert (fix.x, fix.y, fix.radius) == pytest.approx(tuple(recorded[["x", "y", "radius"]].iloc[-1]), abs=1e-4)

import numpy as np
import pandas as pd
import pytest

from selfloc_core.evaluation.assessment import Assessor
from selfloc_core.reporting.coverage import Coverage
from selfloc_core.reporting.kinds import LayerChoice, LayerKind
from selfloc_core.reporting.layers import LayerCache, NoLayerError
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.readings import FAILURE, Kind, Reading, Scan
from selfloc_core.survey import edits, floor_edits
from tests.kept_models import CORNERS, add, keep_model
from tests.sites import GRID, HALL, stops, trained


def draw(survey, kind, ap=None, floor="", draft=None):
    return LayerCache().layer(survey, LayerChoice(kind, ap), floor, Assessor().in_use(survey), draft)


def test_the_error_is_drawn_with_an_arrow_from_each_test_point_to_its_mean_fix(survey):
    add(survey, stops(GRID))
    model = keep_model(survey)
    assert "cross-validation" in draw(survey, LayerKind.ERROR).caption
    mislabelled = stops([(3, 3)], seed=1, role="test").assign(x=5)
    add(survey, mislabelled)
    layer = draw(survey, LayerKind.ERROR)
    fixes = model.locate(mislabelled)
    assert layer.caption == "Mean error at test points"
    assert layer.arrows_m == pytest.approx(np.array([[(5, 3), fixes[["x", "y"]].mean()]]))
    assert layer.heatmap.value_at((5, 3)) == pytest.approx(np.hypot(fixes["x"] - 5, fixes["y"] - 3).mean())
    assert layer.reading_at((5, 3)) == "error about 2.0 m"
    assert layer.reading_at((11, 7)) == ""
    assert layer.scale.ticks == {0: "0", 0.5: "3", 1: "≥6 m"}


def test_signal_layers_need_no_model_and_show_where_an_ap_is_not_heard(survey):
    table = pd.concat([stops(GRID), stops([(1, 1)], name="again")], ignore_index=True)
    table.loc[table["x"] > 8, ["a rtt (m)", "a rssi (dBm)"]] = np.nan
    add(survey, table)
    edits.rename_access_point("a", "Lobby").apply(survey)
    here = table[(table["x"] == 5) & (table["y"] == 5)]
    rssi, ranges = draw(survey, LayerKind.RSSI, "a"), draw(survey, LayerKind.RANGE, "a")
    assert rssi.caption == "Median RSSI of Lobby"
    assert rssi.heatmap.value_at((5, 5)) == pytest.approx(here["a rssi (dBm)"].median(), abs=0.5)
    assert ranges.heatmap.value_at((5, 5)) == pytest.approx(here["a rtt (m)"].median(), abs=0.1)
    assert (rssi.reading_at((11, 5)), ranges.reading_at((11, 5))) == ("not heard", "no range")
    nearest_m = draw(survey, LayerKind.RANGE).heatmap.value_at((5, 5))
    assert nearest_m == pytest.approx(here["e rtt (m)"].median(), abs=0.3)
    heard, counts = draw(survey, LayerKind.APS), draw(survey, LayerKind.SCANS)
    assert [heard.reading_at((x, 5)) for x in (3, 11)] == ["about 6 APs", "about 5 APs"]
    assert [counts.reading_at(xy_m) for xy_m in ((1, 1), (7, 5))] == ["about 16 scans", "about 8 scans"]
    with pytest.raises(NoLayerError, match="train a model"):
        draw(survey, LayerKind.ERROR)


def test_the_rssi_layer_draws_a_line_at_minus_67_dbm(survey):
    table = stops(GRID, scans=1)[["x", "y", "recording"]]
    add(survey, table.assign(**{"a rssi (dBm)": -55 - 2 * table["x"]}))
    layer = draw(survey, LayerKind.RSSI)
    assert layer.contour_m[:, 0] == pytest.approx(6, abs=0.1)
    assert np.ptp(layer.contour_m[:, 1]) > 6
    assert layer.scale.ticks[23 / 60] == "−67"


def test_an_ap_is_heard_if_it_answers_half_of_the_scans_that_ask_for_it():
    def ranged(ap, answers):
        return Reading(ap, Kind.RANGE_MC, range_m=4.0, rssi_dbm=-50) if answers else Reading(ap, Kind.RANGE_MC, FAILURE)

    rounds = [Scan(None, (ranged("steady", True), ranged("faint", number < 3))) for number in range(8)]
    scanned = [Reading(ap, Kind.WIFI_SCAN, rssi_dbm=dbm) for ap, dbm in (("printer", -70), ("faint", -90), ("zero", 0))]
    rounds.append(Scan(None, (ranged("faint", True), *scanned), wifi_scan=True))
    coverage = Coverage.of(Scans.of(rounds, x=1.0, y=1.0, role="train"))
    assert sorted(coverage.heard["ap"]) == ["printer", "steady"]
    assert coverage.aps("range_m") == ["steady"]


def test_the_expected_error_of_a_draft_covers_the_area_and_is_highest_far_from_the_points(survey):
    table = stops(CORNERS * (0.3, 1), noise_m=0.5)
    add(survey, table)
    floor_edits.set_area("", HALL).apply(survey)
    with pytest.raises(NoLayerError, match="needs a radio map"):
        draw(survey, LayerKind.EXPECTED)
    layer = draw(survey, LayerKind.EXPECTED, draft=trained(table))
    assert "a quick model: predicted, not measured" in layer.caption
    assert layer.heatmap.value_at((11, 4)) > layer.heatmap.value_at((2, 3))
    assert layer.heatmap.value_at((12.5, 4)) is None


def test_each_floor_has_its_own_layer_which_is_made_again_only_when_its_data_changes(survey):
    add(survey, stops(CORNERS, floor="1"))
    upstairs = add(survey, stops(CORNERS[:2], scans=3, floor="2", name="up"))
    cache = LayerCache()

    def counts(floor):
        return cache.layer(survey, LayerChoice(LayerKind.SCANS), floor, None)

    assert [counts(floor).reading_at((1, 1)) for floor in "12"] == ["about 8 scans", "about 3 scans"]
    assert counts("1") is counts("1")
    edits.switch(upstairs, on=False).apply(survey)
    with pytest.raises(NoLayerError, match="on this floor"):
        counts("2")

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import selfloc_core
from floorplans.zones import Zone, with_zones
from selfloc_core.exchange.exporting import export_model
from selfloc_core.live.presence import ZoneEvent
from selfloc_core.live.recorder import ReceivedScan
from selfloc_core.live.service import LiveService, Trackers, locate_in_job
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.tracker import Fix
from selfloc_core.positioning.zone_index import ZoneIndex
from selfloc_core.scans.readings import Scan
from selfloc_core.survey import floor_edits
from selfloc_core.survey.models import model_in_use
from selfloc_core.tables.scan_table import from_table
from tests.kept_models import add, file_in_use, keep_model
from tests.sites import GRID, stops, walk

HALVES = (Zone("West", shapely.box(-5, -5, 6, 20)), Zone("East", shapely.box(6, -5, 20, 20)))


def events_of(xs_m):
    """At five fixes a second. NaN is no fix."""
    fixes = iter(Fix() if np.isnan(x) else Fix(x, 0, 1.2, None, "ok", HALVES[int(x > 6)].name) for x in xs_m)
    service, events = LiveService(np.inf, lambda _: [next(fixes)]), []
    for number in range(len(xs_m)):
        service.submit(ReceivedScan("a", "a", Scan(None, ()), number / 5))
        events += [located.zone_event for located in service.locate(0) if located.zone_event]
    return [*events, service.forget("a")]


def test_a_phone_in_a_doorway_does_not_flicker_but_one_that_walks_through_is_noticed():
    in_doorway = 6 + 0.4 * np.sin(np.arange(1500) / 8) + np.random.default_rng(0).normal(0, 0.1, 1500)
    west, east = [2] * 10, [*np.linspace(6, 10, 20)]
    expected = [ZoneEvent(None, "West"), ZoneEvent("West", "East"), ZoneEvent("East", None)]
    assert events_of([*west, 9, *west, *in_doorway, *[np.nan] * 10, *east]) == expected
    assert events_of([*west, 5.9, *[6.1] * 80]) == expected
    assert events_of([*west, *[np.nan] * 80]) == [expected[0], ZoneEvent("West", None), None]


def test_the_zone_is_the_one_with_most_of_the_belief_on_its_floor():
    spread_m = np.zeros((3, 25, 2), np.float32)
    spread_m[:, :13, 0] = 2
    names = ZoneIndex([HALVES, ()]).names(np.array([0, 1, 0]), np.array([(5, 0), (5, 0), (np.nan, 0)]), spread_m)
    assert names.tolist() == ["East", None, None]


@given(st.integers(0, 1000))
def test_the_index_agrees_with_shapely_on_shapes_with_holes_and_parts(seed):
    rng = np.random.default_rng(seed)
    discs = shapely.buffer(shapely.points(rng.uniform(0, 10, (6, 2))), rng.uniform(0.5, 5, 6), quad_segs=2)
    zones, xy_m = with_zones((), list(map(Zone, "abcdef", discs))), rng.uniform(0, 10, (50, 2))
    names = ZoneIndex([zones]).names(np.zeros(50, int), xy_m, np.zeros((50, 25, 2), np.float32))
    assert names.tolist() == Atlas({"": zones}).zones_at([""] * 50, xy_m).tolist()


@pytest.mark.parametrize("method", ["knn", "radio-map"])
def test_an_exported_model_names_the_zones_that_were_drawn_after_training(survey, tmp_path, method):
    add(survey, stops(GRID))
    keep_model(survey, method)
    floor_edits.set_zones("", HALVES).apply(survey)
    export_model(survey, tmp_path / "site.model")
    assert b"West" not in file_in_use(survey)
    model, table = selfloc_core.load_model(tmp_path / "site.model"), walk([(1, 1), (11, 1), (11, 7)])
    fixes = model.locate(table)
    assert fixes["zone"].iloc[[0, -1]].tolist() == ["West", "East"]
    scans = [ReceivedScan("a", "a", scan) for scan in from_table(table).scans]
    assert [fix.zone for fix in Trackers(model)(scans)] == fixes["zone"].tolist()
    assert pd.isna(replace(model, atlas=Atlas()).locate(table)["zone"]).all()


def test_a_track_goes_on_through_an_edit_of_the_zones(survey):
    add(survey, stops(GRID))
    model, stored = keep_model(survey, "radio-map"), model_in_use(survey)
    scans = [ReceivedScan("a", "a", scan) for scan in from_table(walk([(1, 1), (3, 1)])).scans]
    locate_in_job(survey.path, stored, 0, scans[:-1])
    floor_edits.set_zones("", HALVES).apply(survey)
    (fix,) = locate_in_job(survey.path, stored, 1, scans[-1:])
    assert (fix.x, fix.zone) == (Trackers(model)(scans)[-1].x, "West")

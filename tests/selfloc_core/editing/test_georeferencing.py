import json

import numpy as np
import pandas as pd
import pytest
import shapely
from typer.testing import CliRunner

from android_bridge.publisher import FixMessage
from floorplans.area import read_area
from floorplans.georeference import Georeference
from floorplans.plan import Plan
from floorplans.transform import SimilarityTransform
from floorplans.zones import Zone, read_zones
from selfloc_core import load_model
from selfloc_core.editing import floor_layout
from selfloc_core.editing.georeferencing import align_floor, georeference_floors
from selfloc_core.errors import InputError
from selfloc_core.exchange.merging import merge_survey
from selfloc_core.exchange.placing import in_metres
from selfloc_core.exchange.sharing import share_survey
from selfloc_core.live.recorder import ReceivedScan
from selfloc_core.scans.readings import Scan
from selfloc_core.survey import floor_edits
from selfloc_core.survey.survey import Survey
from survey_app.cli.main import app
from tests.kept_models import add, keep_model
from tests.plan_files import encoded, picture, with_width
from tests.sites import APS, GRID, stops

PLAN = with_width(Plan("plan.png", encoded(picture())), 24)
SANTIAGO = Georeference.north_up(-33.45, -70.66)
POINTS = [
    word for xy in ((-2, 0), (24, 0), (24, 14)) for word in ("--point", *map(str, (*xy, *SANTIAGO.degrees_at(*xy))))
]


@pytest.fixture
def site(survey):
    floor_layout.start_floor("1", PLAN).apply(survey)
    georeference_floors(["1"], SANTIAGO).apply(survey)
    return survey


def corners_deg(survey, floor="1"):
    corners_m = survey.plan(floor).frame.to_metres([(0, 0), (500, 300)])
    return pytest.approx(survey.floor(floor).georeference.to_degrees(corners_m), abs=1e-9)


def selfloc(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_the_plan_stays_where_it_is_on_earth_when_it_is_turned_and_rescaled(site):
    before = corners_deg(site)
    undo = floor_layout.rotate(site, "1", PLAN, 37).apply(site)
    assert corners_deg(site).expected == before
    undo.apply(site)
    assert site.floors()[0].georeference == SANTIAGO
    floor_layout.rescale(site, "1", PLAN, 0.1).apply(site)
    assert corners_deg(site).expected == before


def test_share_and_merge_carry_it_and_removing_the_floor_forgets_it(site, tmp_path):
    share_survey(site, tmp_path / "shared.survey")
    with Survey(tmp_path / "shared.survey") as shared, Survey.create(tmp_path / "turned.survey") as turned:
        assert shared.floors()[0].georeference == SANTIAGO
        floor_layout.start_floor("1", PLAN).apply(turned)
        floor_layout.rotate(turned, "1", PLAN, 90).apply(turned)
        merge_survey(turned, site.path)
        assert corners_deg(turned).expected == corners_deg(site)
    floor_edits.remove_floor(site, "1").apply(site)
    assert not site.database.execute("SELECT 1 FROM floors WHERE georeference NOT NULL")


def test_a_survey_with_another_origin_is_merged_by_its_georeference(site, tmp_path):
    with Survey.create(tmp_path / "other.survey") as other:
        add(other, stops([(1, 2)], floor="1"))
        georeference_floors(["1"], Georeference.north_up(*SANTIAGO.degrees_at(10, 5))).apply(other)
    merge_survey(site, other.path)
    assert site.recordings()[["x", "y"]].to_numpy() == pytest.approx(np.array([(11, 7)]), abs=1e-3)


@pytest.mark.parametrize("known", ["1", "2"])
def test_floors_share_a_georeference_once_they_are_aligned(survey, known):
    elsewhere = SimilarityTransform.about((50, 9), angle_deg=30)
    floor_layout.start_floor("1", PLAN).apply(survey)
    floor_layout.start_floor("2", PLAN.with_frame(elsewhere.frame(PLAN.frame))).apply(survey)
    with pytest.raises(InputError, match="own origins"):
        selfloc("georeference", survey.path, *POINTS)
    assert "No georeference" not in selfloc("georeference", survey.path, *POINTS, "--floor", known)
    assert selfloc("georeference", survey.path).count("No georeference") == 1
    before = corners_deg(survey, known)

    align_floor(survey, "2", "1", elsewhere.inverse).apply(survey)
    assert corners_deg(survey, "1").expected == before
    assert corners_deg(survey, "2").expected == before


def test_the_command_takes_negative_coordinates_and_shows_the_misfit(site):
    floor_edits.add_floor(site, "2", 3).apply(site)
    assert "No georeference" in selfloc("georeference", site.path, "--remove")
    printed = selfloc("georeference", site.path, *POINTS)
    assert printed.startswith("Floor 1, Floor 2: Around 33.44996° S, 70.65984° W.")
    assert "0.00 m off" in printed
    assert site.floors()[1].georeference.degrees_at(5, 5) == pytest.approx(SANTIAGO.degrees_at(5, 5), abs=1e-9)


def test_geojson_is_in_degrees_unless_that_is_unwanted_or_impossible(site, tmp_path):
    out, area = tmp_path / "site.geojson", site.floors()[0].area
    assert "in degrees" in selfloc("export", site.path, out)
    written = json.loads(out.read_text())
    shape = shapely.geometry.shape(written["features"][0]["geometry"])
    assert not {"crs", "frame"} & set(written)
    assert all(shapely.is_ccw(shapely.get_exterior_ring(shapely.get_parts(shape))))
    back = shapely.transform(shape, lambda lon_lat: SANTIAGO.to_metres(np.fliplr(lon_lat)))
    assert shapely.hausdorff_distance(back, area) < 1e-3

    floor_edits.set_zones("1", zones := (Zone("Ward", shapely.box(0, 0, 5, 5)),)).apply(site)
    for option in ("--pseudonyms", "--metres"):
        selfloc("export", site.path, out, option)
        assert read_area(out).equals(area)
        assert ("Ward" in out.read_text()) == (option == "--metres")
    assert read_zones(out)[0].shape.equals(zones[0].shape)
    floor_layout.start_floor("2", PLAN).apply(site)
    assert "in metres, since these floors have no georeference: '2'" in selfloc("export", site.path, out)


def test_a_plan_in_degrees_georeferences_its_floor(survey, tmp_path):
    corners_deg = SANTIAGO.to_degrees([(0, 0), (30, 0), (30, 20), (0, 20)])
    (tmp_path / "plan.geojson").write_text(shapely.to_geojson(shapely.Polygon(np.fliplr(corners_deg))))
    selfloc("plan", survey.path, tmp_path / "plan.geojson")
    assert survey.floors()[0].georeference.degrees_at(30, 20) == pytest.approx(tuple(corners_deg[2]), abs=1e-8)


def test_fixes_get_degrees_with_no_retraining_and_a_model_file_keeps_them(survey, tmp_path):
    upstairs = stops(GRID, floor="2", name="up", aps={f"{ap}2": xy for ap, xy in APS.items()})
    add(survey, table := pd.concat([stops(GRID, floor="1"), upstairs], ignore_index=True))
    assert keep_model(survey).locate(table)["latitude"].isna().all()
    georeference_floors(["1"], SANTIAGO).apply(survey)
    selfloc("export", survey.path, tmp_path / "site.model")
    model = load_model(tmp_path / "site.model")

    fixes = model.locate(table)
    assert list(fixes)[-2:] == ["latitude", "longitude"]
    known = fixes[fixes["floor"] == "1"]
    assert known[["latitude", "longitude"]].to_numpy() == pytest.approx(
        SANTIAGO.to_degrees(known[["x", "y"]]), abs=1e-9
    )
    assert fixes["latitude"].count() == len(known) == len(table) / 2

    tracker, received = model.tracker(), ReceivedScan("id", "phone", Scan(1.0, ()))
    assert FixMessage.of(received, tracker.update()).latitude is None
    fix = tracker.update(rtt={ap: table[f"{ap} rtt (m)"][0] for ap in APS})
    message = FixMessage.of(received, fix)
    assert (message.latitude, message.longitude) == pytest.approx(SANTIAGO.degrees_at(fix.x, fix.y), abs=1e-8)


def test_aligning_imported_points_moves_only_a_georeference_that_came_with_them(survey):
    shift = SimilarityTransform(shift=5 + 2j)
    floor_edits.add_floor(survey, "1", 0).apply(survey)
    in_metres(survey, pd.DataFrame({"floor": ["1"], "latitude": 52.0, "longitude": 4.0}), "log")
    floor_layout.align_imported(survey, "1", shift).apply(survey)
    assert survey.floors()[0].georeference.degrees_at(5, 2) == pytest.approx((52, 4), abs=1e-9)
    georeference_floors(["1"], SANTIAGO).apply(survey)
    floor_layout.align_imported(survey, "1", shift).apply(survey)
    assert survey.floors()[0].georeference == SANTIAGO


def test_zones_in_degrees_are_placed_by_the_georeference(site, tmp_path):
    floor_edits.set_zones("1", [ward := Zone("Ward", shapely.box(3, 3, 8, 5))]).apply(site)
    selfloc("export", site.path, tmp_path / "site.geojson")
    selfloc("zones", site.path, tmp_path / "site.geojson", "--remove", "Ward")
    assert site.floors()[0].zones[0].shape.hausdorff_distance(ward.shape) < 1e-3

import json
from itertools import combinations

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from floorplans.grid import Grid
from floorplans.plan import Plan
from floorplans.zones import Zone, with_zones, zones_from_json, zones_to_json
from selfloc_core.editing import floor_layout, zoning
from selfloc_core.exchange.merging import merge_survey
from selfloc_core.exchange.sharing import share_survey
from selfloc_core.planning.route import plan_route
from selfloc_core.scans.batch import Role
from selfloc_core.survey import floor_edits
from selfloc_core.survey.erasing import erase_deleted
from selfloc_core.survey.floor_map import read_floor_map
from selfloc_core.survey.floors import Note
from selfloc_core.survey.survey import Survey
from survey_app.cli.main import app
from tests.plan_files import encoded, picture, with_width

PLAN = with_width(Plan("plan.png", encoded(picture())), 24)
WARD, HALL = Zone("Ward", shapely.box(2, 2, 8, 12)), Zone("Hall", shapely.box(8, 2, 22, 12))
boxes = st.builds(lambda x, y, w, h: shapely.box(x, y, x + w, y + h), *[st.integers(1, 6)] * 4)
zone_lists = st.lists(st.builds(Zone, st.sampled_from("abcde"), boxes), max_size=4, unique_by=lambda zone: zone.name)


def floor_of(survey):
    return survey.floor("")


def areas(survey):
    return {zone.name: round(zone.shape.area, 6) for zone in floor_of(survey).zones}


@pytest.fixture
def site(survey):
    floor_edits.set_plan("", PLAN).apply(survey)
    floor_edits.set_zones("", [WARD, HALL]).apply(survey)
    floor_edits.set_notes("", [Note((3, 3), "Ask the night nurse")]).apply(survey)
    floor_edits.set_no_standing("", shapely.box(4, 4, 5, 5)).apply(survey)
    return survey


@given(zone_lists, zone_lists)
def test_zones_never_overlap_and_cover_all_that_was_added(first, second):
    zones = with_zones(with_zones((), first), second)
    assert all((a.shape & b.shape).area == 0 for a, b in combinations(zones, 2))
    new = shapely.union_all([zone.shape for zone in zones if zone.name in {each.name for each in second}])
    assert new.area == shapely.union_all([zone.shape for zone in second]).area
    assert zones_from_json(zones_to_json(zones)) == zones


def test_adding_joining_and_removing_can_be_undone(site):
    before = floor_of(site)
    undos = [zoning.add_zones(before, [Zone("Desk", shapely.box(7, 2, 9, 4))]).apply(site)]
    assert areas(site) == {"Ward": 58, "Hall": 138, "Desk": 4}
    undos.append(zoning.rename_zone(floor_of(site), "Desk", " Ward ").apply(site))
    undos.append(zoning.remove_zones(floor_of(site), ["Hall"]).apply(site))
    assert areas(site) == {"Ward": 62}
    for undo in reversed(undos):
        undo.apply(site)
    assert floor_of(site) == before


def test_markings_keep_their_place_on_a_plan_that_is_turned_and_rescaled(site):
    def pixels():
        floor = floor_of(site)
        corners_m = shapely.get_coordinates([*(zone.shape for zone in floor.zones), floor.no_standing])
        return site.plan("").frame.to_pixels([*corners_m, floor.notes[0].xy_m])

    before = pixels()
    floor_layout.rotate(site, "", site.plan(""), 33).apply(site)
    floor_layout.rescale(site, "", site.plan(""), 2 * PLAN.frame.metres_per_pixel).apply(site)
    np.testing.assert_allclose(pixels(), before)
    assert areas(site) == {"Ward": 240, "Hall": 560}


def test_a_merge_takes_zones_where_there_are_none_and_names_the_conflicts(site, tmp_path):
    site.database.write_compact_copy(tmp_path / "other.survey")
    with Survey(tmp_path / "other.survey") as other:
        zoning.rename_zone(floor_of(other), "Ward", "Station").apply(other)
        zoning.add_zones(floor_of(other), [Zone("Porch", shapely.box(8, 0, 10, 2))]).apply(other)
        floor_layout.rotate(other, "", other.plan(""), 90).apply(other)
    before = floor_of(site)
    result = merge_survey(site, tmp_path / "other.survey")
    assert areas(site) == {"Ward": 60, "Hall": 140, "Porch": 4}
    assert floor_of(site).notes == before.notes
    assert any("Station" in warning for warning in result.cautions)
    result.undo.apply(site)
    assert floor_of(site) == before


def test_a_shared_copy_has_the_zones_but_no_note_and_nothing_removed(site, tmp_path):
    zoning.remove_zones(floor_of(site), ["Ward"]).apply(site)
    share_survey(site, tmp_path / "copy.survey")
    with Survey(tmp_path / "copy.survey") as copy:
        assert floor_of(copy).zones == (HALL,)
    assert b"night nurse" not in (tmp_path / "copy.survey").read_bytes()
    erase_deleted(site)
    site.close()
    assert b'"Ward"' not in site.path.read_bytes()


def test_the_command_adds_lists_and_refuses(site, tmp_path):
    def run(*words, features=None):
        if features:
            members = [{"type": "Feature", "geometry": s.__geo_interface__, "properties": p} for p, s in features]
            (file := tmp_path / "z.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": members}))
            words = (str(file), *words)
        result = CliRunner().invoke(app, ["zones", str(site.path), *words])
        return result.output if result.exit_code == 0 else f"Refused: {result.exception}"

    twice = [({"name": 101}, shapely.box(2, 2, 3, 3)), ({"Name": 101.0}, shapely.box(4, 2, 5, 3))]
    assert "outside" in run(features=[*twice, ({"name": "病房"}, shapely.box(2000, 0, 2002, 2))])
    assert (after := areas(site)) == {"Ward": 58, "Hall": 140, "101": 2, "病房": 4}
    assert "has no name" in run("--remove", "Hall", features=[({}, WARD.shape)])
    assert "in degrees" in run(features=[({"name": "a"}, shapely.box(8, 50, 8.001, 50.001))])
    assert "encloses nothing" in run(features=[({"name": "a"}, WARD.shape), ({"name": "b"}, WARD.shape)])
    assert "floors 1, 2" in run(features=[({"name": "a", "floor": n}, WARD.shape) for n in (1, 2)])
    assert "no zone 'Attic'" in run("--remove", "Attic")
    assert areas(site) == after
    listed = run("--remove", "Hall")
    assert "Ward" in listed
    assert "Hall" not in listed


def test_a_zone_that_the_grid_misses_gets_a_point_on_the_route(site):
    floor_edits.set_area("", shapely.box(2, 2, 22, 12)).apply(site)
    floor_edits.set_grid("", Grid(4, (6, 6))).apply(site)
    zoning.add_zones(floor_of(site), [Zone("Store", shapely.box(19, 3, 21, 5))]).apply(site)
    route = plan_route(read_floor_map(site), Role.TRAIN, [], None, None)
    assert {point.name: point.xy_m for point in route}["Store"] == pytest.approx((20, 4), abs=0.01)


def test_a_merge_does_not_bring_back_a_zone_that_was_removed(survey, tmp_path):
    zones = [Zone("Ward", shapely.box(0, 0, 4, 4)), Zone("Lab", shapely.box(4, 0, 8, 4))]
    with Survey.create(tmp_path / "other.survey") as other:
        floor_edits.set_zones("", zones).apply(other)
    floor_edits.set_area("", shapely.box(0, 0, 8, 4)).apply(survey)
    floor_edits.set_zones("", zones[:1]).apply(survey)
    zoning.remove_zones(survey.floors()[0], ["Ward"]).apply(survey)
    assert merge_survey(survey, other.path).cautions == []
    assert [zone.name for zone in survey.floors()[0].zones] == ["Lab"]

import io
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image

from floorplans.frame import rotation
from floorplans.grid import Grid
from floorplans.plan import Plan
from selfloc_core.editing.replay import create_replay, recorded_targets
from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role
from selfloc_core.scans.readings import Kind, Reading, Scan
from selfloc_core.survey import edits, floor_edits
from selfloc_core.survey.floor_map import read_floor_map
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.points import State
from selfloc_core.survey.recording import Target, append_scans, begin_capture
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.scan_table import from_table
from tests.motion import walking
from tests.plan_files import with_width
from tests.sites import walk

SCAN = Scan(None, (Reading("ap", Kind.RANGE, range_m=3),))


def capture(survey, xy_m, role=Role.TRAIN, *, name="", floor="", scans=2):
    ids = begin_capture(survey, Target(name, floor, xy_m, role), {"a": "A", "b": "B"}, 0).recording_ids.values()
    append_scans(survey, [(recording, sequence, SCAN) for recording in ids for sequence in range(scans)])
    return list(ids)


def states(survey, **options):
    return {point.name: point.state for point in read_floor_map(survey, **options).points}


@pytest.fixture
def plan():
    data = io.BytesIO()
    Image.new("RGB", (80, 40)).save(data, "PNG")
    return Plan("plan.png", data.getvalue())


@pytest.fixture
def gridded(survey):
    """Five cells in a row, at x = 1, 3, 5, 7 and 9."""
    floor_edits.set_area("", shapely.box(0, 0, 10, 2)).apply(survey)
    floor_edits.set_grid("", Grid(2, (1, 1))).apply(survey)
    return survey


def test_cells_take_the_state_of_the_scans_on_them(gridded):
    capture(gridded, (1.01, 1))
    capture(gridded, (3, 1), Role.TEST)
    edits.switch(capture(gridded, (5, 1)), on=False).apply(gridded)
    edits.discard(capture(gridded, (7, 1))).apply(gridded)
    capture(gridded, (9, 1), scans=0)
    capture(gridded, (2, 1.5), name="Door")
    capture(gridded, None)
    assert states(gridded) == {
        "A1": State.CAPTURED,
        "B1": State.TEST,
        "C1": State.OFF,
        "D1": State.TO_DO,
        "E1": State.TO_DO,
        "Door": State.CAPTURED,
    }


def test_a_point_gathers_every_visit_and_keeps_its_role(gridded):
    ids = capture(gridded, (1, 1)) + capture(gridded, (1, 1))
    points = read_floor_map(gridded).points
    done, free = points.at((1.9, 0.1), Role.TEST), points.at((2.1, 0.1), Role.TEST)
    assert (done.recording_ids, done.scans) == (tuple(ids), 8)
    assert [point.target("", Role.TEST).role for point in (done, free)] == [Role.TRAIN, Role.TEST]
    assert points.at((1, 2.1), Role.TRAIN) is None


@pytest.mark.parametrize("angle_deg", [0, 30, -40])
def test_every_spot_of_a_turned_grid_is_in_a_cell_and_the_arrows_reach_the_next(survey, angle_deg):
    floor_edits.set_area("", shapely.box(-9, -9, 9, 9)).apply(survey)
    floor_edits.set_grid("", Grid(2, (0, 0), angle_deg)).apply(survey)
    points = read_floor_map(survey).points
    assert all(points.at((x, y), Role.TRAIN) for x, y in np.random.default_rng(0).uniform(-5, 5, (200, 2)))
    assert points.beside((0, 0), (1, 0)).xy_m == pytest.approx(2 * np.array([1, 0]) @ rotation(angle_deg))


def test_an_empty_survey_has_an_empty_floor_of_some_size(survey):
    floor_map = read_floor_map(survey)
    assert floor_map.points.at((0, 0), Role.TRAIN) is None
    assert shapely.box(*floor_map.bounds_m()).area > 0


def test_a_grid_covers_the_area_or_else_the_picture(survey, plan):
    floor_edits.set_plan("", with_width(plan, 8)).apply(survey)
    floor_edits.set_grid("", Grid(1, (0.5, 0.5))).apply(survey)
    assert len(states(survey)) == 8 * 4
    floor_edits.set_area("", shapely.box(0, 0, 3, 2)).apply(survey)
    assert len(states(survey)) == 3 * 2


def test_a_rehearsal_offers_just_the_recorded_points(gridded, plan, tmp_path):
    floor_edits.set_plan("", with_width(plan, 10)).apply(gridded)
    capture(gridded, (1, 1), name="Desk")
    capture(gridded, (1, 1), Role.TEST, name="Desk again")
    capture(gridded, (4, 4), name="Attic", floor="2")
    edits.switch(capture(gridded, (5, 1)), on=False).apply(gridded)
    floor_edits.change_floor(gridded, "2", "2", 3.5).apply(gridded)
    suggested = recorded_targets(gridded)
    create_replay(gridded, tmp_path / "again.survey")

    with Survey(tmp_path / "again.survey") as rehearsal:
        floor_map = read_floor_map(rehearsal, suggested=suggested)
        assert (floor_map.plan, floor_map.floor.area) == (gridded.plan(""), shapely.box(0, 0, 10, 2))
        assert (floor_map.floor_names, floor_map.counts.scans) == (("", "2"), 0)
        assert [floor.elevation_m for floor in rehearsal.floors()] == [0, 3.5]
        assert floor_map.points.at((1, 1), Role.TEST).name == "Desk again"
        capture(rehearsal, (1, 1))
        assert states(rehearsal, suggested=suggested) == {"Desk": State.CAPTURED, "Desk again": State.TEST_TO_DO}
        assert np.array_equal(read_floor_map(rehearsal, "2", suggested).points.xy_m, [(4, 4)])


def test_a_rehearsal_begins_with_the_walks_even_if_there_is_a_point(survey, tmp_path):
    route = [(0, 0, 0), (8, 10, 0)]
    scans = replace(
        from_table(walk([(0, 0), (10, 0)]).assign(recording="lap", device="A")).scans,
        motion={("lap", "A"): walking(route)},
    )
    add_scans(survey, scans)
    capture(survey, (3, 3))
    create_replay(survey, tmp_path / "again.survey")
    with Survey(tmp_path / "again.survey") as rehearsal:
        copied = load_scans(rehearsal)
    assert (len(recorded_targets(survey)), len(copied), list(copied.motion)) == (1, len(scans), [("lap", "A")])


def test_a_survey_without_points_cannot_be_rehearsed(survey):
    capture(survey, None)
    with pytest.raises(InputError, match="no points to replay"):
        recorded_targets(survey)

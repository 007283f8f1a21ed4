from functools import partial

import numpy as np
import pandas as pd
import pytest
import shapely

from floorplans.drawing import MarkedAccessPoint
from floorplans.grid import Grid
from floorplans.plan import Plan
from floorplans.transform import SimilarityTransform
from selfloc_core.editing import floor_layout
from selfloc_core.errors import InputError
from selfloc_core.exchange.importing import import_scans, read_incoming
from selfloc_core.survey import edits, floor_edits
from selfloc_core.survey.floor_map import read_floor_map
from selfloc_core.survey.floors import Floor
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.moving import live_models
from selfloc_core.survey.recording import Target, begin_capture
from selfloc_core.survey.survey import Pin
from tests.plan_files import encoded, picture, with_width

PLAN = with_width(Plan("plan.png", encoded(picture())), 24)


@pytest.fixture
def site(survey, tmp_path):
    """Floor 1 has an imported stop and walk, a capture with a waypoint, a pin and a model. Floor 2 has a stop."""
    floor_layout.start_floor("1", PLAN).apply(survey)
    floor_edits.set_grid("1", Grid(1, (0.5, 0.5))).apply(survey)
    columns = {"x": [4.5, 5, 6, 9], "y": [4.5, 7, 8, 9], "recording": [*"swwt"], "time": range(4), "floor": [*"1112"]}
    pd.DataFrame({"ap1 rtt (m)": 3.0, **columns}).to_csv(tmp_path / "scans.csv", index=False)
    import_scans(survey, [read_incoming(tmp_path / "scans.csv")])
    capture = begin_capture(survey, Target("Desk", "1", (16.5, 3.5)), {"key": "phone"}, 0)
    survey.database.execute("INSERT INTO waypoints (capture_id, time_s, x, y) VALUES (?, 0, 8, 3)", capture.id)
    survey.database.execute("INSERT INTO models (trained_s, file) VALUES (0, x'00')")
    edits.pin_access_point("ap1", Pin("1", (3, 11))).apply(survey)
    return survey


def everything(survey):
    tables = ("recordings", "walk_labels", "waypoints", "access_points", "models")
    rows = [survey.database.execute(f"SELECT * FROM {table}") for table in tables]
    return rows, survey.floors(), survey.plan("1")


def spots_on_the_picture(survey):
    floor, labels = survey.floor("1"), load_scans(survey).rows.query("floor == '1'")
    spots_m = [
        labels[["x", "y"]],
        survey.recordings().query("point == 'Desk'")[["x", "y"]],
        survey.database.execute("SELECT x, y FROM waypoints"),
        [survey.pins()["ap1"].xy_m],
        shapely.get_coordinates(floor.area),
        floor.grid.cells(floor.area).xy_m,
    ]
    return survey.plan("1").frame.to_pixels(np.vstack(spots_m)), floor.grid.cells(floor.area).names


@pytest.mark.parametrize(
    ("move", "amount"), [(floor_layout.rotate, 90), (floor_layout.rotate, -31.7), (floor_layout.rescale, 0.13)]
)
def test_everything_keeps_its_spot_of_the_building_and_undo_is_exact(site, move, amount):
    before, (spots_px, names) = everything(site), spots_on_the_picture(site)
    undo = move(site, "1", PLAN, amount).apply(site)
    assert site.plan("1").frame != PLAN.frame
    assert spots_on_the_picture(site) == (pytest.approx(spots_px, abs=1e-6), names)
    assert load_scans(site).rows.query("floor == '2'")[["x", "y"]].to_numpy().tolist() == [[9, 9]]
    assert live_models(site.database) == []
    after, redo = everything(site), undo.apply(site)
    assert everything(site) == before
    redo.apply(site)
    assert everything(site) == after


def test_aligning_moves_only_what_was_imported(site):
    floor_layout.align_imported(site, "1", SimilarityTransform(shift=1)).apply(site)
    assert load_scans(site).rows["x"].tolist() == [5.5, 6, 7, 9]
    assert site.recordings().query("point == 'Desk'")["x"].tolist() == [16.5]
    assert site.database.value("SELECT x FROM waypoints") == 8


@pytest.mark.parametrize(("factor", "pitch_m"), [(1.7, 1), (100, 50), (0.001, 1)])
def test_with_no_points_a_new_scale_keeps_the_pitch_if_that_still_makes_a_grid(survey, factor, pitch_m):
    floor_layout.start_floor("", PLAN).apply(survey)
    floor_layout.rescale(survey, "", PLAN, 0.05 * factor).apply(survey)
    assert read_floor_map(survey).floor.grid.pitch_m == pitch_m


@pytest.mark.parametrize(("pitch_m", "complaint"), [(900, "No cell"), (0.05, "is the most")])
def test_a_useless_grid_is_refused(pitch_m, complaint):
    with pytest.raises(InputError, match=complaint):
        floor_layout.change_grid(Floor(""), PLAN, pitch_m=pitch_m)


def test_a_floor_can_take_the_name_of_one_that_was_removed_and_give_it_back(site):
    floor_edits.add_floor(site, "Roof", 9).apply(site)
    before = everything(site)
    undo_removal = floor_edits.remove_floor(site, "Roof").apply(site)
    undo_renaming = floor_edits.change_floor(site, "1", "Roof", 3).apply(site)
    assert [(floor.name, floor.elevation_m) for floor in site.floors()] == [("2", 0), ("Roof", 3)]
    assert (site.plan("Roof"), site.pins()["ap1"].floor, live_models(site.database)) == (PLAN, "Roof", [])
    undo_renaming.apply(site)
    undo_removal.apply(site)
    assert everything(site) == before


@pytest.mark.parametrize(
    "move",
    [
        lambda site: floor_layout.rotate(site, "1", PLAN, 90),
        lambda site: floor_edits.change_floor(site, "1", "Roof", 0),
    ],
)
def test_a_model_that_was_trained_after_a_move_goes_when_that_is_undone(site, move):
    undo = move(site).apply(site)
    site.database.execute("INSERT INTO models (trained_s, file) VALUES (1, x'00')")
    redo = undo.apply(site)
    assert live_models(site.database) == [1]
    redo.apply(site)
    assert live_models(site.database) == [2]


def test_undoing_a_move_takes_along_a_capture_that_is_still_under_way(site):
    undo = floor_layout.rotate(site, "1", PLAN, 90).apply(site)
    begin_capture(site, Target("Door", "1", tuple(site.plan("1").frame.to_metres((100, 60)))), {"key": "phone"}, 0)
    undo.apply(site)
    [xy_m] = site.recordings().query("point == 'Door'")[["x", "y"]].to_numpy()
    assert PLAN.frame.to_pixels(xy_m) == pytest.approx((100, 60))


def test_cells_keep_their_names_when_the_area_changes_under_points(site):
    def names_after(area):
        floor_layout.change_area(floor_layout.floor_to_edit(site, "1"), PLAN, area).apply(site)
        return {point.xy_m: point.name for point in read_floor_map(site, "1").points}

    area = site.floor("1").area
    before = names_after(area)
    assert names_after(area - shapely.box(0, 0, 4, 14)).items() < before.items()
    grown = names_after(PLAN.outline())
    assert grown.items() > before.items()
    assert (grown[1.5, 12.5], grown[0.5, 13.5], len(set(grown.values()))) == ("_A0", "_B-1", len(grown))


def test_no_two_points_share_a_name_and_one_that_the_user_gave_stays(site):
    def names():
        return {point.xy_m: point.name for point in read_floor_map(site, "1").points}

    stop = site.recordings().query("x == 4.5").index
    edits.rename_point(stop, "Front desk").apply(site)
    assert names()[4.5, 4.5] == "Front desk"
    edits.rename_point(stop, "C8").apply(site)
    floor_layout.change_grid(site.floor("1"), PLAN, origin_m=(0.1, 0.1)).apply(site)
    assert (names()[4.5, 4.5], len(set(names().values()))) == ("C8 (off grid)", len(names()))


def test_the_first_grid_keeps_off_the_walls():
    rooms = shapely.union_all([shapely.box(wall_m + 0.2, 1.2, wall_m + 3.8, 4.8) for wall_m in (1, 5, 9)])
    assert len(floor_layout.usual_grid(rooms, 2).cells(rooms)) == 3 * 4


def test_a_capture_that_brought_no_scan_does_not_keep_its_floor(site):
    begin_capture(site, Target("A1", "Roof", (1, 1)), {"key": "phone"}, 0)
    floor_edits.remove_floor(site, "Roof").apply(site)
    assert [floor.name for floor in site.floors()] == ["1", "2"]


@pytest.mark.parametrize("in_the_window", [True, False])
def test_a_second_floors_marks_leave_the_first_floors_pins_alone(survey, in_the_window):
    marks = [MarkedAccessPoint("Simulated AP-1", (60, 60)), MarkedAccessPoint("02:00:00:00:00:0a", (80, 80))]
    for floor in ("1", "2", "2"):
        start = floor_layout.start_floor if in_the_window else partial(floor_layout.change_plan, survey)
        start(floor, PLAN, marks).apply(survey)
    floors = {ap: pin.floor for ap, pin in survey.pins().items()}
    assert floors == {"Simulated AP-1": "1", "02:00:00:00:00:0a": "1", "Simulated AP-1 (Floor 2)": "2"}

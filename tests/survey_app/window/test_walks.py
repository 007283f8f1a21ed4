import re
from functools import partial

import numpy as np
import pytest
import shapely
from PySide6.QtCore import QPointF

from android_bridge import protocol
from android_bridge.virtual.replay import replay_phones
from selfloc_core.scans.batch import Role
from selfloc_core.simulation.office import OFFICE
from selfloc_core.survey import floor_edits
from selfloc_core.survey.loading import load_recordings, load_scans
from selfloc_core.survey.survey import Survey
from tests.kept_models import keep_model
from tests.motion import motion_table
from tests.sites import walk as walk_table
from tests.survey_app.window.fixtures import quick_phones

CORRIDOR_M = [(11, 9), (17, 9), (23, 9)]
LEG_S = 0.6


def walks(surveyor):
    return {walk.name: walk for walk in surveyor.session.document.map.walks}


def walk_one_leg(surveyor):
    """A virtual phone simulates a leg's scans at its end, from its duration, so the leg must take some time."""
    walk = surveyor.session.walking.running
    until_s = walk.elapsed_s + LEG_S
    surveyor.wait(lambda: walk.elapsed_s >= until_s)


def wait_for_scans(surveyor):
    clock = surveyor.map.tools.current.clock
    surveyor.wait(lambda: re.search(r"· [1-9][\d,]* scans?$", clock.text()))


def scans_of(path, walk):
    with Survey(path) as survey:
        return load_recordings(survey, survey.recordings().loc[list(walk.recording_ids)])


def test_a_walk_by_waypoints_is_labelled_drawn_and_undone(in_demo, demo):
    in_demo.cards.capture.role.setCurrentText("Test points")
    height_px = in_demo.map.view.height()
    in_demo.press(in_demo.workspace.commands.capture.waypoints)
    in_demo.wait(lambda: in_demo.map.view.height() < height_px)  # the map makes room for the toolbox
    for xy_m in CORRIDOR_M:
        in_demo.click_map(xy_m)
        walk_one_leg(in_demo)
    assert "click a landmark" in in_demo.map.tools.current.instruction()
    in_demo.click_map((5, 2))
    in_demo.type("Backspace")
    assert np.allclose(in_demo.map.walks.current.lines_m[0], CORRIDOR_M, atol=0.1)
    wait_for_scans(in_demo)
    in_demo.click(in_demo.map.tools.close_button)
    in_demo.await_capture()

    walk = walks(in_demo)["Walk 2"]
    assert walk.role == Role.TEST
    assert np.allclose(in_demo.map.walks.test.lines_m, [CORRIDOR_M], atol=0.1)
    scans = scans_of(demo, walk)
    labelled = scans.where(scans.labelled)
    assert shapely.LineString(CORRIDOR_M).distance(shapely.points(labelled.rows[["x", "y"]])).max() < 0.1
    to_ap3 = labelled.readings["ap"] == labelled.aps.index("AP3")
    along_m = np.repeat(labelled.rows["x"], labelled.counts)[to_ap3] - OFFICE.access_points[2].xy_m[0]
    assert np.nanmedian(np.abs(labelled.readings["range_m"][to_ap3] - along_m)) < 2

    in_demo.type("Ctrl+Z")
    in_demo.settle()
    assert (list(walks(in_demo)), in_demo.map.walks.test.lines_m) == (["Walk"], [])


def test_one_key_starts_and_finishes_an_unlabelled_walk_whatever_is_clicked(in_demo, demo):
    in_demo.type("T", "W")
    in_demo.click_map(in_demo.points["B1"].xy_m)
    in_demo.wait(lambda: all(row.status.text().endswith("scans") for row in in_demo.cards.capture.phones.rows))
    in_demo.type("W")
    in_demo.await_capture()
    walk = walks(in_demo)["Walk 2"]
    assert (walk.role, len(walk.recording_ids), in_demo.points["B1"].scans) == (Role.UNLABELLED, 3, 0)
    assert not scans_of(demo, walk).labelled.any()
    assert in_demo.workspace.commands.undo.text() == "Undo Walk 2"


def test_closing_during_a_walk_by_keyboard_keeps_its_labels(in_demo, demo):
    in_demo.type("Shift+W", "Space")
    start_m = in_demo.session.cursor.xy_m
    walk_one_leg(in_demo)
    in_demo.type("Right" if start_m[0] < 15 else "Left", "Space")
    end_m = in_demo.session.cursor.xy_m
    wait_for_scans(in_demo)
    in_demo.window.close()
    with Survey(demo) as survey:
        rows = load_scans(survey, [Role.TRAIN]).rows.query("recording.str.startswith('Walk 2')")
    assert len(rows)
    assert shapely.LineString([start_m, end_m]).distance(shapely.points(rows[["x", "y"]])).max() == pytest.approx(0)


def test_a_replay_says_why_it_cannot_walk_by_waypoints(surveyor, demo):
    with Survey(demo) as survey:
        surveyor.open(demo, partial(replay_phones, load_scans(survey)))
    surveyor.type("Shift+W")
    surveyor.click_map(CORRIDOR_M[0])
    surveyor.await_capture()
    surveyor.wait_for_notice("no scans between its points")
    assert surveyor.map.tools.current is None


def test_with_phones_that_cannot_range_guidance_leads_along_the_corridors(surveyor, survey, tmp_path, monkeypatch):
    monkeypatch.setattr(protocol, "Health", partial(protocol.Health, faults=(protocol.Fault.NO_RTT,)))
    # Two corridors that meet at one end, with a thin wall between them.
    area = shapely.box(0, 0, 30, 6).difference(shapely.box(-1, 2.95, 27, 3.05))
    floor_edits.set_area("", area).apply(survey)
    surveyor.open(survey.path, quick_phones)
    corridors, advice = surveyor.session.walk_guide, surveyor.workspace.header.advice
    surveyor.wait(lambda: corridors.to_walk == area)
    assert "cannot range here, so press Shift+W" in advice.text()

    for y_m, said in ((2, "is still to walk"), (4, "The floor is walked")):
        walk_table([(1, y_m), (29, y_m)]).to_csv(table := tmp_path / f"{y_m}.csv", index=False)
        surveyor.workspace.commands.data.import_files([table])
        surveyor.wait(lambda said=said: said in advice.text() and not corridors.worker.busy)
        hatched = surveyor.map.walks.to_walk.path()
        assert [hatched.contains(QPointF(10, y)) for y in (2.5, 3.5)] == [False, y_m == 2]

    keep_model(survey)
    surveyor.session.document.reload_if_changed()
    surveyor.wait(lambda: advice.text().startswith("Press Shift+W to walk where the error is high"))


def test_a_motion_table_is_imported_together_with_its_scans(in_blank, tmp_path):
    scans, motion = tmp_path / "scans.csv", tmp_path / "motion.csv"
    table = walk_table([(1, 1), (9, 1)]).assign(recording="w")
    table.to_csv(scans, index=False)
    motion_table("w", [(table["time"].min(), 1, 1), (table["time"].max(), 9, 1)]).to_csv(motion, index=False)
    in_blank.workspace.commands.data.import_files([motion])
    in_blank.wait_for_notice("motion.csv holds motion and no scans")
    in_blank.workspace.commands.data.import_files([motion, scans])
    in_blank.wait_for_notice("Imported motion.csv: motion samples")
    with Survey(in_blank.session.document.path) as survey:
        assert [recording for recording, _ in load_scans(survey).motion] == ["w"]

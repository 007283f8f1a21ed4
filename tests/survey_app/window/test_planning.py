"""Before the visit, and a survey with no labelled point."""

import math

import numpy as np
import pytest
from PySide6.QtTest import QTest

from selfloc_core.common.progress import ignore
from selfloc_core.editing.floor_layout import rotate
from selfloc_core.evaluation.candidate import keep_candidate, train_file
from selfloc_core.reporting.report import write_report
from selfloc_core.scans.batch import Role
from selfloc_core.simulation.drawing import office_plan
from selfloc_core.simulation.office import OFFICE, OFFICE_ZONES
from selfloc_core.simulation.own_site import Rehearsal
from selfloc_core.simulation.sampling import simulate_walk
from selfloc_core.survey import edits, floor_edits
from selfloc_core.survey.access_points import display_names
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Pin, Survey
from selfloc_core.training.options import TrainingOptions
from tests.survey_app.window.fixtures import quick_phones
from tests.survey_app.window.surveyor import LEFT, RIGHT

TRUE_M = {ap.name: ap.xy_m for ap in OFFICE.access_points if ap.ranging}
pytestmark = pytest.mark.usefixtures("small_pictures")


def plan_only(path, *, simulated):
    with Survey.create(path, simulated=simulated) as survey:
        floor_edits.set_plan("", office_plan()).apply(survey)
        floor_edits.set_area("", OFFICE.area).apply(survey)
        floor_edits.set_zones("", OFFICE_ZONES).apply(survey)
    return path


def prediction(surveyor):
    surveyor.settle()
    surveyor.wait(lambda: not surveyor.session.results.layers.worker.busy)
    return surveyor.map.results.layer


def advice(surveyor):
    return surveyor.workspace.header.advice.text()


def drag_from_list(surveyor, key, xy_m):
    panel, view = surveyor.workspace.commands.editing.aps, surveyor.map.view
    surveyor.wait(lambda: not panel.worker.busy)
    [item] = [item for item in panel.tree.rows() if item.keys == (key,)]
    rows = panel.tree.viewport()
    end = rows.mapFromGlobal(view.canvas.viewport().mapToGlobal(view.pixel_at(xy_m)))
    QTest.mousePress(rows, LEFT, pos=panel.tree.visualItemRect(item).center())
    QTest.mouseMove(rows, end)
    QTest.mouseRelease(rows, LEFT, pos=end)
    surveyor.settle()


def test_aps_are_planned_proposed_and_rehearsed(surveyor, tmp_path):
    surveyor.open(path := plan_only(tmp_path / "client.survey", simulated=False))
    assert "plan APs" in advice(surveyor)
    surveyor.type("Ctrl+Shift+L")
    for xy_m in ((3, 3), (5, 3), (20, 12)):
        surveyor.click_map(xy_m)
    surveyor.settle()
    surveyor.click_map((20, 12), RIGHT)
    huddled = prediction(surveyor)
    assert "Predicted for 2 APs" in surveyor.map.results.legend.caption.text()

    viewport, pixel_at = surveyor.map.view.canvas.viewport(), surveyor.map.view.pixel_at
    QTest.mousePress(viewport, LEFT, pos=pixel_at((5, 3)))
    QTest.mouseMove(viewport, pixel_at((16, 2)))
    held = prediction(surveyor)
    assert held.heatmap.value_at((9, 9)) < huddled.heatmap.value_at((9, 9)) / 2
    QTest.mouseRelease(viewport, LEFT, pos=pixel_at((16, 2)))
    assert prediction(surveyor).caption == held.caption

    surveyor.click(surveyor.map.tools.current.suggest)
    aps_m = prediction(surveyor).aps_m
    with Survey(path) as survey:
        write_report(survey, page := tmp_path / "proposal.html")
    assert all(words in page.read_text() for words in ("PREDICTION", "predicted to be met", *aps_m))
    assert "PASS" not in page.read_text()

    surveyor.window.rehearse.trigger()
    copy = surveyor.session.document.path
    assert "(simulated)" in surveyor.window.windowTitle()
    surveyor.window.close_survey.trigger()
    with Survey(copy) as survey:
        rotate(survey, "", survey.plan(""), 90).apply(survey)
        turned_m, rehearsal = survey.pins()["Planned 1"].xy_m, Rehearsal.of(survey)
        assert math.dist(turned_m, aps_m["Planned 1"]) > 1
        assert rehearsal.into_site(survey.plan("")).point(turned_m) == pytest.approx(aps_m["Planned 1"])
    surveyor.window.files.open_path(copy)
    surveyor.wait(lambda: surveyor.map.isVisible() and len(surveyor.session.link.connected) == 3)
    surveyor.session.choices.set_capture_settings(off_grid=True, dwell=3)
    surveyor.click_map(turned_m)
    surveyor.await_capture()
    with Survey(copy) as survey, Survey(path) as original:
        scans = load_scans(survey)
        assert original.recordings().empty
    ranges_m = scans.readings["range_m"][scans.readings["ap"] == scans.aps.index("Planned 1")]
    assert np.nanmedian(ranges_m) < 3.5  # the phones stand under it


def test_from_a_plan_to_a_live_dot_with_no_labelled_point(surveyor, tmp_path):
    surveyor.open(path := plan_only(tmp_path / "site.survey", simulated=True), quick_phones)
    document, (first, *others) = surveyor.session.document, TRUE_M
    surveyor.type("Ctrl+Shift+L")
    surveyor.click_map(TRUE_M[first])
    surveyor.type("Esc")
    assert "press W" in advice(surveyor)
    surveyor.type("W")
    with Survey(path) as survey:
        surveyor.wait(lambda: survey.recordings()["scans"].sum() > 300)
    surveyor.type("W")
    surveyor.await_capture()
    assert "Pin 3 more" in advice(surveyor)

    surveyor.type("Ctrl+Shift+A")
    surveyor.settle()
    for key, xy_m in TRUE_M.items():
        drag_from_list(surveyor, key, xy_m)
    assert document.map.pins.keys() == TRUE_M.keys()
    assert all(math.dist(document.map.pins[key].xy_m, TRUE_M[key]) < 0.2 for key in others)
    with Survey(path) as survey:
        assert display_names(survey)[first] == "Planned 1"
    assert "press Steps, then Train" in advice(surveyor)

    surveyor.click(surveyor.workspace.header.steps)  # in a window this small, the AP list took their place
    surveyor.train("radio-map")
    tracking, devices = surveyor.session.tracking, surveyor.session.devices
    surveyor.wait(lambda: any(phone.track_point for phone in tracking.statuses("", devices.rows).values()))
    assert document.map.counts.training_scans == 0
    assert "predicted, not measured" in surveyor.cards.results.note.text()
    assert "predicted, not measured" in prediction(surveyor).caption
    with Survey(path) as survey:
        write_report(survey, page := tmp_path / "report.html")
    assert "NOT MEASURED" in page.read_text()
    assert "measured at" not in page.read_text()

    assert [point.role for point in document.map.points] == [Role.TEST] * 5
    surveyor.session.choices.set_capture_settings(dwell=4)
    surveyor.capture("Test 1")
    surveyor.wait(lambda: "measured at 1 test point" in surveyor.cards.results.note.text())
    assert surveyor.session.results.assessment.evaluation.overall.mean_m < 4
    assert np.ptp(document.map.points.xy_m, axis=0).min() > 5


def test_a_misplaced_pin_is_named_in_the_advice(surveyor, tmp_path):
    walk = simulate_walk(OFFICE, 100, role=Role.UNLABELLED).assign(x=np.nan, y=np.nan)
    with Survey(path := plan_only(tmp_path / "site.survey", simulated=True)) as survey:
        add_scans(survey, walk)
        for key, xy_m in (TRUE_M | {"AP4": (4, 8)}).items():
            edits.pin_access_point(key, Pin("", xy_m)).apply(survey)
        edits.rename_access_point("AP4", "Desks").apply(survey)
        keep_candidate(survey, train_file(path, TrainingOptions("radio-map"), ignore))
    surveyor.open(path)
    surveyor.wait(lambda: surveyor.session.results.assessment)
    assert "The ranges put Desks about" in advice(surveyor)

"""The model that nobody asked for, and what it advises."""

import pytest
from PySide6.QtWidgets import QLabel

from floorplans.grid import Grid
from floorplans.job import Job
from selfloc_core.exchange.importing import import_scans, read_incoming
from selfloc_core.simulation.office import OFFICE
from selfloc_core.survey import floor_edits
from selfloc_core.survey.points import State
from survey_app.window.session import advisor
from tests.sites import GRID, HALL, stops, unlabelled, walk
from tests.survey_app.window.fixtures import quick_phones

pytestmark = pytest.mark.usefixtures("guided")


def await_guidance(surveyor):
    surveyor.settle()
    surveyor.wait(lambda: not surveyor.session.advisor.busy)


def test_after_three_points_there_is_a_model_that_claims_no_more_than_it_knows(surveyor, survey, monkeypatch):
    monkeypatch.setattr(advisor, "Job", Job)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    floor_edits.set_area("", OFFICE.area).apply(survey)
    floor_edits.set_grid("", OFFICE.grid).apply(survey)
    surveyor.open(survey.path, quick_phones)
    surveyor.cards.capture.scans.setValue(3)
    surveyor.type("G")
    panel = surveyor.workspace.commands.capture.panel
    panel.goal.setValue(50)
    for _ in range(3):
        assert surveyor.session.advisor.model is None
        surveyor.capture(surveyor.route()[0].name)
    await_guidance(surveyor)
    assert surveyor.session.advisor.model.provenance.method == "radio-map"
    assert survey.database.value("SELECT count(*) FROM models") == 0
    assert "at 3 held-out points" in panel.progress_text.text()
    assert "of the area is near a capture" in panel.progress_text.text()
    assert 0 < surveyor.cards.capture.bar.value() < 50

    panel.guided.setChecked(False)
    assert (surveyor.session.advisor.model, surveyor.route(), surveyor.map.capture.route_numbers.texts) == (
        None,
        [],
        [],
    )


def test_a_mislabelled_point_is_shown_and_put_right(surveyor, survey, tmp_path):
    table = stops(GRID[(GRID != (9, 5)).any(axis=1)], scans=4, noise_m=0.3)
    table.loc[(table["x"] == 3) & (table["y"] == 3), ["x", "y"]] = 9, 5
    table.to_csv(tmp_path / "stops.csv", index=False)
    unlabelled(walk([(1, 6), (11, 6)])).to_csv(tmp_path / "walk.csv", index=False)
    import_scans(survey, [read_incoming(tmp_path / name) for name in ("stops.csv", "walk.csv")])
    floor_edits.set_area("", HALL).apply(survey)
    floor_edits.set_grid("", Grid(2, (1, 1))).apply(survey)
    surveyor.open(survey.path, quick_phones)
    await_guidance(surveyor)
    assert "E2 may be mislabelled" in surveyor.workspace.header.advice.text()
    assert surveyor.map.capture.suspect_rings.points()[0].pos().toTuple() == (9, 5)
    [trail_m] = surveyor.map.walks.estimated.lines_m
    assert trail_m[-1] == pytest.approx((10, 6), abs=2)

    surveyor.type("G")
    panel = surveyor.workspace.commands.capture.panel
    assert panel.relabel.text() == "Move to B3"
    surveyor.click(panel.relabel)
    await_guidance(surveyor)
    assert (surveyor.points["B3"].state, surveyor.points["E2"].state) == (State.CAPTURED, State.TO_DO)
    assert not panel.relabel.isVisible()
    assert "reaches the goal" in panel.progress_text.text()
    assert "Optional" in " ".join(label.text() for label in surveyor.map.state_legend.findChildren(QLabel))

    surveyor.type("Ctrl+Z")
    await_guidance(surveyor)
    surveyor.click(panel.switch_off)
    surveyor.settle()
    assert (surveyor.points["E2"].state, surveyor.map.capture.suspect_marks.texts) == (State.OFF, [])
    surveyor.type("Ctrl+Z")
    await_guidance(surveyor)
    surveyor.click(panel.trust)
    assert (surveyor.points["E2"].state, surveyor.session.advisor.suspect_labels) == (State.CAPTURED, [])

    surveyor.session.choices.set_goal(trusted=frozenset())
    surveyor.cards.capture.scans.setValue(2)
    surveyor.click(panel.again)
    surveyor.await_capture()
    assert (surveyor.points["E2"].scans, surveyor.session.advisor.suspect_labels) == (3 * 2, [])

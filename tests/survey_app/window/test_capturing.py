import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from selfloc_core.planning.points import State
from selfloc_core.survey.survey import Survey

FREE, DONE = "B1", "A1"


def begin_long_capture(surveyor):
    surveyor.cards.capture.scans.setValue(1000)
    surveyor.click_map(surveyor.points[FREE].xy_m)
    surveyor.wait(lambda: all(row.bar.value() > 0 for row in surveyor.cards.capture.phones.rows))


def test_a_cancelled_capture_adds_nothing(in_demo):
    begin_long_capture(in_demo)
    assert in_demo.drawn(State.CAPTURING) == [in_demo.points[FREE].xy_m]
    in_demo.click_map(in_demo.points[DONE].xy_m)
    in_demo.wait_for_notice(f"Still capturing {FREE}")

    in_demo.click(in_demo.cards.capture.cancel)
    in_demo.wait_for_notice("Cancelled")
    in_demo.settle()
    assert in_demo.points[FREE].state == State.TO_DO
    assert not in_demo.drawn(State.CAPTURING)
    assert not in_demo.workspace.commands.undo.isEnabled()


def test_closing_during_a_capture_keeps_its_scans(in_demo, demo):
    begin_long_capture(in_demo)
    in_demo.window.close()
    with Survey(demo) as survey:
        scans = survey.recordings().query("point == @FREE")["scans"]
    assert len(scans) == 3
    assert scans.between(1, 999).all()


def test_a_capture_is_undone_and_redone(in_demo):
    commands = in_demo.workspace.commands
    in_demo.cards.capture.role.setCurrentText("Test points")
    in_demo.capture(FREE)
    assert (in_demo.points[FREE].state, commands.undo.text()) == (State.TEST, f"Undo capture {FREE}")

    in_demo.press(commands.undo)
    in_demo.settle()
    assert in_demo.points[FREE].state == State.TO_DO
    in_demo.press(commands.redo)
    in_demo.settle()
    assert in_demo.points[FREE].scans == 12


@pytest.mark.parametrize(
    ("entry", "state"), [("Mark as test", State.TEST), ("Switch off", State.OFF), ("Delete", State.TO_DO)]
)
def test_a_points_menu_edits_it_and_the_keyboard_undoes_that(surveyor, demo, entry, state):
    surveyor.open(demo)
    surveyor.choose_from_menu(DONE, entry)
    assert surveyor.points[DONE].xy_m in surveyor.drawn(state)

    with surveyor.qtbot.waitActive(surveyor.window):
        surveyor.window.activateWindow()
    QTest.keyClick(surveyor.window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    surveyor.settle()
    assert surveyor.points[DONE].state == State.CAPTURED


def test_without_phones_the_window_says_why_and_a_click_does_no_harm(surveyor, demo):
    surveyor.open(demo)
    assert "leaves real phones alone" in surveyor.cards.capture.note.text()
    surveyor.click_map(surveyor.points[FREE].xy_m)
    surveyor.wait_for_notice("No phone is connected")
    assert not surveyor.drawn(State.CAPTURING)

"""There is no Save button, so nothing may depend on a survey being closed in good order."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QWidget
from typer.testing import CliRunner

from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.preferences import Preferences
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.scan_table import from_table
from survey_app.cli.main import app
from survey_app.window.shell.view_state import ViewState
from tests.benchmarks.driving import settle
from tests.benchmarks.soak import telemetry
from tests.sites import GRID, stops

ENDLESS_CAPTURE = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from android_bridge.virtual.demo import demo_phones
from survey_app.window.shell.main_window import MainWindow
from survey_app.window.session import advisor

advisor.QUIET_MS = 10**9
application, window = QApplication([]), MainWindow()
window.show()
window.show_survey(Path(sys.argv[1]), demo_phones)

def capture_when_ready():
    if window.workspace and window.workspace.session.link.connected:
        timer.stop()
        session = window.workspace.session
        window.workspace.commands.editing.open_recordings.trigger()
        window.workspace.sidebar.capture.scans.setValue(500)
        session.capturing.start(next(point for point in session.document.map.points if not point.scans))

timer = QTimer(interval=50)
timer.timeout.connect(capture_when_ready)
timer.start()
application.exec()
"""


@pytest.fixture
def two_floors(survey):
    for floor in ("Ground", "Upper"):
        add_scans(survey, from_table(stops(GRID, 2, floor=floor)).scans)
    return survey.path


def test_a_second_window_only_views_and_a_crash_costs_nothing(surveyor, demo):
    command, environment = [sys.executable, "-c", ENDLESS_CAPTURE, demo], os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    with Survey(demo) as survey, subprocess.Popen(command, env=environment) as first:

        def scans():
            return survey.database.value("SELECT count(*) FROM scans")

        def panel_kept():
            return Preferences(survey).get("outlook", ViewState()).panel

        try:
            at_first = scans()
            surveyor.wait(lambda: first.poll() or (scans() > at_first + 15 and panel_kept()))
            surveyor.open(demo)
            surveyor.wait_for_notice("open in another window")
            assert "(view only)" in surveyor.window.windowTitle()
            before_crash = load_scans(survey).rows
        finally:
            first.kill()
    surveyor.window.files.open_path(demo)
    assert surveyor.workspace.drawer.showing == "Recordings"
    assert not surveyor.session.document.view_only
    with Survey(demo) as survey:
        assert len(before_crash.merge(load_scans(survey).rows)) == len(before_crash)


def test_a_survey_opens_on_the_floor_view_and_panel_that_it_was_left_with(surveyor, two_floors):
    surveyor.open(two_floors)
    surveyor.session.document.show_floor("Upper")
    surveyor.settle()
    surveyor.press(surveyor.workspace.commands.zoom_in)
    surveyor.type("Ctrl+Shift+A")
    surveyor.settle()
    surveyor.drag_map((6, 4), (80, 40))
    framing_m = surveyor.map.view.visible_rect_m()
    surveyor.type("Ctrl+W")
    surveyor.qtbot.wait(20)
    surveyor.click(surveyor.window.centralWidget().recent[0])
    surveyor.settle()
    assert (surveyor.session.document.map.floor.name, surveyor.workspace.drawer.showing) == ("Upper", "APs")
    assert surveyor.map.view.visible_rect_m() == pytest.approx(framing_m, abs=0.1)


def test_the_window_shows_what_a_command_did_and_its_undo_spares_that(surveyor, two_floors, tmp_path, qtbot):
    surveyor.open(two_floors)
    surveyor.choose_from_menu("P1", "Delete")
    qtbot.addWidget(terminal := QWidget())
    with qtbot.waitActive(terminal):
        terminal.show()
        terminal.activateWindow()
    stops([(2, 2)], 5, seed=1, name="later", floor="Ground").to_csv(table := tmp_path / "later.csv", index=False)
    assert CliRunner().invoke(app, ["import", str(two_floors), str(table)]).exit_code == 0
    surveyor.type()  # which comes back to the window
    surveyor.settle()
    assert surveyor.session.document.map.counts.scans == 96 - 2 + 5
    surveyor.type("Ctrl+Z")
    surveyor.settle()
    assert surveyor.session.document.map.counts.scans == 96 + 5


def test_capturing_and_editing_leave_no_widget_thread_or_handle_behind(in_demo):
    def after_work_at(name):
        in_demo.capture(name)
        in_demo.choose_from_menu(name, "Inspect")
        in_demo.choose_from_menu(name, "Delete")
        in_demo.route()
        in_demo.wait(lambda: not in_demo.workspace.commands.editing.inspector.worker.busy)
        settle(in_demo.session)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        figures = telemetry(in_demo.window)
        return {kind: figures[kind] for kind in ("Python's", "handles", "Qt objects", "map items")}

    first, second = [name for name, point in in_demo.points.items() if not point.scans][:2]
    assert after_work_at(first) == after_work_at(second)


def test_a_read_only_survey_can_be_looked_at_and_stays_as_it_is(surveyor, two_floors):
    two_floors.chmod(0o444)
    content = two_floors.read_bytes()
    surveyor.open(two_floors)
    surveyor.wait_for_notice("read-only, so it is open for viewing")
    surveyor.choose_from_menu("P1", "Delete")
    surveyor.wait_for_notice("read-only")
    surveyor.choose_from_menu("P1", "Inspect")
    surveyor.wait(lambda: surveyor.workspace.commands.editing.inspector.heading.text() == "P1 · 2 scans")
    surveyor.type("Ctrl+W")
    assert two_floors.read_bytes() == content


def test_a_full_disk_refuses_the_change_and_the_work_goes_on_once_there_is_room(surveyor, survey, two_floors):
    surveyor.open(two_floors)
    document, more = surveyor.session.document, from_table(stops(GRID, 40, name="more")).scans
    for max_pages, scans in ((1, 96), (100_000, 96 + len(more))):
        document.read(lambda held, pages=max_pages: held.database.execute(f"PRAGMA max_page_count = {pages}"), bool)
        document.change(lambda held: add_scans(held, more))
        surveyor.settle()
        if max_pages == 1:
            surveyor.wait_for_notice("No room to write")
        assert len(load_scans(survey)) == document.map.counts.scans == scans


def test_a_damaged_or_newer_file_is_refused_untouched_and_the_open_survey_stays(surveyor, two_floors, tmp_path):
    whole = two_floors.read_bytes()
    holed, newer = tmp_path / "holed.survey", tmp_path / "newer.survey"
    holed.write_bytes(whole[:-4096] + bytes(4096))
    newer.write_bytes(whole)
    with closing(sqlite3.connect(newer)) as connection:
        connection.execute("PRAGMA user_version = 99")
    surveyor.open(two_floors)
    for path, complaint in ((holed, "damaged"), (newer, "newer survey format")):
        content = path.read_bytes()
        surveyor.window.files.open.trigger()
        surveyor.choose_file(path)
        assert surveyor.session.document.path == two_floors
        surveyor.wait_for_notice(complaint)
        assert path.read_bytes() == content

"""How quickly the window opens, draws and answers: `python -m tests.benchmarks.window [CELLS] [SCANS] [PHONES]`.

CPU time is the whole process's for a launch, and the window's thread's otherwise. On a busy machine, go by that.
"""

import math
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import shapely
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from floorplans.grid import Grid
from selfloc_core.exchange.dataset import ExportFilter
from selfloc_core.simulation.demo import create_demo_survey
from selfloc_core.survey import floor_edits
from selfloc_core.survey.survey import Survey
from selfloc_core.training.options import TrainingOptions
from tests.benchmarks.driving import open_survey, settle, spin, until, window_and_folder
from tests.benchmarks.live import phones_elsewhere
from tests.benchmarks.tables import APS, SCANS_PER_STOP, write_scans
from tests.kept_models import add, keep_model
from tests.sites import QUICK, stops

FRAMES = 60
LEFT = Qt.MouseButton.LeftButton
# As `selfloc SURVEY`, but with virtual phones, none of them, so that adb is left alone.
LAUNCH = """
import contextlib, os, pathlib, sys, time
import survey_app.cli.main
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from survey_app.window.shell.application import run_window

def leave_once_drawn():
    for window in QApplication.topLevelWidgets():
        if getattr(window, "workspace", None) and window.workspace.isVisible():
            window.repaint()
            print(time.time(), time.process_time(), flush=True)
            window.close()
            os._exit(0)

application, timer = QApplication([]), QTimer(interval=10)
timer.timeout.connect(leave_once_drawn)
timer.start()
run_window(pathlib.Path(sys.argv[1]), lambda *_: contextlib.nullcontext())
"""


def tell(what, wall, cpu, unit, target):
    places = 2 if unit == "s" else 0
    print(f"{what:48} {wall:8.{places}f} {cpu:8.{places}f} {target:8} {unit}", flush=True)


def launch(what, path, target_s):
    began_s = time.time()
    output = subprocess.run([sys.executable, "-c", LAUNCH, path], check=True, stdout=subprocess.PIPE).stdout
    drawn_s, cpu_s = map(float, output.split())
    tell(what, drawn_s - began_s, cpu_s, "s", target_s)


def clocks():
    return np.array([time.perf_counter(), time.thread_time()])


@contextmanager
def longest_stall(what):
    ticks, timer = [clocks()], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(clocks()))
    timer.start()
    yield
    spin(0.1)
    timer.stop()
    tell(f"Longest stall, {what}", *(1000 * np.diff(ticks, axis=0).max(axis=0)), "ms", 100)


def stalls(window, folder, demo, phones, table_scans):
    write_scans(table_scans, table := folder / "scans.csv")
    with longest_stall("opening the demo"):
        session = open_survey(window, demo, partial(phones_elsewhere, phones, 10), phones)
    with longest_stall(f"capturing with {phones} phones"):
        for point in [point for point in session.document.map.points if not point.scans][:3]:
            session.capturing.start(point)
            settle(session)
        until(lambda: not session.advisor.busy)
    session = open_survey(window, demo)
    session.choices.set_goal(guided=False)
    with longest_stall("training"):
        session.training.start(TrainingOptions(settings=QUICK["selfloc"] | {"unlabelled": False}))
        settle(session)
        spin(2)  # in which the garbage of loading the model is collected
    assert session.results.assessment
    before = session.document.map.counts.scans
    with longest_stall(f"importing {table_scans:,} scans"):
        session.transfer.import_tables({table: None}, None, None, session.notices.explain)
        settle(session)
    assert session.document.map.counts.scans == before + table_scans
    with longest_stall("exporting them"):
        session.transfer.export_dataset(folder / "out.csv", ExportFilter(), long=False)
        settle(session)
    assert (folder / "out.csv").is_file()


def frames(window, path, cells):
    width_m = math.sqrt(2 * cells)
    points = np.random.default_rng(0).integers(0, (width_m, width_m / 2), (300, 2)) + 0.5
    with Survey.create(path) as survey:
        floor_edits.set_area("", shapely.box(0, 0, width_m, width_m / 2)).apply(survey)
        floor_edits.set_grid("", Grid(1, (0.5, 0.5))).apply(survey)
        add(survey, stops(points, 2, aps=APS))
        keep_model(survey, "knn")
    session = open_survey(window, path)
    session.choices.set_goal(guided=False)
    until(lambda: session.results.layers.drawn.layer and not session.route_planner.worker.busy)
    viewport = window.workspace.map.view.canvas.viewport()
    centre = viewport.rect().center()

    def pan(frame):
        QTest.mouseMove(viewport, centre + QPoint(10 + 2 * frame, frame))

    def zoom(frame):
        turn, at = QPoint(0, 120 if frame % 12 < 6 else -120), QPointF(centre)
        no_keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(viewport, QWheelEvent(at, viewport.mapToGlobal(at), QPoint(), turn, *no_keys, False))

    def measure(what, step):
        began, framings = clocks(), []
        for frame in range(FRAMES):
            step(frame)
            QApplication.processEvents()  # which paints
            framings.append(window.workspace.map.view.visible_rect_m())
        tell(f"{what}, {cells:,} cells and a heatmap", *(FRAMES / (clocks() - began)), "frames/s", 30)
        assert all(map(tuple.__ne__, framings, framings[1:]))

    measure("Zoom", zoom)
    QTest.mousePress(viewport, LEFT, pos=centre)
    measure("Pan", pan)
    QTest.mouseRelease(viewport, LEFT, pos=centre + QPoint(2 * FRAMES, FRAMES))


def large_survey(path, scans):
    points = np.random.default_rng(0).uniform(0, (90, 60), (scans // SCANS_PER_STOP, 2))
    with Survey.create(path) as survey:
        add(survey, stops(points, 1, aps=APS))
        survey.database.execute(  # quicker than importing them, and opening reads no readings
            """INSERT INTO scans SELECT recording_id, value, time_s, wifi_scan, readings
               FROM scans CROSS JOIN json_each(?)""",
            str(list(range(1, SCANS_PER_STOP))),
        )
        assert survey.recordings()["scans"].sum() == scans
    return path


def main(cells=20_000, scans=1_000_000, phones=32):
    print(f"{'':48} {'wall':>8} {'CPU':>8} {'target':>8}")
    with window_and_folder() as (window, folder):
        create_demo_survey(demo := folder / "demo.survey")
        launch("Launch, until the demo is usable", demo, 2)
        stalls(window, folder, demo, phones, scans // 10)
        frames(window, folder / "hall.survey", cells)
        window.close_survey.trigger()
        launch(f"Launch, until {scans:,} scans are usable", large_survey(folder / "large.survey", scans), 3)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

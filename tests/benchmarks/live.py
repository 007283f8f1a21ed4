"""How long a scan takes from the hub to the screen: `python -m tests.benchmarks.live [PHONES [SCANS_PER_S [METHOD]]]`.

The virtual phones run in a process of their own, and the demo's error layer is showing.
"""

import multiprocessing
import sys
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QObject, Qt

from android_bridge.hub.events import LiveScan
from android_bridge.virtual.demo import SimulatedRadio
from android_bridge.virtual.phone import VirtualPhone, run_phones
from selfloc_core.positioning.methods.registry import DEFAULT_METHOD
from selfloc_core.simulation.demo import create_demo_survey
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.scanner import PHONES
from selfloc_core.survey.survey import Survey
from tests.benchmarks.driving import open_survey, settle, spin, until, window_and_folder
from tests.kept_models import keep_model

WARM_UP_S, MEASURED_S = 6, 15


def run_until_stopped(count, scans_per_s, endpoint, token, stop):
    rngs = np.random.default_rng(0).spawn(count)
    radios = [SimulatedRadio(OFFICE, PHONES[0], 1.2 / scans_per_s, rng) for rng in rngs]
    with run_phones(
        [VirtualPhone(f"p{n}", f"Phone {n}", r) for n, r in enumerate(radios)], endpoint, token, scans_per_s
    ):
        stop.wait()


@contextmanager
def phones_elsewhere(count, scans_per_s, endpoint, token):
    context = multiprocessing.get_context("spawn")
    stop = context.Event()
    process = context.Process(target=run_until_stopped, args=(count, scans_per_s, endpoint, token, stop))
    process.start()
    yield
    stop.set()
    process.join()


class Stopwatch(QObject):
    """A scan counts as drawn once a paint has ended that shows it, or a later one of its phone."""

    def __init__(self, workspace):
        super().__init__()
        self.session, self.live = workspace.session, workspace.map.results.live
        self.heard, self.paints = [], []
        self.session.link.live.connect(self.hear, Qt.ConnectionType.DirectConnection)
        self.canvas = workspace.map.view.canvas
        self.canvas.viewport().installEventFilter(self)

    def hear(self, event):
        if isinstance(event, LiveScan):
            self.heard.append((event.device, time.time()))

    def eventFilter(self, watched, event):
        if event.type() != QEvent.Type.Paint:
            return False
        shown = {name: dot.track_point.time_s for name, dot in self.live.dots.items()}
        self.canvas.viewportEvent(event)
        self.paints.append((time.time(), shown))
        return True

    def delays_ms(self):
        for name, heard_s in self.heard:
            if drawn_s := next((at_s for at_s, shown in self.paints if shown.get(name, 0) >= heard_s - 1e-3), None):
                yield 1000 * (drawn_s - heard_s)


def clocks_s():
    """The wall's, this process's and this thread's, and those of the phones' process and of the locating one."""
    children = sorted(multiprocessing.active_children(), key=lambda child: int(child.name.rpartition("-")[2]))
    others_s = [sum(psutil.Process(child.pid).cpu_times()[:2]) for child in (children[0], children[-1])]
    return np.array([time.time(), time.process_time(), time.thread_time(), *others_s])


def measure(window, path, count, scans_per_s):
    session = open_survey(window, path, partial(phones_elsewhere, count, scans_per_s), count)
    session.choices.set_goal(guided=False)
    settle(session)
    session.tracking.switch(True)
    until(lambda: window.workspace.map.results.live.dots)
    spin(WARM_UP_S)
    stopwatch, began_s = Stopwatch(window.workspace), clocks_s()
    spin(MEASURED_S)
    took_s, process_s, thread_s, phones_s, locating_s = clocks_s() - began_s
    scans, frames = len(stopwatch.heard), len(stopwatch.paints)
    window.close_survey.trigger()
    median, p95 = np.percentile(list(stopwatch.delays_ms()), [50, 95])
    print(f"{scans / took_s:.0f} scans/s, {frames / took_s:.0f} frames/s")
    print(f"scan to dot: median {median:.0f} ms, P95 {p95:.0f} ms")
    print(f"processor time of a frame: {1000 * thread_s / frames:.1f} ms")
    parts_s = {"the hub": process_s - thread_s, "locating": locating_s, "the virtual phones": phones_s}
    print("of a scan:", ", ".join(f"{1000 * part_s / scans:.2f} ms in {part}" for part, part_s in parts_s.items()))


def main(count=32, scans_per_s=10, method=DEFAULT_METHOD):
    with window_and_folder() as (window, folder):
        create_demo_survey(path := folder / "demo.survey")
        with Survey(path) as survey:
            keep_model(survey, method)
        measure(window, path, count, scans_per_s)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]), *sys.argv[3:])

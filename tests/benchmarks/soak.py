"""A day's survey in the real window, sped up: `python -m tests.benchmarks.soak [HOURS] [CAPTURES_PER_HOUR]`.

In each hour the surveyor captures points with a panel open, repairs one, records a walk, lets the guide catch up and
watches live positions, and a phone goes dead in mid-capture and comes back. A model is trained every other hour.
"""

import gc
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle

import numpy as np
import psutil
from PySide6.QtCore import QObject

from android_bridge.virtual.demo import SimulatedRadio
from android_bridge.virtual.phone import VirtualPhone, run_phones
from selfloc_core.simulation.demo import create_demo_survey
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.scanner import PHONES
from selfloc_core.survey import edits
from selfloc_core.survey.motion import read_motion
from selfloc_core.survey.survey import Survey
from selfloc_core.training.options import TrainingOptions
from tests.benchmarks.driving import open_survey, settle, spin, until, window_and_folder

SCANS_PER_S, SCANS_PER_CAPTURE = 50, 10
TRAINING = TrainingOptions("radio-map", settings={"unlabelled": False})


class Phones:
    """The demo's three, each with a power switch."""

    def __init__(self):
        rngs = np.random.default_rng(0).spawn(len(PHONES))
        radios = [
            SimulatedRadio(OFFICE, phone, 1.25 / SCANS_PER_S, rng) for phone, rng in zip(PHONES, rngs, strict=True)
        ]
        self.all = [VirtualPhone(h.id, h.name, radio) for h, radio in zip(PHONES, radios, strict=True)]
        self._power = {phone.id: ExitStack() for phone in self.all}

    @contextmanager
    def __call__(self, endpoint, token):
        self._hub = endpoint, token
        with ExitStack() as everything:
            for phone in self.all:
                everything.enter_context(self._power[phone.id])
                self.switch_on(phone)
            yield

    def switch_on(self, phone):
        self._power[phone.id].enter_context(run_phones([phone], *self._hub, SCANS_PER_S))

    def switch_off(self, phone):
        self._power[phone.id].close()


def capture(session, point):
    session.capturing.start(point)
    until(lambda: not (session.capturing.running or session.document.worker.busy))


def lose_a_phone(session, phones, phone, points):
    taken = phone.journal.taken.total()
    session.capturing.start(next(points))
    until(lambda: phone.journal.taken.total() > taken)
    phones.switch_off(phone)
    until(lambda: len(session.link.connected) < len(phones.all) and not session.capturing.running)
    capture(session, next(points))
    phones.switch_on(phone)
    until(lambda: len(session.link.connected) == len(phones.all))


def work_an_hour(window, phones, hour, points, captures):
    session, repair = window.workspace.session, window.workspace.commands.editing
    (repair.open_recordings, repair.open_aps)[hour % 2].trigger()
    for _ in range(captures):
        capture(session, next(points))
    lose_a_phone(session, phones, phones.all[hour % len(phones.all)], points)
    session.document.do(edits.discard(session.document.map.recordings.index[-1:]))
    session.document.undo()
    session.walking.start()
    spin(3)
    session.walking.finish()
    if hour % 2 == 0:
        session.training.start(TRAINING)
    settle(session)
    until(lambda: not session.advisor.busy)
    session.tracking.switch(True)
    spin(2)
    session.tracking.switch(False)
    settle(session)


def telemetry(window):
    gc.collect()
    process = psutil.Process()
    return {
        "MB": process.memory_info().rss // 10**6,
        "children MB": sum(child.memory_info().rss for child in process.children()) // 10**6,
        "threads": process.num_threads(),
        "Python's": threading.active_count(),
        "handles": process.num_handles() if psutil.WINDOWS else process.num_fds(),
        "Qt objects": len(window.findChildren(QObject)),
        "map items": len(window.workspace.map.view.canvas.items()),
        "Python objects": len(gc.get_objects()),
        "scans": window.workspace.session.document.map.counts.scans,
        "CPU s": round(time.process_time()),
    }


def main(hours=8, captures_per_hour=24):
    with window_and_folder() as (window, folder):
        create_demo_survey(path := folder / "day.survey")
        session = open_survey(window, path, phones := Phones(), len(phones.all))
        window.workspace.sidebar.capture.scans.setValue(SCANS_PER_CAPTURE)
        points, at_dawn = cycle(list(session.document.map.points)), session.document.map.counts.scans
        print("hour", *(f"{name:>7}" for name in telemetry(window)))
        for hour in range(hours):
            work_an_hour(window, phones, hour, points, captures_per_hour)
            print(f"{hour + 1:4}", *(f"{n:{max(len(name), 7)},}" for name, n in telemetry(window).items()), flush=True)
        until(lambda: not any(len(phone.journal) for phone in phones.all))
        with Survey(path) as survey:
            stored = survey.recordings()["scans"].sum() - at_dawn
            samples = sum(map(len, read_motion(survey.database, survey.recordings().index.tolist()).values()))
    taken = sum(phone.journal.taken.total() for phone in phones.all)
    print(f"{stored:,} of the {taken:,} scans that the phones took are in the survey, with {samples:,} motion samples")
    assert stored == taken
    assert samples


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

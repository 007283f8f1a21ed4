"""Live positions: each phone's scans go through the model in use."""

import time
from collections.abc import Sequence
from functools import partial
from queue import SimpleQueue

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from android_bridge.events import LiveScan
from android_bridge.following import as_tracked
from android_bridge.readiness import Level, Readiness
from selfloc_core.live.backlog import Backlog
from selfloc_core.live.crowd import NEVER_SEEN, Crowd, Sighting, Whereabouts
from survey_app.window.session.keeping import Keeping
from survey_app.window.session.link import Link
from survey_app.window.session.notices import Notices
from survey_app.window.session.results import Results
from survey_app.window.session.worker import Worker

_AGEING_S = 0.5
_FRAME_S, _HURRIED_FRAME_S = 0.025, 0.06
_LOOK_EVERY_MS = 5
_LONGEST_WAIT_S = 0.1  # a slow model or a busy computer skips scans, rather than let the dots lag


class Tracking(QObject):
    """Scans go straight from the hub's thread to one that locates them, and the window looks in once a frame."""

    switched = Signal()
    moved = Signal()  # or time has passed, and a dot may have gone stale

    def __init__(self, link: Link, results: Results, notices: Notices) -> None:
        super().__init__()
        self.on = False
        self.veiled = False  # while the dots would mislead, or be mistaken for others
        self.keeping = Keeping(results.document, link, notices)
        self._link, self._results, self._notices = link, results, notices
        self._worker = Worker("tracking", notices)
        self._sightings: dict[str, Sighting] = {}
        self._crowd: Crowd | None = None
        self._backlog = Backlog(_LONGEST_WAIT_S)
        self._turns: SimpleQueue[LiveScan | None] = SimpleQueue()
        self._frame = QTimer(self, interval=_LOOK_EVERY_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frame.timeout.connect(self._announce)
        self._located, self._announced_s = False, 0.0
        link.live_scan.connect(self._take, Qt.ConnectionType.DirectConnection)
        link.phones_changed.connect(self.moved)
        results.changed.connect(self._follow_model)

    def whereabouts(self, floor: str, checks: Sequence[Readiness] = ()) -> dict[str, Whereabouts]:
        """Of every phone, by name and in the order of the phone list. `checks` may tell why one is silent."""
        if not self.on or self.veiled:
            return {}
        faults = {row.phone_id: row.concerns[0].text for row in checks if row.level == Level.FAILED}
        now_s = time.time()
        return {
            phone.name: Whereabouts.of(
                self._sightings.get(phone.name, NEVER_SEEN),
                now_s,
                floor,
                faults.get(phone.id, "") if phone.connected else "disconnected",
            )
            for phone in self._link.phones
        }

    def switch(self, on: bool) -> None:
        self.on = on
        self._sightings = {}
        (self._frame.start if on else self._frame.stop)()
        if on and not self._worker.busy:
            self._worker.run(self._locate_until_closed, otherwise=self._give_up)
        if not on:
            self.keeping.switch(False)
        self._link.worker.run(partial(self._link.hub.set_live, on))
        self.switched.emit()
        self.moved.emit()

    def veil(self, veiled: bool) -> None:
        self.veiled = veiled
        self.moved.emit()

    def close(self) -> None:
        self._frame.stop()
        self._turns.put(None)
        self._worker.close()
        self.keeping.close()

    def _follow_model(self) -> None:
        assessment = self._results.assessment
        if assessment is None:
            if self._crowd and self.on:
                self.switch(False)
            self._crowd = None
        elif not (self._crowd and self._crowd.model is assessment.model):
            self._crowd = Crowd(assessment.model)

    def _take(self, scan: LiveScan) -> None:
        if self.on:
            self._backlog.add(as_tracked(scan))
            self._turns.put(scan)

    def _locate_until_closed(self) -> None:
        while turn := self._turns.get():
            if (tracked := self._backlog.take(turn.device, time.time())) and (crowd := self._crowd):
                self._sightings[tracked.device] = crowd.observe(tracked.device, tracked.scan, tracked.time_s)
                self._located = True

    def _announce(self) -> None:
        """Painting and locating cannot run at once, so frames come less often while scans are waiting."""
        gap_s = _AGEING_S if not self._located else _FRAME_S if self._turns.empty() else _HURRIED_FRAME_S
        if time.monotonic() - self._announced_s >= gap_s:
            self._located, self._announced_s = False, time.monotonic()
            self.moved.emit()

    def _give_up(self, error: BaseException) -> None:
        self.switch(False)
        self._notices.explain(error)

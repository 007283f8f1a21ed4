"""Live positions: each phone's scans go through the latest model."""

from collections import deque
from collections.abc import Sequence
from functools import cache, partial

from PySide6.QtCore import QObject, Signal

from android_bridge.events import LiveScan
from selfloc_core.model.model import Model
from selfloc_core.model.tracker import Fix
from survey_app.window.session.link import Link
from survey_app.window.session.notices import Notices
from survey_app.window.session.results import Results
from survey_app.window.session.worker import Worker

_MOST_WAITING_SCANS = 64  # a slow model skips scans rather than fall ever further behind


class _Trackers:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._tracker_of = cache(model.tracker)

    def observe(self, scans: Sequence[LiveScan]) -> dict[str, Fix]:
        return {live.device: self._tracker_of(live.device).observe(live.scan) for live in scans}


class Tracking(QObject):
    switched = Signal()
    moved = Signal()

    def __init__(self, link: Link, results: Results, notices: Notices) -> None:
        super().__init__()
        self.on = False
        self._link, self._results, self._notices = link, results, notices
        self._worker = Worker("tracking", notices)
        self._fixes: dict[str, Fix] = {}
        self._trackers: _Trackers | None = None
        self._waiting: deque[LiveScan] = deque(maxlen=_MOST_WAITING_SCANS)
        link.live_scan.connect(self._take)
        link.phones_changed.connect(self.moved)
        results.changed.connect(self._follow_model)

    def fixes_on(self, floor: str) -> dict[str, Fix]:
        """By the phone's name. A phone that has left, or hears nothing, has none."""
        connected = {phone.name for phone in self._link.connected} if self.on else set()
        return {
            name: fix for name, fix in self._fixes.items() if name in connected and fix and (fix.floor or "") == floor
        }

    def switch(self, on: bool) -> None:
        self.on = on
        self._fixes = {}
        self._link.worker.run(partial(self._link.hub.set_live, on))
        self.switched.emit()
        self.moved.emit()

    def close(self) -> None:
        self._worker.close()

    def _follow_model(self) -> None:
        assessment = self._results.assessment
        if assessment and not (self._trackers and self._trackers.model is assessment.model):
            self._trackers = _Trackers(assessment.model)

    def _take(self, scan: LiveScan) -> None:
        if self.on and self._trackers:
            self._waiting.append(scan)
            self._locate_waiting()

    def _locate_waiting(self) -> None:
        if self._trackers and self._waiting and not self._worker.busy:
            self._worker.run(partial(self._trackers.observe, list(self._waiting)), self._show, self._give_up)
            self._waiting.clear()

    def _show(self, fixes: dict[str, Fix]) -> None:
        self._fixes |= fixes
        self.moved.emit()
        self._locate_waiting()

    def _give_up(self, error: BaseException) -> None:
        self.switch(False)
        self._notices.explain(error)

"""Captures: one click, and every phone records at the point."""

from PySide6.QtCore import QObject, Signal

from android_bridge.events import CaptureEnded, CaptureProgress
from selfloc_core.planning.points import Point
from selfloc_core.scans.batch import Role
from selfloc_core.survey import edits
from selfloc_core.survey.recording import Target
from survey_app.window.session.document import Document
from survey_app.window.session.link import Link
from survey_app.window.session.notices import Notices

DEFAULT_SCANS = 20


class Capturing(QObject):
    changed = Signal()  # a capture began or ended
    progressed = Signal()

    def __init__(self, document: Document, link: Link, notices: Notices) -> None:
        super().__init__()
        self.role = Role.TRAIN  # the user's choices for the next capture
        self.scans = DEFAULT_SCANS
        self.target: Target | None = None  # of the capture under way
        self.progress: dict[str, CaptureProgress] = {}  # of the latest capture, by the phone's own id
        self.any_finished = False
        self._document, self._link, self._notices = document, link, notices
        link.capture_progressed.connect(self._note_progress)
        link.capture_ended.connect(self._conclude)

    def start(self, point: Point) -> None:
        if self.target:
            self._notices.news.emit(f"Still capturing {self.target.point}: wait a moment, or cancel with Esc.")
            return
        target, scans = point.target(self._document.map.floor.name, self.role), self.scans
        self.progress = {}
        self._aim(target)
        self._link.worker.run(lambda: self._link.hub.start_capture(target, scans), otherwise=self._give_up)

    def cancel(self) -> None:
        self._link.worker.run(self._link.hub.cancel_capture)

    def _aim(self, target: Target | None) -> None:
        self.target = target
        self.changed.emit()

    def _give_up(self, error: BaseException) -> None:
        self._aim(None)
        self._notices.explain(error)

    def _note_progress(self, progress: CaptureProgress) -> None:
        self.progress[progress.phone_id] = progress
        self.progressed.emit()

    def _conclude(self, ended: CaptureEnded) -> None:
        assert self.target
        name = self.target.point
        discard = edits.discard(ended.capture.recording_ids.values(), f"capture {name}")
        if ended.cancelled:
            self.progress = {}
            self._document.change(discard.apply)
            self._notices.news.emit(f"Cancelled: nothing was added to {name}.")
        elif not self.progress:
            self._document.change(discard.apply)
            self._notices.problem.emit(f"No phone sent a scan at {name}: check the phones, and click it again.")
        else:
            self.any_finished = True
            self._document.record(lambda _: discard)
            if not ended.complete:
                self._notices.problem.emit(f"A phone fell short at {name}: click it again to add scans, or undo.")
        self._aim(None)

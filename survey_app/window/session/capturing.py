"""Captures: one click, and every phone records at the point."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from android_bridge.events import CaptureEnded, CaptureProgress
from selfloc_core.planning.points import Point
from selfloc_core.scans.batch import Role
from selfloc_core.survey import edits
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.recording import Target
from selfloc_core.survey.survey import Survey
from survey_app.window.session.document import Document
from survey_app.window.session.fleet import Fleet
from survey_app.window.session.link import Link
from survey_app.window.session.notices import Notices

DEFAULT_SCANS = 20


class Capturing(QObject):
    changed = Signal()  # a capture began or ended
    progressed = Signal()

    def __init__(self, document: Document, link: Link, fleet: Fleet, notices: Notices) -> None:
        super().__init__()
        self.role = Role.TRAIN  # the user's choices for the next capture
        self.scans = DEFAULT_SCANS
        self.staggered = False
        self.target: Target | None = None  # of the capture under way
        self.progress: dict[str, CaptureProgress] = {}  # of the latest capture, by the phone's own id
        self.last_target: Target | None = None  # of the latest capture that brought scans
        self._last_recordings: list[tuple[str, int]] = []  # there: a phone's own id, and a recording's
        self._redoing = False
        self._document, self._link, self._fleet, self._notices = document, link, fleet, notices
        link.capture_progressed.connect(self._note_progress)
        link.capture_ended.connect(self._conclude)
        link.late_scans.connect(self._reread)

    @property
    def any_finished(self) -> bool:
        return self.last_target is not None

    def start(self, point: Point) -> None:
        self._begin(point.target(self._document.map.floor.name, self.role), only=None)

    def redo(self, phone_id: str) -> None:
        """Captures the last point again with one phone. Once that is complete, it replaces what the phone had there."""
        if self.last_target:
            self._begin(self.last_target, only=[phone_id])

    def cancel(self) -> None:
        self._link.worker.run(self._link.hub.cancel_capture)

    def reinstall(self, phone_id: str) -> None:
        """Never overlaps a capture: a new collector numbers its scans afresh, so they would be dropped as repeats."""
        if self.target:
            self._notices.problem.emit(
                f"Nothing was reinstalled, since {self.target.point} is being captured: "
                "choose it from the phone's menu afterwards."
            )
        else:
            self._fleet.reinstall(phone_id)

    def _begin(self, target: Target, only: list[str] | None) -> None:
        if self.target:
            self._notices.news.emit(f"Still capturing {self.target.point}: wait a moment, or cancel with Esc.")
            return
        if self._fleet.reinstalling:
            self._notices.news.emit("A phone's collector is being reinstalled: capture when it is ready.")
            return
        self.progress, self._redoing = {}, only is not None
        self._aim(target)
        start = partial(self._link.hub.start_capture, target, self.scans, only=only, staggered=self.staggered)
        self._link.worker.run(start, otherwise=self._give_up)

    def _reread(self) -> None:
        self._document.change(lambda _: None)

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
        elif not self.progress:  # its recordings stay, since a phone that was cut off may yet fill them
            self._notices.problem.emit(f"No phone sent a scan at {name}: check the phones, and click it again.")
        else:
            self._keep(ended, discard)
            if not ended.complete:
                self._notices.problem.emit(f"A phone fell short at {name}: redo it from the phone's menu, or undo.")
        self._aim(None)

    def _keep(self, ended: CaptureEnded, discard: Edit) -> None:
        before, taken = self._last_recordings if self._redoing else [], ended.capture.recording_ids
        replaced = [recording_id for phone_id, recording_id in before if phone_id in taken and ended.complete]

        def replace(survey: Survey) -> Edit:
            return together(discard.label, discard, edits.discard(replaced).apply(survey))

        self.last_target, self._last_recordings = self.target, [*before, *taken.items()]
        self._document.record(replace)

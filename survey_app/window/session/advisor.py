"""Guidance: a quick model, refitted in the background after every edit."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from floorplans.job import Job
from selfloc_core.errors import USER_ERRORS, describe
from selfloc_core.planning.suspect_labels import SuspectLabel, unresolved
from survey_app.window.session.document import Choices, Document
from survey_app.window.session.worker import Worker

if TYPE_CHECKING:
    from selfloc_core.planning.review import Findings
    from selfloc_core.positioning.model import Model

QUIET_MS = 500  # after the last of a burst of edits


class Advisor(QObject):
    changed = Signal()

    def __init__(self, document: Document, choices: Choices) -> None:
        super().__init__()
        self.model: Model | None = None
        self.findings: Findings | None = None
        self.problem = ""  # why there are none
        self.suspect_labels: list[SuspectLabel] = []  # on the floor that is showing
        self.worker = Worker("guidance", document.notices)
        self._document, self._choices, self._notices = document, choices, document.notices
        self._job = Job("Guidance", "it tries again after the next capture", low_priority=True)
        self._guided, self._moves = choices.goal.guided, document.map.moves
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._review)
        document.edited.connect(self._timer.start)
        document.changed.connect(self._on_document_changed)
        choices.changed.connect(self._on_choices_changed)
        self._timer.start()

    @property
    def goal_reached(self) -> bool:
        goal = self._choices.goal
        return self.findings is not None and self.findings.progress.reaches(goal.guidance_m, goal.zone_right)

    @property
    def busy(self) -> bool:
        """The model and findings may be out of date."""
        return self._wanted and (self.worker.busy or self._timer.isActive())

    def trust(self, suspect: SuspectLabel) -> None:
        self._choices.set_goal(trusted=self._choices.goal.trusted.union(suspect.point.recording_ids))

    def close(self) -> None:
        self._timer.stop()
        self.worker.drop_waiting()
        self._job.close()
        self.worker.close()

    @property
    def _wanted(self) -> bool:
        return self._guided and self._document.map.counts.training_scans > 0

    def _on_document_changed(self) -> None:
        if self._moves != self._document.map.moves:  # the model has the floor's old coordinates
            self._moves, self.model, self.findings = self._document.map.moves, None, None
        self._publish()

    def _on_choices_changed(self) -> None:
        if self._guided != self._choices.goal.guided:
            self._guided = self._choices.goal.guided
            self._review()
        self._publish()

    def _review(self) -> None:
        self.worker.drop_waiting()
        if self._wanted:
            self.worker.run(self._run_review, partial(self._set_review, self._moves), self._fail)
            self.changed.emit()
        else:
            self._set_review(self._moves, (None, None))

    def _run_review(self) -> "tuple[Model, Findings]":
        from selfloc_core.planning.review import review_file  # slow to import
        from selfloc_core.positioning.file import model_from_bytes

        model_file, findings = self._job.run(review_file, self._document.path)
        return model_from_bytes(model_file, "The quick model"), findings

    def _set_review(self, moves: int, reviewed: "tuple[Model | None, Findings | None]", problem: str = "") -> None:
        self.model, self.findings = reviewed if self._wanted and moves == self._moves else (None, None)
        self.problem = problem
        self._publish()

    def _fail(self, error: BaseException) -> None:
        """The user did not ask for this model, so a failure to fit it raises no notice."""
        if isinstance(error, USER_ERRORS):
            self._set_review(self._moves, (None, None), describe(error))
        else:
            self._notices.explain(error)

    def _publish(self) -> None:
        suspects = self.findings.suspect_labels if self.findings else ()
        self.suspect_labels = unresolved(suspects, self._document.map, self._choices.goal.trusted)
        self.changed.emit()

"""The health of the model in use, and the outcome of its last update."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from floorplans.job import Job
from selfloc_core.errors import InputError
from selfloc_core.evaluation.health import Health, Verdict
from selfloc_core.evaluation.upkeep import UpdatedModel, check_kept_scans
from survey_app.window.session.document import Document
from survey_app.window.session.training import Training
from survey_app.window.session.worker import Worker


class HealthCheck(QObject):
    changed = Signal()

    def __init__(self, document: Document, training: Training) -> None:
        super().__init__()
        self.health: Health | None = None  # None while it is being checked, and after an update
        self.updated: UpdatedModel | None = None
        self._document, self._worker = document, Worker("health", document.notices)
        self._job = Job("The health check", "check again")
        training.updated.connect(partial(self._show, None))

    def check(self) -> None:
        self._show(None, None)
        self._worker.drop_waiting()
        self._worker.run(self._check, lambda health: self._show(health, None))

    def close(self) -> None:
        self._job.close()
        self._worker.close()

    def _check(self) -> Health:
        try:
            return self._job.run(check_kept_scans, self._document.path)
        except InputError as error:
            return Health(Verdict.UNKNOWN, str(error), 0)

    def _show(self, health: Health | None, updated: UpdatedModel | None) -> None:
        self.health, self.updated = health, updated
        self.changed.emit()

"""Live positions: each phone's scans and motion go through the model in use."""

import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from android_bridge.hub.events import LiveMotion, LiveScan
from android_bridge.readiness import Level, Readiness
from floorplans.job import Job
from selfloc_core.live.recorder import GUARD_S, STORE_EVERY_S, LiveRecorder, Received, ReceivedMotion, ReceivedScan
from selfloc_core.live.service import LiveService, Locator, locate_in_job
from selfloc_core.live.status import NEVER_SEEN, DeviceStatus
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.tracker import Fix
from selfloc_core.survey import edits
from selfloc_core.survey.change import Edit
from selfloc_core.survey.models import StoredModel
from selfloc_core.survey.survey import Survey
from survey_app.window.session.link import HubLink
from survey_app.window.session.results import Results
from survey_app.window.session.worker import Worker
from survey_app.window.widgets.factories import counted

_AGEING_MS = 500
_FRAME_MS = 16
_POLL_S = 0.1
_MAX_DELAY_S = 0.1  # a slow model or a busy computer skips scans, rather than let the dots lag


class Tracking(QObject):
    """The live service, for the window. Its trackers run in a job, so that they and painting do not share the GIL."""

    switched = Signal()  # tracking, or keeping scans
    moved = Signal()  # at most once a frame; also as time passes, since a dot may have gone stale
    _located = Signal()  # on the worker's thread

    def __init__(self, link: HubLink, results: Results) -> None:
        super().__init__()
        self.on = False
        self.hidden = False  # while the dots would mislead, or be mistaken for others
        self._link, self._results, self._document = link, results, results.document
        self._worker = Worker("tracking", self._document.notices)
        self._service = LiveService(_MAX_DELAY_S)
        self._job: Job | None = None
        self._loaded_job: Job | None = None  # the latest to have loaded its model, which takes seconds
        self._model_number: int | None = None
        self._atlas, self._atlas_edits = Atlas(), 0
        self._has_new_fixes = False
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frame.timeout.connect(self._emit_moved)
        self._located.connect(self._emit_moved, Qt.ConnectionType.QueuedConnection)
        self._ageing = QTimer(self, interval=_AGEING_MS)
        self._ageing.timeout.connect(self.moved)
        self._store_timer = QTimer(self, interval=round(1000 * STORE_EVERY_S))
        self._store_timer.timeout.connect(self._store_due_scans)
        link.live.connect(self._submit, Qt.ConnectionType.DirectConnection)
        link.phones_changed.connect(self.moved)
        results.changed.connect(self._sync_model)

    @property
    def keeps_scans(self) -> bool:
        return self._service.recorder is not None

    def statuses(self, floor: str, checks: Sequence[Readiness] = ()) -> dict[str, DeviceStatus]:
        """Of every phone, by name and in the order of the phone list. `checks` may tell why one is silent."""
        if not self.on or self.hidden:
            return {}
        faults = {row.phone_id: row.concerns[0].text for row in checks if row.level == Level.FAILED}
        now_s, loading = time.time(), "the model is loading" if self._job and self._job is not self._loaded_job else ""
        return {
            phone.name: DeviceStatus.of(
                self._service.latest.get(phone.name, NEVER_SEEN),
                now_s,
                floor,
                faults.get(phone.id, loading) if phone.connected else "disconnected",
            )
            for phone in self._link.phones
        }

    def switch(self, on: bool) -> None:
        self.on = on
        self._service.latest = {}
        (self._ageing.start if on else self._ageing.stop)()
        if on:
            self._sync_model()
        else:
            self.keep_scans(False)
        self._link.worker.run(partial(self._link.hub.set_live, on))
        self.switched.emit()
        self.moved.emit()

    def calibrate(self, xy_m: tuple[float, float], phone_id: str | None) -> None:
        """That phone, or each, stands at this position of the floor on the map."""
        for phone in self._link.connected if self.on else ():
            if phone_id in (None, phone.id):
                self._service.calibrate(phone.name, xy_m, self._document.map.floor.name)

    def set_hidden(self, hidden: bool) -> None:
        self.hidden = hidden
        self.moved.emit()

    def keep_scans(self, on: bool) -> None:
        """Switching it off makes all that was kept one step to undo."""
        if on and not self.keeps_scans and self._may_keep():
            self._service.recorder = LiveRecorder()
            self._store_timer.start()
        elif not on and (recorder := self._service.recorder):
            self._service.recorder = None
            self._store_timer.stop()
            self._finish_recording(recorder)
        self.switched.emit()

    def close(self) -> None:
        self.on = False
        self._ageing.stop()
        self._end_job()
        self._worker.close()
        self.keep_scans(False)

    def _sync_model(self) -> None:
        assessment = self._results.assessment
        if assessment and assessment.model.atlas != self._atlas:
            self._atlas, self._atlas_edits = assessment.model.atlas, self._atlas_edits + 1
        if self._job and not (assessment and assessment.stored.number == self._model_number):
            self._end_job()
            if self.on and not assessment:
                self.switch(False)
        if self.on and assessment and not self._job:
            self._job = job = Job("Live positions", "switch them on again")
            self._model_number = assessment.stored.number
            self._service.locator = locator = partial(self._locate_in_job, job, assessment.stored)
            self._worker.run(partial(self._locate, job, locator), on_error=partial(self._fail, job))

    def _locate_in_job(self, job: Job, stored: StoredModel, arrivals: Sequence[Received]) -> list[Fix | None]:
        return job.run(locate_in_job, self._document.path, stored, self._atlas_edits, arrivals)

    def _end_job(self) -> None:
        job, self._job, self._service.locator = self._job, None, None
        if job:
            job.close()

    def _submit(self, live: LiveScan | LiveMotion) -> None:
        if not (self.on or self.keeps_scans):
            return
        if isinstance(live, LiveScan):
            self._service.submit(ReceivedScan(live.phone_id, live.device, live.scan))
        else:
            self._service.submit(ReceivedMotion(live.phone_id, live.device, live.samples))

    def _locate(self, job: Job, locator: Locator) -> None:
        locator(())  # loads the model
        self._loaded_job = job
        while job is self._job:
            if self._service.locate(_POLL_S):
                self._has_new_fixes = True
                self._located.emit()

    def _emit_moved(self) -> None:
        if self.on and self._has_new_fixes and not self._frame.isActive():
            self._has_new_fixes = False
            self._frame.start()
            self.moved.emit()

    def _fail(self, job: Job, error: BaseException) -> None:
        if job is self._job:
            self._end_job()
            self.switch(False)
            self._document.notices.explain(error)

    def _may_keep(self) -> bool:
        if self._link.expects_phones and not self._document.simulated:
            self._document.notices.problem.emit(
                "Replayed scans are not kept: test scans are among them, and must not train."
            )
            return False
        return self._document.allow_change()

    def _store_due_scans(self) -> None:
        """It bypasses the history, so that the map is not reloaded every few seconds."""
        if recorder := self._service.recorder:
            store = self._document.with_own_connection(partial(recorder.store, now_s=time.time()))
            self._document.worker.run_untracked(store)

    def _finish_recording(self, recorder: LiveRecorder) -> None:
        def store_the_rest(survey: Survey) -> Edit:
            recorder.store(survey)
            return edits.discard(recorder.recording_ids, "keep tracked scans")

        def report() -> None:
            self._document.notices.info.emit(
                f"Kept {counted(recorder.kept, 'scan')} as unlabelled data for the next training."
                if recorder.kept
                else f"No scan was kept: those within {GUARD_S:g} s of a capture never are."
            )

        self._document.record(store_the_rest, report)

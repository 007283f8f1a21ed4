"""Captures: one click, and every phone records at the point."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from PySide6.QtCore import QObject, QTimer, Signal

from android_bridge.hub.events import CaptureEnded, CaptureProgress, PhoneStatus
from android_bridge.protocol import MAX_SCANS
from selfloc_core.editing.capture_outcome import Outcome, apply_outcome
from selfloc_core.scans.batch import Role
from selfloc_core.survey.points import Point
from selfloc_core.survey.preferences import DwellUnit
from selfloc_core.survey.recording import Target
from survey_app.window.session.devices import DeviceManager
from survey_app.window.session.document import Choices, Document
from survey_app.window.session.link import HubLink
from survey_app.window.widgets.factories import counted

_TICK_MS = 100


@dataclass
class ActiveCapture:
    """The state of one capture or walk."""

    where: Target | Mapping[str, Target]  # for all phones, or for each by its own id
    settle_s: float = 0.0
    dwell_s: float | None = None
    replaces: Sequence[int] = ()  # recordings, if it is complete
    redoing: bool = False  # it repeats one phone's part of the previous capture
    progress: dict[str, CaptureProgress] = field(default_factory=dict)  # by the phone's own id
    problem: str = ""  # the latest that the hub has told the surveyor of
    begun_s: float = field(default_factory=time.monotonic)
    _settled: bool = False

    @property
    def targets(self) -> list[Target]:
        return [self.where] if isinstance(self.where, Target) else list(dict.fromkeys(self.where.values()))

    @property
    def name(self) -> str:
        return ", ".join(target.point for target in self.targets)

    @property
    def walk(self) -> bool:
        return self.targets[0].xy_m is None

    @property
    def settling(self) -> bool:
        return self.settle_s > 0 and not self._settled

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self.begun_s

    def settle(self) -> bool:
        """True once, when the settle delay is over."""
        due = self.settling and self.elapsed_s >= self.settle_s
        self._settled |= due
        return due

    def share_done(self, phone_id: str) -> float:
        """From 0 to 1. A walk has no end to measure by."""
        if self.walk or not (progress := self.progress.get(phone_id)):
            return 0.0
        done = (self.elapsed_s - self.settle_s) / self.dwell_s if self.dwell_s else progress.stored / progress.wanted
        return min(done, 1.0)

    def tally(self, phone_id: str) -> str:
        """Empty until the phone has had a scan stored."""
        if not (progress := self.progress.get(phone_id)):
            return ""
        return (
            counted(progress.stored, "scan") if self.walk or self.dwell_s else f"{progress.stored} / {progress.wanted}"
        )


class Capturing(QObject):
    changed = Signal()  # a phone was placed, or a capture began, settled or ended
    progressed = Signal()
    ended = Signal(bool)  # by itself, and whether it was complete
    moved_on = Signal(object)  # the surveyor is done at this position

    def __init__(self, document: Document, choices: Choices, link: HubLink, devices: DeviceManager) -> None:
        super().__init__()
        self.placed: dict[str, Target] = {}  # phones on their own cells that wait for the rest, by their own ids
        self.latest: ActiveCapture | None = None  # under way or over
        self.last_target: Target | None = None  # of the latest capture at a point that brought scans
        self._last_recordings: dict[str, tuple[int, ...]] = {}  # the ids of its recordings, by phone
        self._document, self._choices, self._link = document, choices, link
        self._devices, self._notices = devices, document.notices
        self._ticker = QTimer(self, interval=_TICK_MS)
        self._ticker.timeout.connect(self._tick)
        self._reload_timer = QTimer(self, singleShot=True, interval=_TICK_MS)  # a phone's backlog comes in many batches
        self._reload_timer.timeout.connect(self._reload)
        choices.changed.connect(self._on_choices_changed)
        link.capture_progressed.connect(self._note_progress)
        link.capture_ended.connect(self._conclude)
        link.late_scans.connect(self._reload_timer.start)
        link.problem_reported.connect(self._note_problem)

    @property
    def running(self) -> ActiveCapture | None:
        return self.latest if self._ticker.isActive() else None

    @property
    def target(self) -> Target | None:
        """Of the capture under way: the first, if it has several."""
        return self.running.targets[0] if self.running else None

    @property
    def targets(self) -> list[Target]:
        """Where phones are scanning, or waiting for the rest to be placed."""
        return self.running.targets if self.running else list(self.placed.values())

    @property
    def awaited(self) -> PhoneStatus | None:
        """The phone that the next click places, if each stands on its own cell."""
        waiting = (phone for phone in self._link.connected if phone.id not in self.placed)
        return next(waiting, None) if self._choices.capture_settings.own_cells else None

    def last_point_of(self, phone_id: str) -> Target | None:
        """As it is now, since it may have been moved. For a phone that took no part, it is that of the others."""
        recordings = self._document.map.recordings
        taken = self._last_recordings.get(phone_id) or chain.from_iterable(self._last_recordings.values())
        for row in recordings[recordings.index.isin(list(taken))].dropna(subset="x").tail(1).to_dict("records"):
            return Target(row["point"], row["floor"], (row["x"], row["y"]), Role(row["role"]))
        return None

    def point_at(self, xy_m: tuple[float, float], *, off_grid: bool = False) -> Point | None:
        """What a click there would capture."""
        points, settings = self._document.map.points, self._choices.capture_settings
        if off_grid or settings.off_grid:
            return points.off_grid(xy_m, settings.role, [target.point for target in self.placed.values()])
        return points.at(xy_m, settings.role)

    def start(self, point: Point) -> None:
        """Where each phone has its own cell, this places the next, and the last one starts them all."""
        if not self.may_begin():
            return
        target = self._target_at(point)
        if point.scans and target.role != self._choices.capture_settings.role:
            kind = "test" if target.role == Role.TEST else "training"
            self._notices.info.emit(f"{point.name} is a {kind} point, and gets {kind} scans: no point is both.")
        if phone := self.awaited:
            self.placed[phone.id] = target
        if self.awaited:
            self.changed.emit()
            self.moved_on.emit(point.xy_m)
        else:
            placed = {each.id: self.placed[each.id] for each in self._link.connected if each.id in self.placed}
            self._capture_at(placed or target)

    def start_test_at(self, xy_m: tuple[float, float], only: Collection[str] | None = None) -> None:
        if self.may_begin():
            self._capture_at(self._target_at(self._document.map.points.new_point(xy_m, Role.TEST)), only)

    def start_again(self, point: Point) -> None:
        """Once it is complete, it replaces all that the point had."""
        if self.may_begin():
            self._capture_at(self._target_at(point), replaces=point.recording_ids)

    def redo(self, phone_id: str) -> None:
        """Captures the last point again with one phone. Once that is complete, it replaces what the phone had there."""
        if (target := self.last_point_of(phone_id)) and self.may_begin():
            self._capture_at(target, [phone_id], self._last_recordings.get(phone_id, ()), redoing=True)

    def cancel(self) -> None:
        """For a walk, this finishes and keeps it."""
        self._clear_placed()
        self._link.worker.run(self._link.hub.cancel_capture)

    def reinstall(self, phone_id: str) -> None:
        """Refused during a capture: a new collector restarts its scan numbers, which would look like repeats."""
        if self.running:
            self._notices.problem.emit(
                f"Nothing was reinstalled, since {self.running.name} is being captured: "
                "choose it from the phone's menu afterwards."
            )
        else:
            self._devices.reinstall(phone_id)

    def may_begin(self) -> bool:
        """If not, it tells the user why."""
        if self.running:
            self._notices.info.emit(f"Still capturing {self.running.name}: wait a moment, or stop it with Esc.")
        elif self._devices.reinstalling:
            self._notices.info.emit("A phone's collector is being reinstalled: capture when it is ready.")
        else:
            return self._document.allow_change()
        return False

    def begin(self, active: ActiveCapture, start: Callable[[], object]) -> None:
        """`start` is the call to the hub."""
        self.latest, self.placed = active, {}
        self._ticker.start()
        self.changed.emit()
        self._link.worker.run(start, on_error=self._fail)

    def close(self) -> None:
        self._ticker.stop()
        self._reload_timer.stop()

    def _target_at(self, point: Point) -> Target:
        return point.target(self._document.map.floor.name, self._choices.capture_settings.role)

    def _capture_at(
        self,
        where: Target | dict[str, Target],
        only: Collection[str] | None = None,
        replaces: Sequence[int] = (),
        *,
        redoing: bool = False,
    ) -> None:
        settings = self._choices.capture_settings
        scans, dwell_s = (settings.dwell, None) if settings.unit == DwellUnit.SCANS else (MAX_SCANS, settings.dwell)
        start = partial(self._link.hub.start_capture, where, scans, only=only, staggered=settings.staggered)
        active = ActiveCapture(where, settings.settle_s, dwell_s, replaces, redoing)
        self.begin(active, partial(start, settle_s=settings.settle_s, dwell_s=dwell_s))

    def _reload(self) -> None:
        self._document.change(lambda _: None)

    def _on_choices_changed(self) -> None:
        if not self._choices.capture_settings.own_cells:
            self._clear_placed()

    def _clear_placed(self) -> None:
        if self.placed:
            self.placed = {}
            self.changed.emit()

    def _tick(self) -> None:
        if self.latest and self.latest.settle():
            self.changed.emit()
        self.progressed.emit()

    def _finish(self) -> None:
        self._ticker.stop()
        self.changed.emit()

    def _fail(self, error: BaseException) -> None:
        self._finish()
        self._notices.explain(error)

    def _note_progress(self, progress: CaptureProgress) -> None:
        if self.latest:
            self.latest.progress[progress.phone_id] = progress

    def _note_problem(self, message: str) -> None:
        if self.running:
            self.running.problem = message

    def _conclude(self, ended: CaptureEnded) -> None:
        if (active := self.running) is None:
            return
        name = active.name
        outcome = Outcome.of(
            walk=active.walk, cancelled=ended.cancelled, complete=ended.complete, has_scans=bool(active.progress)
        )
        apply = partial(apply_outcome, capture=ended.capture, name=name, outcome=outcome, repeats=active.replaces)
        match outcome:
            case Outcome.WALK:
                self._document.record(apply)
                if not ended.cancelled:
                    self._notices.problem.emit(f"{name} ended, since no phone sent any more scans. It is kept.")
            case Outcome.COMPLETE:
                self._remember_last(active, ended)
                self._document.record(apply, partial(self.moved_on.emit, active.targets[-1].xy_m))
            case Outcome.PARTIAL:  # the cursor stays for another try
                self._remember_last(active, ended)
                self._document.record(apply)
                advice = f"A phone fell short at {name}: redo it from the phone's menu, or undo."
                self._notices.problem.emit(f"{active.problem} {advice}".lstrip())
            case Outcome.CANCELLED:
                active.progress.clear()
                self._document.change(apply)
                self._notices.info.emit(f"Cancelled: nothing was added to {name}.")
            case Outcome.EMPTY if not active.problem:
                self._notices.problem.emit(f"No phone sent a scan at {name}: check the phones, and try again.")
        self._finish()
        if not ended.cancelled:
            self.ended.emit(ended.complete)

    def _remember_last(self, active: ActiveCapture, ended: CaptureEnded) -> None:
        earlier = active.replaces if active.redoing else ()
        taken = {key: (*earlier, new) for key, new in ended.capture.recording_ids.items()}
        self._last_recordings = (self._last_recordings if active.redoing else {}) | taken
        self.last_target = active.targets[-1]

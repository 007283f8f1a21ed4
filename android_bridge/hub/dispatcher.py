"""The hub's side of the protocol, for use by one thread."""

import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np

from android_bridge import protocol
from android_bridge.hub.capture import Delivery, PhoneTask, RunningCapture, Schedule, slot_length_s, store
from android_bridge.hub.events import (
    CaptureEnded,
    CaptureProgress,
    Event,
    HubProblem,
    LateScans,
    LiveMotion,
    LiveScan,
    PhonesChanged,
    PhoneStatus,
    ProblemOver,
    Telemetry,
    Triggered,
)
from android_bridge.hub.roster import Authenticator, Phone, Roster, WrongTokenError
from android_bridge.hub.router import Route, Router
from android_bridge.hub.timing import Timing
from selfloc_core.common.names import natural_key
from selfloc_core.errors import InputError
from selfloc_core.scans.motion import is_fast_enough, is_sound
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.database import Database
from selfloc_core.survey.recording import Capture, Target, begin_captures
from selfloc_core.survey.survey import Survey
from selfloc_core.survey.walks import Waypoint, add_waypoint, drop_waypoint, read_waypoints

Targets = Target | Mapping[str, Target]  # one for all phones, or one for each by its own id

_MIN_JUDGED_S = 0.5  # of motion; a walk's last chunk may be too short to tell its rate

_log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, survey: Survey, router: Router, authenticator: Authenticator, timing: Timing) -> None:
        self.events: deque[Event] = deque()
        self.phones: list[PhoneStatus] = []
        self.telemetry: dict[str, Telemetry] = {}
        self._survey, self._router, self._authenticator, self._timing = survey, router, authenticator, timing
        self._survey_uuid = survey.uuid
        self._roster = Roster()
        self._active: RunningCapture | None = None
        self._live = False
        self._lead_points: dict[str, tuple[str, ...]] = {}  # of one phone at most
        self._next_heartbeat_s = 0.0
        self._reported: set[str] = set()
        self._storage_problem = ""

    def start_capture(
        self, target: Targets, schedule: Schedule, only: Collection[str] | None = None, first: Waypoint | None = None
    ) -> Capture:
        only, scans = only if isinstance(target, Target) else target.keys(), schedule.scans
        phones = [phone for phone in self._roster.connected() if only is None or phone.id in only]
        names = {phone.id: phone.name for phone in sorted(phones, key=lambda phone: natural_key(phone.name))}
        if not 1 <= scans <= protocol.MAX_SCANS:
            raise InputError(f"A capture cannot take {scans} scans: ask for 1 to {protocol.MAX_SCANS}.")
        if self._active:
            raise InputError("A capture is already running: wait for it to end, or cancel it.")
        if only and len(names) < len(only):
            raise InputError("That phone is not connected: connect it, then capture again.")
        if not names:
            raise InputError("No phone is connected: connect one, then capture again.")
        start_s = time.time() + (wait_s := max(self._timing.lead_s, schedule.settle_s))
        targets = dict.fromkeys(names, target) if isinstance(target, Target) else target
        capture = begin_captures(self._survey, targets, names, start_s)
        scanning = {phone.id for phone in phones if phone.health.wifi_scans}
        tasks = {
            phone_id: PhoneTask(
                protocol.RecordingKey(self._survey_uuid, recording_id, start_s),
                targets[phone_id],
                time.monotonic() + wait_s,
                names[phone_id],
                lacks_wifi_scan=phone_id in scanning and targets[phone_id].xy_m is not None,
            )
            for phone_id, recording_id in capture.recording_ids.items()
        }
        slot_s = slot_length_s((phone.health for phone in phones), self._timing) if schedule.staggered else 0.0
        self._active = RunningCapture(capture, schedule, tasks, self._timing, slot_s)
        self._reported.clear()
        if first:
            self.pass_waypoint(first)
        self._broadcast_orders()
        return capture

    def pass_waypoint(self, waypoint: Waypoint) -> None:
        self._edit_waypoints(partial(add_waypoint, waypoint=waypoint))

    def drop_waypoint(self) -> None:
        self._edit_waypoints(drop_waypoint)

    def end_capture(self, *, cancelled: bool) -> None:
        if active := self._active:
            self._active = None
            self._broadcast_orders()
            if problem := active.problem(cancelled=cancelled):
                self._report(problem)
            self.events.append(CaptureEnded(active.capture, active.complete, cancelled))

    def set_live(self, on: bool) -> None:
        self._live = on
        self._broadcast_orders()

    def set_lead(self, phone_id: str | None, points: Sequence[str]) -> None:
        self._lead_points = {phone_id: tuple(points[: protocol.MAX_GUIDE_POINTS])} if phone_id else {}
        self._broadcast_orders()

    def flash(self, phone_id: str) -> None:
        for phone in self._roster.connected():
            if phone.id == phone_id:
                phone.flash_until_s = time.time() + self._timing.flash_s
                self._send_orders(phone)

    def drop(self, phone_id: str) -> None:
        self._roster.drop(phone_id)
        self._update_roster()

    def serve(self, wait_ms: int) -> None:
        """Answers what has arrived, then does what is due."""
        received: list[Delivery] = []
        for route, frame in self._router.receive(wait_ms):
            try:
                self._handle(route, protocol.decode_from_phone(frame), received)
            except (protocol.ProtocolError, InputError) as error:
                self._router.send(route, protocol.Refused(str(error)))
                (_log.info if isinstance(error, WrongTokenError) else self._report)(f"Refused a phone: {error}")
        # Check for silent phones first: storing may block on the survey's lock while their messages queue up.
        self._update_roster()
        if received:
            self._store(received)
        if self._active and not self._active.awaits_any({phone.id for phone in self._roster.linked.values()}):
            self.end_capture(cancelled=False)

    def _edit_waypoints(self, edit: Callable[[Database, int], None]) -> None:
        if active := self._active:
            edit(self._survey.database, active.capture.id)
            active.waypoints[:] = read_waypoints(self._survey.database, active.capture.id)
            self._broadcast_orders()

    def _handle(self, route: Route, message: protocol.FromPhone, received: list[Delivery]) -> None:
        if isinstance(message, protocol.Hello):
            self._authenticator.check(route, message)
            self._ping(self._roster.admit(route, message, self._survey.phone_names()))
            return
        if route not in self._roster.linked:
            return  # unanswered, a phone soon says hello again
        phone = self._roster.heard_from(route)
        match message:
            case protocol.Pong(sent_s, phone_clock_s, health):
                phone.health = health
                phone.clock.observe(sent_s, phone_clock_s, time.time())
                (self._send_orders if phone.clock.settled else self._ping)(phone)
            case protocol.Recorded():
                received.append(Delivery(phone, message))
            case protocol.RecordedMotion():
                received.append(Delivery(phone, message))
                if np.ptp((samples := message.records())["time"]) > _MIN_JUDGED_S and not is_sound(samples):
                    self._report(f"The motion sensors of {phone.name} are too slow, or faulty: click each turn.")
            case protocol.LiveMotion():
                phone.check_live_rate()
                if self._live and is_fast_enough(samples := message.records()):
                    self.events.append(LiveMotion(phone.id, phone.name, samples))
            case protocol.Live(scan):
                phone.check_live_rate()
                self._stream(phone, scan)
            case protocol.Declined(recording, reason):
                if (task := self._task_of(phone)) and task.recording == recording and not task.declined:
                    task.declined = True
                    self._report(reason)
            case protocol.Trigger(point=point):
                if phone.accept(message) and point in self._lead_points.get(phone.id, ()) and not self._active:
                    self.events.append(Triggered(point))

    def _update_roster(self) -> None:
        self._roster.drop_silent(self._timing.silence_s)
        self.telemetry = {phone.id: phone.telemetry for phone in self._roster.connected()}
        if (phones := self._roster.statuses()) != self.phones:
            self.phones = phones
            self.events.append(PhonesChanged(list(phones)))
        if time.monotonic() >= self._next_heartbeat_s:
            self._next_heartbeat_s = time.monotonic() + self._timing.heartbeat_s
            for phone in self._roster.linked.values():
                self._ping(phone)

    def _store(self, received: list[Delivery]) -> None:
        try:
            stored, foreign, new = store(self._survey, received)
        except InputError as error:
            self._storage_problem = f"{error} The phones keep their scans until they can be stored."
            self._report(self._storage_problem)
            return
        if self._storage_problem:
            self._reported.discard(self._storage_problem)
            self.events.append(ProblemOver(self._storage_problem))
            self._storage_problem = ""
        for phone, message in foreign:
            self._router.send(phone.route, protocol.Foreign(message.recording))
            self._report("A phone holds scans of another survey: open that survey to receive them.")
        for phone, message in stored:
            self._router.send(phone.route, protocol.Ack.of(message))
            if isinstance(message, protocol.RecordedMotion):
                continue
            if (active := self._active) and (task := self._task_of(phone)) and task.count(message):
                self.events.append(
                    CaptureProgress(active.capture.id, phone.id, len(task.stored), active.schedule.scans)
                )
                self._stream(phone, message.scan)
        active_ids = self._active.capture.recording_ids.values() if self._active else ()
        if new and (late := frozenset(message.recording.id for _, message in stored).difference(active_ids)):
            self.events.append(LateScans(late))

    def _task_of(self, phone: Phone) -> PhoneTask | None:
        return self._active.tasks.get(phone.id) if self._active else None

    def _stream(self, phone: Phone, scan: Scan) -> None:
        if self._live:
            self.events.append(LiveScan(phone.id, phone.name, scan))

    def _ping(self, phone: Phone) -> None:
        self._router.send(phone.route, protocol.Ping(time.time()))

    def _send_orders(self, phone: Phone) -> None:
        orders = protocol.Orders(
            survey=self._survey_uuid,
            boot_id=phone.hello.boot_id,
            clock_offset_s=phone.clock.offset_s,
            live=self._live,
            capture=self._active.assignment(phone.id) if self._active else None,
            points=self._lead_points.get(phone.id, ()),
            flash_until_s=phone.flash_until_s,
            network=self._authenticator.pair(phone.route, phone.hello),
            motion=True,
        )
        self._router.send(phone.route, orders)

    def _broadcast_orders(self) -> None:
        for phone in self._roster.connected():
            self._send_orders(phone)

    def _report(self, problem: str) -> None:
        """Phones keep retrying, so each problem is reported once until the next capture starts."""
        if problem not in self._reported:
            self._reported.add(problem)
            self.events.append(HubProblem(problem))

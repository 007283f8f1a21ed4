"""The hub's side of the protocol, for use by one thread."""

import time
from collections import deque

from android_bridge import protocol
from android_bridge.events import CaptureEnded, CaptureProgress, Event, HubProblem, LiveScan, PhonesChanged, PhoneStatus
from android_bridge.roster import Phone, Roster
from android_bridge.router import Router
from android_bridge.running import RunningCapture, Share
from android_bridge.storing import Arrival, store
from android_bridge.timing import Timing
from selfloc_core.errors import InputError
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.recording import Capture, Target, begin_capture
from selfloc_core.survey.survey import Survey


class Dispatcher:
    def __init__(self, survey: Survey, router: Router, token: str, timing: Timing) -> None:
        self.events: deque[Event] = deque()
        self.phones: list[PhoneStatus] = []
        self._survey, self._router, self._timing = survey, router, timing
        self._survey_uuid = survey.uuid
        self._roster = Roster(token)
        self._running: RunningCapture | None = None
        self._live = False
        self._next_heartbeat_s = 0.0
        self._reported: set[str] = set()

    def start_capture(self, target: Target, scans: int) -> Capture:
        names = {status.id: status.name for status in self.phones if status.connected}
        if not 1 <= scans <= protocol.MOST_SCANS:
            raise InputError(f"A capture cannot take {scans} scans: ask for 1 to {protocol.MOST_SCANS}.")
        if self._running:
            raise InputError("A capture is already running: wait for it to end, or cancel it.")
        if not names:
            raise InputError("No phone is connected: connect one, then capture again.")
        start_s = time.time() + self._timing.lead_s
        capture = begin_capture(self._survey, target, names, start_s)
        shares = {
            phone_id: Share(protocol.RecordingKey(self._survey_uuid, recording_id, start_s))
            for phone_id, recording_id in capture.recording_ids.items()
        }
        self._running = RunningCapture(capture, target, scans, shares, self._timing)
        self._reported.clear()
        self._order_all()
        return capture

    def end_capture(self, *, cancelled: bool) -> None:
        if running := self._running:
            self._running = None
            self._order_all()
            self.events.append(CaptureEnded(running.capture, running.complete, cancelled))

    def set_live(self, on: bool) -> None:
        self._live = on
        self._order_all()

    def serve(self, wait_ms: int) -> None:
        """Answers what has arrived, then does what is due."""
        arrivals: list[Arrival] = []
        for route, frame in self._router.receive(wait_ms):
            try:
                self._handle(route, protocol.decode_from_phone(frame), arrivals)
            except (protocol.ProtocolError, InputError) as error:
                self._router.send(route, protocol.Refused(str(error)))
                self._report(f"Refused a phone: {error}")
        # Silence is judged before storing, which may wait on the survey's lock while phones talk unheard.
        self._keep_roster()
        if arrivals:
            self._store(arrivals)
        if self._running and not self._running.awaits_any({phone.id for phone in self._roster.linked.values()}):
            self.end_capture(cancelled=False)

    def _handle(self, route: bytes, message: protocol.FromPhone, arrivals: list[Arrival]) -> None:
        if isinstance(message, protocol.Hello):
            self._ping(self._roster.admit(route, message, self._survey.phone_names()))
            return
        if route not in self._roster.linked:
            return  # unanswered, a phone soon says hello again
        phone = self._roster.heard_from(route)
        match message:
            case protocol.Pong(sent_s, phone_clock_s):
                phone.clock.observe(sent_s, phone_clock_s, time.time())
                (self._order if phone.clock.settled else self._ping)(phone)
            case protocol.Recorded():
                arrivals.append(Arrival(phone, message))
            case protocol.Live(scan):
                self._stream(phone, scan)
            case protocol.Declined(recording, reason):
                if (share := self._share_of(phone)) and share.recording == recording:
                    share.declined = True
                    self._report(reason)

    def _keep_roster(self) -> None:
        self._roster.drop_silent(self._timing.silence_s)
        if (phones := self._roster.statuses()) != self.phones:
            self.phones = phones
            self.events.append(PhonesChanged(list(phones)))
        if time.monotonic() >= self._next_heartbeat_s:
            self._next_heartbeat_s = time.monotonic() + self._timing.heartbeat_s
            for phone in self._roster.linked.values():
                self._ping(phone)

    def _store(self, arrivals: list[Arrival]) -> None:
        try:
            stored = store(self._survey, arrivals)
        except InputError as error:
            self._report(f"{error} The phones keep their scans until they can be stored.")
            return
        if len(stored) < len(arrivals):
            self._report("A phone holds scans of another survey: open that survey to receive them.")
        for phone, message in stored:
            self._router.send(phone.route, protocol.Ack(message.recording, message.sequence))
            if (running := self._running) and (share := self._share_of(phone)) and share.count(message):
                self.events.append(CaptureProgress(running.capture.id, phone.id, len(share.stored), running.wanted))
                self._stream(phone, message.scan)

    def _share_of(self, phone: Phone) -> Share | None:
        return self._running.shares.get(phone.id) if self._running else None

    def _stream(self, phone: Phone, scan: Scan) -> None:
        if self._live:
            self.events.append(LiveScan(phone.id, phone.name, scan))

    def _ping(self, phone: Phone) -> None:
        self._router.send(phone.route, protocol.Ping(time.time()))

    def _order(self, phone: Phone) -> None:
        assignment = self._running.assignment(phone.id) if self._running else None
        orders = protocol.Orders(self._survey_uuid, phone.hello.boot_id, phone.clock.offset_s, self._live, assignment)
        self._router.send(phone.route, orders)

    def _order_all(self) -> None:
        for phone in self._roster.connected():
            self._order(phone)

    def _report(self, problem: str) -> None:
        """Phones try again and again, so a problem is told once between the starts of two captures."""
        if problem not in self._reported:
            self._reported.add(problem)
            self.events.append(HubProblem(problem))

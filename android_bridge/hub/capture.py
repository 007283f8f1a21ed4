"""The capture in progress, and how the scans and motion that phones send for a capture are stored."""

import math
import time
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from android_bridge.hub.roster import Phone
from android_bridge.hub.timing import Timing
from android_bridge.protocol import MAX_WAYPOINTS, Assignment, Health, Recorded, RecordedMotion, RecordingKey
from selfloc_core.scans.motion import is_sound
from selfloc_core.survey.access_points import Beacon, note_beacons
from selfloc_core.survey.recording import Capture, Target, append_motion, append_scans, mark_simulated, origin_of
from selfloc_core.survey.survey import Survey
from selfloc_core.survey.walks import Waypoint

_SLOT_MARGIN = 1.25  # for a round of ranging that takes longer than usual

_MAX_SSID_LENGTH = 32
_MAX_FREQUENCY_MHZ = 100_000


def slot_length_s(health_reports: Iterable[Health], timing: Timing) -> float:
    """Long enough for the slowest phone's ranging. One that only scans for Wi-Fi needs no slot."""
    rounds_s = [
        _SLOT_MARGIN / health.scans_per_s for health in health_reports if health.scans_per_s and health.responders != 0
    ]
    return max([timing.shortest_slot_s, *rounds_s])


@dataclass(frozen=True)
class Schedule:
    scans: int
    staggered: bool = False
    settle_s: float = 0.0  # before the first scan
    dwell_s: float | None = None  # after which the capture is over, however few scans it has


@dataclass
class PhoneTask:
    """One phone's part of the capture."""

    recording: RecordingKey
    target: Target
    progressed_s: float  # when it last stored a scan, or else when it may begin
    name: str  # the phone's
    lacks_wifi_scan: bool  # that it has undertaken to bring
    stored: set[int] = field(default_factory=set)  # sequence numbers
    heard: bool = False  # any AP
    declined: bool = False

    def count(self, message: Recorded) -> bool:
        """Counts a stored scan. Returns whether it is new and belongs to this task."""
        if message.recording != self.recording or message.sequence in self.stored:
            return False
        self.stored.add(message.sequence)
        self.heard |= any(each.range_m is not None or each.rssi_dbm is not None for each in message.scan.readings)
        self.lacks_wifi_scan &= not message.scan.wifi_scan
        self.progressed_s = time.monotonic()
        return True


@dataclass
class RunningCapture:
    capture: Capture
    schedule: Schedule
    tasks: dict[str, PhoneTask]  # by the phone's own id
    timing: Timing
    slot_s: float  # 0 unless the phones take turns
    waypoints: list[Waypoint] = field(default_factory=list)  # empty unless it is a labelled walk
    _checked_s: float = field(default_factory=time.time)  # when the hub last looked at it
    _interrupted: bool = False

    @property
    def _walk(self) -> bool:
        return any(task.target.xy_m is None for task in self.tasks.values())

    @property
    def _end_s(self) -> float | None:
        begun_s = next(iter(self.tasks.values())).recording.begun_s
        return None if self.schedule.dwell_s is None else begun_s + self.schedule.dwell_s

    @property
    def _slot_period_s(self) -> float:
        return self.slot_s * len(self.tasks)

    def assignment(self, phone_id: str) -> Assignment | None:
        """Each call extends the deadline.

        A phone that is disconnected at a point thus stops when the hub gives up, before the surveyor has moved on.
        """
        if (task := self.tasks.get(phone_id)) is None or not self._is_uninterrupted():
            return None
        offline_s = self.timing.out_of_reach_s if self._walk else self.timing.silence_s
        start_s = task.recording.begun_s + self.slot_s * list(self.tasks).index(phone_id)
        last_s = math.inf if self._end_s is None or task.lacks_wifi_scan else self._end_s
        times_s = start_s, min(self._checked_s + offline_s, last_s), self._slot_period_s, self._end_s
        waypoints = tuple(self.waypoints[-MAX_WAYPOINTS:])
        return Assignment(self.capture.id, task.recording, task.target, self.schedule.scans, *times_s, waypoints)

    @property
    def complete(self) -> bool:
        tasks = self.tasks.values()
        if not all(task.heard and not task.lacks_wifi_scan for task in tasks):
            return False
        if self._end_s is None:
            return all(len(task.stored) >= self.schedule.scans for task in tasks)
        return time.time() >= self._end_s and not self._interrupted and not any(task.declined for task in tasks)

    def problem(self, *, cancelled: bool) -> str | None:
        """What is wrong with it that its count of scans does not show."""
        if self.complete or (cancelled and not self._walk):
            return None
        if self._interrupted:
            return "This computer was asleep or busy, so the capture was stopped."
        if silent := [task.name for task in self.tasks.values() if task.stored and not task.heard]:
            return f"{', '.join(silent)} heard no AP: check the Wi-Fi here."
        if lacking := [t.name for t in self.tasks.values() if t.stored and t.lacks_wifi_scan and not t.declined]:
            return f"{', '.join(lacking)} sent no Wi-Fi scan, so APs without RTT are missing."
        return None

    def awaits_any(self, phone_ids: Container[str]) -> bool:
        """A walk waits for a phone that is out of reach too: were it to end, the phone's return would cut it short.

        A labelled one never stalls, since the surveyor may take any time to reach the next waypoint.
        """
        if not self._is_uninterrupted():
            return False
        time_is_up = self._end_s is not None and time.time() > self._end_s + self.timing.lead_s
        walk, now_s = self._walk, time.monotonic()
        for phone_id, task in self.tasks.items():
            if self.waypoints or (walk and phone_id not in phone_ids):
                task.progressed_s = now_s
        return any(
            (walk or phone_id in phone_ids) and len(task.stored) < self.schedule.scans and not task.declined
            for phone_id, task in self.tasks.items()
            if now_s - task.progressed_s < self.timing.stall_s + self._slot_period_s
            and (task.lacks_wifi_scan or not time_is_up)
        )

    def _is_uninterrupted(self) -> bool:
        """False for good once the hub has let a point's deadline pass, since the surveyor may have moved on.

        This goes by the wall clock: the monotonic one stands still while the computer sleeps.
        """
        before_s, self._checked_s = self._checked_s, time.time()
        self._interrupted |= not self._walk and self._checked_s - before_s > self.timing.silence_s
        return not self._interrupted


class Delivery(NamedTuple):
    phone: Phone
    message: Recorded | RecordedMotion


def store(survey: Survey, received: Sequence[Delivery]) -> tuple[list[Delivery], list[Delivery], int]:
    """Returns those that the phones may now forget, those that belong to another file, and how many are new."""
    ours: list[Delivery] = []
    foreign: list[Delivery] = []
    with survey.database.transaction():
        uuid = survey.uuid
        for delivery in received:
            key = delivery.message.recording
            is_ours = key.survey == uuid and origin_of(survey, key.id) == (key.begun_s, delivery.phone.id)
            (ours if is_ours else foreign).append(delivery)
        if not ours:
            return [], foreign, 0
        if any(phone.hello.simulated for phone, _ in ours):
            mark_simulated(survey)
        motion = [(sent.recording.id, sent.records()) for _, sent in ours if isinstance(sent, RecordedMotion)]
        new = append_motion(survey, [(recording_id, samples) for recording_id, samples in motion if is_sound(samples)])
        if scans := [sent for _, sent in ours if isinstance(sent, Recorded)]:
            new += append_scans(survey, [(sent.recording.id, sent.sequence, sent.scan) for sent in scans])
        if beacons := [_sanitized(beacon) for sent in scans for beacon in sent.beacons if beacon.ap]:
            note_beacons(survey, beacons)
    return ours, foreign, new


def _sanitized(beacon: Beacon) -> Beacon:
    """Beacons are untrusted input, and a bad one must not cause its scan to be rejected."""
    ssid = beacon.ssid and "".join(filter(str.isprintable, beacon.ssid[:_MAX_SSID_LENGTH]))
    frequency_mhz = beacon.frequency_mhz if 0 < (beacon.frequency_mhz or 0) < _MAX_FREQUENCY_MHZ else None
    return replace(beacon, ssid=ssid, frequency_mhz=frequency_mhz)

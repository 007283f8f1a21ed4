"""A phone's side of the protocol, with no socket and no clock of its own."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from android_bridge import protocol
from android_bridge.virtual.journal import Journal
from android_bridge.virtual.radio import NO_MOTION, Radio, Rounds, Walk, WalkSegment, walk_without_motion
from selfloc_core.common.arrays import Records
from selfloc_core.errors import InputError
from selfloc_core.survey.access_points import Beacon
from selfloc_core.survey.walks import positions_m

HELLO_AFTER_S = 1.5  # of silence from the hub
_TRIGGER_LIFE_S = 2.0
_SLOT_GRACE_S = 0.025  # for which a slot that has begun may still be taken
_RECORDED_CHUNK_S, _LIVE_CHUNK_S = 1.0, 0.15


class _Chunks:
    """Gathers motion into messages."""

    def __init__(self, length_s: float) -> None:
        self._length_s, self._samples = length_s, NO_MOTION

    def add(self, samples: Records) -> list[Records]:
        """Returns the chunks that are full."""
        if not len(samples):
            return []
        self._samples = np.concatenate([self._samples, samples])
        return self.take() if np.ptp(self._samples["time"]) >= self._length_s else []

    def take(self) -> list[Records]:
        samples, self._samples, most = self._samples, NO_MOTION, protocol.MAX_SAMPLES
        return [samples[first : first + most] for first in range(0, len(samples), most)]


class Collector:
    """One boot of a phone. `clock_s` is always the phone's own clock, and `now_s` the hub's."""

    def __init__(self, hello: protocol.Hello, radio: Radio, journal: Journal, period_s: float) -> None:
        self._hello = hello
        self._radio, self._journal, self._period_s = radio, journal, period_s
        self._orders: protocol.Orders | None = None
        self._recording: protocol.RecordingKey | None = None
        self._standing: Rounds | None = None  # at the recording's point
        self._walking: Walk | None = None  # or on its walk. With neither, it was declined
        self._roaming = radio.walk(None)
        self._recorded_motion, self._live_motion = _Chunks(_RECORDED_CHUNK_S), _Chunks(_LIVE_CHUNK_S)
        self._heard_s = self._hello_sent_s = self._scanned_s = -math.inf
        self._unsent_beacons: dict[str, Beacon] = {}  # to the recording
        self._lacks_wifi_scan = False  # that a point needs
        self._steps = 0  # of a labelled walk: the rounds simulated so far
        self._trigger_numbers = count()

    def receive(self, message: protocol.FromHub, clock_s: float) -> Iterator[protocol.FromPhone]:
        """Yields the replies."""
        match message:
            case protocol.Ping(sent_s):
                self._heard_s = clock_s
                yield protocol.Pong(sent_s, clock_s, self._health())
            case protocol.Orders(boot_id=self._hello.boot_id):
                self._orders = message
                if self._recording and not (message.capture and message.capture.recording == self._recording):
                    self._record_motion(self._recording, self._recorded_motion.take())
                if message.capture and message.capture.recording != self._recording:
                    yield from self._prepare(message.capture)
                if message.capture and message.capture.waypoints and self._walking:
                    yield from self._simulate_walk(message.capture)
            case protocol.Ack():
                self._journal.acknowledge(message)
            case protocol.Foreign(recording):
                self._journal.foreign.add(recording)

    def work(self, clock_s: float) -> Iterator[protocol.FromPhone]:
        """Does what is due, and yields what is to be sent."""
        linked = clock_s - self._heard_s < HELLO_AFTER_S
        if not linked and clock_s - self._hello_sent_s >= HELLO_AFTER_S:
            self._hello_sent_s = clock_s
            self._journal.foreign.clear()  # the next hub may have another copy open
            yield self._hello
        if (orders := self._orders) is None:
            return
        now_s, capture = clock_s + orders.clock_offset_s, orders.capture
        if capture and self._journal.taken[capture.recording] < capture.scans:
            due = self.wait_s(clock_s) <= 0 and now_s < capture.deadline_s and not capture.waypoints
            if due and (source := self._source(capture, now_s)):
                self._record(capture, segment := self._measure(source, clock_s, now_s))
                yield from self._stream_motion(segment.samples if orders.live and linked else NO_MOTION)
        elif orders.live and linked and not capture:
            segment = self._measure(self._roaming, clock_s, now_s)
            yield from self._stream_motion(segment.samples)
            yield from map(protocol.Live, segment.scans)
        if linked:
            yield from self._journal.take_due(orders.survey, clock_s)

    def wait_s(self, clock_s: float) -> float:
        """How long it is until the capture's next scan may begin."""
        if not (self._orders and (capture := self._orders.capture)):
            return math.inf
        offset_s, period_s = self._orders.clock_offset_s, capture.slot_period_s
        ready_s = self._scanned_s + self._period_s + offset_s
        now_s, due_s = clock_s + offset_s, max(capture.start_s, ready_s)
        if period_s:
            earliest_s = max(due_s, now_s - _SLOT_GRACE_S)
            due_s = earliest_s + (capture.start_s - earliest_s) % period_s
        return due_s - now_s

    def press(self, point: str, clock_s: float) -> Iterator[protocol.Trigger]:
        if self._orders:
            deadline_s = clock_s + self._orders.clock_offset_s + _TRIGGER_LIFE_S
            yield protocol.Trigger(next(self._trigger_numbers), point, deadline_s)

    def _health(self) -> protocol.Health:
        unsent = self._journal.unsent(self._orders.survey) if self._orders else len(self._journal)
        rate = max(1 / self._period_s, 0.001)
        held, radio = len(self._journal) - unsent, self._radio
        return protocol.Health(
            scans_per_s=rate, unsent=unsent, held=held, wifi_scans=radio.wifi_scans, motion=radio.has_motion
        )

    def _source(self, capture: protocol.Assignment, now_s: float) -> Walk | None:
        """A point's last scan carries a Wi-Fi scan, if no earlier one did."""
        time_is_up = capture.end_s is not None and now_s >= capture.end_s
        if not self._standing:
            return None if time_is_up else self._walking
        if self._lacks_wifi_scan and (time_is_up or self._journal.taken[capture.recording] == capture.scans - 1):
            return walk_without_motion(scan for scan in self._standing if scan and scan.wifi_scan)
        return None if time_is_up else walk_without_motion(self._standing)

    def _prepare(self, capture: protocol.Assignment) -> Iterator[protocol.Declined]:
        self._recording = capture.recording
        self._lacks_wifi_scan = self._radio.wifi_scans and capture.target.xy_m is not None
        self._unsent_beacons = {beacon.ap: beacon for beacon in self._radio.beacons()}
        self._steps = self._journal.taken[capture.recording]
        self._scanned_s = -math.inf  # so that every phone's first scan is at the agreed instant
        self._standing = self._walking = None
        try:
            if capture.target.xy_m is None:
                self._walking = self._radio.walk(capture.target)
            else:
                self._standing = self._radio.capture(capture.target)
        except InputError as error:
            yield protocol.Declined(capture.recording, str(error))

    def _simulate_walk(self, walk: protocol.Assignment) -> Iterator[protocol.Declined]:
        """A virtual phone learns its path only from the next waypoint, and then simulates the scans along it."""
        period_s = max(self._period_s, walk.slot_period_s)
        due = max(self._steps, math.ceil((walk.waypoints[-1].time_s - walk.start_s) / period_s))
        times_s, self._steps = walk.start_s + period_s * np.arange(self._steps, due), due
        times_s = times_s[times_s >= walk.waypoints[0].time_s]
        try:
            self._record(walk, self._radio.along(times_s, positions_m(walk.waypoints, times_s)))
        except InputError as error:
            self._walking = None
            yield protocol.Declined(walk.recording, str(error))

    def _record(self, capture: protocol.Assignment, segment: WalkSegment) -> None:
        recording = capture.recording
        self._record_motion(recording, self._recorded_motion.add(segment.samples))
        for scan in segment.scans[: capture.scans - self._journal.taken[recording]]:
            self._lacks_wifi_scan &= not scan.wifi_scan
            heard = (self._unsent_beacons.pop(reading.ap, None) for reading in scan.readings)
            self._journal.add(recording, scan, tuple(filter(None, heard)))

    def _record_motion(self, recording: protocol.RecordingKey, chunks: list[Records]) -> None:
        for chunk in chunks:
            self._journal.add_motion(recording, chunk)

    def _stream_motion(self, samples: Records) -> Iterator[protocol.LiveMotion]:
        return (protocol.LiveMotion(chunk.tolist()) for chunk in self._live_motion.add(samples))

    def _measure(self, source: Walk, clock_s: float, now_s: float) -> WalkSegment:
        due_s = self._scanned_s + self._period_s
        if clock_s < due_s:
            return WalkSegment(())
        self._scanned_s = due_s if clock_s - due_s < self._period_s / 4 else clock_s  # small delays do not add up
        segment = source(now_s)
        return segment if self._orders and self._orders.motion else WalkSegment(segment.scans)

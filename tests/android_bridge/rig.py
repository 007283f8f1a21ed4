"""Ways to watch a hub, and to talk to it one message at a time."""

import os
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle

import numpy as np
import pytest
import zmq

from android_bridge import protocol
from android_bridge.hub.events import PhonesChanged
from android_bridge.virtual.radio import NO_MOTION, WalkSegment, timed
from selfloc_core.scans.motion import MOTION_SAMPLE
from selfloc_core.scans.readings import Kind, Reading, Scan
from selfloc_core.survey.access_points import Beacon
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.recording import Target

PATIENCE_S = 40
TOKEN = "secret"
POINT = Target("A1", "", (1.0, 15.0))
WALK = Target("Walk", "", None)
FLAT_AND_WEST = (0, 0, 9.81, 0, 0, 0.70711)  # a motion sample, less its time


def scan(range_m=4.0):
    return Scan(1.8e9, (Reading("ap", Kind.RANGE_MC, range_m=range_m, range_sd_m=0.3, rssi_dbm=-60.0),))


def lying_still(times_s):
    return np.array([(time_s, *FLAT_AND_WEST) for time_s in times_s], MOTION_SAMPLE)


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.02)
    return result


class SteadyRadio:
    simulated = True

    def __init__(self, rounds, sensor_rate_hz=0):
        self.rounds, self.has_motion, self._sensor_rate_hz = cycle(rounds), sensor_rate_hz > 0, sensor_rate_hz
        self.wifi_scans = any(each and each.wifi_scan for each in rounds)

    def capture(self, target):
        return self.rounds

    def walk(self, target):
        called_s = []

        def until(now_s):
            called_s.append(now_s)
            ticks = np.ceil(np.array([called_s[-2:][0], now_s]) * self._sensor_rate_hz)
            samples = lying_still(np.arange(*ticks) / self._sensor_rate_hz) if self.has_motion else NO_MOTION
            return WalkSegment(timed([next(self.rounds)], [now_s]), samples)

        return until

    def along(self, times_s, xy_m):
        return WalkSegment(timed([next(self.rounds) for _ in xy_m], times_s.tolist()))

    def beacons(self):
        return [Beacon("ap", "Lab\0", 5180, offers_mc=True, offers_az=False)]


class Events(list):
    """An `on_event` that remembers."""

    def __call__(self, event):
        self.append(event)

    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]

    def wait_for(self, kind, count=1):
        """Returns the `count`th event of the kind."""
        wait_until(lambda: len(self.of(kind)) >= count)
        return self.of(kind)[count - 1]

    def wait_for_phones(self, count):
        wait_until(lambda: any(sum(p.connected for p in last.phones) == count for last in self.of(PhonesChanged)[-1:]))


class ScriptedPhone:
    """Answers pings while it waits for a message, and otherwise does only what a test tells it to."""

    def __init__(self, context, endpoint, phone_id, name):
        self.hello = protocol.Hello(protocol.VERSION, TOKEN, phone_id, "boot", name)
        self.socket = context.socket(zmq.DEALER)
        self.socket.connect(endpoint)
        self.received = []

    def send(self, message):
        self.socket.send(message if isinstance(message, bytes) else protocol.encode(message))

    def expect(self, kind, accept=lambda message: True):
        deadline_s = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline_s and self.socket.poll(PATIENCE_S * 1000):
            message = protocol.decode_from_hub(self.socket.recv())
            self.received.append(message)
            if isinstance(message, protocol.Ping):
                self.send(protocol.Pong(message.sent_s, time.time() - 86_400))
            if isinstance(message, kind) and accept(message):
                return message
        raise AssertionError(f"no {kind.__name__} came")

    def join(self):
        self.send(self.hello)
        self.expect(protocol.Orders)
        return self

    def assignment(self):
        return self.expect(protocol.Orders, lambda orders: orders.capture).capture

    def deliver(self, recording, sequence, what=None):
        self.send(protocol.Recorded(what or scan(), recording, sequence))
        self.expect(protocol.Ack, lambda ack: ack == protocol.Ack(recording, sequence))

    @property
    def acks(self):
        return [message for message in self.received if isinstance(message, protocol.Ack)]


def require(missing, what):
    """Skips on a plain machine. In CI, where all is meant to be installed, fails."""
    if missing:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}, which .ci/android installs")


def journalled(path, kind=protocol.Recorded):
    """Every scan in a phone's journal file, acknowledged or not. A line may have been cut off."""
    messages = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(protocol.ProtocolError):
            messages.append(protocol.decode_from_phone(line))
    return [message for message in messages if isinstance(message, kind)]


def assert_stored_exactly_once(survey, journal_path):
    """Waits for the survey to hold just what the phone, its only one, has taken."""
    taken = wait_until(lambda: len(sent := journalled(journal_path)) == survey.recordings()["scans"].sum() and sent)
    assert len({(message.recording, message.sequence) for message in taken}) == len(taken)
    assert list(load_scans(survey)) == [message.scan for message in taken]
    assert survey.recordings()["scans"].loc[lambda n: n > 0].to_dict() == Counter(m.recording.id for m in taken)

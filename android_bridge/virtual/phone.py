"""Runs a collector on a thread of its own, behind a real socket."""

import random
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from queue import SimpleQueue

from android_bridge.protocol import VERSION, Hello
from android_bridge.virtual.collector import Collector
from android_bridge.virtual.journal import Journal
from android_bridge.virtual.link import Link, Pairing
from android_bridge.virtual.radio import Radio
from selfloc_core.errors import InputError

_TURN_S = 0.01
_LONGEST_UPTIME_S = 30 * 24 * 3600


@dataclass(frozen=True)
class VirtualPhone:
    """What outlives a reboot. To run a phone again is to reboot it."""

    id: str
    name: str
    radio: Radio
    journal: Journal = field(default_factory=Journal)
    pairing: Pairing = field(default_factory=Pairing)
    presses: SimpleQueue[str] = field(default_factory=SimpleQueue)  # of its button, each for a point


def scan_period_s(scans_per_s: float) -> float:
    """A phone takes at most one scan in each turn, whatever it is asked for."""
    if not scans_per_s > 0:
        raise InputError(f"A phone cannot take {scans_per_s} scans a second: give a positive rate.")
    return max(1 / scans_per_s, _TURN_S)


@contextmanager
def running(phones: Sequence[VirtualPhone], endpoint: str, token: str, scans_per_s: float) -> Iterator[None]:
    stop = threading.Event()
    period_s = scan_period_s(scans_per_s)
    threads = [
        threading.Thread(target=_run, args=(phone, endpoint, token, period_s, stop), name=phone.name, daemon=True)
        for phone in phones
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _run(phone: VirtualPhone, endpoint: str, token: str, period_s: float, stop: threading.Event) -> None:
    # Like Android's, the clock counts from a boot that the hub knows nothing of.
    booted_s = time.monotonic() - random.uniform(0, _LONGEST_UPTIME_S)

    def clock_s() -> float:
        return time.monotonic() - booted_s

    boot_id, public_key = str(uuid.uuid4()), phone.pairing.keys[0].decode()
    hello = Hello(VERSION, token, phone.id, boot_id, phone.name, phone.radio.simulated, public_key)
    collector = Collector(hello, phone.radio, phone.journal, period_s)
    with closing(Link(endpoint, phone.pairing)) as link:
        while not stop.is_set():
            link.send(collector.work(clock_s()))
            while not phone.presses.empty():
                link.send(collector.press(phone.presses.get(), clock_s()))
            wait_s = collector.wait_s(clock_s())
            for message in link.receive(wait_s if 0 < wait_s < _TURN_S else _TURN_S):
                link.send(collector.receive(message, clock_s()))

"""Runs a collector on a thread of its own, behind a real socket."""

import random
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import zmq

from android_bridge.protocol import FromPhone, decode_from_hub, encode
from android_bridge.virtual.collector import Collector
from android_bridge.virtual.journal import Journal
from android_bridge.virtual.radio import Radio
from selfloc_core.errors import InputError

_TURN_MS = 10
_LONGEST_UPTIME_S = 30 * 24 * 3600


@dataclass(frozen=True)
class VirtualPhone:
    """What outlives a reboot. To run a phone again is to reboot it."""

    id: str
    name: str
    radio: Radio
    journal: Journal = field(default_factory=Journal)


def scan_period_s(scans_per_s: float) -> float:
    """A phone takes at most one scan in each turn, whatever it is asked for."""
    if not scans_per_s > 0:
        raise InputError(f"A phone cannot take {scans_per_s} scans a second: give a positive rate.")
    return max(1 / scans_per_s, _TURN_MS / 1000)


@contextmanager
def running(phones: Sequence[VirtualPhone], endpoint: str, token: str, scans_per_s: float) -> Iterator[None]:
    stop = threading.Event()
    collectors = [Collector(p.id, p.name, token, p.radio, p.journal, scan_period_s(scans_per_s)) for p in phones]
    threads = [
        threading.Thread(target=_run, args=(collector, endpoint, stop), name=phone.name, daemon=True)
        for phone, collector in zip(phones, collectors, strict=True)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _run(collector: Collector, endpoint: str, stop: threading.Event) -> None:
    # Like Android's, the clock counts from a boot that the hub knows nothing of.
    booted_s = time.monotonic() - random.uniform(0, _LONGEST_UPTIME_S)
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(endpoint)
        while not stop.is_set():
            _send(socket, collector.work(time.monotonic() - booted_s))
            socket.poll(_TURN_MS)
            while socket.poll(0):  # only the newest of queued orders may be acted on
                _send(socket, collector.receive(decode_from_hub(socket.recv()), time.monotonic() - booted_s))


def _send(socket: zmq.Socket[bytes], messages: Iterable[FromPhone]) -> None:
    for message in messages:
        with suppress(zmq.Again):  # the queue is full, and whatever matters is sent again
            socket.send(encode(message), zmq.DONTWAIT)

"""Ctrl-C, and the system's request to end."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_interrupt(wind_down: Callable[[], object]) -> Iterator[None]:
    """Ending in good order lets the phones get their settings back, and the last scans be stored."""
    handlers = {number: signal.signal(number, lambda *_: wind_down()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

"""A child process on a pipe. It lives in the lowest package because every layer has work to keep apart."""

import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection


class Child:
    """Runs `work(pipe, *arguments)`. Once the child is gone, `pipe` raises `EOFError` or `OSError`."""

    def __init__(self, work: Callable[..., None], *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_run, args=(work, far_end, *arguments), daemon=True)
        with far_end:
            self._process.start()

    def kill(self) -> None:
        """From any thread. It cuts a wait on `pipe` short."""
        self._process.kill()
        self._process.join()


def _run(work: Callable[..., None], pipe: Connection, *arguments: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which then ends this process
    with suppress(EOFError, ConnectionError):  # the parent is gone
        work(pipe, *arguments)

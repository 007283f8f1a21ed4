"""Work in a child process. It is in the lowest package because every layer needs it."""

import math
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

from floorplans.errors import InputError

T = TypeVar("T")
_CHECK_LIMITS_EVERY_S = 0.05
_NICENESS = 10
_CONTEXT = multiprocessing.get_context("spawn")
_parent_pipe: Connection | None = None  # in a job's own process


class JobCancelled(InputError):
    pass


def remove_if_killed(path: Path) -> None:
    """Within a job, has the parent remove this scratch file or folder if the call does not finish."""
    if _parent_pipe:
        _parent_pipe.send(("scratch", path.absolute()))


class Job:
    """Runs functions in a child process, one at a time.

    The process starts with the first call and stays for later ones, with its imports and caches. If it dies, the next
    call starts another. `name` and `remedy` go into the message that says so.
    """

    def __init__(
        self,
        name: str,
        remedy: str,
        *,
        max_s: float = math.inf,
        max_bytes: float = math.inf,
        low_priority: bool = False,
    ) -> None:
        self._cancelled_message = f"{name} was cancelled."
        self._stopped_message = f"{name} stopped unexpectedly, perhaps for lack of memory: {remedy}."
        self._max_s, self._max_bytes, self._low_priority = max_s, max_bytes, low_priority
        self._child: tuple[BaseProcess, Connection] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, function: Callable[..., T], *arguments: object, report: Callable[[Any], object] | None = None) -> T:
        """Waits for `function(*arguments)`, and returns or raises what it does. All of these must be picklable.

        With `report`, the function gets a `report` argument too, whose calls are forwarded to this thread.
        Raises `TimeoutError` or `MemoryError` past a limit, `InputError` if the process dies, and `JobCancelled`.
        """
        process, pipe = self._start()
        deadline_s = time.monotonic() + self._max_s
        with suppress(OSError):  # the process is gone, which `_receive` reports
            pipe.send((function, arguments, report is not None))
        with ExitStack() as cleanup:
            while True:
                kind, value = self._receive(process, pipe, deadline_s)
                if kind == "result":
                    return value
                if kind == "error":
                    raise value
                if kind == "scratch":
                    cleanup.callback(_remove, value)
                elif report:
                    report(value)

    def close(self) -> None:
        """Cancels the call in progress and all later ones. Any thread may call it."""
        self._closed = True
        self._kill()

    def _start(self) -> tuple[BaseProcess, Connection]:
        with self._lock:
            if self._closed:
                raise JobCancelled(self._cancelled_message)
            if self._child is None:
                pipe, child_pipe = _CONTEXT.Pipe()
                process = _CONTEXT.Process(target=_serve, args=(child_pipe, self._low_priority), daemon=True)
                with child_pipe:
                    process.start()
                self._child = process, pipe
            return self._child

    def _receive(self, process: BaseProcess, pipe: Connection, deadline_s: float) -> tuple[str, Any]:
        import psutil  # not at the top, since every command imports this module

        error: Exception
        try:
            while not pipe.poll(_CHECK_LIMITS_EVERY_S):
                if time.monotonic() > deadline_s:
                    error = TimeoutError()
                    break
                if self._max_bytes < math.inf and psutil.Process(process.pid).memory_info().rss > self._max_bytes:
                    error = MemoryError()
                    break
            else:
                return pipe.recv()
        except (EOFError, OSError, psutil.Error):
            error = JobCancelled(self._cancelled_message) if self._closed else InputError(self._stopped_message)
        self._kill()
        raise error

    def _kill(self) -> None:
        with self._lock:
            if self._child:
                (process, _), self._child = self._child, None
                process.kill()
                process.join()


def _remove(path: Path) -> None:
    with suppress(OSError):
        (shutil.rmtree if path.is_dir() else os.remove)(path)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(pipe: Connection, low_priority: bool) -> None:
    global _parent_pipe
    _parent_pipe = pipe
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which then ends this process
    if low_priority and sys.platform != "win32":
        os.nice(_NICENESS)  # before the first call imports numpy, whose threads then inherit it
    with suppress(EOFError, ConnectionError):  # the parent is gone
        while True:
            function, arguments, reports = pipe.recv()
            keywords = {"report": lambda progress: pipe.send(("progress", progress))} if reports else {}
            try:
                pipe.send(("result", function(*arguments, **keywords)))
            except Exception as error:
                error.add_note(traceback.format_exc())
                pipe.send(("error", error))

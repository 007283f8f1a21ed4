"""Slow work, off the window's thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from survey_app.window.session.notices import Notices

_Result = TypeVar("_Result")
_Then = Callable[[_Result], object]
_OnError = Callable[[BaseException], object]


class Worker(QObject):
    """One thread that runs its tasks in order. Results and errors come back on the window's thread."""

    busy_changed = Signal()
    _finished = Signal(object, object, object)

    def __init__(self, name: str, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self._executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix=name)
        self._unfinished: list[Future[Any]] = []
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._unfinished)

    def run(
        self, work: Callable[[], _Result], then: _Then[_Result] | None = None, on_error: _OnError | None = None
    ) -> None:
        """`then` gets the result. An error goes to `otherwise` or, by default, to the user."""
        future = self._executor.submit(work)
        self._unfinished.append(future)
        future.add_done_callback(lambda done: self._finished.emit(done, then, on_error or self._notices.explain))
        self.busy_changed.emit()

    def run_untracked(self, work: Callable[[], object]) -> None:
        """For work that nobody waits for: it is queued as usual, but does not make the worker `busy`."""
        self._executor.submit(work).add_done_callback(Future.result)  # which logs an error

    def wait_for(self, work: Callable[[], _Result]) -> _Result:
        return self._executor.submit(work).result()

    def drop_waiting(self) -> None:
        """Cancels the work that has not begun."""
        for future in self._unfinished:
            future.cancel()

    def close(self) -> None:
        """Finishes the work that was asked for, and delivers no more results."""
        self._closed = True
        self._executor.shutdown()

    def abandon(self) -> None:
        """As `close`, but finishes only the work that has begun."""
        self.drop_waiting()
        self.close()

    def _deliver(self, future: Future[_Result], then: _Then[_Result] | None, on_error: _OnError) -> None:
        self._unfinished.remove(future)
        if self._closed:
            return
        self.busy_changed.emit()
        if future.cancelled():
            return
        if error := future.exception():
            on_error(error)
        elif then:
            then(future.result())

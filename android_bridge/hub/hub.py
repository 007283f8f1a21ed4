"""The desktop's end of the link to phones, on a thread of its own."""

import logging
import secrets
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self, TypeVar

from android_bridge.hub.capture import Schedule
from android_bridge.hub.dispatcher import Dispatcher, Targets
from android_bridge.hub.events import Event, PhoneStatus, Telemetry
from android_bridge.hub.keyring import Keyring
from android_bridge.hub.roster import Authenticator
from android_bridge.hub.router import Router
from android_bridge.hub.timing import Timing
from android_bridge.protocol import MAX_SCANS
from selfloc_core.survey.recording import Capture, Target
from selfloc_core.survey.survey import Survey
from selfloc_core.survey.walks import Waypoint

_POLL_MS = 20  # the longest that a call waits for an idle hub

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")


class Hub:
    """Admits phones, runs captures and stores their scans. Any thread may call it, and so may `on_event`."""

    def __init__(
        self,
        survey_path: Path,
        on_event: Callable[[Event], None],
        *,
        port: int = 0,
        token: str | None = None,
        timing: Timing = Timing(),  # noqa: B008  (frozen)
    ) -> None:
        self.token = token or secrets.token_urlsafe()
        self._on_event = on_event
        self._closed = False
        # Neither a socket nor a survey may be shared by threads, so all work queues up for a single one.
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="hub")
        try:
            self._worker.submit(self._open, survey_path, port, timing).result()
        except BaseException:
            self._worker.shutdown()
            raise
        self._worker.submit(self._poll)

    def start_capture(
        self,
        target: Targets,
        scans: int = MAX_SCANS,
        *,
        only: Collection[str] | None = None,
        staggered: bool = False,
        settle_s: float = 0.0,
        dwell_s: float | None = None,
    ) -> Capture:
        """Has every connected phone, or `only` those with these ids, record `scans` scans or for `dwell_s`.

        Staggered phones take turns at the APs. A `CaptureEnded` follows, unless the hub is closed first.
        """
        schedule = Schedule(scans, staggered, settle_s, dwell_s)
        return self._call(lambda: self._dispatcher.start_capture(target, schedule, only))

    def start_walk(self, target: Target, first: Waypoint | None = None, *, staggered: bool = False) -> Capture:
        """It goes on until `cancel_capture`. With a `first` waypoint, it is labelled by those that are passed."""
        return self._call(lambda: self._dispatcher.start_capture(target, Schedule(MAX_SCANS, staggered), first=first))

    def pass_waypoint(self, waypoint: Waypoint) -> None:
        self._call(lambda: self._dispatcher.pass_waypoint(waypoint))

    def drop_waypoint(self) -> None:
        self._call(self._dispatcher.drop_waypoint)

    def cancel_capture(self) -> None:
        """Stops the capture, if one is running. The scans taken so far are kept."""
        self._call(lambda: self._dispatcher.end_capture(cancelled=True))

    def set_live(self, on: bool) -> None:
        """While live, every scan is delivered as a `LiveScan`, and phones scan between captures too."""
        self._call(lambda: self._dispatcher.set_live(on))

    def set_lead(self, phone_id: str | None, points: Sequence[str] = ()) -> None:
        """Has one phone offer these points, the next one first. Its button then raises `Triggered`."""
        self._call(lambda: self._dispatcher.set_lead(phone_id, points))

    def flash(self, phone_id: str) -> None:
        self._call(lambda: self._dispatcher.flash(phone_id))

    def drop(self, phone_id: str) -> None:
        """Forgets a collector that is known to be gone, so that its telemetry is not taken for the next one's."""
        self._call(lambda: self._dispatcher.drop(phone_id))

    def open_network(self, address: str, keyring_path: Path | None = None) -> str:
        """Pairs the phones that are on a cable, and lets paired ones in at this IPv4 address. Returns the endpoint."""
        return self._call(lambda: self._authenticator.open_network(address, Keyring(keyring_path)))

    def close_network(self) -> None:
        self._call(self._authenticator.close_network)

    def telemetry(self) -> dict[str, Telemetry]:
        """By the ids of the connected phones."""
        return dict(self._dispatcher.telemetry)

    def phones(self) -> list[PhoneStatus]:
        return list(self._dispatcher.phones)

    def close(self) -> None:
        """Tells the phones to stop. No event follows."""
        if not self._closed:
            self._call(self._release)
            self._worker.shutdown(wait=threading.current_thread() is not self._thread)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, work: Callable[[], _Result]) -> _Result:
        return work() if threading.current_thread() is self._thread else self._worker.submit(work).result()

    def _open(self, survey_path: Path, port: int, timing: Timing) -> None:
        self._thread = threading.current_thread()
        with ExitStack() as resources:
            survey = resources.enter_context(Survey(survey_path))
            router = resources.enter_context(closing(Router(port)))
            self.endpoint = router.endpoint
            self._authenticator = Authenticator(router, self.token)
            self._dispatcher = Dispatcher(survey, router, self._authenticator, timing)
            resources.callback(self._dispatcher.set_live, False)
            resources.callback(self._dispatcher.end_capture, cancelled=True)
            self._resources = resources.pop_all()

    def _release(self) -> None:
        self._closed = True
        self._resources.close()

    def _poll(self) -> None:
        if self._closed:
            return
        try:
            self._dispatcher.serve(_POLL_MS)
            while self._dispatcher.events and not self._closed:
                self._on_event(self._dispatcher.events.popleft())
        except Exception:
            _log.exception("Unexpected error in the hub, which keeps running")
        with suppress(RuntimeError):  # the worker, or Python itself, is shutting down
            self._worker.submit(self._poll)

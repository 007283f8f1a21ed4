"""Turns arriving scans and motion into fixes and zone events, for the window, `track` and the server alike."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from selfloc_core.live.presence import Presence, ZoneEvent
from selfloc_core.live.recorder import LiveRecorder, Received, ReceivedMotion, ReceivedScan, joined_motion
from selfloc_core.live.status import NEVER_SEEN, TrackPoint
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.model import Model
from selfloc_core.positioning.tracker import Fix, Tracker
from selfloc_core.survey.models import StoredModel, load_model, read_atlas
from selfloc_core.survey.survey import Survey

_STANDING_S = 10.0  # for how long a phone is taken to be where the user said it was

Locator = Callable[[Sequence[Received]], list[Fix | None]]  # None for motion that carries the phone nowhere


class Located(NamedTuple):
    received: Received
    fix: Fix
    zone_event: ZoneEvent | None


class LiveService:
    """Any thread may `submit` scans and motion, and read `latest`. One thread calls `locate` in a loop.

    `locator` and `recorder` may be replaced at any time. Without the one no scan is located, and without the other
    none is kept.
    """

    def __init__(self, max_delay_s: float, locator: Locator | None = None) -> None:
        self.locator = locator
        self.recorder: LiveRecorder | None = None
        self.latest: dict[str, TrackPoint] = {}  # by phone name
        self._max_delay_s = max_delay_s
        self._known_positions: dict[str, tuple[float, tuple[float, float, str]]] = {}  # each with its expiry
        self._presences: dict[str, Presence] = {}
        self._queue: SimpleQueue[Received] = SimpleQueue()
        self._last_motion: dict[str, ReceivedMotion] = {}  # each phone's latest sample

    def submit(self, received: Received) -> None:
        if recorder := self.recorder:
            recorder.add(received)
        if self.locator:
            self._queue.put(received)

    def calibrate(self, phone: str, xy_m: tuple[float, float], floor: str) -> None:
        """The phone stands there, so its next scan gives its range offset, unless that is long in coming."""
        self._known_positions[phone] = time.time() + _STANDING_S, (*xy_m, floor)

    def forget(self, phone: str) -> ZoneEvent | None:
        """For a phone that has gone, and so has left its zone."""
        self.latest.pop(phone, None)
        self._last_motion.pop(phone, None)
        zone = self._presences.pop(phone, Presence()).zone
        return ZoneEvent(zone, None) if zone else None

    def locate(self, timeout_s: float) -> list[Located]:
        """Locates what is queued, after waiting up to `timeout_s` for it."""
        locator = self.locator
        try:
            queued = [self._queue.get(timeout=timeout_s), *(self._queue.get() for _ in range(self._queue.qsize()))]
        except Empty:
            return []
        arrivals = self._arranged(queued)
        fixes = zip(arrivals, locator(arrivals), strict=True) if locator else ()
        return [Located(each, fix, self.follow(each.phone, fix, each.time_s)) for each, fix in fixes if fix is not None]

    def follow(self, phone: str, fix: Fix, time_s: float) -> ZoneEvent | None:
        """Makes a fix the phone's latest."""
        presence, event = (self._presences.get(phone) or Presence()).followed_by(fix, time_s)
        self._presences[phone] = presence
        self.latest[phone] = self.latest.get(phone, NEVER_SEEN).followed_by(fix, time_s, presence.zone)
        return event

    def _arranged(self, queued: list[Received]) -> list[Received]:
        """All the motion, since a step that is skipped is lost for good, and then the scans in order.

        If the first is more than `max_delay_s` old, only each phone's newest is taken, so that all phones skip alike.
        """
        motion, scans = joined_motion(queued), [each for each in queued if isinstance(each, ReceivedScan)]
        newest = {scan.phone: scan for scan in scans}
        if scans and scans[0].time_s < time.time() - self._max_delay_s:
            scans = list(newest.values())
        scans = list(map(self._with_known_position, scans))
        # A Wi-Fi scan is seconds old when it comes. The latest sample, given again, carries its fix up to the present.
        self._last_motion |= {moved.phone: replace(moved, samples=moved.samples[-1:]) for moved in motion}
        since = [
            replace(last, time_s=max(last.time_s, scan.time_s))
            for scan in newest.values()
            if (last := self._last_motion.get(scan.phone)) and last.measured_s > scan.measured_s
        ]
        return [*motion, *scans, *since]

    def _with_known_position(self, scan: ReceivedScan) -> ReceivedScan:
        until_s, position = self._known_positions.pop(scan.phone, (0, None))
        return replace(scan, taken_at=position) if position and scan.time_s < until_s else scan


class Trackers:
    """A `Locator` that gives each phone a tracker of its own."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._trackers: dict[str, Tracker] = {}
        self._scanned: dict[str, Fix] = {}  # of each phone's latest scan, which `move` gives back if no steps carry it

    def __call__(self, arrivals: Sequence[Received]) -> list[Fix | None]:
        return list(map(self._locate, arrivals))

    def of(self, phone: str) -> Tracker:
        if phone not in self._trackers:
            self._trackers[phone] = self.model.tracker(phone)
        return self._trackers[phone]

    def use_atlas(self, atlas: Atlas) -> None:
        """New zones or georeferences, with which each phone's track goes on."""
        if atlas != self.model.atlas:
            self.model = replace(self.model, atlas=atlas)
            for tracker in self._trackers.values():
                tracker.use_atlas_of(self.model)

    def forget(self, phone: str) -> None:
        self._trackers.pop(phone, None)
        self._scanned.pop(phone, None)

    def _locate(self, received: Received) -> Fix | None:
        tracker = self.of(received.phone)
        if isinstance(received, ReceivedMotion):
            fix = tracker.move(received.samples)
            return fix if fix and fix is not self._scanned.get(received.phone) else None
        fix = self._scanned[received.phone] = tracker.observe(received.scan)
        if received.taken_at and received.taken_at[2] in self.model.site.floors:
            tracker.calibrate(*received.taken_at)
        return fix


def locate_in_job(
    survey_path: Path, stored: StoredModel, atlas_edits: int, arrivals: Sequence[Received]
) -> list[Fix | None]:
    """The first call loads the model. The trackers then live as long as the job."""
    return _with_present_atlas(survey_path, stored, atlas_edits)(arrivals)


@lru_cache(maxsize=1)
def _with_present_atlas(survey_path: Path, stored: StoredModel, _atlas_edits: int) -> Trackers:
    trackers = _stored_trackers(survey_path, stored)
    with Survey(survey_path) as survey:
        trackers.use_atlas(read_atlas(survey))
    return trackers


@lru_cache(maxsize=1)
def _stored_trackers(survey_path: Path, stored: StoredModel) -> Trackers:
    from threadpoolctl import threadpool_limits

    with Survey(survey_path) as survey:
        model = load_model(survey, stored)
    threadpool_limits(1)  # on arrays this small, more threads only spin
    return Trackers(model)

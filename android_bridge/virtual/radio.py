"""Where a virtual phone's scans and motion come from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from selfloc_core.common.arrays import Floats, Records
from selfloc_core.scans.motion import MOTION_SAMPLE
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.access_points import Beacon
from selfloc_core.survey.recording import Target

NO_MOTION = np.zeros(0, MOTION_SAMPLE)


class WalkSegment(NamedTuple):
    """What a phone measured over part of a walk, on the hub's clock."""

    scans: Sequence[Scan]
    samples: Records = NO_MOTION


Rounds = Iterator[Scan | None]  # endless; None is a round of ranging that was lost
Walk = Callable[[float], WalkSegment]  # takes the time of each round, and gives the segment since the last


class Radio(Protocol):
    @property
    def simulated(self) -> bool:
        """Whether the readings are simulated."""

    @property
    def wifi_scans(self) -> bool:
        """Whether some of its rounds at any point carry a whole Wi-Fi scan."""

    @property
    def has_motion(self) -> bool:
        """Whether its walks come with motion."""

    def capture(self, target: Target) -> Rounds:
        """The rounds taken at a point. Raises `InputError` if there are none to give."""

    def walk(self, target: Target | None) -> Walk:
        """An unlabelled one. With no target, the phone is carried about between captures."""

    def along(self, times_s: Floats, xy_m: Floats) -> WalkSegment:
        """A round at each of (n, 2) positions on a labelled walk. Raises `InputError` if there are none to give."""

    def beacons(self) -> Sequence[Beacon]:
        """Of any APs whose beacons it knows."""


def timed(rounds: Sequence[Scan | None], times_s: Sequence[float]) -> list[Scan]:
    """Those that were not lost."""
    return [replace(scan, time_s=time_s) for scan, time_s in zip(rounds, times_s, strict=True) if scan]


def walk_without_motion(rounds: Rounds) -> Walk:
    return lambda now_s: WalkSegment(timed([next(rounds)], [now_s]))

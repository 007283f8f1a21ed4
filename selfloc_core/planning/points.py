"""The points of one floor: its grid cells, the spots suggested to the surveyor, and those that have scans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from selfloc_core.arrays import Floats
from selfloc_core.scans.batch import Role
from selfloc_core.survey.recording import Target

_SAME_SPOT_M = 0.05
_LONE_SPACING_M = 1.0


class State(StrEnum):
    TO_DO = "to do"
    TEST_TO_DO = "test to do"
    CAPTURING = "capturing"
    CAPTURED = "captured"
    TEST = "test"
    OFF = "switched off"


@dataclass(frozen=True)
class Point:
    name: str
    xy_m: tuple[float, float]
    role: Role | None = None  # None for a cell that may become either kind of point
    recording_ids: tuple[int, ...] = ()
    scans: int = 0
    enabled: bool = True

    @property
    def state(self) -> State:
        if not self.enabled:
            return State.OFF
        if self.role == Role.TEST:
            return State.TEST if self.scans else State.TEST_TO_DO
        return State.CAPTURED if self.scans else State.TO_DO

    def target(self, floor: str, wanted: Role) -> Target:
        """A point keeps the role that it has: testing where the model has learned would flatter it."""
        return Target(self.name, floor, self.xy_m, self.role or wanted)


@dataclass(frozen=True)
class Points:
    members: tuple[Point, ...]
    spacing_m: float  # between neighbours

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Point]:
        return iter(self.members)

    @cached_property
    def xy_m(self) -> Floats:
        """(n, 2)"""
        return _positions_m(self.members)

    def at(self, xy_m: tuple[float, float], wanted: Role) -> Point | None:
        """The point whose cell holds a position. Where a training and a test point coincide, `wanted` decides."""
        distances_m = np.abs(self.xy_m - xy_m).max(axis=1)
        if distances_m.min(initial=np.inf) > self.spacing_m / 2:
            return None
        nearest = [self.members[index] for index in np.flatnonzero(distances_m == distances_m.min())]
        return max(nearest, key=lambda point: point.role == wanted)


def recorded_points(recordings: pd.DataFrame) -> list[Point]:
    """Joins the labelled stops among one floor's `Survey.recordings` by position and role."""
    stops = recordings[recordings["x"].notna() & (recordings["role"] != Role.UNLABELLED) & (recordings["scans"] > 0)]
    spots = stops.reset_index().groupby(["x", "y", "role"], sort=False)
    joined = spots.agg({"point": "max", "id": tuple, "scans": "sum", "enabled": "any"}).reset_index()
    return [
        Point(name or f"P{number}", (x, y), Role(role), tuple(map(int, ids)), scans, enabled)
        for number, (x, y, role, name, ids, scans, enabled) in enumerate(joined.itertuples(index=False), 1)
    ]


def merge(offered: Sequence[Point], recorded: Sequence[Point], pitch_m: float | None) -> Points:
    """A recorded point takes the place, and the name, of the offered one that it stands on."""
    spots = shapely.STRtree(_geometries(_positions_m(offered)))
    pairs = spots.query(_geometries(_positions_m(recorded)), "dwithin", _SAME_SPOT_M).T.tolist()
    # One spot may be offered twice, for training and for testing. Then a recorded point uses up only its own.
    twice = np.bincount([done for done, _ in pairs], minlength=len(recorded)) > 1
    taken = {done: spot for done, spot in pairs if not twice[done] or offered[spot].role == recorded[done].role}
    used = set(taken.values())
    members = (
        *(point for spot, point in enumerate(offered) if spot not in used),
        *(replace(p, name=offered[taken[done]].name) if done in taken else p for done, p in enumerate(recorded)),
    )
    return Points(members, pitch_m or typical_spacing_m(_positions_m(members)))


def typical_spacing_m(xy_m: Floats) -> float:
    """The median distance from each of (n, 2) positions to the nearest other one."""
    spots = _geometries(xy_m)
    distances_m = shapely.STRtree(spots).query_nearest(spots, exclusive=True, all_matches=False, return_distance=True)[
        1
    ]
    return float(np.median(distances_m)) if len(distances_m) else _LONE_SPACING_M


def _geometries(xy_m: Floats) -> NDArray[np.object_]:
    return np.asarray(shapely.points(xy_m))


def _positions_m(points: Sequence[Point]) -> Floats:
    return np.array([point.xy_m for point in points], np.float64).reshape(-1, 2)

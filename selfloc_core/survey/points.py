"""The points of one floor: its grid cells, the points suggested to the surveyor, and those that have scans."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain, starmap

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from floorplans.frame import rotation
from floorplans.grid import Grid, is_cell_name
from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.common.names import numbered_names
from selfloc_core.scans.batch import Role
from selfloc_core.scans.places import FINGERPRINT_M, SAME_POINT_M
from selfloc_core.survey.recording import Target

_DEFAULT_SPACING_M = 1.0


class State(StrEnum):
    TO_DO = "to do"
    TEST_TO_DO = "test to do"
    CAPTURING = "capturing"
    CAPTURED = "captured"
    TEST = "test"
    OFF = "switched off"
    NO_STANDING = "can't stand"


@dataclass(frozen=True)
class Point:
    name: str
    xy_m: tuple[float, float]
    role: Role | None = None  # None for a cell that may become either kind of point
    recording_ids: tuple[int, ...] = ()
    scans: int = 0
    enabled: bool = True
    reachable: bool = True

    @property
    def state(self) -> State:
        if not self.enabled:
            return State.OFF
        if not (self.reachable or self.scans):
            return State.NO_STANDING
        if self.role == Role.TEST:
            return State.TEST if self.scans else State.TEST_TO_DO
        return State.CAPTURED if self.scans else State.TO_DO

    def target(self, floor: str, wanted: Role) -> Target:
        """A point keeps the role that it has: testing at a training point would understate the error."""
        return Target(self.name, floor, self.xy_m, self.role or wanted)


@dataclass(frozen=True)
class Points:
    members: tuple[Point, ...]
    spacing_m: float  # between neighbours
    angle_deg: float = 0.0  # of the grid

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Point]:
        return iter(self.members)

    @cached_property
    def xy_m(self) -> Floats:
        """(n, 2)"""
        return _positions_m(self.members)

    @cached_property
    def by_state(self) -> dict[State, Ints]:
        """Indices into `members`."""
        indices: dict[State, list[int]] = {state: [] for state in State}
        for index, point in enumerate(self.members):
            indices[point.state].append(index)
        return {state: np.array(found, np.intp) for state, found in indices.items()}

    def to_do(self, wanted: Role) -> Ints:
        """The points with no scans that a capture in this role would fill, as indices into `members`."""
        tests = self.by_state[State.TEST_TO_DO]
        return tests if wanted == Role.TEST and len(tests) else self.by_state[State.TO_DO]

    def nearest_first(self, indices: Ints, xy_m: tuple[float, float]) -> Ints:
        """Among points that are as near as each other, reading order decides."""
        distances_m = np.linalg.norm(self.xy_m[indices] - xy_m, axis=1).round(3)
        return indices[np.argsort(distances_m, kind="stable")]

    def beside(self, xy_m: tuple[float, float], heading: tuple[float, float]) -> Point | None:
        """The next point in a direction, given as a unit vector and taken along the grid's nearest axis."""
        offsets_m = (self.xy_m - xy_m) @ rotation(45 - (self.angle_deg + 45) % 90)
        ahead_m, aside_m = offsets_m @ heading, np.abs(offsets_m @ (-heading[1], heading[0]))
        costs_m = np.where(ahead_m > np.maximum(SAME_POINT_M, aside_m / 2), ahead_m + 3 * aside_m, np.inf)
        return self.members[costs_m.argmin()] if np.isfinite(costs_m).any() else None

    def off_grid(self, xy_m: tuple[float, float], wanted: Role, also_taken: Collection[str] = ()) -> Point:
        """A new point just there, unless that is practically on an existing point."""
        if (near := self.at(xy_m, wanted)) and math.dist(near.xy_m, xy_m) < min(FINGERPRINT_M, self.spacing_m / 5):
            return near
        return self.new_point(xy_m, wanted, also_taken)

    def new_point(self, xy_m: tuple[float, float], role: Role, also_taken: Collection[str] = ()) -> Point:
        """Its name has a space in it, so that no cell will ever have the same."""
        taken, kind = {point.name for point in self.members}.union(also_taken), "Test" if role == Role.TEST else "Point"
        return Point(next(numbered_names(kind, taken)), xy_m, role)

    def at(self, xy_m: tuple[float, float], wanted: Role) -> Point | None:
        """The point whose cell holds a position. Where a training and a test point coincide, `wanted` decides."""
        distances_m = np.abs((self.xy_m - xy_m) @ rotation(-self.angle_deg)).max(axis=1)
        if distances_m.min(initial=np.inf) > self.spacing_m / 2:
            return None
        nearest = [self.members[index] for index in np.flatnonzero(distances_m == distances_m.min())]
        return max(nearest, key=lambda point: point.role == wanted)


def recorded_points(recordings: pd.DataFrame) -> list[Point]:
    """Joins the labelled recordings among one floor's `Survey.recordings` by position and role."""
    labelled = recordings[recordings["x"].notna() & (recordings["role"] != Role.UNLABELLED) & (recordings["scans"] > 0)]
    columns = (labelled[name].tolist() for name in ("x", "y", "role", "point", "scans", "enabled"))
    visits = defaultdict(list)
    for recording_id, x, y, role, *visit in zip(labelled.index.tolist(), *columns, strict=True):
        visits[x, y, role].append((recording_id, *visit))
    points = []
    for number, ((x, y, role), found) in enumerate(visits.items(), 1):
        ids, names, scans, switches = zip(*found, strict=True)
        points.append(Point(max(names) or f"P{number}", (x, y), Role(role), ids, sum(scans), any(switches)))
    return points


def merge(offered: Sequence[Point], recorded: Sequence[Point], grid: Grid | None) -> Points:
    """A recorded point takes the place of the offered one that it stands on."""
    tree = shapely.STRtree(_geometries(_positions_m(offered)))
    pairs = tree.query(_geometries(_positions_m(recorded)), "dwithin", SAME_POINT_M).T.tolist()
    # One position may be offered twice, for training and for testing. Then a recorded point uses up only its own.
    twice = np.bincount([index for index, _ in pairs], minlength=len(recorded)) > 1
    taken = {index: offer for index, offer in pairs if not twice[index] or offered[offer].role == recorded[index].role}
    used, names = set(taken.values()), {point.name for point in offered}

    def named(index: int, point: Point) -> Point:
        """A name from another grid would send the surveyor to the wrong cell. One that the user gave stays."""
        if index in taken and is_cell_name(point.name):
            return replace(point, name=offered[taken[index]].name)
        return replace(point, name=f"{point.name} (off grid)") if index not in taken and point.name in names else point

    members = (
        *(point for offer, point in enumerate(offered) if offer not in used),
        *starmap(named, enumerate(recorded)),
    )
    if grid:
        return Points(members, grid.pitch_m, grid.angle_deg)
    return Points(members, typical_spacing_m(_positions_m(members)))


def typical_spacing_m(xy_m: Floats) -> float:
    """The median distance from each of (n, 2) positions to the nearest other one."""
    geometries = _geometries(xy_m)
    tree = shapely.STRtree(geometries)
    _, distances_m = tree.query_nearest(geometries, exclusive=True, all_matches=False, return_distance=True)
    return float(np.median(distances_m)) if len(distances_m) else _DEFAULT_SPACING_M


def _geometries(xy_m: Floats) -> NDArray[np.object_]:
    return np.asarray(shapely.points(xy_m))


def _positions_m(points: Sequence[Point]) -> Floats:
    return np.fromiter(chain.from_iterable([point.xy_m for point in points]), np.float64).reshape(-1, 2)

"""Chooses a fix's zone: the one that holds most of the belief."""

import numpy as np
import shapely
from numpy.typing import NDArray

from floorplans.zones import NO_ZONE, Zones, shapes_of
from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.compiling import compiled, inner


class ZoneIndex:
    """The zones of all floors as arrays, since asking shapely about a belief would take a fifth of a live fix."""

    def __init__(self, by_floor: list[Zones]) -> None:
        zones = [zone for floor in by_floor for zone in floor]
        parts, zone_of_part = shapely.get_parts(shapes_of(zones), return_index=True)
        rings, part_of_ring = shapely.get_rings(parts, return_index=True)
        corners_m, ring = shapely.get_coordinates(rings, return_index=True)
        joined = np.diff(ring) == 0
        self._names = np.array([*(zone.name for zone in zones), None], object)
        self._arrays = (
            np.cumsum([0, *map(len, by_floor)]),
            shapely.bounds(shapes_of(zones)),
            np.searchsorted(zone_of_part[part_of_ring[ring[:-1][joined]]], np.arange(len(zones) + 1)),
            np.hstack([corners_m[:-1], corners_m[1:]])[joined],
        )

    def names(self, floors: Ints, xy_m: Floats, spread_m: Floats) -> NDArray[np.object_]:
        """For (n,) floor numbers, (n, 2) positions and (n, samples, 2) offsets. None where most are in no zone."""
        return self._names[_most_likely(floors, xy_m, spread_m, *self._arrays)]


@compiled
def _most_likely(
    floors: Ints,
    xy_m: Floats,
    spread_m: Floats,
    first_zone: Ints,
    bounds_m: Floats,
    first_edge: Ints,
    edges_m: Floats,
) -> Ints:
    chosen, votes = np.empty(len(floors), np.intp), np.empty(len(bounds_m) + 1, np.intp)
    for row, floor in enumerate(floors):
        votes[:] = 0
        x, y, zones = xy_m[row, 0], xy_m[row, 1], (first_zone[floor], first_zone[floor + 1])
        votes[_zone_at(x, y, zones, bounds_m, first_edge, edges_m)] = 1  # the fix itself breaks a tie
        for offset_m in spread_m[row]:
            votes[_zone_at(x + offset_m[0], y + offset_m[1], zones, bounds_m, first_edge, edges_m)] += 2
        chosen[row] = votes.argmax()
    return chosen


@inner
def _zone_at(x: float, y: float, zones: tuple[int, int], bounds_m: Floats, first_edge: Ints, edges_m: Floats) -> int:
    """By the even-odd rule."""
    for zone in range(zones[0], zones[1]):
        if bounds_m[zone, 0] <= x <= bounds_m[zone, 2] and bounds_m[zone, 1] <= y <= bounds_m[zone, 3]:
            inside = False
            for edge in range(first_edge[zone], first_edge[zone + 1]):
                x0, y0, x1, y1 = edges_m[edge, 0], edges_m[edge, 1], edges_m[edge, 2], edges_m[edge, 3]
                if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
                    inside = not inside
            if inside:
                return zone
    return NO_ZONE

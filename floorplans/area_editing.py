"""Changes to a walkable area. Each returns a valid area, which may be empty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from floorplans.area import mended
from floorplans.errors import PlanError

Spot = tuple[float, float]


def enclosed(corners_m: Sequence[Spot]) -> shapely.Geometry:
    shape = mended(shapely.Polygon(corners_m)) if len(corners_m) > 2 else shapely.Polygon()
    if shapely.is_empty(shape):
        raise PlanError("These corners enclose nothing: click at least three that are not in line.")
    return shape


@dataclass(frozen=True)
class Handle:
    """A corner of an area, or a spot on an edge that becomes a corner when it is moved."""

    before_m: Spot
    xy_m: Spot
    after_m: Spot
    is_corner: bool

    def move(self, area: shapely.Geometry, to_m: Spot | None) -> shapely.Geometry:
        """None takes the corner away."""
        moved = [] if to_m is None else [to_m]

        def change(ring: list[Spot]) -> list[Spot]:
            for index, corner in enumerate(ring):
                if ring[index - 1] == self.before_m and corner == (self.xy_m if self.is_corner else self.after_m):
                    return ring[:index] + moved + ring[index + self.is_corner :]
            return ring

        return _with_rings(area, change)


def handle_at(area: shapely.Geometry, xy_m: Spot, reach_m: float) -> Handle | None:
    """A corner within reach, or else an edge."""
    spot, rings = shapely.Point(xy_m), shapely.get_rings(shapely.get_parts(area))
    near = [_corners(ring) for ring in rings[shapely.dwithin(rings, spot, reach_m)]]
    triples = [(ring[i - 1], ring[i], ring[(i + 1) % len(ring)]) for ring in near for i in range(len(ring))]
    if not triples:
        return None
    to_corners_m = np.hypot(*(np.array(triples)[:, 1] - xy_m).T)
    if to_corners_m.min() <= reach_m:
        before_m, corner_m, after_m = triples[to_corners_m.argmin()]
        return Handle(before_m, corner_m, after_m, is_corner=True)
    _, start_m, end_m = triples[shapely.distance(shapely.linestrings(np.array(triples)[:, 1:]), spot).argmin()]
    return Handle(start_m, xy_m, end_m, is_corner=False)


def toggled_at(area: shapely.Geometry, xy_m: Spot) -> shapely.Geometry:
    """Takes away the part, or fills the hole, that holds a spot."""
    parts = shapely.get_parts(area)
    if (holding := shapely.intersects_xy(parts, *xy_m)).any():
        return shapely.union_all(parts[~holding])
    holes = [
        hole
        for part in parts
        for ring in part.interiors
        if (hole := shapely.Polygon(ring)).contains(shapely.Point(xy_m))
    ]
    return shapely.union(area, min(holes, key=shapely.area)) if holes else area


def _corners(ring: shapely.Geometry) -> list[Spot]:
    return [(x, y) for x, y in shapely.get_coordinates(ring)[:-1].tolist()]


def _with_rings(area: shapely.Geometry, change: Callable[[list[Spot]], list[Spot]]) -> shapely.Geometry:
    def filled(ring: shapely.Geometry) -> shapely.Geometry:
        corners = change(_corners(ring))
        return mended(shapely.Polygon(corners if len(corners) > 2 else None))

    def rebuilt(part: shapely.Polygon) -> shapely.Geometry:
        return shapely.difference(filled(part.exterior), shapely.union_all([*map(filled, part.interiors)]))

    return shapely.union_all([*map(rebuilt, shapely.get_parts(area))])

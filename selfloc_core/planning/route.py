"""The suggested route: the next few points to capture, in an order that is short to walk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from floorplans.zones import Zone, shapes_of
from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.planning.suggestions import suggest_points
from selfloc_core.planning.walkable import lattice_over, unvisited_rooms
from selfloc_core.positioning.model import Model
from selfloc_core.scans.batch import Role
from selfloc_core.scans.places import WALK_BLOCK_M
from selfloc_core.survey.floor_map import FloorMap
from selfloc_core.survey.points import Point, State

_ROUTE_POINTS = 8
_MAX_CAPTURED = 1000  # that the choice takes into account
_UNREACHABLE_DETOUR = 3  # times the straight line, between parts of an area that do not join


def plan_route(
    floor_map: FloorMap, role: Role, kept: Sequence[Point], here_m: tuple[float, float] | None, model: Model | None
) -> list[Point]:
    """Adds to the `kept` points of the last route. The first stays first, since the surveyor is on the way there.

    Test points are spread evenly, with no regard to the model: seeking its weak points would bias their error.
    """
    points, area = floor_map.points, floor_map.floor.accessible
    kept_m = np.reshape([point.xy_m for point in kept], (-1, 2))
    to_do = points.to_do(role)
    free = to_do[~(points.xy_m[to_do, None] == kept_m).all(axis=2).any(axis=1)]
    walked_m = [_sample_path_m(walk.path_m) for walk in floor_map.walks if walk.role == role and walk.enabled]
    done_m = np.vstack([points.xy_m[points.by_state[State.TEST if role == Role.TEST else State.CAPTURED]], *walked_m])
    known_m = np.vstack([np.random.default_rng(0).permutation(done_m)[:_MAX_CAPTURED], kept_m])
    guiding_model = None if role == Role.TEST else model
    chosen = suggest_points(
        points.xy_m[free], known_m, _ROUTE_POINTS - len(kept), model=guiding_model, floor=floor_map.floor.name
    )
    if role == Role.TRAIN and area is not None and len(chosen):
        planned_m = np.vstack([done_m, kept_m, points.xy_m[free[chosen[:-1]]]])
        rooms = unvisited_rooms(area, planned_m, floor_map.floor.zones)
        chosen[-1] = next(_into_rooms(rooms, points.xy_m[free]), chosen[-1])
    rest = [*kept[1:], *(points.members[index] for index in free[chosen])]
    if not rest:
        return list(kept)
    order = walking_order(np.array([point.xy_m for point in rest]), kept[0].xy_m if kept else here_m, area)
    return [*kept[:1], *(rest[index] for index in order)]


def _into_rooms(rooms: Sequence[Zone], candidates_m: Floats) -> Iterator[int]:
    """The most central candidate of each. The radio map knows no walls, so it would not ask for them."""
    for room in shapes_of(rooms):
        if len(inside := np.flatnonzero(shapely.contains_xy(room, candidates_m))):
            yield int(inside[shapely.distance(room.centroid, shapely.points(candidates_m[inside])).argmin()])


def legs_m(route: Sequence[Point], area: shapely.Geometry | None) -> dict[Point, Floats]:
    """The path from each point to the next."""
    return {point: way_m(point.xy_m, following.xy_m, area) for point, following in pairwise(route)}


def _sample_path_m(path_m: Floats) -> Floats:
    if len(path_m) <= 1:
        return path_m
    line = shapely.LineString(path_m)
    return shapely.get_coordinates(line.interpolate(np.arange(0, line.length, WALK_BLOCK_M)))


def walking_order(xy_m: Floats, start_m: tuple[float, float] | None, area: shapely.Geometry | None) -> Ints:
    """Indices into (n, 2) positions. Without a start, the walk begins wherever is shortest."""
    distances_m = walking_distances_m(np.vstack([start_m or xy_m[0], xy_m]), area)
    if start_m is None:
        distances_m[0] = distances_m[:, 0] = 0
    order, left = [0], list(range(1, len(distances_m)))
    while left:
        order.append(left.pop(int(distances_m[order[-1], left].argmin())))
    return np.array(_two_opt(order, np.pad(distances_m, (0, 1)))[1:]) - 1


def walking_distances_m(xy_m: Floats, area: shapely.Geometry | None) -> Floats:
    """(n, n), round the walls of the area."""
    straight_m = cdist(xy_m, xy_m)
    if (lattice := _lattice(area)) is None:
        return straight_m
    at = lattice.nodes_at(xy_m)
    walked_m = dijkstra(lattice.graph, indices=at)[:, at]
    return np.where(np.isinf(walked_m), _UNREACHABLE_DETOUR * straight_m, walked_m)


def way_m(start_m: tuple[float, float], end_m: tuple[float, float], area: shapely.Geometry | None) -> Floats:
    """(n, 2): the corners of a short way round the walls, or a straight line if there is none."""
    if (lattice := _lattice(area)) is None:
        return np.array([start_m, end_m])
    start, end = lattice.nodes_at(np.array([start_m, end_m]))
    _, (towards_start,) = dijkstra(lattice.graph, indices=[start], return_predecessors=True)
    nodes = [end]
    while towards_start[nodes[-1]] >= 0:
        nodes.append(towards_start[nodes[-1]])
    ahead_m, corners_m = np.vstack([lattice.xy_m[nodes[::-1]], end_m]), [np.array(start_m)]
    while len(ahead_m):
        sights = shapely.linestrings(np.stack(np.broadcast_arrays(corners_m[-1], ahead_m), axis=1))
        farthest = np.flatnonzero(shapely.covers(area, sights)).max(initial=0)
        corners_m.append(ahead_m[farthest])
        ahead_m = ahead_m[farthest + 1 :]
    return np.array(corners_m)


@dataclass(frozen=True, eq=False)
class _Lattice:
    xy_m: Floats  # (n, 2)
    graph: csr_array  # the lengths of the steps between neighbours

    def nodes_at(self, xy_m: Floats) -> Ints:
        return np.asarray(cdist(xy_m, self.xy_m).argmin(axis=1))


@lru_cache(maxsize=2)
def _lattice(area: shapely.Geometry | None) -> _Lattice | None:
    if area is None:
        return None
    cells_m, steps = lattice_over(area)
    return _Lattice(cells_m, steps.graph(cells_m)) if len(cells_m) else None


def _two_opt(order: list[int], distances_m: Floats) -> list[int]:
    """2-opt. The last row of `distances_m` is an end that costs nothing to reach, since nobody walks back."""
    path, shortened = [*order, len(order)], True
    while shortened:
        shortened = False
        for first, last in combinations(range(1, len(order)), 2):
            a, b, c, d = path[first - 1], path[first], path[last], path[last + 1]
            if distances_m[a, c] + distances_m[b, d] < distances_m[a, b] + distances_m[c, d] - 1e-6:
                path[first : last + 1], shortened = path[last : first - 1 : -1], True
    return path[:-1]

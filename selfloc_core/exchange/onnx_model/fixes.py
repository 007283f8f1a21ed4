"""From an estimate to a fix inside the area, with its zone and degrees: `Model.fixes` as a graph."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.affinity import translate

from floorplans.zones import NO_ZONE
from selfloc_core.common.arrays import Floats
from selfloc_core.exchange.onnx_model.stream import Recent
from selfloc_core.exchange.onnx_model.tracing import Operand, Tensor, branch, concatenate, constant, where
from selfloc_core.positioning.features.stream import Lacking
from selfloc_core.positioning.model import Model, Status

_MARGIN_M = 1e-3  # keeps a position that is moved to a wall inside the area, whatever the rounding


class Estimate(NamedTuple):
    xy_m: Operand
    floor: Operand
    radius_m: Operand  # before calibration; infinite off the site
    spread_m: Operand  # (2, samples)


def fix_of(model: Model, recent: Recent, estimate: Estimate) -> dict[str, tuple[Tensor, list[Any]]]:
    """The graph's outputs and their shapes."""
    site, floor, has_signal = model.site, estimate.floor, recent.has_signal(model.site)
    scales = model.radius_scale(Lacking.MOTION), model.radius_scale(Lacking.MOTION | Lacking.RTT)
    radius_m = estimate.radius_m * where(recent.has_ranges(site), *scales)
    located, code = has_signal & (radius_m < np.inf), list(Status).index
    status = where(has_signal, where(located, code(Status.OK), code(Status.OFF_SITE)), code(Status.NO_SIGNAL))
    xy_m = _nearest_inside(site.areas, floor, estimate.xy_m)
    zone = where(located, _zone(model, floor, xy_m, estimate.spread_m), NO_ZONE)
    xy_m = where(located, xy_m, np.nan).astype(np.float64)
    to_degrees = constant(_degree_maps(model), np.float64)[floor]
    return {
        "xy": (xy_m + constant(np.array(site.origins_m), np.float64)[floor], [2]),
        "radius": (where(located, radius_m, np.nan), []),
        "floor": (floor, []),
        "status": (status, []),
        "zone": (zone, []),
        "degrees": (to_degrees[0] + xy_m[0] * to_degrees[1] + xy_m[1] * to_degrees[2], [2]),
    }


def _nearest_inside(areas: Sequence[shapely.Geometry | None], floor: Tensor, xy_m: Tensor) -> Tensor:
    shrunk = [(n, shapely.buffer(area, -_MARGIN_M, join_style="mitre")) for n, area in enumerate(areas) if area]
    if not shrunk:
        return xy_m
    edges = _edges_on(floor, shrunk)

    def nearest() -> Tensor:
        start_m, along_m = edges[:2], edges[2:4] - edges[:2]
        share = ((xy_m[:, None] - start_m) * along_m).sum(0) / along_m.squared().sum(0).at_least(1e-12)
        feet_m = start_m + share.clip(0, 1) * along_m
        return feet_m[:, (-(feet_m - xy_m[:, None]).squared().sum(0)).argmax()]

    return branch((edges.size > 0) & (_shapes_at(edges, xy_m[:, None])[0] < 0), nearest, lambda: xy_m)


def _zone(model: Model, floor: Tensor, xy_m: Tensor, spread_m: Tensor) -> Operand:
    """The one with most of the samples. The fix itself breaks a tie."""
    zones = [
        (number, translate(zone.shape, *-model.site.origin_of(number)))
        for number, name in enumerate(model.site.floors)
        for zone in model.atlas.zones.get(name, ())
    ]
    if not zones:
        return NO_ZONE
    at = _shapes_at(_edges_on(floor, zones), xy_m[:, None] + concatenate([[0], [0]], spread_m, axis=1))
    votes = at[:, None].equals(at[1:]).float().sum(1)
    return at[votes.argmax()].clip(NO_ZONE, len(zones) - 1)


def _edges_on(floor: Tensor, shapes: Sequence[tuple[int, shapely.Geometry]]) -> Tensor:
    """(5, edges): the lower end, the upper end, and the shape's number from 1, negated where the shape is to the east.

    Each of `shapes` comes with its floor.
    """
    floors, geometries = zip(*shapes, strict=True)
    parts, shape_of_part = shapely.get_parts(shapely.normalize(geometries), return_index=True)  # clockwise
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    corners_m, ring = shapely.get_coordinates(rings, return_index=True)
    joined = np.diff(ring) == 0
    ends_m, shape = np.hstack([corners_m[:-1], corners_m[1:]])[joined], shape_of_part[part_of_ring[ring[1:][joined]]]
    rising = ends_m[:, 1] < ends_m[:, 3]
    ends_m = np.where(rising[:, None], ends_m, np.roll(ends_m, 2, axis=1))
    edges = np.vstack([ends_m.T, np.where(rising, -1, 1) * (shape + 1)])
    return constant(edges)[:, floor.equals(np.array(floors)[shape]).nonzero()]


def _shapes_at(edges: Tensor, xy_m: Tensor) -> Tensor:
    """For (2, n) positions, the number of the shape that holds each, or −1: by the edges that lie due east of it."""
    (x0, y0, x1, y1, label), x, y = (edges[row] for row in range(5)), xy_m[0][:, None], xy_m[1][:, None]
    crossed = (y0 <= y) & (y < y1) & ((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0))
    return (crossed.float() * label).sum(1).int() - 1


def _degree_maps(model: Model) -> Floats:
    """(floors, 3, 2): the degrees at the model's origin, and their change with a metre of x and of y."""
    maps = np.full((len(model.site.floors), 3, 2), np.nan)
    for number, floor in enumerate(model.site.floors):
        if georeference := model.atlas.georeferences.get(floor):
            probes_m = model.site.origin_of(number) + np.eye(3, 2, -1)
            degrees = np.unwrap(georeference.to_degrees(probes_m), period=360, axis=0)
            maps[number] = np.vstack([degrees[0], degrees[1:] - degrees[0]])
    return maps

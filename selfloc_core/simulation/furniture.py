"""Furniture as seen from above, in metres. Each piece is centred on the origin, with its user to the south."""

import numpy as np
import shapely
from shapely import affinity

Shapes = list[shapely.Geometry]  # in drawing order


def place(shapes: Shapes, x: float, y: float, turn_deg: float = 0) -> Shapes:
    return [affinity.translate(affinity.rotate(shape, turn_deg, origin=(0, 0)), x, y) for shape in shapes]


def slab(width: float, depth: float, x: float = 0, y: float = 0, radius: float = 0.02) -> shapely.Geometry:
    half_width, half_depth = width / 2 - radius, depth / 2 - radius
    return shapely.box(x - half_width, y - half_depth, x + half_width, y + half_depth).buffer(radius, quad_segs=5)


def disc(diameter: float, x: float = 0, y: float = 0) -> shapely.Geometry:
    return shapely.Point(x, y).buffer(diameter / 2, quad_segs=10)


def chair() -> Shapes:
    return [slab(0.46, 0.44, radius=0.12), slab(0.5, 0.1, y=-0.22, radius=0.045)]


def desk() -> Shapes:
    return [*place(chair(), 0, -0.58), slab(1.5, 0.75), slab(0.55, 0.05, y=0.22), slab(0.42, 0.13, y=-0.1)]


def desk_island(pairs: int) -> Shapes:
    side = [shape for x in _spaced(pairs, 1.5) for shape in place(desk(), x, -0.375)]
    return side + place(side, 0, 0, 180)


def meeting_table(seats_a_side: int) -> Shapes:
    length = 0.8 * seats_a_side + 0.4
    side = [shape for x in _spaced(seats_a_side, 0.8) for shape in place(chair(), x, -0.82)]
    side += place(chair(), length / 2 + 0.17, 0, 90)
    return [*side, *place(side, 0, 0, 180), slab(length, 1.3, radius=0.3)]


def round_table(seats: int) -> Shapes:
    seat = place(chair(), 0, -0.66)
    return [*(shape for turn in range(seats) for shape in place(seat, 0, 0, 360 * turn / seats)), disc(1.0)]


def sofa(seats: int) -> Shapes:
    cushions = [slab(0.6, 0.62, x, -0.1, radius=0.06) for x in _spaced(seats, 0.6)]
    return [slab(0.6 * seats + 0.3, 0.8, radius=0.1), *cushions]


def cabinets(count: int, depth: float = 0.45) -> Shapes:
    return [slab(0.8, depth, x) for x in _spaced(count, 0.8)]


def kitchen_counter() -> Shapes:
    sinks = [slab(0.42, 0.38, x, radius=0.07) for x in (-1.05, -0.55)]
    hob = [disc(0.18, 1.0 + x, y) for x in _spaced(2, 0.28) for y in _spaced(2, 0.26)]
    return [slab(4.4, 0.62), *sinks, slab(0.62, 0.54, 1.0), *hob, slab(0.7, 0.62, 2.55)]


def cubicles(count: int) -> Shapes:
    toilet = [slab(1.2, 1.5), slab(0.38, 0.56, y=0.32, radius=0.18), slab(0.44, 0.18, y=0.63)]
    return [shape for x in _spaced(count, 1.2) for shape in place(toilet, x, 0)]


def basins(count: int) -> Shapes:
    return [slab(0.7 * count, 0.5), *(slab(0.44, 0.32, x, radius=0.14) for x in _spaced(count, 0.7))]


def stairs() -> Shapes:
    return [slab(1.6, 0.27, x, y, radius=0.005) for x in _spaced(2, 1.8) for y in _spaced(7, 0.27)]


def plant() -> Shapes:
    leaf = [affinity.scale(disc(0.32, 0.19), 1, 0.45)]
    return [disc(0.42), *(shape for turn in range(0, 360, 45) for shape in place(leaf, 0, 0, turn))]


def _spaced(count: int, pitch: float) -> list[float]:
    return list(((np.arange(count) - (count - 1) / 2) * pitch).tolist())

"""The one description of a floor that its plan, its walkable area and its radio paths all come from."""

from dataclasses import dataclass, field
from functools import cached_property

import shapely

from floorplans.grid import Grid

Point = tuple[float, float]


@dataclass(frozen=True)
class Material:
    thickness_m: float
    loss_db: float
    detour_m: float  # what a range gains for each such wall in its way


CONCRETE = Material(thickness_m=0.3, loss_db=11.0, detour_m=1.3)
DRYWALL = Material(thickness_m=0.12, loss_db=3.5, detour_m=0.35)
GLASS = Material(thickness_m=0.07, loss_db=2.0, detour_m=0.1)


@dataclass(frozen=True)
class Wall:
    material: Material
    corners_m: tuple[Point, ...]


@dataclass(frozen=True)
class Door:
    """Spans a wall from its hinge to its latch. A door that is not shut lets people and signals through."""

    hinge_m: Point
    latch_m: Point
    swing_deg: float  # anticlockwise
    shut: bool = False

    @property
    def gap(self) -> shapely.Polygon:
        return shapely.LineString([self.hinge_m, self.latch_m]).buffer(CONCRETE.thickness_m, cap_style="flat")


@dataclass(frozen=True)
class AccessPoint:
    name: str
    xy_m: Point
    ranging: bool = True  # else only a Wi-Fi scan hears it
    range_offset_m: float = 0.0


@dataclass(frozen=True, eq=False)
class Site:
    outline: shapely.Polygon
    access_points: tuple[AccessPoint, ...]
    walls: tuple[Wall, ...] = ()
    doors: tuple[Door, ...] = ()
    windows_m: tuple[tuple[Point, Point], ...] = ()
    furniture: tuple[shapely.Geometry, ...] = ()  # in drawing order
    room_names: tuple[tuple[str, Point], ...] = ()
    grid: Grid = field(default_factory=Grid)
    seed: int = 0  # fixes the pattern of reflections

    @cached_property
    def barriers(self) -> list[tuple[Material, shapely.Geometry]]:
        """Each wall's centre line, less its open doors."""
        gaps = shapely.union_all([door.gap for door in self.doors if not door.shut])
        return [(wall.material, shapely.LineString(wall.corners_m) - gaps) for wall in self.walls]

    @cached_property
    def area(self) -> shapely.Polygon:
        """The largest part of the floor that is joined up by open doors."""
        solid = shapely.union_all([footprint(material, line) for material, line in self.barriers])
        parts: list[shapely.Polygon] = list(shapely.get_parts(self.outline - solid))
        return max(parts, key=lambda part: part.area)


def footprint(material: Material, centre_line: shapely.Geometry) -> shapely.Polygon | shapely.MultiPolygon:
    return shapely.buffer(centre_line, material.thickness_m / 2, cap_style="flat", join_style="mitre")

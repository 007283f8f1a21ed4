"""Zones: the named rooms of a floor. Their names differ, and they do not overlap."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from floorplans.area import repaired
from floorplans.errors import PlanError
from floorplans.geojson import Feature, in_degrees, read_features, simple_parts
from floorplans.georeference import Georeference
from floorplans.limits import MAX_TEXT_BYTES, read_bytes

MAX_ZONES = 5000  # on a floor
MAX_NAME_LENGTH = 80
NO_ZONE = -1
_SLIVER_M = 0.02


@dataclass(frozen=True)
class Zone:
    name: str
    shape: shapely.Geometry  # one or more polygons


Zones = tuple[Zone, ...]
Label = tuple[str, tuple[float, float]]  # a line of text on a plan, and a position in it


def zone_numbers(zones: Sequence[Zone], xy_m: ArrayLike) -> NDArray[np.intp]:
    """For each of (n, 2) positions, the index of the zone that holds it, or `NO_ZONE`."""
    points = np.asarray(shapely.points(np.reshape(xy_m, (-1, 2))))
    numbers = np.full(len(points), NO_ZONE)
    zone, point = shapely.STRtree(points).query(shapes_of(zones), "intersects")
    numbers[point[::-1]] = zone[::-1]  # on a shared edge, the first zone wins
    return numbers


def zone_at(zones: Sequence[Zone], xy_m: tuple[float, float]) -> Zone | None:
    [number] = zone_numbers(zones, xy_m)
    return None if number == NO_ZONE else zones[number]


def middle_of(shape: shapely.Geometry) -> tuple[float, float]:
    """The position in it that is farthest from its edges."""
    x, y = shapely.get_coordinates(shapely.maximum_inscribed_circle([shape]))[0].tolist()
    return x, y


def shapes_of(zones: Iterable[Zone]) -> NDArray[np.object_]:
    return np.array([zone.shape for zone in zones], object)


def reshaped(zones: Iterable[Zone], change: Callable[[shapely.Geometry], shapely.Geometry]) -> Zones:
    """A zone of which nothing is left is dropped."""
    return tuple(Zone(zone.name, shape) for zone in zones if not shapely.is_empty(shape := change(zone.shape)))


def with_zones(zones: Sequence[Zone], added: Sequence[Zone]) -> Zones:
    """An added zone replaces the one of its name, and takes its space from the others. Among them, the smaller wins."""
    by_name = {zone.name: zone for zone in (*zones, *added)}
    if len(by_name) > MAX_ZONES:
        raise PlanError(f"That makes {len(by_name):,} zones on one floor, and {MAX_ZONES:,} is the most: join some.")
    new, shapes = {zone.name for zone in added}, shapes_of(by_name.values())
    ranks = np.argsort(np.lexsort((shapely.area(shapes), ~np.isin([*by_name], [*new]))))
    is_new, tree = ranks < len(new), shapely.STRtree(shapes)
    kept = []
    for number, (name, shape) in enumerate(zip(by_name, shapes, strict=True)):
        near = tree.query(shape)
        over = shapes[near[is_new[near] & (ranks[near] < ranks[number])]]
        kept.append(Zone(name, without(shape, shapely.union_all(over))))
    return tuple(zone for zone in kept if not shapely.is_empty(zone.shape))


def without(shape: shapely.Geometry, taken: shapely.Geometry) -> shapely.Geometry:
    """Leaves no slivers where two edges nearly coincide."""
    if not shapely.intersects(shape, taken) or shapely.touches(shape, taken):
        return shape
    parts = simple_parts([shapely.difference(shape, taken)], dimensions=2)
    return shapely.union_all([part for part in parts if shapely.area(part) > _SLIVER_M * shapely.length(part)])


def zone_name(value: object) -> str:
    """From a file's property or the user's text. IMDF gives a name in each of several languages."""
    if isinstance(value, dict):
        value = value.get("en") or next(iter(value.values()), None)
    if isinstance(value, float) and value.is_integer():  # a GIS column of room numbers
        value = int(value)
    text = str(value) if isinstance(value, str | int | float) else ""
    return " ".join("".join(c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cs")).split())


def level_name(value: object) -> str:
    """The same for 1, 1.0, "1" and "1.0"."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", zone_name(value))


def read_zones(path: Path, floor: str = "", georeference: Georeference | None = None) -> Zones:
    """The polygons of a GeoJSON file, by `name`. Those that share one are a single zone."""
    features, _ = read_features(path.name, read_bytes(path, MAX_TEXT_BYTES))
    features = [f for f in features if simple_parts([f.shape], dimensions=2) and f.properties.get("kind") != "area"]
    if not features:
        raise PlanError(f"{path.name} holds no polygon: draw each zone as a polygon, with a property called name.")
    if in_degrees(shapes := [feature.shape for feature in features]):
        if georeference is None:
            raise PlanError(f"{path.name} is in degrees: georeference this floor first, or give the zones in metres.")
        if np.abs(shapely.total_bounds(shapes)[1::2]).max() >= 90:
            raise PlanError(f"{path.name} has a latitude beyond the pole: GeoJSON gives the longitude first.")
        shapes = list(shapely.transform(shapes, lambda lon_lat: georeference.to_metres(lon_lat[:, ::-1])))
        features = [replace(feature, shape=shape) for feature, shape in zip(features, shapes, strict=True)]
    polygons: dict[str, list[shapely.Geometry]] = defaultdict(list)
    for number, feature in enumerate(_on_floor(path.name, features, floor), 1):
        name = zone_name(next((value for key, value in feature.properties.items() if key.lower() == "name"), None))
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise PlanError(
                f"Polygon {number} of {path.name} has {'too long a' if name else 'no'} name: "
                f"give each a property called name, of up to {MAX_NAME_LENGTH} characters."
            )
        polygons[name] += map(repaired, simple_parts([feature.shape], dimensions=2))
    zones = tuple(Zone(name, shapely.union_all(parts)) for name, parts in polygons.items())
    kept = {zone.name for zone in with_zones((), zones)}
    if lost := [zone.name for zone in zones if zone.name not in kept]:
        raise PlanError(f"In {path.name}, {lost[0]} encloses nothing that no other zone has: redraw it, or remove it.")
    return zones


def _on_floor(file_name: str, features: list[Feature], floor: str) -> list[Feature]:
    floors = [level_name(f.properties.get("floor", f.properties.get("level"))) for f in features]
    if len(named := set(floors) - {""}) < 2:
        return features
    if (floor := level_name(floor)) not in named:
        raise PlanError(f"{file_name} has zones on the floors {', '.join(sorted(named))}: choose one of those floors.")
    return [feature for feature, its in zip(features, floors, strict=True) if its in (floor, "")]


def zones_to_json(zones: Sequence[Zone]) -> str | None:
    """Each shape is WKB in base 64, which keeps every bit."""
    return msgspec.json.encode({zone.name: shapely.to_wkb(zone.shape) for zone in zones}).decode() if zones else None


def zones_from_json(text: str | None) -> Zones:
    stored = msgspec.json.decode(text or "{}", type=dict[str, bytes])
    return tuple(map(Zone, stored, shapely.from_wkb(np.array([*stored.values()], object))))

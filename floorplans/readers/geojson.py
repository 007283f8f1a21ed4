"""GeoJSON in degrees or in metres. Every line and every polygon's edge is a wall, but for doors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from floorplans.drawing import Drawing, NativeUnit, check_page
from floorplans.errors import PlanError
from floorplans.geojson import Feature, in_degrees, read_features, simple_parts
from floorplans.georeference import ControlPoint, Georeference
from floorplans.plan import View
from floorplans.readers.linework import Linework
from floorplans.zones import Zone, level_name, reshaped, zone_name

_MAX_LABEL_LENGTH = 24
_NOT_ROOMS = {"venue", "building", "footprint", "level", "fixture", "geofence", "opentobelow", "column"}
_FLOOR_KEYS = ("floor", "floorid", "storey")
_ZONE_MARGIN_DEG = 1.0
_Mapping = Callable[[NDArray[np.float64]], NDArray[np.float64]]


def read(name: str, data: bytes, view: View) -> Drawing:
    return draw_features(name, data, view, *read_features(name, data))


def draw_features(
    name: str, data: bytes, view: View, features: list[Feature], system_name: str | None = None
) -> Drawing:
    if not features:
        raise PlanError(f"{name} has no shapes: export the plan's polygons or lines.")
    ordinals = {feature.id: feature.properties.get("ordinal") for feature in features if feature.kind == "level"}
    on_levels = [_levels(feature, ordinals) for feature in features]
    levels = sorted({level for each in on_levels for level in each}, key=lambda text: (len(text), text))
    check_page(name, view.page, max(1, len(levels)), "level")
    projection = _projection(name, [feature.shape for feature in features], system_name)
    if levels:
        features = [f for f, each in zip(features, on_levels, strict=True) if levels[view.page] in (each or levels)]

    shapes = list(shapely.transform([feature.shape for feature in features], projection.project))
    is_door = np.array([_is_door(feature) for feature in features])
    solid, doors = (list(np.array(shapes, object)[chosen]) for chosen in (~is_door, is_door))
    edges = [*simple_parts(solid, 1), *shapely.get_rings(np.array(simple_parts(solid, 2), object))]
    if doors:
        gaps = shapely.union_all([shapely.buffer(door, shapely.length(door) / 4, cap_style="flat") for door in doors])
        edges = simple_parts(list(shapely.difference(np.array(edges, object), gaps)), 1)
    linework = Linework(walls=[shapely.get_coordinates(edge) for edge in edges if not shapely.is_empty(edge)])
    for feature, shape in zip(features, shapes, strict=True):
        text = zone_name(feature.properties.get("name"))
        # Maps draw a zone's name themselves, and a level's would lie in some room.
        unlabelled = feature.kind == "level" or (_room_name(feature) and shapely.get_dimensions(shape) == 2)
        if text and text.isascii() and not unlabelled:  # the only font that is sure to be there has no more
            position = shapely.point_on_surface(shape)
            linework.labels.append((text[:_MAX_LABEL_LENGTH], (position.x, position.y)))
    plan, native = linework.to_plan(name, data, view)
    plan = replace(plan, georeference_px=projection.georeference and projection.georeference.moved(native.to_pixels))
    units = (Zone(_room_name(feature), shape) for feature, shape in zip(features, shapes, strict=True))
    rooms = [unit for unit in units if unit.name and shapely.get_dimensions(unit.shape) == 2]
    plan = replace(plan, zones_px=reshaped(rooms, lambda shape: shapely.transform(shape, native.to_pixels)))
    pages = tuple(f"Level {level}" for level in levels)
    return Drawing(plan, native, projection.native_unit, projection.m_per_unit, projection.claim, pages)


def _is_door(feature: Feature) -> bool:
    return shapely.get_dimensions(feature.shape) == 1 and (feature.kind == "opening" or "door" in feature.properties)


def _room_name(feature: Feature) -> str:
    """Empty for what is no room. An IMDF unit that has no name goes by its category."""
    properties = feature.properties
    if _NOT_ROOMS & {feature.kind, zone_name(properties.get("indoor")), zone_name(properties.get("category"))}:
        return ""
    keys = ("name", "Name", "NAME", "alt_name", "ref", *["category"] * (feature.kind == "unit"))
    return next((name for key in keys if (name := zone_name(properties.get(key)))), "")


def _levels(feature: Feature, ordinals: dict[str, object]) -> list[str]:
    """OpenStreetMap puts a stair on "0;1". IMDF's levels of one `ordinal`, in all buildings, are one storey."""
    given = {key.lower().replace("_", ""): each for key, each in feature.properties.items() if each not in (None, "")}
    level_id = feature.id if feature.kind == "level" else given.get("levelid")
    stated = (ordinals.get(str(level_id)), given.get("level"), level_id, *map(given.get, _FLOOR_KEYS))
    level = next((each for each in stated if each is not None), None)
    return [] if level is None else [level_name(part) for part in str(level).split(";")]


@dataclass(frozen=True)
class _Projection:
    """How the file's coordinates become those of the drawing."""

    claim: str
    native_unit: NativeUnit = NativeUnit.METRES
    m_per_unit: float = 1
    project: _Mapping = np.asarray
    georeference: Georeference | None = None  # from the drawing's coordinates


def _projection(name: str, shapes: list[shapely.Geometry], system_name: str | None) -> _Projection:
    try:
        system = pyproj.CRS.from_authority(*_authority(system_name)) if system_name else None
    except pyproj.exceptions.CRSError:
        system = None
    if system and system.is_projected:
        if "Pseudo" in system.name:  # Web Mercator's metres are true only at the equator
            return _to_local_metres(name, shapes, system, "The file is in Web Mercator.")
        m_per_unit, georeference = system.axis_info[0].unit_conversion_factor, _corners_on_earth(shapes, system)
        return _Projection(f"The file is in {system.name}.", m_per_unit=m_per_unit, georeference=georeference)
    # GIS programs call a drawing in metres WGS 84 too, so only the numbers can tell.
    if in_degrees(shapes):
        return _to_local_metres(name, shapes, pyproj.CRS("OGC:CRS84"), "The file is in degrees.")
    claim = "The coordinates are not those of a building in degrees, so they are metres."
    return _Projection(claim, NativeUnit.DRAWING_UNITS)


def _authority(system_name: str) -> tuple[str, str]:
    """Only a code is looked up: a whole definition could name files for PROJ to open."""
    code = str(system_name).rpartition(":")[2]
    return ("EPSG", code) if code.isdecimal() else ("OGC", "CRS84")


def _to_local_metres(name: str, shapes: list[shapely.Geometry], system: pyproj.CRS, claim: str) -> _Projection:
    """North stays up, and the south-west corner of all levels together becomes the origin."""
    to_degrees, corners = _to_degrees(system), shapely.get_coordinates(shapes)
    [(latitude, longitude)] = to_degrees(corners.mean(axis=0, keepdims=True)).tolist()
    if not abs(latitude) < 90:
        raise PlanError(f"{name} has a latitude beyond the pole: GeoJSON gives the longitude first, so swap the two.")
    centred = Georeference.north_up(latitude, longitude)
    south_west_m = centred.to_metres(to_degrees(corners)).min(axis=0)
    local = centred.moved(lambda xy_m: xy_m - south_west_m)
    return _Projection(claim, project=lambda xy: local.to_metres(to_degrees(xy)), georeference=local)


def _corners_on_earth(shapes: list[shapely.Geometry], system: pyproj.CRS) -> Georeference | None:
    """None outside the system's area of use, as when a GIS program labels a local drawing with its project's system."""
    corners = shapely.total_bounds(shapes).reshape(2, 2)
    degrees, used = _to_degrees(system)(corners), system.area_of_use
    if not (used and shapely.box(*used.bounds).buffer(_ZONE_MARGIN_DEG).covers(shapely.MultiPoint(degrees[:, ::-1]))):
        return None
    return Georeference(tuple(map(ControlPoint._make, np.hstack([corners, degrees]).tolist())))


def _to_degrees(system: pyproj.CRS) -> _Mapping:
    """To (n, 2) latitudes and longitudes."""
    transform = pyproj.Transformer.from_crs(system, "OGC:CRS84", always_xy=True).transform
    return lambda xy: np.column_stack(transform(*xy.T.tolist())[::-1])

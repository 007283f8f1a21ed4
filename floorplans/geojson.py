"""GeoJSON text as shapes."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from floorplans.errors import PlanError

_WIDEST_SITE_DEG = 0.1  # 11 km, whereas a site in metres is wider than 10 cm


@dataclass(frozen=True)
class Feature:
    shape: shapely.Geometry
    properties: dict[str, Any]


def read_features(name: str, data: bytes) -> tuple[list[Feature], str | None]:
    """The features that have a shape, and the name of their coordinate system if the file gives one."""
    try:
        document = json.loads(data)
        members = document["features"] if document["type"] == "FeatureCollection" else [document]
        members = [member if member["type"] == "Feature" else {"geometry": member} for member in members]
        features = [
            Feature(shapely.force_2d(shape(member["geometry"])), dict(member.get("properties") or {}))
            for member in members
            if member["geometry"]
        ]
        system = (document.get("crs") or {}).get("properties", {}).get("name")
    except UnicodeDecodeError:
        raise PlanError(f"{name} is not UTF-8 text: save the GeoJSON again in that encoding.") from None
    except json.JSONDecodeError as error:
        raise PlanError(f"{name} is not valid JSON at line {error.lineno}: export the polygons again.") from None
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, shapely.errors.ShapelyError):
        raise PlanError(f"{name} is not GeoJSON: export polygons or lines as a geometry or as features.") from None
    features = [feature for feature in features if not feature.shape.is_empty]
    if not np.isfinite(shapely.get_coordinates([feature.shape for feature in features])).all():
        raise PlanError(f"{name} has a coordinate that is not a finite number: export the polygons again.")
    return features, system


def simple_parts(shapes: list[shapely.Geometry], dimensions: int) -> list[shapely.Geometry]:
    """The single lines (1) or polygons (2) among the shapes."""
    parts = shapely.get_parts(shapely.get_parts(shapes))  # twice, for a multipolygon in a collection
    return list(parts[shapely.get_dimensions(parts) == dimensions])


def in_degrees(shapes: list[shapely.Geometry]) -> bool:
    bounds = shapely.total_bounds(shapes)
    return bool(np.abs(bounds).max() <= 180 and (bounds[2:] - bounds[:2]).max() < _WIDEST_SITE_DEG)

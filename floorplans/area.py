"""The walkable area: polygons in the site's metres, perhaps in several parts and with holes."""

from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from floorplans.errors import PlanError


def read_area(path: Path) -> shapely.Geometry:
    """Unites the polygons of a GeoJSON geometry, feature or feature collection."""
    try:
        geometry = shapely.from_geojson(path.read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, shapely.errors.GEOSException):
        raise PlanError(f"{path.name} is not valid UTF-8 GeoJSON: give the area as closed polygons.") from None
    parts = shapely.get_parts(shapely.force_2d(geometry))
    polygons = parts[shapely.get_dimensions(parts) == 2]
    area = shapely.union_all(shapely.make_valid(polygons, method="structure", keep_collapsed=False))
    if area.is_empty:
        raise PlanError(f"{path.name} holds no polygon: draw the walkable area as polygons, not as points or lines.")
    return area


def nearest_inside(area: shapely.Geometry, xy_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Moves each of (n, 2) positions that is outside the area to the nearest spot on its edge."""
    shapely.prepare(area)
    outside = ~shapely.intersects_xy(area, xy_m[:, 0], xy_m[:, 1])
    moved = xy_m.copy()
    moved[outside] = shapely.get_coordinates(shapely.shortest_line(area, shapely.points(xy_m[outside])))[::2]
    return moved

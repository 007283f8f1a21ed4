"""The measured error, spread from its points over the ground near them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from floorplans.frame import Frame
from selfloc_core.arrays import Floats
from selfloc_core.evaluation.evaluate import Evaluation
from selfloc_core.evaluation.grouping import Grouping
from selfloc_core.planning.points import typical_spacing_m

LEAST_REACH_M, MOST_REACH_M = 1.5, 5.0
_LEAST_BLUR_M = 0.45
_LONGEST_SIDE_PX = 720
_NEIGHBOURS = 12
_SOFT_EDGE_PX = 4  # a wider fade would pass for another colour of the scale


@dataclass(frozen=True, eq=False)
class Heatmap:
    errors_m: Floats  # (rows, columns), NaN outside the walkable area and far from every point
    opacity: Floats  # (rows, columns), from 1 near a point to 0 where `errors_m` is NaN
    frame: Frame
    top_m: float  # where the colour scale ends: the same on all floors

    @property
    def outline(self) -> shapely.Polygon:
        rows, columns = self.errors_m.shape
        return shapely.box(*self.frame.to_metres([(0, rows), (columns, 0)]).ravel())

    def error_at(self, xy_m: tuple[float, float]) -> float | None:
        column, row = np.floor(self.frame.to_pixels(xy_m)).astype(int)
        rows, columns = self.errors_m.shape
        if 0 <= row < rows and 0 <= column < columns and not np.isnan(self.errors_m[row, column]):
            return float(self.errors_m[row, column])
        return None


def error_heatmaps(evaluation: Evaluation, areas: Mapping[str, shapely.Geometry | None]) -> dict[str, Heatmap]:
    """By floor, from the mean error at each point. A floor where nothing was measured gets none."""
    points = evaluation.by(Grouping.POINT).dropna(subset="mean_m")
    if points.empty:
        return {}
    # A typical point is never past the middle of the scale, and one wild point does not wash out the rest.
    top_m = _round_up(float(max(2 * points["mean_m"].median(), points["mean_m"].quantile(0.95))))
    return {
        str(floor): _spread(here[["x", "y"]].to_numpy(), here["mean_m"].to_numpy(), areas.get(str(floor)), top_m)
        for floor, here in points.groupby("floor")
    }


def _spread(xy_m: Floats, errors_m: Floats, area: shapely.Geometry | None, top_m: float) -> Heatmap:
    spacing_m = typical_spacing_m(xy_m)
    reach_m = min(max(1.5 * spacing_m, LEAST_REACH_M), MOST_REACH_M)
    frame, centres_m = _raster(xy_m.min(axis=0) - reach_m, xy_m.max(axis=0) + reach_m)

    ranks = np.arange(min(_NEIGHBOURS, len(xy_m))) + 1
    distances_m, nearest = map(np.asarray, KDTree(xy_m).query(centres_m, k=ranks))
    blur_m = max(min(spacing_m, reach_m) / 2.5, _LEAST_BLUR_M)
    # A Gaussian, taken relative to the nearest point so that the weights never all underflow.
    weights = np.exp((distances_m[..., :1] ** 2 - distances_m**2) / (2 * blur_m**2))
    opacity = np.clip((reach_m - distances_m[..., 0]) / (_SOFT_EDGE_PX * frame.metres_per_pixel), 0, 1)
    if area is not None:
        shapely.prepare(area)
        opacity *= shapely.contains_xy(area, centres_m[..., 0], centres_m[..., 1])
    spread_m = np.average(errors_m[nearest], axis=-1, weights=weights)
    return Heatmap(np.where(opacity > 0, spread_m, np.nan), opacity, frame, top_m)


def _raster(low_m: Floats, high_m: Floats) -> tuple[Frame, Floats]:
    """Covers a box with pixels, and returns their (rows, columns, 2) centres too."""
    frame = Frame(float((high_m - low_m).max()) / _LONGEST_SIDE_PX, (float(low_m[0]), float(high_m[1])))
    columns, rows = np.ceil((high_m - low_m) / frame.metres_per_pixel)
    return frame, frame.to_metres(np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5)


def _round_up(error_m: float) -> float:
    """To a number that reads well in a legend, halved too."""
    decade = 10 ** math.floor(math.log10(max(error_m, 0.1)))
    return float(next(step * decade for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * decade >= error_m))

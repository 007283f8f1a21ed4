"""What a model can tell the surveyor: where it is weak, and which labels look wrong."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from selfloc_core.common.arrays import Floats
from selfloc_core.positioning.features.site import floor_of, floors_apart
from selfloc_core.positioning.methods.radio_map import map_method_of
from selfloc_core.positioning.model import Model

_CALIBRATION_SCANS = 100
_MAX_AWAY_M = 100.0
_OFF_SITE_RADIUS_M = 25.0
_MIN_SUSPECT_ERROR_M = 2.0
_SUSPECT_TIMES_MEDIAN = 3.5


def expected_errors_m(model: Model, floor: str, xy_m: Floats) -> Floats:
    """At each of (n, 2) positions: how far the fix would be off, on average.

    The map says how that varies over the site, and validation how large it is.
    """
    site, held_out, targets = model.site, model.held_out, model.site.targets_at(floor, xy_m)
    sample = slice(None, None, 1 + len(held_out.place) // _CALIBRATION_SCANS)
    validated = site.targets_from(held_out.true_xy_m, np.eye(len(site.floors))[held_out.true_floor])
    errors_m, where_validated_m = np.split(_spreads_m(model, np.vstack([targets, validated[sample]])), [len(targets)])
    errors_m *= held_out.errors_m.mean() / where_validated_m.mean()
    if site.channels.rtt or model.replay is None or not model.replay.labelled.any():
        return errors_m
    # Without ranges a fix stays near where somebody has been.
    surveyed = site.targets(model.replay)[model.replay.labelled]
    away_m = KDTree(floors_apart(surveyed[:, :2], floor_of(surveyed))).query(
        floors_apart(targets[:, :2], floor_of(targets))
    )[0]
    return np.hypot(errors_m, np.minimum(away_m, _MAX_AWAY_M))


def _spreads_m(model: Model, targets: Floats) -> Floats:
    """The filter's own expected error, for scans that are just as mapped."""
    grid_filter = map_method_of(model.method).filter
    radio_map = grid_filter.map
    cells, cell_of_target = np.unique(radio_map.grid.nearest_to(targets), return_inverse=True)
    values = np.where(radio_map.detection_probability[:, cells] > 0.5, radio_map.mean[:, cells], np.nan).T
    detection, strengths = radio_map.rssi.expected(radio_map.grid, cells)
    return grid_filter.locate_made_up(values, csr_array(strengths * (detection > 0.5))).expected_error_m[cell_of_target]


def doubtful_labels(model: Model) -> pd.DataFrame:
    """The training points whose signals, when the point was held out, pointed firmly elsewhere. The worst is first.

    Columns: `floor`, `x` and `y` as labelled; `seems_floor`, `seems_x` and `seems_y`; and `off_m`.
    """
    held_out, floors = model.held_out, np.array(model.site.floors)
    fixes = pd.DataFrame(np.hstack([held_out.true_xy_m, held_out.xy_m]), columns=["x", "y", "seems_x", "seems_y"])
    points = (
        fixes.assign(off_m=held_out.errors_m, radius_m=np.minimum(held_out.radius_m, _OFF_SITE_RADIUS_M))
        .groupby(held_out.place)
        .median()
    )
    for column, numbers in (("floor", held_out.true_floor), ("seems_floor", held_out.floor)):
        points[column] = floors[pd.Series(numbers).groupby(held_out.place).quantile(0.5, "nearest")]
    # Wrong labels inflate the calibrated radius, so each point is compared with the median point instead.
    radii = points["off_m"] / points["radius_m"]
    suspected = (points["off_m"] > _MIN_SUSPECT_ERROR_M) & (radii > _SUSPECT_TIMES_MEDIAN * radii.median())
    columns = ["floor", "x", "y", "seems_floor", "seems_x", "seems_y", "off_m"]
    return points.loc[suspected, columns].sort_values("off_m", ascending=False, ignore_index=True)

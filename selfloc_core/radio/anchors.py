"""Finds an AP from ranges taken at known spots."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from selfloc_core.arrays import Floats
from selfloc_core.model.site import Anchor

_PHONE_HEIGHT_M = 1.2
_RISE_M = 1.0  # from phone to AP, where nobody has said
_SLOPE, _SLOPE_SD = 1.1, 0.1  # indoor paths are a little longer than straight ones
_OFFSET_SD_M = 1.0
_RANGE_SD_M = 0.7
_SEARCH_MARGIN_M = 15.0
_SEARCH_STEPS = 48


@dataclass(frozen=True)
class RangeLaw:
    xy_m: Floats
    rise_m: float
    offset_m: float
    slope: float

    def expected_m(self, xy_m: Floats) -> Floats:
        return self.offset_m + self.slope * np.hypot(np.hypot(*(xy_m - self.xy_m).T), self.rise_m)


def fit_range_law(xy_m: Floats, ranges_m: Floats, anchor: Anchor | None) -> RangeLaw:
    """Robust least squares from the best spot of a coarse search. A pinned AP stays where it is."""
    rise_m = _RISE_M if anchor is None or anchor.height_m is None else anchor.height_m - _PHONE_HEIGHT_M

    def law(values: Floats) -> RangeLaw:
        return RangeLaw(np.array(anchor.xy_m) if anchor else values[2:], rise_m, values[0], values[1])

    def misfit(values: Floats) -> Floats:
        priors = [values[0] / _OFFSET_SD_M, (values[1] - _SLOPE) / _SLOPE_SD]
        return np.r_[(law(values).expected_m(xy_m) - ranges_m) / _RANGE_SD_M, priors]

    start = np.r_[0, _SLOPE] if anchor else np.r_[0, _SLOPE, _coarse_position(xy_m, ranges_m)]
    return law(least_squares(misfit, start, loss="soft_l1").x)


def _coarse_position(xy_m: Floats, ranges_m: Floats) -> Floats:
    axes = np.linspace(xy_m.min(axis=0) - _SEARCH_MARGIN_M, xy_m.max(axis=0) + _SEARCH_MARGIN_M, _SEARCH_STEPS)
    spots = np.stack(np.meshgrid(*axes.T), axis=-1).reshape(-1, 2)
    residuals = ranges_m - _SLOPE * cdist(spots, xy_m)
    offsets = np.median(residuals, axis=1, keepdims=True)
    costs = np.log1p((residuals - offsets) ** 2).sum(axis=1) + np.log1p((offsets[:, 0] / _OFFSET_SD_M) ** 2)
    return spots[costs.argmin()]

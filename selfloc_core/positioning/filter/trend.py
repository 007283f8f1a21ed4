"""A radio that grows stronger lies ahead of a walker, and one that fades lies behind.

A change in strength is free of the radio's power and the phone's gain, and takes no map of the place. So it also holds
in a corridor that the survey missed, where the match of each scan draws the fix toward the corridors that it walked.
"""

import math
from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.compiling import f32, inner
from selfloc_core.positioning.filter.parameters import Parameters
from selfloc_core.positioning.filter.pyramid import MapPyramid
from selfloc_core.positioning.filter.quick_math import exp
from selfloc_core.positioning.filter.rssi_match import WifiScans


class Trend(NamedTuple):
    """From the mean of a walk's last few Wi-Fi scans to its latest."""

    radio: Ints
    change_db: Floats
    displacement_m: complex  # by dead reckoning
    radios_m: Floats  # (radios, 2): the positions of all, as seen from the walk's floor


@inner
def no_trend() -> Trend:
    return Trend(np.zeros(0, np.uint32), np.zeros(0, f32), 0j, np.zeros((0, 2), f32))


@inner
def trend_of(radios_m: Floats, scans: WifiScans, odometry: Floats, step_factor: complex, first: int, row: int) -> Trend:
    """It goes back to the row `first`, or to a break in the steps. A radio that was not heard has no strength."""
    starts, totals_db, displacement_m, count = scans.first_reading, np.zeros(len(radios_m), f32), 0j, 0
    for earlier in range(row - 1, first - 1, -1):
        moved_m = step_factor * complex(
            odometry[row, 0] - odometry[earlier, 0], odometry[row, 1] - odometry[earlier, 1]
        )
        if math.isnan(moved_m.real):
            break
        if starts[earlier] < starts[earlier + 1]:
            displacement_m, count = displacement_m + moved_m, count + 1
        for reading in range(starts[earlier], starts[earlier + 1]):
            totals_db[scans.radio[reading]] -= scans.strength[reading]
    if not count or starts[row] == starts[row + 1]:
        return no_trend()
    for reading in range(starts[row], starts[row + 1]):
        totals_db[scans.radio[reading]] += count * scans.strength[reading]
    radios, changed = np.empty(len(totals_db), np.uint32), 0
    for radio in range(len(totals_db)):
        if totals_db[radio] and not math.isnan(radios_m[radio, 0]):
            radios[changed], totals_db[changed] = radio, totals_db[radio] / count
            changed += 1
    return Trend(radios[:changed], totals_db[:changed], displacement_m / count, radios_m)


@inner
def weigh_by_trend(
    pyramid: MapPyramid,
    cells: Ints,
    by_gait: Floats,
    factors: np.ndarray,
    trend: Trend,
    walked_m: float,
    parameters: Parameters,
) -> None:
    """Weighs each step gait and cell by the cosine between the changes and those that path loss predicts for it.

    Path loss is linearized midway, so that the sums over the radios serve all gaits.
    """
    rssi, sums = pyramid.rssi, np.zeros((7, len(cells)), f32)
    xs_m, ys_m, change_x, change_y, xx, xy, yy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]
    for i in range(len(cells)):
        xs_m[i] = pyramid.cells.xy_m[0, cells[i]] - f32(trend.displacement_m.real / 2)
        ys_m[i] = pyramid.cells.xy_m[1, cells[i]] - f32(trend.displacement_m.imag / 2)
    squared_changes, squared_height = f32(parameters.trend_noise_db**2), f32(parameters.radio_height_m**2)
    for index, radio in enumerate(trend.radio):
        # A radio that is heard in many places is in the open, where path loss holds best.
        weight, change_db = f32(1) / rssi.weight[radio] ** 2, trend.change_db[index]
        x_m, y_m = trend.radios_m[radio, 0], trend.radios_m[radio, 1]
        squared_changes += weight * change_db * change_db
        for i in range(len(cells)):
            x, y = x_m - xs_m[i], y_m - ys_m[i]
            per_m2 = f32(1) / (x * x + y * y + squared_height)
            x, y = x * per_m2, y * per_m2  # the gradient of minus the logarithm of the distance
            change_x[i] += weight * change_db * x
            change_y[i] += weight * change_db * y
            xx[i] += weight * x * x
            xy[i] += weight * x * y
            yy[i] += weight * y * y

    power = f32(parameters.trend_per_m * min(walked_m, parameters.max_trend_m))
    for gait in range(len(factors)):
        moved_m = factors[gait] * trend.displacement_m
        x, y = f32(moved_m.real), f32(moved_m.imag)
        for i in range(len(cells)):
            squared_expected = x * x * xx[i] + f32(2) * x * y * xy[i] + y * y * yy[i] + f32(1e-3)
            cosine = (x * change_x[i] + y * change_y[i]) / np.sqrt(squared_changes * squared_expected)
            by_gait[gait, i] *= exp(power * (cosine - f32(1)))

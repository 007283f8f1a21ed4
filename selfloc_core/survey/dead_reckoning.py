"""The path between a walk's waypoints, by the steps of the phones that were carried along it.

Positions are complex numbers, x + iy. A leg leads from one waypoint to the next. One complex factor, fitted to the
leg and its neighbours, turns and scales its steps onto the plan. What then remains between the last step and the
waypoint is spread evenly over the distance walked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from selfloc_core.common.arrays import Floats, Records
from selfloc_core.positioning.features.steps import HISTORY_S, detect_steps

NEIGHBOURS = 4  # legs on each side that a leg's path depends on
MARGIN_S = HISTORY_S + 2  # and how far beyond those its samples matter

_NEIGHBOUR_WEIGHT = 0.5  # for each leg further away
_STEP_LAG_S = 0.3  # from a step's end until it is detected
_LONGEST_STEP_S = 0.8
_MAX_GAP_S = 1.0  # in the samples
_USUAL_STRIDE_M = 0.24  # per unit of a step's length
_STRIDE_TOLERANCE = 2.0  # either way, as a factor
_TAP_ERROR_M = 2.0
_MIN_STEADY_SHARE = 0.5
_MAX_MISS_SHARE = 0.5  # of the distance walked: how far a leg's steps may end from its waypoint

Complexes = NDArray[np.complex128]


@dataclass(frozen=True)
class _Leg:
    """What the steps add up to, at each time when one begins or ends. Lengths are in the steps' own unit."""

    times_s: Floats
    moved: Complexes
    walked: Floats
    steady: bool  # the heading


def dead_reckon(passed_s: Floats, corners_m: Floats, motions: Sequence[Records], times_s: Floats) -> Floats:
    """(n, 2) positions at `times_s`, from waypoints in order of time. NaN outside their times.

    Each leg goes by the first phone whose steps explain it. With none, it is straight and at a steady pace.
    """
    corners = corners_m @ np.array([1, 1j])
    positions = np.interp(times_s, passed_s, corners, np.nan, np.nan)
    leg_of, spans_m = np.searchsorted(passed_s, times_s, side="right") - 1, np.diff(corners)
    for samples in reversed(motions):
        legs = _legs(passed_s, samples)
        for number, leg in legs.items():
            if (on_leg := leg_of == number).any() and (path := _path(number, legs, spans_m)) is not None:
                on_leg &= times_s > passed_s[number]
                positions[on_leg] = corners[number] + np.interp(times_s[on_leg], leg.times_s, path)
    return np.where(np.isnan(positions)[:, None], np.nan, np.column_stack([positions.real, positions.imag]))


def _legs(passed_s: Floats, samples: Records) -> dict[int, _Leg]:
    """By number, those that the samples cover, and that have steps."""
    if not len(steps := detect_steps(samples)):
        return {}
    ends_s = steps["time"] - _STEP_LAG_S
    starts_s = np.maximum(ends_s - _LONGEST_STEP_S, np.r_[-np.inf, ends_s[:-1]])
    knots_s = np.column_stack([starts_s, ends_s]).ravel()
    moved, walked, steady = (
        np.repeat(np.r_[0, np.cumsum(steps["length"] * weight)], 2)[1:-1]
        for weight in (steps["direction"], 1, steps["steady"])
    )
    legs = {}
    for number, (start_s, end_s) in enumerate(pairwise(passed_s)):
        if np.diff(_within(samples["time"], start_s, end_s)).max() <= _MAX_GAP_S:
            times_s = _within(knots_s, start_s, end_s)
            sums = [np.interp(times_s, knots_s, total) for total in (moved, walked, steady)]
            leg_moved, leg_walked, leg_steady = (total - total[0] for total in sums)
            if leg_walked[-1] > 0:
                legs[number] = _Leg(times_s, leg_moved, leg_walked, leg_steady[-1] > _MIN_STEADY_SHARE * leg_walked[-1])
    return legs


def _within(times_s: Floats, start_s: float, end_s: float) -> Floats:
    return np.r_[start_s, times_s[slice(*np.searchsorted(times_s, [start_s, end_s]))], end_s]


def _path(number: int, legs: dict[int, _Leg], spans_m: Complexes) -> Complexes | None:
    """From the leg's start, at its `times_s`. None if the steps are too few or too many to be real, as on wheels."""
    leg, span_m = legs[number], spans_m[number]
    walked_m, share = _USUAL_STRIDE_M * leg.walked[-1], leg.walked / leg.walked[-1]
    if walked_m * _STRIDE_TOLERANCE < abs(span_m) - _TAP_ERROR_M:
        return None
    if leg.steady and (factor := _factor(number, legs, spans_m)):
        miss_m = span_m - factor * leg.moved[-1]
        if abs(miss_m) < _TAP_ERROR_M + _MAX_MISS_SHARE * walked_m:
            return factor * leg.moved + miss_m * share
    if walked_m / _STRIDE_TOLERANCE < abs(span_m) + _TAP_ERROR_M:
        return share * span_m
    # With north unknown, a loop could lie on any side, and no label is better than a wrong one.
    loop = leg.steady and abs(leg.moved[-1]) * _STRIDE_TOLERANCE < leg.walked[-1]
    return np.full_like(leg.moved, np.nan) if loop else None


def _factor(number: int, legs: dict[int, _Leg], spans_m: Complexes) -> complex | None:
    """Weighted least squares. None if it gives no human stride, or if the steps lead too nearly back to tell north."""
    near = np.array([n for n in range(number - NEIGHBOURS, number + NEIGHBOURS + 1) if n in legs and legs[n].steady])
    moved, walked = np.array([legs[n].moved[-1] for n in near]), np.array([legs[n].walked[-1] for n in near])
    if np.linalg.norm(moved) * _USUAL_STRIDE_M < _TAP_ERROR_M:
        return None
    weights = _NEIGHBOUR_WEIGHT ** np.abs(near - number) / (_TAP_ERROR_M + _USUAL_STRIDE_M * walked)
    factor = complex(np.sum(weights * moved.conj() * spans_m[near]) / np.sum(weights * np.abs(moved) ** 2))
    return factor if 1 / _STRIDE_TOLERANCE < abs(factor) / _USUAL_STRIDE_M < _STRIDE_TOLERANCE else None

"""Learns from labelled walks how far a step carries, and where north is on each floor's plan."""

import numpy as np

from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.site import floor_of

_MIN_LEG_S = 5.0
_MIN_LEGS = 5
_MIN_LEGS_FOR_A_FLOOR = 20
_MIN_COHERENCE = 0.6


def fit_step_factors(data: Dataset) -> np.ndarray:
    """For each floor, the complex number that takes dead reckoning to the plan's metres. NaN if the walks give none."""
    stream, rows = data.stream, data.labelled_rows
    rows = rows[np.diff(stream.odometry[:, 2], prepend=np.nan)[rows] > 0]  # a halt may be the start of a gap
    leg = (stream.time_s[rows] - stream.time_s[rows - stream.age[rows]]) // _MIN_LEG_S
    stretch = np.cumsum((stream.age == 0) | np.isnan(stream.odometry[:, 2]))[rows]
    ends = np.flatnonzero((np.diff(stretch, prepend=-1) != 0) | (np.diff(leg, prepend=-1) != 0))
    within = np.diff(stretch[ends]) == 0
    true, reckoned = (np.diff(xy[rows[ends], :2] @ (1, 1j))[within] for xy in (data.targets, stream.odometry))
    floor = floor_of(data.targets[rows[ends[1:]]])[within]

    factors = np.full(len(stream.site.floors), _factor(true, reckoned))
    for number in np.flatnonzero(np.bincount(floor) >= _MIN_LEGS_FOR_A_FLOOR):
        factors[number] = _factor(true[floor == number], reckoned[floor == number])
    return factors


def _factor(true: np.ndarray, reckoned: np.ndarray) -> complex:
    """The turn that fits best, and the ratio of the lengths, which a heading bias does not shorten."""
    product = np.vdot(reckoned, true)
    if len(true) < _MIN_LEGS or not abs(product) > _MIN_COHERENCE * np.linalg.norm(true) * np.linalg.norm(reckoned):
        return complex(np.nan, np.nan)
    return complex(product / abs(product) * np.abs(true).sum() / np.abs(reckoned).sum())

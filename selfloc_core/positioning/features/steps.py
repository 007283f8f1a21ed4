"""Pedestrian dead reckoning: from motion samples to steps, and to how far they have carried a phone at each scan.

Nothing here uses a sample later than the time that it answers for, so a live phone and its recording agree.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from selfloc_core.common.arrays import Bools, Floats, Records
from selfloc_core.scans.motion import MOTION_SAMPLE

# `time` is when the step became known. `length` is in no unit, since training learns the stride.
# A record with no length marks the end of a gap in the samples, in which the phone may have gone anywhere.
STEP = np.dtype([("time", "f8"), ("length", "f8"), ("direction", "c16"), ("steady", "?")])
HISTORY_S = 4.0  # all that a step depends on happened this recently
_KEPT_STEPS = 200

_RATE_HZ = 50
_LOW_PASS = np.hanning(15)[1:-1] / 7  # halves the amplitude at 3.5 Hz
_PEAK_SAMPLES = 11  # a peak is the highest of this many on each side, which allows four steps a second
_STEP_SAMPLES = 30
_HEADING_SAMPLES = 5
_PERIODS_S = (0.45, 0.7)  # of walking; a runner's steps are not as short as their period says
_MIN_SWING_M_PER_S2 = 1.0
_STEADY_SAMPLES = 120
_MIN_STEADINESS = 0.45  # of the heading: the length of the mean of its unit vectors
_TURNING_STEPS, _MAX_RMS_TURN = 40, np.radians(55)
_MIN_FACING_UP = 0.3  # the cosine of the screen's tilt
_MAX_SAMPLE_GAP_S = 1.0
_MAX_PAUSE_S = 4.0  # a phone with no steps for longer may be on wheels


def detect_steps(samples: Records) -> Records:
    """`STEP` records. Steps are peaks of the acceleration.

    As for a pendulum, their length goes with their period and the root of their swing. Steps in a turn are shorter.
    """
    gaps = np.flatnonzero(np.diff(samples["time"]) > _MAX_SAMPLE_GAP_S) + 1
    marks = np.zeros(len(gaps), STEP)
    marks["time"] = samples["time"][gaps]
    steps = np.concatenate([marks, *(_steps_in(part) for part in np.split(samples, gaps))])
    return steps[np.argsort(steps["time"], kind="stable")]


def odometry(steps: Records, time_s: Floats) -> Floats:
    """(n, 3): the sums east, north and in all of the steps up to each of a recording's scans.

    NaN where steps tell nothing, as at the first scan after a gap in the samples.
    """
    sums = np.cumsum(_moves(steps), axis=0)
    usable_until_s = np.where(steps["steady"] & ~_erratic(steps), steps["time"] + _MAX_PAUSE_S, -np.inf)
    latest = np.searchsorted(steps["time"], time_s, side="right")
    gaps = np.r_[0, np.cumsum(steps["length"] == 0)][latest]
    usable = (time_s <= np.r_[-np.inf, usable_until_s][latest]) & (np.diff(gaps, prepend=gaps[:1]) <= 0)
    return np.where(usable[:, None], np.vstack([np.zeros(3), sums])[latest], np.nan)


class Odometer:
    """`odometry` for a live phone, whose samples come a few at a time."""

    def __init__(self) -> None:
        self._samples, self._steps, self._forgotten = np.zeros(0, MOTION_SAMPLE), np.zeros(0, STEP), np.zeros(3)

    def add(self, samples: Records) -> None:
        """Samples that are no later than the last are repeats, unless the phone's clock has been set back."""
        last_s = self._samples["time"][-1] if len(self._samples) else -np.inf
        if len(samples) and samples["time"][-1] < last_s - HISTORY_S:
            self._samples, self._steps, last_s = self._samples[:0], self._steps[:0], -np.inf
        if not len(samples := samples[samples["time"] > last_s]):
            return
        recent = np.concatenate([self._samples, samples])
        found = detect_steps(recent)
        self._samples = recent[recent["time"] >= recent["time"][-1] - HISTORY_S]
        self._steps = np.concatenate([self._steps, found[found["time"] > last_s]])
        self._forgotten += _moves(self._steps[:-_KEPT_STEPS]).sum(axis=0)
        self._steps = self._steps[-_KEPT_STEPS:]

    def at(self, time_s: float, last_scan_s: float = np.nan) -> Floats:
        if not len(self._steps):
            return np.full(3, np.nan)
        return self._forgotten + odometry(self._steps, np.array([last_scan_s, time_s]))[1]


def _moves(steps: Records) -> Floats:
    return steps["length"][:, None] * np.column_stack(
        [steps["direction"].real, steps["direction"].imag, np.ones(len(steps))]
    )


def _erratic(steps: Records) -> Bools:
    """Whether the heading has lately turned more than routes do. A hand sways, so one foot's steps are compared."""
    turns, squares = steps["direction"][2:] * steps["direction"][:-2].conj(), np.zeros(_TURNING_STEPS + len(steps))
    squares[_TURNING_STEPS + 2 :] = np.abs(turns) * np.angle(turns) ** 2  # the mark of a gap has no direction
    sums = np.cumsum(squares)
    return sums[_TURNING_STEPS:] - sums[:-_TURNING_STEPS] > _TURNING_STEPS * _MAX_RMS_TURN**2


def _steps_in(samples: Records) -> Records:
    if len(samples) < 2:
        return np.zeros(0, STEP)
    # On a clock of its own, holding each sample until the next. It starts early, so that a first step is found.
    first_tick, last_tick = np.floor(samples["time"][[0, -1]] * _RATE_HZ)
    ticks_s = np.arange(first_tick - _STEADY_SAMPLES, last_tick + 1) / _RATE_HZ
    held = np.maximum(np.searchsorted(samples["time"], ticks_s, side="right") - 1, 0)
    acceleration = np.sqrt(samples["ax"] ** 2 + samples["ay"] ** 2 + samples["az"] ** 2, dtype=np.float64)[held]
    smooth = np.convolve(acceleration, _LOW_PASS)[: len(held)]

    ends = np.arange(_STEADY_SAMPLES, len(held))
    around = sliding_window_view(smooth, 2 * _PEAK_SAMPLES + 1)[ends - 2 * _PEAK_SAMPLES]
    ends = ends[around.argmax(axis=1) == _PEAK_SAMPLES]
    swing = smooth[ends - _PEAK_SAMPLES] - smooth[ends[:, None] - _PEAK_SAMPLES - np.arange(_STEP_SAMPLES)].min(axis=1)
    ends, swing = ends[swing > _MIN_SWING_M_PER_S2], swing[swing > _MIN_SWING_M_PER_S2]

    headings = _headings(samples)[held][ends[:, None] - np.arange(_STEADY_SAMPLES)]
    steps = np.zeros(len(ends), STEP)
    steps["time"] = samples["time"][np.minimum(np.searchsorted(samples["time"], ticks_s[ends]), len(samples) - 1)]
    now, before = (headings[:, back : back + _HEADING_SAMPLES].sum(axis=1) for back in (0, _STEP_SAMPLES))
    period_s = np.clip(np.diff(ends, prepend=-np.inf) / _RATE_HZ, *_PERIODS_S)
    steps["direction"] = np.exp(1j * np.angle(now))
    steps["steady"] = np.abs(headings.mean(axis=1)) > _MIN_STEADINESS
    turn = np.abs(np.angle(now * before.conj())) * steps["steady"]
    steps["length"] = swing**0.5 * period_s / np.mean(_PERIODS_S) * np.exp(-turn)
    return steps


def _headings(samples: Records) -> np.ndarray:
    """Unit vectors, east + i north, toward the phone's top. Zero unless its screen faces up, as in a hand."""
    x, y, z = (samples[name].astype(np.float64) for name in ("qx", "qy", "qz"))
    w = np.sqrt(np.maximum(1 - x * x - y * y - z * z, 0))
    top = 2 * (x * y - z * w) + 1j * (1 - 2 * (x * x + z * z))
    return np.exp(1j * np.angle(top)) * (1 - 2 * (x * x + y * y) > _MIN_FACING_UP)

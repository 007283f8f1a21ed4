"""What the motion sensors measure of someone who walks with a phone held flat, its top ahead."""

import cmath
import math

import numpy as np

from selfloc_core.common.arrays import Records
from selfloc_core.scans.motion import MOTION_SAMPLE
from selfloc_core.simulation.site import Point

_RATE_HZ = 50
_STRIDE_M = 0.7
_GRAVITY_M_PER_S2 = 9.81
_BOUNCE_M, _STROLL_M_PER_S = 0.03, 1.0  # below a stroll, the jolt of the heel keeps steps as strong
_ON_FOOT_M_PER_S = (0.5, 2.5)
_MAX_LEG_S = 2.0


class Gait:
    """The site's y axis points north."""

    def __init__(self) -> None:
        self._time_s, self._position_m, self._walked_m = -math.inf, 0j, 0.0

    def walk_to(self, xy_m: Point, time_s: float) -> Records:
        """`MOTION_SAMPLE` records since the last call. There are none after a break, or at a pace that nobody walks."""
        start_s, leg_m = self._time_s, complex(*xy_m) - self._position_m
        self._time_s, self._position_m = time_s, complex(*xy_m)
        speed_m_per_s = abs(leg_m) / (time_s - start_s) if 0 < time_s - start_s <= _MAX_LEG_S else 0.0
        if not _ON_FOOT_M_PER_S[0] <= speed_m_per_s <= _ON_FOOT_M_PER_S[1]:
            return np.zeros(0, MOTION_SAMPLE)
        times_s = np.arange(math.ceil(start_s * _RATE_HZ), math.ceil(time_s * _RATE_HZ)) / _RATE_HZ
        walked_m = self._walked_m + speed_m_per_s * (times_s - start_s)
        self._walked_m += abs(leg_m)
        samples = np.zeros(len(times_s), MOTION_SAMPLE)
        samples["time"] = times_s
        bounce_m_per_s2 = _BOUNCE_M * (math.tau * max(speed_m_per_s, _STROLL_M_PER_S) / _STRIDE_M) ** 2
        samples["az"] = _GRAVITY_M_PER_S2 + bounce_m_per_s2 * np.sin(math.tau * walked_m / _STRIDE_M)
        samples["qz"] = math.sin(cmath.phase(leg_m / 1j) / 2)
        return samples

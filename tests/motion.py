"""Motion samples of a phone that is carried along a route."""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from selfloc_core.scans.motion import MOTION_SAMPLE

STRIDE_M = 0.7


def walking(route, north_deg=0.0, rate_hz=50):
    """`route` has rows of (time, x, y). The phone is held flat, and the plan is turned by `north_deg`."""
    passed_s, x, y = np.array(route, float).T
    samples = np.zeros(round((passed_s[-1] - passed_s[0]) * rate_hz) + 1, MOTION_SAMPLE)
    samples["time"] = passed_s[0] + np.arange(len(samples)) / rate_hz
    legs = np.diff(x + 1j * y)
    leg = np.searchsorted(passed_s[1:-1], samples["time"], side="right")
    walked_m = np.interp(samples["time"], passed_s, np.r_[0, np.cumsum(np.abs(legs))])
    samples["az"] = 9.81 + 3 * np.sin(2 * np.pi * walked_m / STRIDE_M) * (legs[leg] != 0)
    facing = pd.Series(np.angle(legs)).where(legs != 0).ffill().bfill().fillna(0).to_numpy()[leg]
    samples["qz"] = np.sin(np.angle(np.exp(1j * (facing - np.pi / 2 - np.radians(north_deg)))) / 2)
    return samples


def turned(samples, radians):
    """About the vertical, as by a wrong compass."""
    x, y, z = (samples[name].astype(float) for name in ("qx", "qy", "qz"))
    rotations = Rotation.from_quat(np.column_stack([x, y, z, np.sqrt(np.maximum(1 - x * x - y * y - z * z, 0))]))
    result = samples.copy()
    error = Rotation.from_rotvec(np.outer(np.broadcast_to(radians, len(samples)), (0, 0, 1)))
    result["qx"], result["qy"], result["qz"], _ = (error * rotations).as_quat(canonical=True).T
    return result


def scrambled(motion, every_s):
    """Each recording's headings are off by a random angle, which is drawn afresh at that interval."""
    rng, result = np.random.default_rng(0), {}
    for key, samples in sorted(motion.items()):
        draw = ((samples["time"] - samples["time"][0]) // every_s).astype(int)
        result[key] = turned(samples, rng.uniform(0, 2 * np.pi, draw[-1] + 1)[draw])
    return result


def motion_table(recording, route, **options):
    return pd.DataFrame(walking(route, **options)).assign(recording=recording)

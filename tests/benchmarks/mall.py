"""The mall of the Indoor Location Competition 2.0, and which of its walks are held out."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from tests.benchmarks.waypoints import labelled, read_floor

# A quarter of each group's walks are held out. The first four groups are the mall's cases in docs/accuracy.md.
_GROUPS = (["B1"], ["F1"], ["F6"], ["F3", "F4", "F5"], ["F2"], ["F7"], ["F8"])


def read_mall(folder):
    """Three walks in four, and the rest."""
    floors, held_out = [], []
    for group in _GROUPS:
        walks = set()
        for name in group:
            scans, waypoints = read_floor(folder / name)
            walks |= set(f"{name}-" + scans.rows["recording"])
            scans = labelled(scans, waypoints, 1, "time")
            motion = {(f"{name}-{walk}", device): samples for (walk, device), samples in scans.motion.items()}
            floors.append(
                replace(scans, motion=motion).assign(floor=name, recording=f"{name}-" + scans.rows["recording"])
            )
        held_out += list(np.random.default_rng(0).permutation(sorted(walks))[::4])
    scans = reduce(add, floors)
    tested = scans.rows["recording"].isin(held_out)
    return scans.where(~tested), scans.where(tested)

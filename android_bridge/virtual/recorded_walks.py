"""Plays a survey's labelled walks at the pace at which they were recorded, with their motion."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from android_bridge.virtual.radio import NO_MOTION, WalkSegment
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.readings import Scan

PAUSE_S = 10.0  # between walks, so that a tracker does not expect one to begin where the last ended
_MAX_SILENCE_S = 60.0  # a longer one divides a recording into two walks
_MAX_ROUND_S = 2.0  # a walk stands still while its phone is busy for longer


def split_walks(scans: Scans) -> list[Scans]:
    """The timed recordings whose position changes."""
    rows, walks = scans.rows, []
    for _, own in rows.dropna(subset="time").sort_values("time").groupby(["recording", "device"], sort=False):
        if own["x"].nunique() > 1 or own["y"].nunique() > 1:
            parts = own.groupby((own["time"].diff() > _MAX_SILENCE_S).cumsum())
            walks += [scans.where(rows.index.isin(part.index)) for _, part in parts if part["time"].nunique() > 1]
    return walks


class WalkPlayer:
    """A `Walk` that plays each of `walks` in turn, for ever."""

    def __init__(self, walks: Sequence[Scans], first: int) -> None:
        self._walks = cycle([*walks[first:], *walks[:first]])
        self._called_s = -math.inf
        self._samples = NO_MOTION  # still to play
        self._begin()

    def __call__(self, now_s: float) -> WalkSegment:
        if self._recorded_s > self._end_s + PAUSE_S:
            self._begin()
        elif 0 < now_s - self._called_s <= _MAX_ROUND_S:
            self._recorded_s += now_s - self._called_s
        self._called_s, shift_s, scans = now_s, now_s - self._recorded_s, []
        while self._scans and self._scans[0][0] <= self._recorded_s:
            time_s, scan = self._scans.popleft()
            scans.append(replace(scan, time_s=time_s + shift_s))
        due = np.searchsorted(self._samples["time"], self._recorded_s, side="right")
        samples, self._samples = self._samples[:due].copy(), self._samples[due:]
        samples["time"] += shift_s
        return WalkSegment(scans, samples)

    def _begin(self) -> None:
        walk = next(self._walks)
        times_s: list[float] = walk.rows["time"].tolist()
        self._scans: deque[tuple[float, Scan]] = deque(
            sorted(zip(times_s, walk, strict=True), key=lambda pair: pair[0])
        )
        self._recorded_s, self._end_s = min(times_s), max(times_s)
        samples = walk.motion.get((walk.rows["recording"][0], walk.rows["device"][0]), NO_MOTION)
        self._samples = samples[(samples["time"] >= self._recorded_s) & (samples["time"] <= self._end_s)]

"""Runs the tracker over a stream of scans."""

from collections.abc import Callable, Iterable
from itertools import repeat

import numpy as np

from selfloc_core.arrays import Ints
from selfloc_core.methods.method import Estimates, Memory
from selfloc_core.model.site import Site
from selfloc_core.model.stream import Stream
from selfloc_core.radio.likelihood import Scorer, Weights
from selfloc_core.radio.mapping import RadioMap
from selfloc_core.radio.spots import Observation
from selfloc_core.tracking.follower import Follower, Hint
from selfloc_core.tracking.motion import Motion

Hints = Callable[[Stream, Ints], Iterable[Hint]]  # one for each row

_RADIUS_PER_EXPECTED_ERROR = 1.85  # for a Gaussian belief it is 1.7 in the open, and 2.1 along a corridor


class Locator:
    def __init__(self, site: Site, radio_map: RadioMap, weights: Weights, window: int) -> None:
        self.site, self.map, self.weights, self.window = site, radio_map, weights, window
        self.scorer = Scorer(radio_map, site.channels)
        self._motion = Motion(radio_map.ground, site.outlines)

    def follower(self, *, known_phone: bool = True) -> Follower:
        return Follower(self.scorer, self.weights, self._motion, self.window, known_phone=known_phone)

    def follow(
        self, stream: Stream, rows: Ints, memory: Memory, hints: Hints | None = None, *, tracking: bool = True
    ) -> Estimates:
        scans = Observation.of_rows(stream, rows)
        targets, radius_m = np.zeros((len(rows), self.site.target_size)), np.zeros(len(rows))
        for index, (row, hint) in enumerate(zip(rows, hints(stream, rows) if hints else repeat(None), strict=False)):
            time_s = float(stream.time_s[row])
            if memory.state is None or stream.first[row]:
                memory.state = self.follower(known_phone=bool(stream.phone[row] >= 0))
            elif stream.age[row] == 0 or not (tracking or np.isnan(time_s)):
                memory.state.lose_track()
            position = memory.state.step(scans[index], time_s, hint)
            targets[index] = position.target(len(self.site.floors))
            radius_m[index] = np.inf if position.elsewhere else _RADIUS_PER_EXPECTED_ERROR * position.expected_error_m
        return Estimates(targets, radius_m)

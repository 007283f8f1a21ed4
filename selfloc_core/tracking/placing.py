"""Works out where unlabelled scans were taken, with hindsight."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from selfloc_core.arrays import Bools, Floats, Ints
from selfloc_core.model.stream import Stream
from selfloc_core.radio.spots import Observation, Spots
from selfloc_core.tracking.follower import Positions
from selfloc_core.tracking.locator import Locator

_MOST_PIECES = 300
_PIECE_S = 0.3


@dataclass(frozen=True, eq=False)
class Pieces:
    """Scans in pieces that were each taken at one spot: a whole stop with no times, or a moment of a timed stretch."""

    seen: Observation
    time_s: Floats
    stretch: Ints

    @classmethod
    def of(cls, stream: Stream, rows: Ints, is_rtt: Bools) -> Self:
        stretch = np.cumsum(stream.age == 0)[rows]
        moment = np.nan_to_num((stream.time_s[rows] - stream.time_s[rows - stream.age[rows]]) // _PIECE_S)
        piece = np.cumsum((np.diff(stretch, prepend=-1) != 0) | (np.diff(moment, prepend=-1) != 0)) - 1
        used = piece % (1 + piece[-1] // _MOST_PIECES) == 0
        first = np.unique(piece[used], return_index=True)[1]
        seen = Observation.of_groups(stream, rows[used], piece[used], is_rtt)
        return cls(seen, stream.time_s[rows[used]][first], stretch[used][first])

    def place(self, locator: Locator, ignored: Bools | bool = False) -> tuple[Spots, Bools]:
        """The pieces as spots, found without the `ignored` channels, and which of them seem to be on the site."""
        seen, starts = self.seen.without(ignored), np.diff(self.stretch, prepend=-1) != 0
        found = locator.trace(seen, self.time_s, starts)
        if not starts.all():
            backward = locator.trace(seen[::-1], -self.time_s[::-1], np.roll(starts, -1)[::-1])
            found = _merged(found, Positions._make(column[::-1] for column in backward))
        return Spots.at(self.seen, locator.targets(found), found.expected_error_m**2), ~found.elsewhere


def _merged(forward: Positions, backward: Positions) -> Positions:
    forward_weight, backward_weight = (found.expected_error_m[:, None] ** -2 for found in (forward, backward))
    xy_m = (forward_weight * forward.xy_m + backward_weight * backward.xy_m) / (forward_weight + backward_weight)
    surer = forward.expected_error_m <= backward.expected_error_m
    return Positions(xy_m, *(np.where(surer, *pair) for pair in zip(forward[1:], backward[1:], strict=True)))

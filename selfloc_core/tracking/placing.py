"""Works out where unlabelled scans were taken, with hindsight."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from selfloc_core.arrays import Bools, Floats, Ints
from selfloc_core.model.stream import Stream
from selfloc_core.radio.spots import Observation, Spots
from selfloc_core.tracking.follower import Position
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
        usable = replace(self, seen=self.seen.without(ignored))
        positions: list[Position] = []
        for pieces in np.split(np.arange(len(self.seen)), np.flatnonzero(np.diff(self.stretch)) + 1):
            forward = usable._follow(locator, pieces, 1)
            backward = usable._follow(locator, pieces, -1) if len(pieces) > 1 else forward
            positions += map(_merged, forward, backward)
        targets = np.array([position.target(len(locator.site.floors)) for position in positions])
        variance_m2 = np.array([position.expected_error_m**2 for position in positions])
        return Spots.at(self.seen, targets, variance_m2), np.array([not position.elsewhere for position in positions])

    def _follow(self, locator: Locator, pieces: Ints, direction: int) -> list[Position]:
        follower = locator.follower()
        steps = [follower.step(self.seen[piece], direction * self.time_s[piece]) for piece in pieces[::direction]]
        return steps[::direction]


def _merged(forward: Position, backward: Position) -> Position:
    errors_m = np.array([forward.expected_error_m, backward.expected_error_m])
    xy_m = np.average([forward.xy_m, backward.xy_m], axis=0, weights=errors_m**-2)
    return replace((forward, backward)[errors_m.argmin()], xy_m=xy_m)

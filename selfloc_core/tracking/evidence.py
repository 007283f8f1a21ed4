"""All that one spot's signals say about some cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from selfloc_core.arrays import Floats, Ints
from selfloc_core.radio.likelihood import Fit, Scorer, Weights, usual_shift
from selfloc_core.radio.spots import Observation
from selfloc_core.tracking.offset import OffsetBelief

_USUAL_HINT = -2.0  # what a network makes of the true cell, on average
_POOR_HINT = -6.0  # until an offset is likely, only a network that is far off may be set aside


@dataclass(frozen=True, eq=False)
class Evidence:
    plain: Fit  # the ranges as they are,
    shifted: Fit  # and with an offset
    levels: Fit
    if_plain: Floats  # the log-likelihood of everything, for a phone with no offset
    if_shifted: Floats  # and for one with an offset, times the odds of that

    @classmethod
    def of(
        cls,
        seen: Observation,
        scorer: Scorer,
        cells: Ints,
        weights: Weights,
        offset: OffsetBelief,
        hint: Floats | float,
    ) -> Self:
        ranges, levels = scorer.ranges(seen, cells), scorer.levels(seen, cells)
        plain, shifted = ranges.fit(), ranges.fit(offset.mean_m, offset.variance)
        rest = weights.levels * levels.log_likelihood + weights.hearing * scorer.hearing(seen, cells)
        if_plain = rest + weights.ranges * plain.log_likelihood + usual_shift(levels) + weights.network * hint
        # A network that is given ranges with an offset knows nothing, and would hide that offset if it were heeded.
        instead = _USUAL_HINT if offset.log_odds > 0 else _POOR_HINT
        hint_if_shifted = instead if isinstance(hint, np.ndarray) and len(ranges.z) else hint
        if_shifted = rest + weights.ranges * shifted.log_likelihood + weights.network * hint_if_shifted
        return cls(plain, shifted, levels, if_plain, if_shifted + offset.log_odds)

    @property
    def log_likelihood(self) -> Floats:
        """As `np.logaddexp`, which has no vectorized loop and takes ten times as long."""
        gap = np.minimum(np.abs(self.if_plain - self.if_shifted), 20)
        return np.maximum(self.if_plain, self.if_shifted) + np.log(1 + np.exp(-gap))

    def surprise(self, index: int, weights: Weights) -> float:
        return min(self.plain.surprise(index), self.shifted.surprise(index)) + weights.levels * self.levels.surprise(
            index
        )

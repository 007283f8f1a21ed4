"""The one tracker: a forward filter over the cells of a radio map."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from selfloc_core.arrays import Floats
from selfloc_core.radio.likelihood import Scorer, Weights
from selfloc_core.radio.spots import Observation
from selfloc_core.tracking.belief import TINY, normalized, summarize
from selfloc_core.tracking.motion import Motion
from selfloc_core.tracking.offset import OffsetBelief

# A phone has left its spot when most of its ranges have changed by this much.
_LEAVING_M, _LEAVING_ONCE_SETTLED_M, _LEAVING_UNTIMED_M = 0.15, 0.5, 1.5
_SETTLING_S = 0.5
_SETTLED_PRIOR_POWER = 0.25  # the last spots before a halt were really this one, so they must not count in full
_LONGEST_STRIDE_S = 0.6
_FRESH_AFTER_S = 0.3  # spots closer together share most of their error, so each counts as a part of one
_MOST_SURPRISE = 2.0
_SURPRISE_NEWS = 0.25  # one odd scan of a walk does not lose the phone


@dataclass(frozen=True, eq=False)
class Position:
    xy_m: Floats
    floor: int
    expected_error_m: float
    elsewhere: bool  # the signals fit no cell: the phone is probably not on this site

    def target(self, floors: int) -> Floats:
        return np.concatenate([self.xy_m, np.arange(floors) == self.floor])


class Follower:
    """Follows one phone from spot to spot.

    Scans taken at one spot repeat that spot's error, so they are summarized and count once. Multiplying them in
    one by one would make a standing phone ever surer of a wrong place.
    """

    def __init__(self, scorer: Scorer, weights: Weights, motion: Motion, window: int, *, known_phone: bool) -> None:
        self._scorer, self._weights, self._motion = scorer, weights, motion
        self._offset = self._offset_on_arrival = OffsetBelief.at_first(known_phone=known_phone)
        self._belief = self._belief_on_arrival = motion.start
        self._surprise = 0.0
        self._at_spot: deque[Observation] = deque(maxlen=window)
        self._arrived_s = self._last_s = math.nan
        self._stride_s = math.inf  # from the previous spot to this one

    def lose_track(self) -> None:
        """After a gap the phone may be anywhere, but it is still the same phone."""
        self._at_spot.clear()

    def step(self, scan: Observation, time_s: float = math.nan, hint: Floats | float = 0.0) -> Position:
        """`hint` is a network's log-likelihood for each cell."""
        if not self._at_spot or self._has_left(scan, time_s):
            self._arrive(time_s)
        self._at_spot.append(scan)
        self._last_s = time_s
        scorer, weights, offset = self._scorer, self._weights, self._offset_on_arrival
        seen = Observation.of_scans(self._at_spot, scorer.is_rtt)

        plain, shifted = scorer.ranges(seen), scorer.ranges(seen, offset.mean_m, offset.variance)
        levels = scorer.levels(seen)
        rest = weights.levels * levels.log_likelihood + weights.hearing * scorer.hearing(seen) + weights.network * hint
        if_plain = rest + weights.ranges * plain.log_likelihood + scorer.usual_shift(levels)
        if_shifted = rest + weights.ranges * shifted.log_likelihood + offset.log_odds
        prior = self._belief_on_arrival.sum(axis=0) + TINY
        self._offset = offset.updated(shifted, if_plain, if_shifted, prior, self._stride_s)

        cells = self._believe(prior, np.logaddexp(if_plain, if_shifted))
        best = int(cells.argmax())
        surprise = min(plain.surprise(best), shifted.surprise(best)) + weights.levels * levels.surprise(best)
        self._surprise += (surprise - self._surprise) * (1 if self._stride_s == math.inf else _SURPRISE_NEWS)
        return Position(*summarize(scorer.map.ground, cells), elsewhere=self._surprise > _MOST_SURPRISE)

    def _believe(self, prior: Floats, log_likelihood: Floats) -> Floats:
        """Bayes's rule. Returns the belief summed over the gaits."""
        if self._stride_s < math.inf:
            log_likelihood = (log_likelihood + self._scorer.map.ground.log_prior) * min(
                1.0, (self._stride_s + self._stood_s) / _FRESH_AFTER_S
            )
            if self._stood_s > _SETTLING_S:
                log_likelihood += (_SETTLED_PRIOR_POWER - 1) * np.log(prior)
        cells = normalized(log_likelihood + np.log(prior))[0]
        self._belief = self._belief_on_arrival * (cells / prior)
        return cells

    @property
    def _stood_s(self) -> float:
        return self._last_s - self._arrived_s

    def _has_left(self, scan: Observation, time_s: float) -> bool:
        is_rtt = self._scorer.is_rtt
        change_m = np.abs(scan.values - Observation.of_scans(self._at_spot, is_rtt, 0.5).values)[is_rtt]
        compared = np.count_nonzero(~np.isnan(change_m))
        if math.isnan(time_s):
            return bool(2 * np.count_nonzero(change_m > _LEAVING_UNTIMED_M) > compared)
        limit_m = _LEAVING_ONCE_SETTLED_M if self._stood_s > _SETTLING_S else _LEAVING_M
        return bool(not compared or 2 * np.count_nonzero(change_m > limit_m) > compared)

    def _arrive(self, time_s: float) -> None:
        elapsed_s = time_s - self._last_s
        if self._at_spot and elapsed_s + self._stood_s >= 0:
            self._stride_s = max(1e-3, elapsed_s + min(self._stood_s, _LONGEST_STRIDE_S))
            self._belief_on_arrival = self._motion.advance(self._belief, self._stride_s)
        else:
            self._stride_s, self._belief_on_arrival = math.inf, self._motion.start
        self._at_spot.clear()
        self._arrived_s, self._offset_on_arrival = time_s, self._offset

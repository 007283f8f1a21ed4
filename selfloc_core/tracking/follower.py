"""The one tracker: a forward filter over the cells of a radio map."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from selfloc_core.arrays import Floats, Ints
from selfloc_core.model.stream import GAP_S
from selfloc_core.radio.ground import Ground
from selfloc_core.radio.likelihood import Scorer, Weights
from selfloc_core.radio.spots import Observation
from selfloc_core.tracking.belief import normalized, summarize
from selfloc_core.tracking.evidence import Evidence
from selfloc_core.tracking.motion import Belief, Motion
from selfloc_core.tracking.offset import OffsetBelief

# A phone has left its spot when most of its ranges have changed by this much.
_LEAVING_M, _LEAVING_ONCE_SETTLED_M, _LEAVING_UNTIMED_M = 0.15, 0.5, 1.5
_SETTLING_S = 0.5
_SETTLED_PRIOR_POWER = 0.25  # the last spots before a halt were really this one, so they must not count in full
_LONGEST_STRIDE_S = 0.6
_FRESH_AFTER_S = 0.3  # spots closer together share most of their error, so each counts as a part of one
_LEAST_BLOCK_LOG_ODDS = -11.0  # against the likeliest block; the cells of the rest are not looked at
_NEGLIGIBLE = 1e-4  # of the likeliest cell
_MOST_SURPRISE = 2.0
_SURPRISE_NEWS = 0.25  # one odd scan of a walk does not lose the phone

Hint = Callable[[Ground, Ints], Floats]  # a network's log-likelihood for some cells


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
        self._ground = scorer.map.ground
        self._believe_on_arrival(motion.start)
        self._likely: tuple[Ints, Floats]  # cells and their chances, after the latest scan
        self._surprise = 0.0
        self._at_spot: deque[Observation] = deque(maxlen=window)
        self._arrived_s = self._last_s = math.nan
        self._stride_s = math.inf  # from the previous spot to this one

    def lose_track(self) -> None:
        """After a gap the phone may be anywhere, but it is still the same phone."""
        self._at_spot.clear()

    def step(self, scan: Observation, time_s: float = math.nan, hint: Hint | None = None) -> Position:
        if not self._at_spot or self._has_left(scan, time_s):
            self._arrive(time_s)
        self._at_spot.append(scan)
        self._last_s = time_s
        seen, offset = Observation.of_scans(self._at_spot, self._scorer.is_rtt), self._offset_on_arrival

        if self._walking and seen.heard[self._scorer.is_rtt].any():
            hint = None  # a network errs the same way step after step, and would drag a well-ranged walk aside

        cells = self._plausible_cells(seen, hint)
        prior = self._prior[cells]
        evidence, log_chances = self._weigh(seen, self._scorer, cells, prior, hint)
        self._offset = offset.updated(evidence.shifted, evidence.if_plain, evidence.if_shifted, prior, self._stride_s)

        chances = normalized(log_chances)[0]
        best = int(chances.argmax())
        likely = chances >= _NEGLIGIBLE * chances[best]
        self._likely = cells[likely], chances[likely]
        surprise = evidence.surprise(best, self._weights)
        self._surprise += (surprise - self._surprise) * (1 if self._stride_s == math.inf else _SURPRISE_NEWS)
        return Position(*summarize(self._ground, *self._likely), elsewhere=self._surprise > _MOST_SURPRISE)

    def _plausible_cells(self, seen: Observation, hint: Hint | None) -> Ints:
        """A first look at whole blocks, all over the site, rules out nearly every cell."""
        coarse = self._scorer.coarse
        log_chances = self._weigh(seen, coarse, coarse.map.ground.cells, self._block_prior, hint)[1]
        return np.flatnonzero((log_chances >= log_chances.max() + _LEAST_BLOCK_LOG_ODDS).take(self._ground.block))

    def _weigh(
        self, seen: Observation, scorer: Scorer, cells: Ints, prior: Floats, hint: Hint | None
    ) -> tuple[Evidence, Floats]:
        """Bayes's rule, in logarithms."""
        ground = scorer.map.ground
        opinion = hint(ground, cells) if hint else 0.0
        evidence = Evidence.of(seen, scorer, cells, self._weights, self._offset_on_arrival, opinion)
        if self._stride_s == math.inf:
            return evidence, evidence.log_likelihood + np.log(prior)
        news = min(1.0, (self._stride_s + self._stood_s) / _FRESH_AFTER_S)
        prior_power = 1.0 if self._walking else _SETTLED_PRIOR_POWER
        return evidence, news * (evidence.log_likelihood + ground.log_prior[cells]) + prior_power * np.log(prior)

    @property
    def _stood_s(self) -> float:
        return self._last_s - self._arrived_s

    @property
    def _walking(self) -> bool:
        return self._stride_s < math.inf and self._stood_s <= _SETTLING_S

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
        # Callers may skip scans, and the work of `advance` grows with the time that it has to cover.
        if self._at_spot and elapsed_s <= GAP_S and elapsed_s + self._stood_s >= 0:
            self._stride_s = max(1e-3, elapsed_s + min(self._stood_s, _LONGEST_STRIDE_S))
            on_leaving = self._motion.narrowed(self._belief_on_arrival, *self._likely)
            self._believe_on_arrival(self._motion.advance(on_leaving, self._stride_s))
        elif self._stride_s < math.inf:
            self._stride_s = math.inf
            self._believe_on_arrival(self._motion.start)
        self._at_spot.clear()
        self._arrived_s, self._offset_on_arrival = time_s, self._offset

    def _believe_on_arrival(self, belief: Belief) -> None:
        self._belief_on_arrival, self._prior = belief, self._motion.by_cell(belief)
        self._block_prior = np.bincount(self._ground.block, self._prior).astype(np.float32)

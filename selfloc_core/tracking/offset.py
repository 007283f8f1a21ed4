"""What a tracker has learned so far about a phone that reads every range too long or too short."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from selfloc_core.arrays import Floats
from selfloc_core.radio.likelihood import Fit
from selfloc_core.tracking.belief import normalized

_CHANCE_IF_KNOWN, _CHANCE_IF_NEW = 0.02, 0.35
_SD_M = 3.0
_LEAST_SD_M = 0.15
_MOST_LOG_ODDS = 8.0
_FRESH_AFTER_S = 2.0  # of walking: nearer spots share their error, and it looks like an offset


@dataclass(frozen=True)
class OffsetBelief:
    """Either the phone has no offset, or it has one that is Gaussian."""

    log_odds: float
    mean_m: float
    variance: float

    @classmethod
    def at_first(cls, *, known_phone: bool) -> Self:
        chance = _CHANCE_IF_KNOWN if known_phone else _CHANCE_IF_NEW
        return cls(math.log(chance / (1 - chance)), 0.0, _SD_M**2)

    def updated(self, shifted: Fit, if_plain: Floats, if_shifted: Floats, prior: Floats, stride_s: float) -> Self:
        """Takes in one spot, given each cell's prior and its log-likelihood without and with an offset."""
        news, log_prior = min(1.0, stride_s / _FRESH_AFTER_S), np.log(prior)
        where, log_shifted = normalized(if_shifted + log_prior)
        log_odds = (1 - news) * self.log_odds + news * (log_shifted - normalized(if_plain + log_prior)[1])
        mean_m = float(where @ shifted.offset)
        variance = float(where @ ((shifted.offset - mean_m) ** 2 + shifted.offset_variance))
        old, new = (1 - news) / self.variance, news / variance
        return type(self)(
            min(max(log_odds, -_MOST_LOG_ODDS), _MOST_LOG_ODDS),
            (old * self.mean_m + new * mean_m) / (old + new),
            min(max(1 / (old + new), _LEAST_SD_M**2), _SD_M**2),
        )

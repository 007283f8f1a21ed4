"""How well an observation fits each cell of a radio map."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from selfloc_core.arrays import Bools, Floats
from selfloc_core.radio.mapping import RadioMap
from selfloc_core.radio.spots import Observation
from selfloc_core.scans.channels import Channels

_FREEDOM = 4  # of Student's t, whose heavy tails shrug off a wild reading
_LOG_PEAK = math.log(3 / 8)  # its density at zero
_SKEW = 0.2  # ranges err long more often than short
_USUAL_SHIFT_SD_DB = 3.5  # hands and bodies dim all APs alike,
_LEVEL_SHIFT_SD_DB = 8.0  # and another make of phone may shift them much more
_USUAL_MISFIT = 1.0  # per reading; a little above its mean under Student's t
_MOST_MISFIT = 4.0  # one wild reading is no sign of being elsewhere


class Weights(NamedTuple):
    """How much each kind of evidence counts. Channels are not independent, so these lie below one."""

    ranges: float = 0.75
    levels: float = 0.3
    hearing: float = 0.3
    network: float = 0.4


@dataclass(frozen=True, eq=False)
class Fit:
    """Per cell: the log-likelihood of one modality, and the common offset that it took, with its variance."""

    log_likelihood: Floats
    offset: Floats
    offset_variance: Floats
    misfit: Floats  # (readings, cells): the part of minus the log-likelihood that comes from a reading being off

    def surprise(self, cell: int) -> float:
        """How much worse the readings fit a cell than readings that were taken there would."""
        return float(np.sum(np.minimum(self.misfit[:, cell], _MOST_MISFIT) - _USUAL_MISFIT))


@dataclass(frozen=True, eq=False)
class Scorer:
    map: RadioMap
    channels: Channels

    @property
    def is_rtt(self) -> Bools:
        return self.channels.is_rtt

    def ranges(self, seen: Observation, offset_m: float = 0.0, offset_variance: float = 0.0) -> Fit:
        return self._fit(seen, self.is_rtt, offset_m, offset_variance, _SKEW)

    def levels(self, seen: Observation) -> Fit:
        return self._fit(seen, ~self.is_rtt, 0.0, _LEVEL_SHIFT_SD_DB**2, 0.0)

    def usual_shift(self, levels: Fit) -> Floats | float:
        """Per cell, the log-odds that the common shift of the RSSI is a usual one, and not that of another phone."""
        if not len(levels.misfit):
            return 0.0
        usual, other = (sd_db**2 + levels.offset_variance for sd_db in (_USUAL_SHIFT_SD_DB, _LEVEL_SHIFT_SD_DB))
        return (np.log(other / usual) + levels.offset**2 * (1 / other - 1 / usual)) / 2

    def hearing(self, seen: Observation) -> Floats:
        """The log-likelihood of which channels were heard. One that was not asked says nothing."""
        shares = np.concatenate([seen.heard, seen.asked - seen.heard]) / np.tile(np.maximum(seen.asked, 1), 2)
        return shares @ self._log_heard_and_not

    @cached_property
    def _inverse_sd(self) -> Floats:
        return self.map.variance**-0.5

    @cached_property
    def _log_peak(self) -> Floats:
        return np.log(self._inverse_sd) + _LOG_PEAK

    @cached_property
    def _log_heard_and_not(self) -> Floats:
        """An AP's channels come and go together, so they share one vote."""
        _, ap, channels = np.unique(self.channels.aps, return_inverse=True, return_counts=True)
        share = (1 / channels[ap]).astype(np.float32)[:, None]
        return np.vstack([share * np.log(self.map.hearing), share * np.log(1 - self.map.hearing)])

    def _fit(self, seen: Observation, modality: Bools, offset: float, offset_variance: float, skew: float) -> Fit:
        """Integrates over an offset that all of the modality's channels share, which has a Gaussian prior."""
        columns = np.flatnonzero((seen.heard > 0) & modality)
        inverse_sd = self._inverse_sd[columns]
        z = ((seen.values[columns] - np.float32(offset))[:, None] - self.map.mean[columns]) * inverse_sd
        log_likelihood = self._log_peak[columns].sum(axis=0)
        shift = variance = np.zeros_like(log_likelihood)
        if offset_variance:
            weights, shifted = inverse_sd, z
            for discounting in (False, True):  # the second pass discounts the readings that the first could not fit
                if discounting:
                    weights = inverse_sd * (_FREEDOM + 1) / (_FREEDOM + shifted * shifted)
                variance = 1 / (np.einsum("cg,cg->g", weights, inverse_sd) + 1 / offset_variance)
                shift = np.einsum("cg,cg->g", weights, z) * variance
                shifted = z - shift * inverse_sd
            z = shifted
            log_likelihood += (np.log(variance / offset_variance) - shift * shift / offset_variance) / 2
        if skew:
            z += 0.8 * skew  # the peak of a skewed distribution lies short of its mean
            z -= skew * np.abs(z)
        misfit = (_FREEDOM + 1) / 2 * np.log(1 + z * z / _FREEDOM)
        return Fit(log_likelihood - misfit.sum(axis=0), offset + shift, variance, misfit)

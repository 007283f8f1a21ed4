"""How well an observation fits each cell of a radio map."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from selfloc_core.arrays import Bools, Floats, Ints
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
class Residuals:
    """How far one modality's readings lie from what each cell expects."""

    z: Floats  # (readings, cells), in deviations
    inverse_sd: Floats
    log_peak: Floats  # per cell, the log-likelihood of a perfect match
    skew: float

    def fit(self, offset: float = 0.0, offset_variance: float = 0.0) -> Fit:
        """Integrates over an offset that all of the readings share, which has a Gaussian prior."""
        inverse_sd, log_likelihood = self.inverse_sd, self.log_peak
        z = self.z - offset * inverse_sd if offset else self.z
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
            log_likelihood = log_likelihood + (np.log(variance / offset_variance) - shift * shift / offset_variance) / 2
        if self.skew:
            z = z + 0.8 * self.skew  # the peak of a skewed distribution lies short of its mean
            z -= self.skew * np.abs(z)
        misfit = (_FREEDOM + 1) / 2 * np.log(1 + z * z / _FREEDOM)
        return Fit(log_likelihood - misfit.sum(axis=0), offset + shift, variance, misfit)


def usual_shift(levels: Fit) -> Floats | float:
    """Per cell, the log-odds that the common shift of the RSSI is a usual one, and not that of another phone."""
    if not len(levels.misfit):
        return 0.0
    usual, other = (sd_db**2 + levels.offset_variance for sd_db in (_USUAL_SHIFT_SD_DB, _LEVEL_SHIFT_SD_DB))
    return (np.log(other / usual) + levels.offset**2 * (1 / other - 1 / usual)) / 2


@dataclass(frozen=True, eq=False)
class Scorer:
    map: RadioMap
    channels: Channels

    @property
    def is_rtt(self) -> Bools:
        return self.channels.is_rtt

    @cached_property
    def coarse(self) -> "Scorer":
        return Scorer(self.map.coarsened(), self.channels)

    def ranges(self, seen: Observation, cells: Ints) -> Residuals:
        return self._residuals(seen, self.is_rtt, cells, _SKEW)

    def levels(self, seen: Observation, cells: Ints) -> Fit:
        return self._residuals(seen, ~self.is_rtt, cells, 0.0).fit(0.0, _LEVEL_SHIFT_SD_DB**2)

    def hearing(self, seen: Observation, cells: Ints) -> Floats:
        """The log-likelihood of which channels were heard. One that was not asked says nothing."""
        shares = np.array([seen.heard, seen.asked - seen.heard]) / np.maximum(seen.asked, 1)
        return self._log_heard_and_not.take(cells, axis=0) @ shares.ravel()

    def _residuals(self, seen: Observation, modality: Bools, cells: Ints, skew: float) -> Residuals:
        [columns] = np.nonzero((seen.heard > 0) & modality)
        entries = columns[:, None] * len(self.map.ground) + cells
        mean, inverse_sd = self.map.mean.take(entries), self._inverse_sd.take(entries)
        log_peak = np.log(inverse_sd).sum(axis=0) + np.float32(len(columns) * _LOG_PEAK)
        return Residuals((seen.values[columns, None] - mean) * inverse_sd, inverse_sd, log_peak, skew)

    @cached_property
    def _inverse_sd(self) -> Floats:
        return self.map.variance**-0.5

    @cached_property
    def _log_heard_and_not(self) -> Floats:
        """(cells, 2 × channels). An AP's channels come and go together, so they share one vote."""
        _, ap, channels = np.unique(self.channels.aps, return_inverse=True, return_counts=True)
        share = (1 / channels[ap]).astype(np.float32)[:, None]
        return np.vstack([share * np.log(self.map.hearing), share * np.log(1 - self.map.hearing)]).T.copy()

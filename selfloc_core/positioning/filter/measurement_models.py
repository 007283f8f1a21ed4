"""The measurement models. Each adds the weighted log-likelihood of one kind of signal to every cell that it is given.

To add a signal, write one more such function, and list it in `MEASUREMENT_MODELS` and in `Weights`.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.compiling import f32, inner
from selfloc_core.positioning.filter.network import NetworkEstimate
from selfloc_core.positioning.filter.offset import OffsetBelief
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.filter.pyramid import LikelihoodTables
from selfloc_core.positioning.filter.quick_math import exp, log
from selfloc_core.positioning.filter.student_t import ASKED, HEARD, fit, residuals


class Measurement(NamedTuple):
    observed: Floats  # (3, channels)
    ranged: bool
    knot_scores: Floats  # as `score_knots` gives them; empty with no Wi-Fi scan
    match: float
    offset: OffsetBelief  # of the phone that made it
    network: NetworkEstimate


class Likelihood(NamedTuple):
    """Each field has a value per cell."""

    log_without_offset: Floats  # for a phone that reads as the survey's did
    log_with_offset: Floats
    offset_m: Floats  # the range offset that the second of those takes
    offset_variance: Floats
    misfit: Floats


MeasurementModel = Callable[[LikelihoodTables, Ints, Measurement, Parameters, f32, Likelihood], None]


@inner
def score_ranges(
    tables: LikelihoodTables, cells: Ints, measured: Measurement, parameters: Parameters, weight: f32, total: Likelihood
) -> None:
    misses = residuals(tables, measured.observed, cells, 0, tables.range_count, parameters.range_skew)
    plain = fit(misses, f32(0), f32(0), parameters)
    shifted = fit(misses, f32(measured.offset.mean_m), f32(measured.offset.variance), parameters)
    for i in range(len(cells)):
        total.log_without_offset[i] += weight * plain.log_likelihood[i]
        total.log_with_offset[i] += weight * shifted.log_likelihood[i]
    for i in range(len(cells)):
        total.offset_m[i], total.offset_variance[i] = shifted.offset[i], shifted.offset_variance[i]
        total.misfit[i] += plain.misfit[i] if plain.misfit[i] < shifted.misfit[i] else shifted.misfit[i]


@inner
def score_rssi(
    tables: LikelihoodTables, cells: Ints, measured: Measurement, parameters: Parameters, weight: f32, total: Likelihood
) -> None:
    misses = residuals(tables, measured.observed, cells, tables.range_count, len(tables.mean), 0.0)
    if not len(misses.z):
        return
    by_body, by_phone = f32(parameters.body_shift_sd_db**2), f32(parameters.phone_shift_sd_db**2)
    found = fit(misses, f32(0), by_phone, parameters)
    for i in range(len(cells)):
        # The log-odds that a shift of this size comes from a body, and not from another make of phone.
        narrow, wide = by_body + found.offset_variance[i], by_phone + found.offset_variance[i]
        same_phone = (log(wide / narrow) + found.offset[i] ** 2 * (narrow - wide) / (narrow * wide)) / f32(2)
        total.log_without_offset[i] += weight * found.log_likelihood[i] + same_phone
    for i in range(len(cells)):
        total.log_with_offset[i] += weight * found.log_likelihood[i]
        total.misfit[i] += weight * found.misfit[i]


@inner
def score_detection(
    tables: LikelihoodTables, cells: Ints, measured: Measurement, parameters: Parameters, weight: f32, total: Likelihood
) -> None:
    """Which channels were heard. It starts from none, as most are on a large site. One not asked says nothing."""
    observed, log_likelihood = measured.observed, np.empty(len(cells), f32)
    for i in range(len(cells)):
        log_likelihood[i] = tables.log_all_missed[cells[i]]
    for channel in range(observed.shape[1]):
        if observed[HEARD, channel]:
            share = observed[HEARD, channel] / observed[ASKED, channel]
            for i in range(len(cells)):
                log_likelihood[i] += share * tables.log_odds_detected[channel, cells[i]]
        elif not observed[ASKED, channel]:
            for i in range(len(cells)):
                log_likelihood[i] -= tables.log_missed[channel, cells[i]]
    for i in range(len(cells)):
        total.log_without_offset[i] += weight * log_likelihood[i]
        total.log_with_offset[i] += weight * log_likelihood[i]


@inner
def score_network(
    tables: LikelihoodTables, cells: Ints, measured: Measurement, parameters: Parameters, weight: f32, total: Likelihood
) -> None:
    """The network has seen no ranges with an offset, and would hide one. So for such a phone it gives a constant."""
    network = measured.network
    if not network.per_m:
        return
    constant = f32(parameters.network_typical if measured.offset.log_odds > 0 else parameters.network_poor)
    for i in range(len(cells)):
        east_m, north_m = tables.xy_m[0, cells[i]] - network.xy_m[0], tables.xy_m[1, cells[i]] - network.xy_m[1]
        miss_m = math.sqrt(east_m * east_m + north_m * north_m) + network.floor_miss_m[tables.floor[cells[i]]]
        log_likelihood = -f32(network.per_m) * miss_m
        total.log_without_offset[i] += weight * log_likelihood
        total.log_with_offset[i] += weight * (constant if measured.ranged else log_likelihood)


@inner
def score_wifi_scan(
    tables: LikelihoodTables, cells: Ints, measured: Measurement, parameters: Parameters, weight: f32, total: Likelihood
) -> None:
    """All the radios together, interpolated between the knots of the RSSI map."""
    for i in range(len(cells) if len(measured.knot_scores) else 0):
        log_likelihood = f32(0)
        for corner in range(4):
            log_likelihood += (
                tables.corner_shares[cells[i], corner] * measured.knot_scores[tables.corners[cells[i], corner]]
            )
        total.log_without_offset[i] += weight * log_likelihood
        total.log_with_offset[i] += weight * log_likelihood


MEASUREMENT_MODELS = (score_ranges, score_rssi, score_detection, score_network, score_wifi_scan)


def _in_turn(models: Sequence[MeasurementModel], index: int = 0) -> Callable[..., None]:
    """A loop over the models, unrolled, since numba cannot iterate over functions."""
    model, rest = models[index], _in_turn(models, index + 1) if index + 1 < len(models) else _finished

    @inner
    def score(
        tables: LikelihoodTables,
        cells: Ints,
        measured: Measurement,
        parameters: Parameters,
        weights: Weights,
        total: Likelihood,
    ) -> None:
        if weights[index]:
            model(tables, cells, measured, parameters, f32(weights[index]), total)
        rest(tables, cells, measured, parameters, weights, total)

    return score


@inner
def _finished(*arguments: object) -> None:
    pass


_score_all = _in_turn(MEASUREMENT_MODELS)


@inner
def likelihood_of(
    tables: LikelihoodTables, cells: Ints, measured: Measurement, parameters: Parameters, weights: Weights
) -> Likelihood:
    fields = np.zeros((5, len(cells)), f32)
    total = Likelihood(fields[0], fields[1], fields[2], fields[3], fields[4])
    _score_all(tables, cells, measured, parameters, weights, total)
    return total


@inner
def log_with_either_offset(likelihood: Likelihood, offset: OffsetBelief) -> Floats:
    """Summed over whether the phone has an offset, up to a constant."""
    either, log_odds = np.empty(len(likelihood.misfit), f32), f32(offset.log_odds)
    for i in range(len(either)):
        plain, shifted = likelihood.log_without_offset[i], likelihood.log_with_offset[i] + log_odds
        either[i] = (plain if plain > shifted else shifted) + log(f32(1) + exp(-abs(plain - shifted)))
    return either

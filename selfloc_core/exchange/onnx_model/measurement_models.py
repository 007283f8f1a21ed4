"""`measurement_models.py` and `student_t.py` of the filter, as a graph."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from selfloc_core.exchange.onnx_model.tracing import (
    Operand,
    Tensor,
    branch,
    constant,
    full,
    log,
    op,
    sqrt,
    where,
)
from selfloc_core.positioning.filter.network import NetworkEstimate
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.filter.pyramid import LikelihoodTables


class OffsetBelief(NamedTuple):
    log_odds: Operand
    mean_m: Operand
    variance: Operand


class Measurement(NamedTuple):
    values: Tensor  # by channel, like the next two
    heard: Tensor
    asked: Tensor
    ranged: Tensor
    knot_scores: Tensor | None
    match: Operand
    offset: OffsetBelief
    network: NetworkEstimate | None


class Likelihood(NamedTuple):
    log_without_offset: Tensor
    log_with_offset: Tensor
    offset_m: Tensor
    offset_variance: Tensor
    misfit: Tensor

    def log_with_either_offset(self, offset: OffsetBelief) -> Tensor:
        plain, shifted = self.log_without_offset, self.log_with_offset + offset.log_odds
        return plain.at_least(shifted) + log(1 + op("Exp", -abs(plain - shifted)))


class _Residuals(NamedTuple):
    z: Tensor
    inverse_sd: Tensor
    log_scale: Tensor  # with that of Student's t itself
    skew: float


class _Fit(NamedTuple):
    log_likelihood: Tensor
    offset: Operand
    offset_variance: Operand
    misfit: Tensor


def likelihood_of(
    tables: LikelihoodTables, cells: Tensor, measured: Measurement, parameters: Parameters, weights: Weights
) -> Likelihood:
    """Each weight is a tensor, or zero for a model that is left out of the graph."""
    zeros, channels = full(cells.size, 0.0), np.arange(len(tables.mean))
    nothing, parts = Likelihood(zeros, zeros, zeros, zeros, zeros), list[Likelihood]()
    for score, weight, among in (
        (_score_ranges, weights.ranges, channels < tables.range_count),
        (_score_rssi, weights.rssi, channels >= tables.range_count),
    ):
        if isinstance(weight, Tensor) and among.any():
            heard = ((measured.heard > 0) & among).nonzero()
            scored = partial(score, tables, cells, heard, measured, parameters, weight)
            parts.append(branch((heard.size > 0) & (weight > 0), scored, lambda: nothing))

    either_way = zeros
    if isinstance(weights.detection, Tensor) and len(channels):
        either_way += weights.detection * _score_detection(tables, measured)[cells]
    if isinstance(weights.wifi_scan, Tensor) and measured.knot_scores is not None:
        at_corners = measured.knot_scores[constant(tables.corners, np.int32)[cells]]
        either_way += weights.wifi_scan * (constant(tables.corner_shares)[cells] * at_corners).sum(1)
    total = nothing._replace(log_without_offset=either_way, log_with_offset=either_way)
    if isinstance(weights.network, Tensor) and measured.network:
        plain, shifted = (weights.network * each for each in _score_network(tables, cells, measured, parameters))
        total = total._replace(log_without_offset=either_way + plain, log_with_offset=either_way + shifted)
    for part in parts:
        total = Likelihood(*(so_far + added for so_far, added in zip(total, part, strict=True)))
    return total


def _score_ranges(
    tables: LikelihoodTables,
    cells: Tensor,
    heard: Tensor,
    measured: Measurement,
    parameters: Parameters,
    weight: Tensor,
) -> Likelihood:
    misses = _residuals(tables, cells, heard, measured, parameters.range_skew, parameters)
    plain = _fit(misses, misses.z, parameters)
    shifted = _fit_with_offset(misses, measured.offset.mean_m, measured.offset.variance, parameters)
    return Likelihood(
        weight * plain.log_likelihood,
        weight * shifted.log_likelihood,
        shifted.offset,
        shifted.offset_variance,
        plain.misfit.at_most(shifted.misfit),
    )


def _score_rssi(
    tables: LikelihoodTables,
    cells: Tensor,
    heard: Tensor,
    measured: Measurement,
    parameters: Parameters,
    weight: Tensor,
) -> Likelihood:
    by_body, by_phone = parameters.body_shift_sd_db**2, parameters.phone_shift_sd_db**2
    found = _fit_with_offset(_residuals(tables, cells, heard, measured, 0.0, parameters), 0.0, by_phone, parameters)
    narrow, wide = by_body + found.offset_variance, by_phone + found.offset_variance
    same_phone = (log(wide / narrow) + found.offset.squared() * (narrow - wide) / (narrow * wide)) / 2
    weighted, zeros = weight * found.log_likelihood, full(cells.size, 0.0)
    return Likelihood(weighted + same_phone, weighted, zeros, zeros, weight * found.misfit)


def _score_detection(tables: LikelihoodTables, measured: Measurement) -> Tensor:
    """For all cells."""
    share, asked = measured.heard / measured.asked.at_least(1), measured.asked.at_most(1)
    return share @ tables.log_odds_detected + asked @ tables.log_missed


def _score_network(
    tables: LikelihoodTables, cells: Tensor, measured: Measurement, parameters: Parameters
) -> tuple[Tensor, Tensor]:
    assert measured.network
    xy_m, floor_miss_m, per_m = map(constant, measured.network)
    miss_m = sqrt((constant(tables.xy_m)[:, cells] - xy_m[:, None]).squared().sum(0))
    log_likelihood = -per_m * (miss_m + floor_miss_m[constant(tables.floor, np.float32)[cells].int()])
    usual = where(measured.offset.log_odds > 0, parameters.network_typical, parameters.network_poor)
    return log_likelihood, where(measured.ranged, usual, log_likelihood)


def _residuals(
    tables: LikelihoodTables, cells: Tensor, heard: Tensor, measured: Measurement, skew: float, parameters: Parameters
) -> _Residuals:
    bias, noise = ((each / measured.heard)[heard][:, None] for each in tables.scan_noise)
    mean, variance = (constant(table)[heard][:, cells] for table in (tables.mean, tables.variance))
    inverse_sd, freedom = 1 / sqrt(variance + noise), parameters.degrees_of_freedom
    log_peak = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - math.log(freedom * math.pi) / 2
    z = (measured.values[heard][:, None] - bias - mean) * inverse_sd
    return _Residuals(z, inverse_sd, (log(inverse_sd) + log_peak).sum(0), skew)


def _fit(given: _Residuals, z: Tensor, parameters: Parameters) -> _Fit:
    miss, freedom = z + 0.8 * given.skew, parameters.degrees_of_freedom
    cost = (freedom + 1) / 2 * log(1 + (miss - given.skew * abs(miss)).squared() / freedom)
    misfit = (cost.at_most(parameters.outlier_misfit) - parameters.typical_misfit).sum(0)
    return _Fit(given.log_scale - cost.sum(0), 0.0, 0.0, misfit)


def _fit_with_offset(given: _Residuals, prior_mean: Operand, prior_variance: Operand, parameters: Parameters) -> _Fit:
    z, inverse_sd, freedom = given.z, given.inverse_sd, parameters.degrees_of_freedom

    def least_squares(weighted: Tensor) -> tuple[Tensor, Tensor]:
        variance = 1 / ((weighted * inverse_sd).sum(0) + 1 / prior_variance)
        return ((weighted * z).sum(0) + prior_mean / prior_variance) * variance, variance

    offset, _ = least_squares(inverse_sd)
    offset, variance = least_squares(inverse_sd * (freedom + 1) / (freedom + (z - offset * inverse_sd).squared()))
    found = _fit(given, z - offset * inverse_sd, parameters)
    log_prior = (log(variance / prior_variance) - (offset - prior_mean).squared() / prior_variance) / 2
    return _Fit(found.log_likelihood + log_prior, offset, variance, found.misfit)

"""The filter's recursion as a graph: `bayes.py`, `belief.py`, `offset.py`, `off_site.py` and `stationary.py`."""

import math
from typing import NamedTuple

import numpy as np

from selfloc_core.exchange.onnx_model.fixes import Estimate
from selfloc_core.exchange.onnx_model.measurement_models import (
    Likelihood,
    Measurement,
    OffsetBelief,
    likelihood_of,
)
from selfloc_core.exchange.onnx_model.motion_model import Prediction, anywhere, marginals, propagate
from selfloc_core.exchange.onnx_model.rssi_match import score_knots
from selfloc_core.exchange.onnx_model.stream import Recent, quantile_heard
from selfloc_core.exchange.onnx_model.tracing import (
    Operand,
    Tensor,
    branch,
    constant,
    cumsum,
    full,
    isnan,
    log,
    scatter,
    softmax,
    sqrt,
    where,
)
from selfloc_core.positioning.features.estimates import SAMPLES
from selfloc_core.positioning.filter import off_site, offset
from selfloc_core.positioning.filter.bayes import StateSpaceModel
from selfloc_core.positioning.filter.belief import MEDIAN_STEPS, NEGLIGIBLE
from selfloc_core.positioning.filter.network import NetworkEstimate
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.filter.pyramid import LikelihoodTables


class Posterior(NamedTuple):
    cells: Operand
    probabilities: Operand


class Prior(NamedTuple):
    stationary_s: Operand  # since it was predicted
    elapsed_s: Operand
    offset: OffsetBelief
    prediction: Prediction


class OffSiteBelief(NamedTuple):
    misfit: Operand
    match: Operand
    outside_log_odds: Operand
    outside_xy_m: Operand


class State(NamedTuple):
    prior: Prior
    stationary_scans: Operand
    posterior: Posterior
    offset: OffsetBelief
    off_site: OffSiteBelief
    floor_votes: Operand


def initial_state(model: StateSpaceModel, offset_log_odds: Operand) -> State:
    belief = OffsetBelief(offset_log_odds, 0.0, model.parameters.offset_sd_m**2)
    on_site = OffSiteBelief(0.0, 1.0, -off_site.MAX_LOG_ODDS, np.zeros(2))
    prior, votes = Prior(math.nan, math.inf, belief, anywhere(model)), np.zeros(model.pyramid.rssi.floor_vote.shape[1])
    return State(prior, 0, Posterior([0], [1.0]), belief, on_site, votes)


def run_filter(
    model: StateSpaceModel, state: State, recent: Recent, network: NetworkEstimate | None, *, tracking: bool
) -> tuple[State, Estimate]:
    """For the last of the recent scans."""
    parameters, count, since_scan_s = model.parameters, state.stationary_scans.at_most(recent.age), recent.ago_s[-2]
    moved = count.equals(0) | _has_moved(model, recent, count, state.prior.stationary_s)
    moved |= ~isnan(since_scan_s) & (not tracking)
    prior = branch(
        moved,
        lambda: _predict(model, state, since_scan_s, 0 * recent.time_s[0], tracking=tracking),
        lambda: state.prior._replace(stationary_s=state.prior.stationary_s + since_scan_s),
    )
    count = where(moved, 1, (count + 1).at_most(model.window))
    measured = _measurement(model, recent, count, prior.offset, network)

    posterior, reported, belief, misfit = _update(model, prior, measured)
    smoothing = where(prior.elapsed_s < math.inf, parameters.off_site_smoothing, 1.0)
    away = _update_off_site(model, state.off_site, measured, belief, misfit, smoothing)
    xy_m, floor, error_m, spread_m = _estimate(model.pyramid.cells, reported)
    votes, rssi = state.floor_votes, model.pyramid.rssi
    if rssi.floor_vote.any():
        weighted = recent.strengths[-1] * rssi.weight
        memory = where((prior.elapsed_s < math.inf) | (count > 1), parameters.floor_memory, 0.0)
        votes = weighted @ rssi.floor_vote / sqrt(1 + weighted.squared().sum()) + memory * votes
        floor = where(votes.max() > votes[floor] + parameters.floor_margin, votes.argmax(), floor)
    is_away = (away.misfit > parameters.max_misfit) | (away.match < parameters.min_match) | (away.outside_log_odds > 0)
    radius_m = parameters.radius_per_error * error_m * sqrt(1 + away.misfit.at_least(0))
    outside_m = ((away.outside_log_odds + 4) / 2).clip(0, 1) * 1.25 * sqrt((away.outside_xy_m - xy_m).squared().sum())
    belief = _either(is_away | (outside_m > radius_m), prior.offset, belief)
    estimate = Estimate(xy_m, floor, where(is_away, math.inf, radius_m.at_least(outside_m)), spread_m)
    return State(prior, count, posterior, belief, away, votes), estimate


def _predict(model: StateSpaceModel, state: State, since_scan_s: Tensor, zero_s: Tensor, *, tracking: bool) -> Prior:
    """`zero_s` is NaN for a scan with no time."""
    stationary_s = state.prior.stationary_s
    elapsed_s = (since_scan_s + stationary_s.at_most(model.parameters.max_start_lag_s)).at_least(1e-3)
    return branch(
        (since_scan_s >= 0) & (since_scan_s <= model.max_gap_s) & (stationary_s >= 0) & tracking,
        lambda: Prior(
            zero_s, elapsed_s, state.offset, propagate(model, state.prior.prediction, *state.posterior, elapsed_s)
        ),
        lambda: Prior(zero_s, math.inf, state.offset, anywhere(model)),
    )


def _update(
    model: StateSpaceModel, prior: Prior, measured: Measurement
) -> tuple[Posterior, Posterior, OffsetBelief, Tensor]:
    pyramid, parameters, ranged = model.pyramid, model.parameters, measured.ranged
    tracked, settled = prior.elapsed_s < math.inf, prior.stationary_s > parameters.settling_s
    weights, (of_cells, of_blocks) = _weights(model, ranged, tracked & ~settled), marginals(model, prior.prediction)

    by_offset = likelihood_of(pyramid.blocks, constant(pyramid.all_blocks), measured, parameters, weights)
    likelihood, log_prior = by_offset.log_with_either_offset(prior.offset), log(of_blocks)
    surprise = likelihood.max() - (likelihood + log_prior).log_sum_exp()
    correlation_s = where(ranged, parameters.range_correlation_s, parameters.wifi_correlation_s)
    share = (prior.elapsed_s + prior.stationary_s) / correlation_s
    share = where(tracked, where(ranged, share, share.at_least(surprise / parameters.lost_track - 1)).at_most(1), 1)
    prediction_power = where(tracked & settled, parameters.settled_prior_power, 1.0)
    cell_prior_power = where(tracked, share, 0)
    scores = share * likelihood + prediction_power * log_prior + cell_prior_power * pyramid.blocks.log_prior
    cells = (scores >= scores.max() + parameters.min_block_log_odds)[constant(pyramid.block, np.int32)].nonzero()

    by_offset = likelihood_of(pyramid.cells, cells, measured, parameters, weights)
    likelihood, log_prior = by_offset.log_with_either_offset(prior.offset), log(of_cells[cells])
    priors = prediction_power * log_prior + cell_prior_power * constant(pyramid.cells.log_prior)[cells]
    latest = where(ranged, share, 1.0) * likelihood + priors
    belief = _either(ranged, _update_offset(prior, by_offset, log_prior, parameters), prior.offset)
    posterior = _pruned(cells, share * likelihood + priors)
    return posterior, _pruned(cells, latest), belief, by_offset.misfit[latest.argmax()]


def _weights(model: StateSpaceModel, ranged: Tensor, walking: Tensor) -> Weights:
    walked = model.weights._replace(network=0.0)
    return Weights._make(
        where(ranged, where(walking, each[0], each[1]), each[2]) if any(each) else 0.0
        for each in zip(walked, model.weights, model.weights_without_ranges, strict=True)
    )


def _update_offset(prior: Prior, likelihood: Likelihood, log_prior: Tensor, parameters: Parameters) -> OffsetBelief:
    before, weight = prior.offset, (prior.elapsed_s / parameters.offset_correlation_s).at_most(1)
    log_with = likelihood.log_with_offset + log_prior + before.log_odds
    evidence = log_with.log_sum_exp() - (likelihood.log_without_offset + log_prior).log_sum_exp()
    posterior = softmax(log_with)
    mean_m = (posterior * likelihood.offset_m).sum()
    variance = (posterior * ((likelihood.offset_m - mean_m).squared() + likelihood.offset_variance)).sum()
    old, new = (1 - weight) / before.variance, weight / variance
    return OffsetBelief(
        ((1 - weight) * before.log_odds + weight * evidence).clip(-offset.MAX_LOG_ODDS, offset.MAX_LOG_ODDS),
        (old * before.mean_m + new * mean_m) / (old + new),
        (1 / (old + new)).clip(parameters.offset_min_sd_m**2, parameters.offset_sd_m**2),
    )


def _update_off_site(
    model: StateSpaceModel,
    before: OffSiteBelief,
    measured: Measurement,
    belief: OffsetBelief,
    misfit: Tensor,
    smoothing: Tensor,
) -> OffSiteBelief:
    pyramid, parameters, limit = model.pyramid, model.parameters, off_site.MAX_LOG_ODDS

    def log_joint(tables: LikelihoodTables, prior: Operand) -> Tensor:
        weights = Weights._make([constant(1.0), 0.0, 0.0, 0.0, 0.0])
        likelihood = likelihood_of(tables, constant(np.arange(len(prior))), measured, parameters, weights)
        return likelihood.log_with_either_offset(measured.offset) + np.log(prior)

    def compared() -> tuple[Operand, Operand]:
        inside = log_joint(pyramid.blocks, pyramid.block_prior)
        outside = log_joint(pyramid.outside, pyramid.outside_prior)
        log_odds = math.log(parameters.outside_odds) + outside.log_sum_exp() - inside.log_sum_exp()
        return log_odds.clip(-limit, limit), constant(pyramid.outside.xy_m)[:, outside.argmax()]

    log_odds, xy_m = unsuspected = -limit, before.outside_xy_m
    if len(pyramid.all_outside):
        suspected = measured.ranged & ((misfit > 0) | ((belief.log_odds > -1) & (belief.mean_m > 0)))
        log_odds, xy_m = branch(suspected, compared, lambda: unsuspected)
    return OffSiteBelief(
        before.misfit + smoothing * (misfit - before.misfit),
        where(measured.ranged, 1.0, measured.match).at_least((1 - smoothing) * before.match / 2),
        before.outside_log_odds + smoothing * (log_odds - before.outside_log_odds),
        xy_m,
    )


def _estimate(tables: LikelihoodTables, posterior: Posterior) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The geometric median, the floor, the expected error, and samples about the median."""
    cells, probabilities = posterior.cells, posterior.probabilities / posterior.probabilities.sum()
    cells_m, floors = constant(tables.xy_m)[:, cells], constant(tables.floor, np.float32)[cells].int()

    def misses_m(xy_m: Tensor) -> Tensor:
        return sqrt((cells_m - xy_m[:, None]).squared().sum(0) + tables.pitch_m**2 / 4)

    xy_m = (cells_m * probabilities).sum(1)
    for _ in range(MEDIAN_STEPS):
        pulls = probabilities / misses_m(xy_m)
        xy_m = (cells_m * pulls).sum(1) / pulls.sum()
    floor = scatter(full(int(tables.floor.max()) + 1, 0.0), floors, probabilities).argmax()
    so_far = cumsum(probabilities * floors.equals(floor).float())
    drawn = (so_far <= (np.arange(SAMPLES)[:, None] + 0.5) / SAMPLES * so_far[-1]).float().sum(1).int()
    return xy_m, floor, (probabilities * misses_m(xy_m)).sum(), cells_m[:, drawn] - xy_m[:, None]


def _has_moved(model: StateSpaceModel, recent: Recent, count: Tensor, stationary_s: Tensor) -> Tensor:
    parameters, untimed, range_count = model.parameters, isnan(stationary_s), model.pyramid.cells.range_count
    if not range_count:
        return ~untimed
    limit_m = where(stationary_s > parameters.settling_s, parameters.moved_once_settled_m, parameters.moved_m)
    limit_m = where(untimed, parameters.moved_untimed_m, limit_m)
    ranges_m = recent.values[:, :range_count]
    change_m = abs(
        ranges_m[-1] - quantile_heard(_last(ranges_m[:-1], count, model.window, math.nan), model.window, 0.5)
    )
    compared, changed = (~isnan(change_m)).float().sum(), (change_m > limit_m).float().sum()
    return (2 * changed > compared) | (compared.equals(0) & ~untimed)


def _measurement(
    model: StateSpaceModel, recent: Recent, count: Tensor, belief: OffsetBelief, network: NetworkEstimate | None
) -> Measurement:
    tables, rssi, parameters, window = model.pyramid.cells, model.pyramid.rssi, model.parameters, model.window
    values, is_range = _last(recent.values, count, window, math.nan), np.arange(len(tables.mean)) < tables.range_count
    heard, asked = (~isnan(values)).float().sum(0), _last(recent.asked, count, window, 0).sum(0)
    summary = quantile_heard(values, window, np.where(is_range, parameters.range_quantile, 0.5))
    ranged, knot_scores, match = ((heard > 0) & is_range).any(), None, constant(1.0)
    if len(rssi.weight):
        strengths = _last(recent.strengths, count, window, 0)
        weight = where(ranged, model.weights.wifi_scan, model.weights_without_ranges.wifi_scan)
        knot_scores, match = branch(
            (strengths > 0).any(),
            lambda: score_knots(rssi, strengths, weight, parameters),
            lambda: (full(len(rssi.norm), 0.0), 1.0),
        )
    return Measurement(summary, heard, asked, ranged, knot_scores, match, belief, network)


def _last(rows: Tensor, count: Tensor, window: int, filler: float) -> Tensor:
    """The last `window` rows, with all but the last `count` filled in."""
    return where(np.arange(window)[::-1, None] < count, rows[-window:], filler)


def _pruned(cells: Tensor, log_posterior: Tensor) -> Posterior:
    kept = (log_posterior >= log_posterior.max() + math.log(NEGLIGIBLE)).nonzero()
    return Posterior(cells[kept], softmax(log_posterior)[kept])


def _either(condition: Tensor, if_true: OffsetBelief, if_false: OffsetBelief) -> OffsetBelief:
    return OffsetBelief(*(where(condition, *choices) for choices in zip(if_true, if_false, strict=True)))

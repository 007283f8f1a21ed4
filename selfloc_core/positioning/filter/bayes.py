"""The Bayes filter's recursion: predict with the motion model, and update with the measurement models."""

import math
from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Bools, Floats, Ints
from selfloc_core.positioning.filter.belief import Positions, Posterior, argmax, estimate, normalized, pruned
from selfloc_core.positioning.filter.compiling import compiled, f32, inner
from selfloc_core.positioning.filter.measurement_models import Measurement, likelihood_of, log_with_either_offset
from selfloc_core.positioning.filter.motion_model import (
    Control,
    MotionModel,
    Prediction,
    anywhere,
    marginals,
    propagate,
    wrong_heading_probability,
)
from selfloc_core.positioning.filter.network import Network, network_estimate, no_estimate
from selfloc_core.positioning.filter.off_site import (
    OffSiteBelief,
    is_off_site,
    on_site,
    outside_error_m,
    update_off_site,
)
from selfloc_core.positioning.filter.offset import OffsetBelief, offset_prior, update_offset
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.filter.pyramid import LikelihoodTables, MapPyramid, cells_of
from selfloc_core.positioning.filter.quick_math import log
from selfloc_core.positioning.filter.rescoring import score_knots
from selfloc_core.positioning.filter.rssi_match import WifiScans, add_floor_votes, voted_floor
from selfloc_core.positioning.filter.stationary import has_moved, has_ranges, summarize_scans
from selfloc_core.positioning.filter.student_t import VALUES
from selfloc_core.positioning.filter.trend import no_trend, trend_of


class StateSpaceModel(NamedTuple):
    pyramid: MapPyramid
    motion: MotionModel
    weights: Weights
    weights_without_ranges: Weights
    parameters: Parameters
    window: int  # how many scans of a stationary phone are summarized
    max_gap_s: float


class Inputs(NamedTuple):
    """Consecutive scans, of which those in `rows` are to be located."""

    observed: Floats  # (scans, 3, channels). Only the network reads a value that was held over, and not heard
    wifi_scans: WifiScans
    time_s: Floats
    odometry: Floats  # (scans, 3), as `steps.odometry` gives it
    age: Ints  # how many scans of its stretch come before each
    offset_probability: Floats  # of a new phone at the first scan of each recording, and otherwise NaN
    direction: float  # of time: −1 in the backward pass, whose times are negated
    rows: Ints
    restart: Bools  # by place in `rows`: the phone may be anywhere, but it is still the same phone
    network: Network


class Prior(NamedTuple):
    """What was predicted when the phone last moved. It stays the prior for as long as the phone is stationary."""

    time_s: float
    elapsed_s: float  # since the previous position; infinite if there was none
    offset: OffsetBelief
    prediction: Prediction
    of_cells: Floats
    of_blocks: Floats
    wrong_heading: float  # its probability; NaN if there was no previous position


class State(NamedTuple):
    """All that is remembered of a phone after its latest scan."""

    prior: Prior
    stationary_scans: int  # how many of the latest scans are from its present position
    time_s: float
    odometry: Floats
    posterior: Posterior
    reported: Posterior  # as in `Update`
    offset: OffsetBelief
    off_site: OffSiteBelief
    floor_votes: Floats


class Exponents(NamedTuple):
    """Of the factors of Bayes's rule. They lie below one where a factor repeats what is already known."""

    likelihood: f32
    prediction: f32
    cell_prior: f32


class Update(NamedTuple):
    posterior: Posterior  # to predict from
    reported: Posterior  # to estimate from
    offset: OffsetBelief
    misfit: float  # of the likeliest cell


def initial_state(pyramid: MapPyramid, offset: OffsetBelief) -> State:
    nowhere = Posterior(np.zeros(0, np.uint32), np.zeros(0, f32))
    prior, votes = _uninformed(pyramid, math.nan, offset), np.zeros(pyramid.rssi.floor_vote.shape[1], f32)
    return State(prior, 0, math.nan, np.full(3, np.nan), nowhere, nowhere, offset, on_site(), votes)


@compiled
def run_filter(model: StateSpaceModel, inputs: Inputs, state: State, found: Positions) -> State:
    """Fills in `found`, and returns the state to go on from."""
    pyramid, parameters = model.pyramid, model.parameters
    for index, row in enumerate(inputs.rows):
        time_s, prior, count = inputs.time_s[row], state.prior, min(state.stationary_scans, inputs.age[row], row)
        if not math.isnan(inputs.offset_probability[row]):
            prior, count = _uninformed(pyramid, time_s, offset_prior(inputs.offset_probability[row], parameters)), 0
        elif inputs.restart[index] or not state.stationary_scans:
            prior, count = _uninformed(pyramid, time_s, state.offset), 0
        elif not count or _has_moved(model, inputs, state, row, count):
            prior, count = predict(model, inputs, state, row), 0
        count = min(count + 1, model.window)
        walking = prior.elapsed_s < math.inf and time_s - prior.time_s <= parameters.settling_s
        measured = _measurement(model, inputs, row, count, prior.offset, walking)
        stepping = _is_stepping(model, prior, inputs.odometry[row])

        posterior, reported, offset, misfit = update(model, prior, measured, time_s, stepping)
        smoothing = parameters.off_site_smoothing if prior.elapsed_s < math.inf else 1.0
        off_site = update_off_site(state.off_site, pyramid, measured, offset, misfit, smoothing, parameters)
        estimate(pyramid.cells, reported, found, index)
        memory = parameters.floor_memory if prior.elapsed_s < math.inf or count > 1 else 0.0
        votes = add_floor_votes(pyramid.rssi, inputs.wifi_scans, row, state.floor_votes, memory)
        found.floor[index] = voted_floor(votes, found.floor[index], parameters)
        found.off_site[index] = is_off_site(off_site, parameters)
        found.expected_error_m[index] *= math.sqrt(1 + max(off_site.misfit, 0))
        outside_m = outside_error_m(off_site, found.xy_m[index], parameters)
        if found.off_site[index] or outside_m > found.expected_error_m[index]:
            found.expected_error_m[index], offset = max(outside_m, found.expected_error_m[index]), prior.offset
        state = State(prior, count, time_s, inputs.odometry[row].copy(), posterior, reported, offset, off_site, votes)
    return state


@inner
def predict(model: StateSpaceModel, inputs: Inputs, state: State, row: int) -> Prior:
    time_s, odometry = inputs.time_s[row], inputs.odometry[row]
    parameters, since_scan_s, stationary_s = model.parameters, time_s - state.time_s, state.time_s - state.prior.time_s
    cells, probabilities = state.posterior
    floor = model.pyramid.cells.floor[cells[argmax(probabilities)]]
    step_factor = model.motion.step_factors[floor]
    walked_m = abs(step_factor) * abs(odometry[2] - state.odometry[2])
    max_gap_s = model.max_gap_s if math.isnan(walked_m) else parameters.max_reckoning_s
    # Callers may skip scans, and the work of `propagate` grows with the time that it has to cover.
    if not (0 <= since_scan_s <= max_gap_s and stationary_s >= 0):
        return _uninformed(model.pyramid, time_s, state.offset)
    elapsed_s = max(1e-3, since_scan_s + min(stationary_s, parameters.max_start_lag_s))
    from_m = step_factor * complex(state.odometry[0], state.odometry[1])
    to_m, trend = step_factor * complex(odometry[0], odometry[1]), no_trend()
    if walked_m > 0:
        first = row - min(model.window, inputs.age[row], row)
        trend = trend_of(
            model.pyramid.rssi.radio_xy_m[floor], inputs.wifi_scans, inputs.odometry, step_factor, first, row
        )
    control = Control(elapsed_s, from_m, to_m, walked_m, trend, inputs.direction)
    prediction = propagate(model.pyramid, model.motion, state.prior.prediction, state.posterior, control, parameters)
    of_cells, of_blocks = marginals(model.pyramid, prediction)
    wrong_heading = wrong_heading_probability(model.motion.gaits, prediction)
    return Prior(time_s, elapsed_s, state.offset, prediction, of_cells, of_blocks, wrong_heading)


@inner
def update(model: StateSpaceModel, prior: Prior, measured: Measurement, time_s: float, stepping: bool) -> Update:
    pyramid, parameters, stationary_s = model.pyramid, model.parameters, time_s - prior.time_s
    weights = model.weights if measured.ranged else model.weights_without_ranges

    blocks, log_prior = pyramid.all_blocks, _logs(prior.of_blocks, pyramid.all_blocks)
    likelihood = log_with_either_offset(
        likelihood_of(pyramid.blocks, blocks, measured, parameters, weights), prior.offset
    )
    joint = _bayes_rule(pyramid.blocks, blocks, likelihood, log_prior, Exponents(f32(1), f32(1), f32(0)))
    surprise = likelihood[argmax(likelihood)] - normalized(joint)[1]
    exponents = _exponents(parameters, prior, measured.ranged, stepping, stationary_s, surprise)
    log_posterior = _bayes_rule(pyramid.blocks, blocks, likelihood, log_prior, exponents)
    cells = cells_of(pyramid, log_posterior, log_posterior[argmax(log_posterior)] + parameters.min_block_log_odds)

    by_offset, log_prior = (
        likelihood_of(pyramid.cells, cells, measured, parameters, weights),
        _logs(prior.of_cells, cells),
    )
    likelihood = log_with_either_offset(by_offset, prior.offset)
    posterior = reported = pruned(cells, _bayes_rule(pyramid.cells, cells, likelihood, log_prior, exponents))
    if not measured.ranged and exponents.likelihood < 1:
        # Where errors are correlated in time, the latest scan counts for more than it will once others follow it.
        doubt = prior.wrong_heading / parameters.doubtful_heading
        rest = parameters.latest_share + doubt * (1 - parameters.latest_share) if doubt < 1 else 1.0
        share = exponents.likelihood + f32(rest) * (f32(1) - exponents.likelihood)
        latest = Exponents(share, exponents.prediction, exponents.cell_prior)
        reported = pruned(cells, _bayes_rule(pyramid.cells, cells, likelihood, log_prior, latest))
    offset, (log_without, log_with, offsets_m, variances, misfit) = prior.offset, by_offset
    best = np.searchsorted(cells, reported.cells[argmax(reported.probabilities)])
    if measured.ranged:
        for i in range(len(cells)):
            log_without[i] += log_prior[i]
            log_with[i] += log_prior[i] + f32(offset.log_odds)
        offset = update_offset(offset, log_without, log_with, offsets_m, variances, prior.elapsed_s, parameters)
    return Update(posterior, reported, offset, float(misfit[best]))


@inner
def _exponents(
    parameters: Parameters, prior: Prior, ranged: bool, stepping: bool, stationary_s: float, surprise: float
) -> Exponents:
    """`surprise` is how much better the scan fits somewhere else than where it was predicted, as a log-likelihood."""
    if prior.elapsed_s == math.inf:
        return Exponents(f32(parameters.first_share if stepping and not ranged else 1.0), f32(1), f32(0))
    if ranged:
        share = (prior.elapsed_s + stationary_s) / parameters.range_correlation_s
    else:
        correlation_s = parameters.stepping_correlation_s if stepping else parameters.wifi_correlation_s
        share = max((prior.elapsed_s + stationary_s) / correlation_s, surprise / parameters.lost_track - 1)
    settled = stationary_s > parameters.settling_s
    return Exponents(f32(min(share, 1)), f32(parameters.settled_prior_power if settled else 1.0), f32(min(share, 1)))


@inner
def _is_stepping(model: StateSpaceModel, prior: Prior, odometry: Floats) -> bool:
    """Whether the prediction followed steps. At the start of a track, whether the next one can."""
    if prior.elapsed_s < math.inf:
        return len(prior.prediction.probabilities) > len(model.motion.gaits.free_prior)
    return not (math.isnan(odometry[2]) or np.isnan(model.motion.step_factors).all())


@inner
def _bayes_rule(
    tables: LikelihoodTables, cells: Ints, log_likelihood: Floats, log_prior: Floats, exponents: Exponents
) -> Floats:
    """The log-posterior, up to a constant."""
    log_posterior = np.empty(len(cells), f32)
    for i in range(len(cells)):
        log_posterior[i] = exponents.cell_prior * tables.log_prior[cells[i]]
    for i in range(len(cells)):
        log_posterior[i] += exponents.likelihood * log_likelihood[i] + exponents.prediction * log_prior[i]
    return log_posterior


@inner
def _has_moved(model: StateSpaceModel, inputs: Inputs, state: State, row: int, count: int) -> bool:
    if abs(inputs.odometry[row, 2] - state.odometry[2]) > 0:
        return True
    earlier, range_count = inputs.observed[row - count : row], model.pyramid.cells.range_count
    return has_moved(earlier, inputs.observed[row], range_count, state.time_s - state.prior.time_s, model.parameters)


@inner
def _measurement(
    model: StateSpaceModel, inputs: Inputs, row: int, count: int, offset: OffsetBelief, walking: bool
) -> Measurement:
    """Of the last `count` scans up to a row."""
    end, parameters, range_count = row + 1, model.parameters, model.pyramid.cells.range_count
    observed = summarize_scans(inputs.observed[end - count : end], range_count, parameters.range_quantile)
    ranged, network = has_ranges(observed, range_count), no_estimate()
    weights, rssi = model.weights if ranged else model.weights_without_ranges, model.pyramid.rssi
    knot_scores, match = score_knots(rssi, inputs.wifi_scans, end - count, end, weights.wifi_scan, parameters)
    # A network errs the same way step after step, and would drag a well-ranged walk aside.
    if weights.network and inputs.network.per_m and not (ranged and walking):
        start = max(row - inputs.age[row], 0)
        network = network_estimate(inputs.network, inputs.observed[start:end, VALUES], inputs.time_s[start:end])
    return Measurement(observed, ranged, knot_scores, match, offset, network)


@inner
def _uninformed(pyramid: MapPyramid, time_s: float, offset: OffsetBelief) -> Prior:
    return Prior(time_s, math.inf, offset, anywhere(), pyramid.cell_prior, pyramid.block_prior, math.nan)


@inner
def _logs(probabilities: Floats, cells: Ints) -> Floats:
    logs = np.empty(len(cells), f32)
    for i in range(len(cells)):
        logs[i] = probabilities[cells[i]]
    for i in range(len(cells)):
        logs[i] = log(logs[i])
    return logs


@compiled
def log_likelihoods(model: StateSpaceModel, inputs: Inputs, row: int, count: int, cells: Ints) -> Floats:
    """For some scans from one position, by a phone with no offset. It is for choosing the weights."""
    measured = _measurement(model, inputs, row, count, OffsetBelief(-1.0, 0.0, 0.0), walking=False)
    return likelihood_of(model.pyramid.cells, cells, measured, model.parameters, model.weights).log_without_offset

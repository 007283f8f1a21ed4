"""The motion model: between scans, each gait carries its share of the belief along, and never through a wall."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.belief import Posterior
from selfloc_core.positioning.filter.compiling import f32, inner
from selfloc_core.positioning.filter.gaits import HEADINGS, Gaits, gaits_of
from selfloc_core.positioning.filter.parameters import Parameters
from selfloc_core.positioning.filter.pyramid import MapPyramid, cells_around
from selfloc_core.positioning.filter.trend import Trend, weigh_by_trend
from selfloc_core.positioning.radio_map.cell_grid import CellGrid

MAX_MOVING_SHARE = 0.9  # of a cell's probability, in one move; below 1, so that speeds vary
MAX_DIFFUSING_SHARE = 0.2  # to each of four neighbours
MAX_CHANGING_SHARE = 0.8  # of a gait's probability, between two moves
_DITHER = 0.7549 + 0.5698j  # the R2 sequence: each step gait rounds at another place in a cell, so their mean is smooth
ROUNDING = 1e-4  # so that noise in a time's last digits adds no move
TINY = f32(1e-30)  # keeps a probability clear of zero


class MotionModel(NamedTuple):
    ahead: Ints  # (headings, cells): the next cell, or the number of cells if there is no way
    gaits: Gaits
    step_factors: np.ndarray  # complex, by floor: from dead reckoning to metres on the plan


class Control(NamedTuple):
    """The filter's control input: the time since the last position, and what dead reckoning found in it."""

    elapsed_s: float
    from_m: complex  # x + iy, from wherever dead reckoning began
    to_m: complex
    walked_m: float  # NaN for a phone with no steps
    trend: Trend
    direction: float  # of time: −1 in the backward pass


class Prediction(NamedTuple):
    """Where a phone is, and its gait. Only the likely cells are listed."""

    cells: Ints
    probabilities: Floats  # (gaits, cells); the free gaits alone for a phone with no steps
    anywhere: float  # the probability that it is wherever a phone may be at first


def motion_model_on(
    grid: CellGrid, areas: list[shapely.Geometry | None] | None, step_factors: np.ndarray, parameters: Parameters
) -> MotionModel:
    """Finding the walls takes a while. With `areas` None it is left out, for scans that have no times."""
    ahead = np.zeros((HEADINGS, 0)) if areas is None else grid.neighbours_by_block(areas)
    ahead = np.ascontiguousarray(np.where(ahead < 0, len(grid), ahead), np.uint32)
    return MotionModel(ahead, gaits_of(parameters), step_factors.astype(np.complex128))


@inner
def anywhere() -> Prediction:
    return Prediction(np.zeros(0, np.uint32), np.zeros((0, 0), f32), 1.0)


@inner
def marginals(pyramid: MapPyramid, prediction: Prediction) -> tuple[Floats, Floats]:
    """The probability of every cell, and of every block."""
    of_cells = _scaled(pyramid.cell_prior, prediction.anywhere)
    of_blocks = _scaled(pyramid.block_prior, prediction.anywhere)
    totals = _summed_over_gaits(prediction.probabilities)
    for i in range(len(totals)):
        of_cells[prediction.cells[i]] += totals[i]
        of_blocks[pyramid.block[prediction.cells[i]]] += totals[i]
    return of_cells, of_blocks


@inner
def wrong_heading_probability(gaits: Gaits, prediction: Prediction) -> float:
    """1 for a prediction that followed no steps."""
    if len(prediction.probabilities) < len(gaits.prior):
        return 1.0
    return float(_total(prediction.probabilities[-HEADINGS:]) / (_total(prediction.probabilities) + TINY))


@inner
def propagate(
    pyramid: MapPyramid,
    motion: MotionModel,
    predicted: Prediction,
    posterior: Posterior,
    control: Control,
    parameters: Parameters,
) -> Prediction:
    """From the last prediction, and the posterior that the scans made of it, to the next."""
    gaits, pitch_m, stepping = motion.gaits, pyramid.cells.pitch_m, not math.isnan(control.walked_m)
    prior, free = gaits.prior if stepping else gaits.free_prior, len(gaits.free_prior)
    reach_m = parameters.running_m_per_s * control.elapsed_s + 2 * pitch_m
    cells = cells_around(pyramid, posterior.cells, reach_m)
    # (headings, cells): the place of the next cell in the list, or the cell's own if there is no way.
    places, ahead = _places(pyramid, cells), np.empty((HEADINGS, len(cells)), np.uint32)
    for heading in range(HEADINGS):
        for i in range(len(cells)):
            place = places[motion.ahead[heading, cells[i]]]
            ahead[heading, i] = place if place < len(cells) else np.uint32(i)

    leaving_per_s = 2 * parameters.veer_per_s + parameters.turn_per_s + parameters.stop_per_s
    rounds = math.ceil(control.elapsed_s * leaving_per_s / MAX_CHANGING_SHARE)
    round_s, moving = control.elapsed_s / rounds, np.empty(len(cells), f32)
    # Most of the cells in reach are empty, so each round starts from a list of those that are not.
    starts: Ints = np.empty(len(posterior.cells), np.uint32)
    probabilities = _with_gaits(pyramid, prior, predicted, posterior)
    for i in range(len(starts)):
        starts[i] = places[posterior.cells[i]]
    for number in range(rounds):
        if number:
            starts, probabilities = _occupied(probabilities)
        changed = _with_gaits_changed(probabilities, gaits.rates_per_s, prior, round_s, parameters.reset_per_s)
        probabilities = np.zeros((len(prior), len(cells)), f32)
        for gait in range(len(prior)):
            velocity = gaits.velocity_m_per_s[gait if gait < free else 0]
            heading = (gait - 1 + (control.direction < 0) * HEADINGS // 2) % HEADINGS
            cells_moved = max(abs(velocity.real), abs(velocity.imag)) * round_s / pitch_m
            _carry(changed[gait], starts, ahead[heading], cells_moved, probabilities[gait])
        _diffuse(probabilities[0], ahead, parameters.resting_m2_per_s * round_s / pitch_m**2, moving)
        for east in range(1, free, HEADINGS):
            share = f32(min(1.0, parameters.turn_at_wall_per_s * round_s))
            _turn_at_walls(probabilities[east : east + HEADINGS], ahead, share)
    stepping_share = _total(probabilities[free:])
    for gait in range(free, len(prior)):
        per_m, dither = gaits.step_factor[gait - free] / pitch_m, gait * _DITHER
        start, end = per_m * control.from_m + dither, per_m * control.to_m + dither
        _translate(probabilities[gait], ahead, start, end, f32(parameters.wall_survival_per_m**pitch_m), moving)
        variance_m2 = parameters.steps_m2_per_m * control.walked_m + parameters.resting_m2_per_s * control.elapsed_s
        _diffuse(probabilities[gait], ahead, variance_m2 / pitch_m**2, moving)
    if len(control.trend.radio):
        weigh_by_trend(
            pyramid, cells, probabilities[free:], gaits.step_factor, control.trend, control.walked_m, parameters
        )
    # Walls and the trend choose among the step gaits alone, since neither weakens the free ones.
    regained = stepping_share / (_total(probabilities[free:]) + TINY)
    for gait in range(free, len(prior)):
        for i in range(len(cells)):
            probabilities[gait, i] *= regained
    return Prediction(cells, probabilities, parameters.jump_per_s * control.elapsed_s)


@inner
def _with_gaits(pyramid: MapPyramid, prior: Floats, before: Prediction, now: Posterior) -> Floats:
    """(gaits, cells of the posterior). Each cell keeps its predicted mix of gaits."""
    probabilities, earlier = np.empty((len(prior), len(now.cells)), f32), _places(pyramid, before.cells)
    listed = len(before.cells) if len(before.probabilities) == len(prior) else 0
    for gait in range(len(prior)):
        for i, cell in enumerate(now.cells):
            jumped = (f32(before.anywhere) * pyramid.cell_prior[cell] + TINY) * f32(prior[gait])
            stayed = before.probabilities[gait, earlier[cell]] if earlier[cell] < listed else f32(0)
            probabilities[gait, i] = jumped + stayed
    totals = _summed_over_gaits(probabilities)
    for gait in range(len(prior)):
        for i in range(len(totals)):
            probabilities[gait, i] *= now.probabilities[i] / totals[i]
    return probabilities


@inner
def _occupied(probabilities: Floats) -> tuple[Ints, Floats]:
    """The columns that hold any probability, and what they hold."""
    totals, columns, count = _summed_over_gaits(probabilities), np.empty(probabilities.shape[1], np.uint32), 0
    for i in range(len(totals)):
        columns[count] = i
        count += totals[i] > 0
    kept = np.empty((len(probabilities), count), f32)
    for gait in range(len(kept)):
        for i in range(count):
            kept[gait, i] = probabilities[gait, columns[i]]
    return columns[:count], kept


@inner
def _with_gaits_changed(probabilities: Floats, rates: Floats, prior: Floats, elapsed_s: float, reset: float) -> Floats:
    """One Euler step of the Markov chain. Besides its `rates`, any gait is drawn afresh at the rate `reset`."""
    changed, totals = np.empty(probabilities.shape, f32), _summed_over_gaits(probabilities)
    for to in range(len(prior)):
        leaving = reset
        for other in range(len(prior)):
            leaving += rates[other, to]
        staying, drawn = f32(max(0.0, 1 - leaving * elapsed_s)), f32(reset * elapsed_s * prior[to])
        for i in range(len(totals)):
            changed[to, i] = staying * probabilities[to, i] + drawn * totals[i]
        for other in range(len(prior)):
            share = f32(rates[to, other] * elapsed_s)
            if share > 0:
                for i in range(len(totals)):
                    changed[to, i] += share * probabilities[other, i]
    return changed


@inner
def _carry(probabilities: Floats, starts: Ints, forward: Ints, cells_moved: float, arrived: Floats) -> None:
    """Along one heading. Each move takes the same share on by a cell, so the distance covered is binomial."""
    moves, places = math.ceil(cells_moved / MAX_MOVING_SHARE - ROUNDING), starts.copy()
    shares = np.zeros(moves + 1)
    shares[0] = 1
    for move in range(moves):
        for covered in range(move, -1, -1):
            onward = shares[covered] * cells_moved / moves
            shares[covered], shares[covered + 1] = shares[covered] - onward, shares[covered + 1] + onward
    for share in shares:
        for i in range(len(places)):
            place = places[i]
            arrived[place] += f32(share) * probabilities[i]
            places[i] = forward[place]


@inner
def _turn_at_walls(by_heading: Floats, ahead: Ints, share: f32) -> None:
    """For the gaits of one speed. Without it, the belief would pile up in dead ends."""
    turning = np.empty(ahead.shape, f32)
    for heading in range(HEADINGS):
        for i in range(ahead.shape[1]):
            turning[heading, i] = by_heading[heading, i] * (share if ahead[heading, i] == np.uint32(i) else f32(0))
    for heading in range(HEADINGS):
        left, right = turning[(heading + 1) % HEADINGS], turning[(heading - 1) % HEADINGS]
        for i in range(ahead.shape[1]):
            by_heading[heading, i] += (left[i] + right[i]) / f32(2) - turning[heading, i]


@inner
def _translate(probabilities: Floats, ahead: Ints, start: complex, end: complex, survival: f32, moving: Floats) -> None:
    """By whole cells, along an axis and along a diagonal in turn. Moves by a part of a cell would blur the belief.

    Both ends are rounded, so that the roundings of a walk do not add up.
    """
    east, north = math.floor(end.real) - math.floor(start.real), math.floor(end.imag) - math.floor(start.imag)
    toward = complex(east, north) + ROUNDING * (end - start)  # which breaks a tie between the sides to slide to
    octants = math.atan2(toward.imag, toward.real) / (math.pi / 4) + HEADINGS
    axis, diagonal = 2 * int(octants / 2 + 0.5) % HEADINGS, (2 * int(octants / 2) + 1) % HEADINGS
    axis_moves, diagonal_moves = abs(abs(east) - abs(north)), min(abs(east), abs(north))
    for move in range(max(axis_moves, diagonal_moves)):
        if move < axis_moves:
            _move_or_slide(probabilities, ahead[axis], ahead[diagonal], survival, moving)
        if move < diagonal_moves:
            _move_or_slide(probabilities, ahead[diagonal], ahead[axis], survival, moving)


@inner
def _move_or_slide(probabilities: Floats, forward: Ints, aside: Ints, survival: f32, moving: Floats) -> None:
    """What meets a wall slides along it, or narrow corridors would lose the belief. Head-on, `survival` of it stays."""
    for i in range(len(forward)):
        moving[i], probabilities[i] = probabilities[i], 0
    for i in range(len(forward)):
        to = aside[i] if forward[i] == np.uint32(i) else forward[i]
        probabilities[to] += moving[i] * (survival if to == np.uint32(i) else f32(1))


@inner
def _diffuse(probabilities: Floats, ahead: Ints, variance_cells: float, moving: Floats) -> None:
    rounds = math.ceil(variance_cells / 2 / MAX_DIFFUSING_SHARE - ROUNDING)
    for _ in range(rounds):
        for heading in range(0, HEADINGS, 2):
            _move(probabilities, ahead, heading, f32(variance_cells / 2 / rounds), moving)


@inner
def _move(probabilities: Floats, ahead: Ints, heading: int, share: f32, moving: Floats) -> None:
    forward, backward = ahead[heading], ahead[(heading + HEADINGS // 2) % HEADINGS]
    for i in range(len(forward)):
        moving[i] = probabilities[i] * share
        probabilities[i] *= f32(1) - (f32(0) if forward[i] == np.uint32(i) else share)
    for i in range(len(forward)):
        probabilities[i] += moving[backward[i]] * f32(backward[i] != np.uint32(i))


@inner
def _places(pyramid: MapPyramid, cells: Ints) -> Ints:
    """Each cell's place in a list of some. The others, and "no way", get the place after its last."""
    places = np.empty(len(pyramid.block) + 1, np.uint32)
    for cell in range(len(places)):
        places[cell] = len(cells)
    for i in range(len(cells)):
        places[cells[i]] = i
    return places


@inner
def _summed_over_gaits(probabilities: Floats) -> Floats:
    totals = np.zeros(probabilities.shape[1], f32)
    for gait in range(len(probabilities)):
        for i in range(len(totals)):
            totals[i] += probabilities[gait, i]
    return totals


@inner
def _total(probabilities: Floats) -> f32:
    total = f32(0)
    for of_cell in _summed_over_gaits(probabilities):
        total += of_cell
    return total


@inner
def _scaled(probabilities: Floats, factor: float) -> Floats:
    scaled = np.empty(len(probabilities), f32)
    for i in range(len(probabilities)):
        scaled[i] = f32(factor) * probabilities[i] + TINY
    return scaled

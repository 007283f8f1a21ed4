"""The posterior over the cells, and the estimate that it gives."""

from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Bools, Floats, Ints
from selfloc_core.positioning.features.estimates import SAMPLES
from selfloc_core.positioning.filter.compiling import compiled, f32, inner
from selfloc_core.positioning.filter.pyramid import LikelihoodTables, MapPyramid
from selfloc_core.positioning.filter.quick_math import exp

NEGLIGIBLE = f32(1e-4)  # of the likeliest cell
MEDIAN_STEPS = 3


class Posterior(NamedTuple):
    """Only cells whose probability is not negligible are listed."""

    cells: Ints
    probabilities: Floats


class Positions(NamedTuple):
    xy_m: Floats
    floor: Ints
    expected_error_m: Floats
    spread_m: Floats  # as in `Estimates`
    off_site: Bools


def empty_positions(count: int) -> Positions:
    spread_m = np.zeros((count, SAMPLES, 2), f32)
    return Positions(np.empty((count, 2)), np.empty(count, np.intp), np.empty(count), spread_m, np.empty(count, bool))


@inner
def argmax(values: Floats) -> int:
    best, highest = 0, values[0]
    for i in range(len(values)):
        if values[i] > highest:
            best, highest = i, values[i]
    return best


@inner
def normalized(log_weights: Floats) -> tuple[Floats, float]:
    """Weights that sum to one, and the logarithm of what they summed to."""
    peak, weights, total = log_weights[argmax(log_weights)], np.empty(len(log_weights), f32), f32(0)
    for i in range(len(weights)):
        weights[i] = exp(log_weights[i] - peak)
        total += weights[i]
    for i in range(len(weights)):
        weights[i] /= total
    return weights, peak + np.log(total)


@inner
def pruned(cells: Ints, log_posterior: Floats) -> Posterior:
    probabilities = normalized(log_posterior)[0]
    highest = probabilities[argmax(probabilities)]
    kept, kept_probabilities, count = np.empty(len(cells), np.uint32), np.empty(len(cells), f32), np.uint64(0)
    for i in range(len(cells)):
        kept[count], kept_probabilities[count] = cells[i], probabilities[i]
        count += np.uint64(not probabilities[i] < NEGLIGIBLE * highest)
    return Posterior(kept[:count], kept_probabilities[:count])


@inner
def estimate(tables: LikelihoodTables, posterior: Posterior, found: Positions, row: int) -> None:
    """Writes the likeliest floor, and the geometric median, which has the least expected error."""
    cells, probabilities = posterior
    xs_m, ys_m = np.empty(len(cells), f32), np.empty(len(cells), f32)
    by_floor = np.zeros(tables.floor[cells[-1]] + 1, f32)
    for i in range(len(cells)):
        xs_m[i], ys_m[i] = tables.xy_m[0, cells[i]], tables.xy_m[1, cells[i]]
    for i in range(len(cells)):
        by_floor[tables.floor[cells[i]]] += probabilities[i]

    # Weiszfeld's iteration from the mean, softened so that it does not stick to a cell.
    x_m = y_m = next_x_m = next_y_m = error_m = f32(0)
    softening = f32(tables.pitch_m**2 / 4)
    for step in range(MEDIAN_STEPS + 2):
        x_m, y_m = next_x_m, next_y_m
        total = pulls = east = north = error = f32(0)
        for i in range(len(cells)):
            east_m, north_m = xs_m[i] - x_m, ys_m[i] - y_m
            miss_m = np.sqrt(east_m * east_m + north_m * north_m + softening)
            pull = probabilities[i] / miss_m if step else probabilities[i]
            total, error = total + probabilities[i], error + probabilities[i] * miss_m
            pulls, east, north = pulls + pull, east + pull * east_m, north + pull * north_m
        next_x_m, next_y_m, error_m = x_m + east / pulls, y_m + north / pulls, error / total
    floor = argmax(by_floor)
    found.xy_m[row, 0], found.xy_m[row, 1], found.floor[row], found.expected_error_m[row] = x_m, y_m, floor, error_m

    # Systematic sampling.
    samples, drawn, so_far = found.spread_m.shape[1], 0, f32(0)
    for i in range(len(cells)):
        so_far += probabilities[i] if tables.floor[cells[i]] == floor else f32(0)
        while drawn < samples and so_far * samples > (drawn + 0.5) * by_floor[floor]:
            found.spread_m[row, drawn, 0], found.spread_m[row, drawn, 1] = xs_m[i] - x_m, ys_m[i] - y_m
            drawn += 1


@compiled
def estimate_product(
    pyramid: MapPyramid,
    posterior: Posterior,
    cells: Ints,
    probabilities: Floats,
    anywhere: float,
    power: float,
    found: Positions,
    row: int,
) -> None:
    """The estimate from a posterior times a power of a prediction, which lists some cells or is `anywhere`."""
    listed, product = np.zeros(len(pyramid.block), f32), np.empty(len(posterior.cells), f32)
    for i in range(len(cells)):
        listed[cells[i]] = probabilities[i]
    for i, cell in enumerate(posterior.cells):
        product[i] = posterior.probabilities[i] * (listed[cell] + anywhere / len(listed)) ** power
    estimate(pyramid.cells, Posterior(posterior.cells, product), found, row)

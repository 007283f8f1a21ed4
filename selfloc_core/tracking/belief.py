"""From a probability for each cell to one fix."""

import numpy as np

from selfloc_core.arrays import Floats, Ints
from selfloc_core.radio.ground import Ground

TINY = 1e-30  # keeps a float32 probability clear of zero
_LEAST_EXPONENT = -50  # subnormal numbers are very slow
_MEDIAN_STEPS = 3


def normalized(log_weights: Floats) -> tuple[Floats, float]:
    """Weights that sum to one, and the logarithm of what they summed to."""
    peak = log_weights.max()
    weights = np.exp(np.maximum(log_weights - peak, _LEAST_EXPONENT))
    total = weights.sum()
    return weights / total, float(peak + np.log(total))


def summarize(ground: Ground, cells: Ints, chances: Floats) -> tuple[Floats, int, float]:
    """The geometric median, which has the least expected error; the likeliest floor; and that expected error."""
    weights, xy_m = chances / chances.sum(), ground.xy_m.take(cells, axis=0)
    spots = xy_m.view(np.complex64)[:, 0]

    def softened_m(centre: Floats) -> Floats:
        return np.sqrt(np.abs(spots - centre) ** 2 + (ground.pitch_m / 2) ** 2)

    centre = weights @ spots
    for _ in range(_MEDIAN_STEPS):  # Weiszfeld's iteration, softened so that it does not stick to a cell
        pull = weights / softened_m(centre)
        centre = pull @ spots / pull.sum()
    error_m = weights @ softened_m(centre)
    return np.array([centre.real, centre.imag]), int(np.bincount(ground.floor[cells], weights).argmax()), float(error_m)

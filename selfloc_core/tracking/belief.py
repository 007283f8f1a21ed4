"""From a probability for each cell to one fix."""

import numpy as np

from selfloc_core.arrays import Floats
from selfloc_core.radio.ground import Ground

TINY = 1e-30  # keeps a float32 probability clear of zero
_NEGLIGIBLE = 1e-4  # of the likeliest cell
_LEAST_EXPONENT = -50  # subnormal numbers are very slow
_MEDIAN_STEPS = 3


def normalized(log_weights: Floats) -> tuple[Floats, float]:
    """Weights that sum to one, and the logarithm of what they summed to."""
    peak = log_weights.max()
    weights = np.exp(np.maximum(log_weights - peak, _LEAST_EXPONENT))
    total = weights.sum()
    return weights / total, float(peak + np.log(total))


def summarize(ground: Ground, belief: Floats) -> tuple[Floats, int, float]:
    """The geometric median, which has the least expected error; the likeliest floor; and that expected error."""
    cells = np.flatnonzero(belief >= _NEGLIGIBLE * belief.max())
    weights, xy_m = belief[cells] / belief[cells].sum(), ground.xy_m[cells]
    spots = xy_m.view(np.complex64)[:, 0]
    centre = weights @ spots
    for _ in range(_MEDIAN_STEPS):  # Weiszfeld's iteration, softened so that it does not stick to a cell
        pull = weights / np.hypot(np.abs(spots - centre), ground.pitch_m / 2)
        centre = pull @ spots / pull.sum()
    error_m = weights @ np.hypot(np.abs(spots - centre), ground.pitch_m / 2)
    return np.array([centre.real, centre.imag]), int(np.bincount(ground.floor[cells], weights).argmax()), float(error_m)

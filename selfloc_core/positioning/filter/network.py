"""Runs a trained SelfLoc network on one window. In torch, calling its many small layers takes longer than a whole fix.

The filter runs it only for the scans that give it weight.
"""

from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.belief import normalized
from selfloc_core.positioning.filter.compiling import f32, inner

_CONVOLUTIONS, _LAYERS_PER_BLOCK = 3, 4
_NORM_EPSILON = f32(1e-5)  # torch's


class Network(NamedTuple):
    """Its linear layers are in the order of their use, each with the scaling of its inputs or outputs folded in."""

    weights: Floats  # flat: for each layer, a matrix of (inputs, outputs) and then the biases
    first_weight: Ints  # of each layer, and then the number of weights
    scaling: Floats  # (3, channels): the placeholder, low and span of `SignalScaler`
    embeddings: Floats  # (1 + window, width): the context token, and then each step's recency
    heads: int
    max_age_s: float  # of a scan in the window
    wrong_floor_m: float
    per_m: float  # the log-likelihood lost with each metre from its estimate; zero with no network


class NetworkEstimate(NamedTuple):
    """A Laplace distribution."""

    xy_m: Floats
    floor_miss_m: Floats  # how far off each floor counts as
    per_m: float


NO_NETWORK = Network(
    np.zeros(0, f32), np.zeros(0, np.int64), np.zeros((0, 0), f32), np.zeros((0, 0), f32), 0, 0.0, 0.0, 0.0
)


@inner
def no_estimate() -> NetworkEstimate:
    return NetworkEstimate(np.empty(0, f32), np.empty(0, f32), 0.0)


@inner
def network_estimate(network: Network, signals: Floats, time_s: Floats) -> NetworkEstimate:
    """From the last of a stretch's (scans, channels) signals."""
    steps = _scaled_window(network, signals, time_s)
    for layer in range(_CONVOLUTIONS):
        steps = _rectified(_linear(network, layer, _with_earlier(steps)))
    steps, tokens = _linear(network, _CONVOLUTIONS, steps), network.embeddings.copy()
    _add(tokens[1:], steps)
    regressor = len(network.first_weight) - 3
    for layer in range(_CONVOLUTIONS + 1, regressor, _LAYERS_PER_BLOCK):
        projected = _linear(network, layer, _standardized(tokens))
        if layer + _LAYERS_PER_BLOCK == regressor:  # which reads only the context token
            tokens = tokens[:1]
        _add(tokens, _linear(network, layer + 1, _attended(projected, len(tokens), network.heads)))
        _add(tokens, _linear(network, layer + 3, _rectified(_linear(network, layer + 2, _standardized(tokens)))))
    target = _linear(network, regressor + 1, _rectified(_linear(network, regressor, tokens)))[0]
    for i in range(2, len(target)):
        target[i] = network.wrong_floor_m * (1 - min(max(target[i], 0), 1))
    return NetworkEstimate(target[:2], target[2:], network.per_m)


@inner
def _scaled_window(network: Network, signals: Floats, time_s: Floats) -> Floats:
    """The oldest scan that is recent enough is repeated to fill it."""
    window, scan, scaling = (
        np.empty((len(network.embeddings) - 1, signals.shape[1]), f32),
        len(signals) - 1,
        network.scaling,
    )
    for step in range(len(window) - 1, -1, -1):
        for channel in range(signals.shape[1]):
            value = scaling[0, channel] if np.isnan(signals[scan, channel]) else signals[scan, channel]
            window[step, channel] = min(max((value - scaling[1, channel]) / scaling[2, channel], f32(0)), f32(1))
        if scan and not time_s[-1] - time_s[scan - 1] > network.max_age_s:
            scan -= 1
    return window


@inner
def _with_earlier(steps: Floats) -> Floats:
    """Each step after the two before it, which makes a linear layer a causal convolution."""
    count, width = steps.shape
    joined = np.empty((count, 3 * width), f32)
    for step in range(count):
        for tap in range(3):
            source, part = steps[max(step + tap - 2, 0)], joined[step, tap * width :]
            for i in range(width):
                part[i] = source[i]
    return joined


@inner
def _linear(network: Network, layer: int, inputs: Floats) -> Floats:
    weights = network.weights[network.first_weight[layer] : network.first_weight[layer + 1]]
    matrix = weights.reshape(inputs.shape[1] + 1, -1)
    outputs, biases = np.dot(inputs, matrix[:-1]), matrix[-1]
    for row in range(len(outputs)):
        for i in range(len(biases)):
            outputs[row, i] += biases[i]
    return outputs


@inner
def _attended(projected: Floats, count: int, heads: int) -> Floats:
    """For the first `count` tokens. `projected` has each token's query, key and value side by side."""
    width = projected.shape[1] // 3
    attended, scores, size = np.zeros((count, width), f32), np.empty(len(projected), f32), width // heads
    for token in range(count):
        for first in range(0, width, size):
            for other in range(len(projected)):
                scores[other] = 0
                for i in range(first, first + size):
                    scores[other] += projected[token, i] * projected[other, width + i] / np.sqrt(f32(size))
            attention = normalized(scores)[0]
            for other in range(len(projected)):
                for i in range(first, first + size):
                    attended[token, i] += attention[other] * projected[other, 2 * width + i]
    return attended


@inner
def _standardized(tokens: Floats) -> Floats:
    standardized, width = np.empty(tokens.shape, f32), tokens.shape[1]
    for token in range(len(tokens)):
        mean = variance = f32(0)
        for i in range(width):
            mean += tokens[token, i] / f32(width)
        for i in range(width):
            variance += (tokens[token, i] - mean) * (tokens[token, i] - mean) / f32(width)
        for i in range(width):
            standardized[token, i] = (tokens[token, i] - mean) / np.sqrt(variance + _NORM_EPSILON)
    return standardized


@inner
def _rectified(values: Floats) -> Floats:
    for row in range(len(values)):
        for i in range(values.shape[1]):
            values[row, i] = values[row, i] if values[row, i] > 0 else f32(0)
    return values


@inner
def _add(total: Floats, values: Floats) -> None:
    for row in range(len(total)):
        for i in range(total.shape[1]):
            total[row, i] += values[row, i]

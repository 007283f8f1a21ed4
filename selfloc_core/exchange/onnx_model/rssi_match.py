"""`rssi_match.py` and `rescoring.py` of the filter, as a graph."""

from typing import NamedTuple

import numpy as np

from selfloc_core.exchange.onnx_model.tracing import (
    Tensor,
    arange,
    branch,
    concatenate,
    constant,
    cumsum,
    full,
    log,
    op,
    scatter,
    sqrt,
)
from selfloc_core.positioning.filter.parameters import Parameters
from selfloc_core.positioning.filter.pyramid import RssiTables
from selfloc_core.positioning.filter.rescoring import CENTROID_POWER, MAX_WITH_TIES, PAIR_FEATURES, STRONGEST_RADIOS


class _Entries(NamedTuple):
    """The map's entries for some radios, end to end."""

    radio: Tensor  # its place among those
    knot: Tensor
    detection: Tensor
    expected: Tensor


class _Match(NamedTuple):
    score: Tensor
    cosine: Tensor
    variance: Tensor
    norm: Tensor
    quality: Tensor


def score_knots(tables: RssiTables, strengths: Tensor, weight: Tensor, parameters: Parameters) -> tuple[Tensor, Tensor]:
    """For (scans, radios), in which some radio was heard."""
    counts = (strengths > 0).float().sum(0)
    radios = counts.nonzero()
    strength = (strengths.sum(0) / counts)[radios]
    match = _match_knots(tables, radios, strength, parameters)
    if not len(tables.rescorer):
        return match.score, match.quality

    def rescored() -> Tensor:
        shortlist = (match.score >= parameters.min_rescored).nonzero()
        corrections = _corrections(tables, radios, strength, match, shortlist)
        return scatter(match.score, shortlist, corrections - corrections.min())

    return branch(weight > 0, rescored, lambda: match.score), match.quality


def _entries(tables: RssiTables, radios: Tensor) -> _Entries:
    first, lengths = constant(tables.first_entry)[radios], constant(np.diff(tables.first_entry))[radios]
    ends = cumsum(lengths)
    radio = cumsum(scatter(full(ends[-1] + 1, 0), ends, full(ends.size, 1)))[:-1]
    entries = arange(ends[-1]) + (first + lengths - ends)[radio]
    knot = constant(tables.knot, np.uint16 if len(tables.norm) < 2**16 else np.int32)[entries].int()
    detection, strength = (constant(table, np.uint8)[entries].float() for table in (tables.detection, tables.strength))
    return _Entries(radio, knot, detection / 255, strength / 2)


def _match_knots(tables: RssiTables, radios: Tensor, strength: Tensor, parameters: Parameters) -> _Match:
    radio, knot, detection, expected = _entries(tables, radios)
    weighted, miss = strength * constant(tables.weight**2)[radios], strength[radio] - expected
    product, shared, shift, squares = (
        scatter(full(len(tables.norm), 0.0), knot, detection * term)
        for term in (expected * weighted[radio], 1, miss, miss.squared())
    )

    norm = sqrt((strength * weighted).sum())
    cosines = product / (tables.norm * norm)
    scatter_db2 = squares - parameters.shift_share * shift.squared() / (shared + 0.5)
    variance = (scatter_db2 + parameters.prior_scatter_db**2) / (shared + 1) + parameters.noise_db**2
    scores = parameters.cosine_power * log(cosines + 0.05) - parameters.norm_power * log(tables.norm + norm)
    scores += tables.bias - parameters.scatter_power * log(variance)
    scale = parameters.match_tail * sqrt(1.03 - cosines.max())
    scores = -parameters.match_tail * log(1 + (scores.max() - scores) / scale)
    return _Match(scores, cosines, variance, norm, (cosines * shared).max() / radios.size.float())


def _corrections(tables: RssiTables, radios: Tensor, strength: Tensor, match: _Match, knots: Tensor) -> Tensor:
    """Radios that are not on the map stay in the arrays, so that those are never empty, but count for nothing."""
    rank = (strength[None] > strength[:, None]).float().sum(1)
    strongest = (rank < STRONGEST_RADIOS).nonzero()[:MAX_WITH_TIES]
    radios, strength = radios[strongest], strength[strongest]
    mapped = constant(np.diff(tables.first_entry) > 0, np.float32)[radios]
    shares, weights = mapped * (1 - rank[strongest] / STRONGEST_RADIOS), mapped * op("Pow", strength, CENTROID_POWER)
    peak_xy, knot_xy = constant(tables.peak_xy)[radios], constant(tables.knot_xy.T)[knots]

    matched = (
        match.score[knots],
        match.cosine[knots],
        full(knots.size, match.cosine.max()),
        log(match.variance[knots]),
        log(constant(tables.norm)[knots] / match.norm),
        _log_distance(knot_xy - weights @ peak_xy / (weights.sum() + 1e-6)),
        full(knots.size, (mapped * strength).max()),
    )
    of_knots = concatenate(*(each[:, None] for each in matched), constant(tables.knot_features)[knots], axis=1)
    of_radios = concatenate(strength[:, None], constant(tables.radio_features)[radios], axis=1)

    radio, knot, detection, expected = _entries(tables, radios)
    columns, row = scatter(full(len(tables.norm), 0), knots, arange(knots.size) + 1), knots.size + 1
    pair, shape = radio * row + columns[knot], concatenate([-1], row[None])
    detected, miss = (
        op("Reshape", scatter(full(radios.size * row, 0.0), pair, value), shape)[:, 1:]
        for value in (detection, detection * (strength[radio] - expected))
    )
    pairs = detected, miss, abs(miss), _log_distance(knot_xy[None] - peak_xy[:, None])
    of_pairs = concatenate(*(each[:, :, None] for each in pairs), axis=2)

    ends = -1 - np.array([PAIR_FEATURES + 1 + tables.radio_features.shape[1], PAIR_FEATURES, 0])
    by_knot, by_radio, by_pair, [output] = np.split(tables.rescorer.T, ends)
    hidden = of_knots @ by_knot + (of_radios @ by_radio)[:, None] + of_pairs @ by_pair
    return shares @ (op("Relu", hidden) @ output) / (shares.sum() + 1)


def _log_distance(offsets: Tensor) -> Tensor:
    return log(sqrt(offsets.squared().sum(-1)) + 1)

"""A small network corrects the scores of the knots that match a Wi-Fi scan best.

The plain match favours the places that were surveyed. The network also weighs what points elsewhere, such as a radio
that is stronger than the survey ever heard it. It sees one radio at one knot at a time, and nothing that identifies
either, so one set of weights serves every site.
"""

from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.belief import argmax
from selfloc_core.positioning.filter.compiling import f32, inner
from selfloc_core.positioning.filter.parameters import Parameters
from selfloc_core.positioning.filter.pyramid import RssiTables
from selfloc_core.positioning.filter.quick_math import log
from selfloc_core.positioning.filter.rssi_match import Heard, Match, WifiScans, match_knots, mean_scan

STRONGEST_RADIOS, MAX_WITH_TIES = 48, 96
CENTROID_POWER = 4  # of a radio's strength, which is its weight in the scan's centroid
MATCH_FEATURES, PAIR_FEATURES = 7, 4


class Features(NamedTuple):
    """The network's weights have a row per hidden unit: a column per feature, in this order, and last its output's."""

    of_knots: Floats  # (features, knots)
    of_radios: Floats  # (radios, features)
    of_pairs: Floats  # (radios, features, knots)
    shares: Floats  # of each radio in a knot's correction


@inner
def score_knots(
    tables: RssiTables, scans: WifiScans, first: int, end: int, weight: float, parameters: Parameters
) -> tuple[Floats, float]:
    """For the mean of some scans: each knot's log-likelihood, and the quality of the best match.

    If the scores are to have no `weight`, they are left uncorrected.
    """
    if scans.first_reading[first] == scans.first_reading[end]:
        return np.zeros(0, f32), 1.0
    heard = mean_scan(scans, first, end, len(tables.weight))
    match = match_knots(tables, heard, parameters)
    if not (weight and len(tables.rescorer)):
        return match.score, match.quality
    shortlist, count = np.empty(len(match.score), np.uint32), 0
    for knot in range(len(match.score)):
        shortlist[count] = knot
        count += not match.score[knot] < parameters.min_rescored
    corrections = corrections_for(features_of(tables, heard, match, shortlist[:count]), tables.rescorer)
    lowest = corrections.min()  # which the other knots get too
    for i in range(count):
        match.score[shortlist[i]] += corrections[i] - lowest
    return match.score, match.quality


@inner
def features_of(tables: RssiTables, heard: Heard, match: Match, knots: Ints) -> Features:
    (radios, strengths), shares = _strongest(tables, heard)
    of_radios = np.empty((len(radios), 1 + tables.radio_features.shape[1]), f32)
    total, x, y, strongest = f32(1e-6), f32(0), f32(0), f32(0)
    for i, radio in enumerate(radios):
        of_radios[i, 0], strongest = strengths[i], max(strongest, strengths[i])
        for feature in range(1, of_radios.shape[1]):
            of_radios[i, feature] = tables.radio_features[radio, feature - 1]
        weight = strengths[i] ** CENTROID_POWER
        total, x, y = total + weight, x + weight * tables.peak_xy[radio, 0], y + weight * tables.peak_xy[radio, 1]

    of_knots = np.empty((MATCH_FEATURES + tables.knot_features.shape[1], len(knots)), f32)
    xs, ys, best_cosine = np.empty(len(knots), f32), np.empty(len(knots), f32), match.cosine[argmax(match.cosine)]
    columns = np.zeros(len(tables.norm), np.uint32)  # of each in the features, counted from one
    for k, knot in enumerate(knots):
        xs[k], ys[k], columns[knot] = tables.knot_xy[0, knot], tables.knot_xy[1, knot], k + 1
        of_knots[0, k], of_knots[1, k], of_knots[2, k] = match.score[knot], match.cosine[knot], best_cosine
        of_knots[3, k], of_knots[4, k] = log(match.variance[knot]), log(tables.norm[knot] / match.norm)
        of_knots[5, k], of_knots[6, k] = _log_distance(xs[k] - x / total, ys[k] - y / total), strongest
        for feature in range(MATCH_FEATURES, len(of_knots)):
            of_knots[feature, k] = tables.knot_features[knot, feature - MATCH_FEATURES]

    of_pairs = np.zeros((len(radios), PAIR_FEATURES, len(knots)), f32)
    for i, radio in enumerate(radios):
        for entry in range(np.uint64(tables.first_entry[radio]), np.uint64(tables.first_entry[radio + 1])):
            column = columns[tables.knot[entry]]
            if column:
                detection = f32(tables.detection[entry]) / f32(255)
                miss = detection * (strengths[i] - f32(tables.strength[entry]) / f32(2))
                of_pairs[i, 0, column - 1], of_pairs[i, 1, column - 1] = detection, miss
        for k in range(len(knots)):
            of_pairs[i, 2, k] = abs(of_pairs[i, 1, k])
            of_pairs[i, 3, k] = _log_distance(xs[k] - tables.peak_xy[radio, 0], ys[k] - tables.peak_xy[radio, 1])
    return Features(of_knots, of_radios, of_pairs, shares)


@inner
def corrections_for(features: Features, weights: Floats) -> Floats:
    """One hidden layer of rectified units, averaged over the radios."""
    of_knots, of_radios, of_pairs, shares = features
    corrections, from_knots = np.zeros(of_knots.shape[1], f32), np.zeros((len(weights), of_knots.shape[1]), f32)
    for u, unit in enumerate(weights):
        for feature in range(len(of_knots)):
            for k in range(len(corrections)):
                from_knots[u, k] += unit[feature] * of_knots[feature, k]
    for i in range(len(shares)):  # outermost, so that a radio's features stay in the processor's cache
        for u in range(len(weights)):
            unit, pairs, from_knot, from_radio = weights[u], of_pairs[i], from_knots[u], f32(0)
            a, b, c, d, gain = unit[-5], unit[-4], unit[-3], unit[-2], unit[-1] * shares[i]
            for feature in range(of_radios.shape[1]):
                from_radio += unit[len(of_knots) + feature] * of_radios[i, feature]
            for k in range(len(corrections)):
                from_pair = a * pairs[0, k] + b * pairs[1, k] + c * pairs[2, k] + d * pairs[3, k]
                hidden = from_knot[k] + from_radio + from_pair
                corrections[k] += gain * (hidden if hidden > 0 else f32(0))
    return corrections


@inner
def _strongest(tables: RssiTables, heard: Heard) -> tuple[Heard, Floats]:
    """Of the radios on the map, with shares that fall with their rank. A scan of few radios is corrected less."""
    size, count, total = len(heard.radio), 0, f32(1)
    radios, strengths, shares = np.empty(size, np.uint32), np.empty(size, f32), np.empty(size, f32)
    for i, radio in enumerate(heard.radio):
        rank = 0
        for other in range(size):
            rank += heard.strength[other] > heard.strength[i]
        mapped = tables.first_entry[radio + 1] > tables.first_entry[radio]
        if mapped and rank < STRONGEST_RADIOS and count < MAX_WITH_TIES:
            radios[count], strengths[count], shares[count] = radio, heard.strength[i], 1 - rank / STRONGEST_RADIOS
            count, total = count + 1, total + shares[count]
    for i in range(count):
        shares[i] /= total
    return Heard(radios[:count], strengths[:count]), shares[:count]


@inner
def _log_distance(east: f32, north: f32) -> f32:
    return log(np.sqrt(east * east + north * north) + f32(1))

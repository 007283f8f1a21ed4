"""How well a Wi-Fi scan matches each knot of the RSSI map. The work is in proportion to the radios that were heard."""

from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.belief import argmax
from selfloc_core.positioning.filter.compiling import f32, inner
from selfloc_core.positioning.filter.parameters import Parameters
from selfloc_core.positioning.filter.pyramid import RssiTables
from selfloc_core.positioning.filter.quick_math import log


class WifiScans(NamedTuple):
    """The parts of a compressed sparse matrix of (scans, radios)."""

    first_reading: Ints
    radio: Ints
    strength: Floats


class Heard(NamedTuple):
    radio: Ints
    strength: Floats


class Match(NamedTuple):
    score: Floats  # by knot, like the next two: a log-likelihood, which is zero at the best
    cosine: Floats
    variance: Floats  # of the strengths about the expected ones
    norm: f32  # the length of the weighted scan
    quality: float  # from 0 to 1, how well the best knot matches


@inner
def mean_scan(scans: WifiScans, first: int, end: int, radios: int) -> Heard:
    totals, counts = np.zeros(radios, f32), np.zeros(radios, f32)
    for reading in range(scans.first_reading[first], scans.first_reading[end]):
        totals[scans.radio[reading]] += scans.strength[reading]
        counts[scans.radio[reading]] += 1
    heard, count = np.empty(radios, np.uint32), 0
    for radio in range(radios):
        if counts[radio]:
            heard[count], totals[count] = radio, totals[radio] / counts[radio]
            count += 1
    return Heard(heard[:count], totals[:count])


@inner
def match_knots(tables: RssiTables, heard: Heard, parameters: Parameters) -> Match:
    """A knot scores by the cosine between the scan and the one expected there, which ignores a phone's gain; by the
    scatter of the strengths, less most of their common shift; and by how little it expects in all.
    """
    sums, squared_norm = np.zeros((len(tables.norm), 4), f32), f32(0)
    for i, radio in enumerate(heard.radio):
        strength = heard.strength[i]
        weighted = strength * tables.weight[radio] ** 2
        squared_norm += strength * weighted
        for entry in range(np.uint64(tables.first_entry[radio]), np.uint64(tables.first_entry[radio + 1])):
            knot, detection = tables.knot[entry], f32(tables.detection[entry]) / f32(255)
            expected = f32(tables.strength[entry]) / f32(2)
            sums[knot, 0] += detection * expected * weighted
            sums[knot, 1] += detection
            sums[knot, 2] += detection * (strength - expected)
            sums[knot, 3] += detection * (strength - expected) ** 2

    by_knot, norm = np.empty((4, len(sums)), f32), np.sqrt(squared_norm)
    scores, cosines, variances, matches = by_knot[0], by_knot[1], by_knot[2], by_knot[3]
    for knot in range(len(sums)):
        cosines[knot], shared = sums[knot, 0] / (tables.norm[knot] * norm), sums[knot, 1]
        scatter = sums[knot, 3] - f32(parameters.shift_share) * sums[knot, 2] ** 2 / (shared + f32(0.5))
        variance = (scatter + f32(parameters.prior_scatter_db**2)) / (shared + f32(1)) + f32(parameters.noise_db**2)
        scores[knot] = f32(parameters.cosine_power) * log(cosines[knot] + f32(0.05))
        scores[knot] -= f32(parameters.norm_power) * log(tables.norm[knot] + norm)
        scores[knot] += tables.bias[knot] - f32(parameters.scatter_power) * log(variance)
        variances[knot], matches[knot] = variance, cosines[knot] * shared
    # A poor best match says less, and a heavy tail keeps one odd scan from ruling out the true place.
    best, tail = scores[argmax(scores)], f32(parameters.match_tail)
    scale = tail * np.sqrt(f32(1.03) - cosines[argmax(cosines)])
    for knot in range(len(scores)):
        scores[knot] = -tail * log(f32(1) + (best - scores[knot]) / scale)
    return Match(scores, cosines, variances, norm, matches[argmax(matches)] / len(heard.radio))


@inner
def add_floor_votes(tables: RssiTables, scans: WifiScans, row: int, earlier: Floats, memory: float) -> Floats:
    votes, squared_norm = np.zeros(len(earlier), f32), f32(1)
    for reading in range(scans.first_reading[row], scans.first_reading[row + 1]):
        weighted = scans.strength[reading] * tables.weight[scans.radio[reading]]
        squared_norm += weighted * weighted
        for floor in range(len(votes)):
            votes[floor] += weighted * tables.floor_vote[scans.radio[reading], floor]
    for floor in range(len(votes)):
        votes[floor] = votes[floor] / np.sqrt(squared_norm) + f32(memory) * earlier[floor]
    return votes


@inner
def voted_floor(votes: Floats, likeliest: int, parameters: Parameters) -> int:
    """The votes stay out of the posterior: a missed corridor is best placed by the one above or below it."""
    leader = argmax(votes)
    return leader if votes[leader] > votes[likeliest] + parameters.floor_margin else likeliest

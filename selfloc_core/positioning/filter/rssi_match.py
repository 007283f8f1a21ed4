"""How well a Wi-Fi scan matches each knot of the RSSI map. The work is in proportion to the radios that were heard."""

from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.filter.belief import argmax
from selfloc_core.positioning.filter.compiling import f32, inner
from selfloc_core.positioning.filter.parameters import Parameters
from selfloc_core.positioning.filter.pyramid import RssiTables
from selfloc_core.positioning.filter.quick_math import log
from selfloc_core.positioning.radio_map.rssi_map import CENTROID_POWER


class WifiScans(NamedTuple):
    """The parts of a compressed sparse matrix of (scans, radios)."""

    first_reading: Ints
    radio: Ints
    strength: Floats


@inner
def match_scans(
    tables: RssiTables, scans: WifiScans, first: int, end: int, parameters: Parameters
) -> tuple[Floats, float]:
    """For the mean of some scans: each knot's log-likelihood, and from 0 to 1 how well the best matches.

    A knot scores by the cosine between the scan and the one expected there, which ignores a phone's gain; by the
    scatter of the strengths, less most of their common shift; and by how little it expects in all. Two more terms serve
    where the survey did not go: a scan that matches nothing well favours the gaps, and near its centroid.
    """
    readings = range(scans.first_reading[first], scans.first_reading[end])
    if not len(readings):
        return np.zeros(0, f32), 1.0
    totals, counts = np.zeros(len(tables.weight), f32), np.zeros(len(tables.weight), f32)
    for reading in readings:
        totals[scans.radio[reading]] += scans.strength[reading]
        counts[scans.radio[reading]] += 1
    sums, squared_norm, heard = np.zeros((len(tables.norm), 4), f32), f32(0), 0
    pulls = x_m = y_m = f32(0)
    for radio in range(len(counts)):
        if counts[radio]:
            strength = totals[radio] / counts[radio]
            weighted = strength * tables.weight[radio] ** 2
            squared_norm, heard = squared_norm + strength * weighted, heard + 1
            first_entry, end_entry = np.uint64(tables.first_entry[radio]), np.uint64(tables.first_entry[radio + 1])
            pull = strength**CENTROID_POWER if end_entry > first_entry else f32(1)  # or it is not on the map
            x_m += pull * tables.radio_xy_m[radio, 0]
            y_m += pull * tables.radio_xy_m[radio, 1]
            pulls += pull
            for entry in range(first_entry, end_entry):
                knot, detection = tables.knot[entry], f32(tables.detection[entry]) / f32(255)
                expected = f32(tables.strength[entry]) / f32(2)
                sums[knot, 0] += detection * expected * weighted
                sums[knot, 1] += detection
                sums[knot, 2] += detection * (strength - expected)
                sums[knot, 3] += detection * (strength - expected) ** 2

    scores, cosines, matches = np.empty(len(sums), f32), np.empty(len(sums), f32), np.empty(len(sums), f32)
    for knot in range(len(sums)):
        cosines[knot], shared = sums[knot, 0] / (tables.norm[knot] * np.sqrt(squared_norm)), sums[knot, 1]
        scatter = sums[knot, 3] - f32(parameters.shift_share) * sums[knot, 2] ** 2 / (shared + f32(0.5))
        variance = (scatter + f32(parameters.prior_scatter_db**2)) / (shared + f32(1)) + f32(parameters.noise_db**2)
        scores[knot] = f32(parameters.cosine_power) * log(cosines[knot] + f32(0.05))
        scores[knot] -= f32(parameters.norm_power) * log(tables.norm[knot] + np.sqrt(squared_norm))
        scores[knot] += tables.bias[knot] - f32(parameters.scatter_power) * log(variance)
        matches[knot] = cosines[knot] * shared
    # A poor best match says less, and a heavy tail keeps one odd scan from ruling out the true place.
    best, best_cosine, tail = scores[argmax(scores)], cosines[argmax(cosines)], f32(parameters.match_tail)
    scale = tail * np.sqrt(f32(1.03) - best_cosine)
    novelty = f32(parameters.sparseness_power) * (f32(parameters.familiar_cosine) - best_cosine)
    for knot in range(len(scores)):
        east_m, north_m = tables.knot_xy_m[0, knot] - x_m / pulls, tables.knot_xy_m[1, knot] - y_m / pulls
        scores[knot] = -tail * log(f32(1) + (best - scores[knot]) / scale) + novelty * tables.sparseness[knot]
        scores[knot] -= f32(tables.centroid_pull_per_m2) * (east_m * east_m + north_m * north_m)
    return scores, matches[argmax(matches)] / heard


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

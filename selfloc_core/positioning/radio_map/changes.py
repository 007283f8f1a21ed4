"""Which channels newer scans contradict."""

import numpy as np

from selfloc_core.common.arrays import Bools, Floats
from selfloc_core.positioning.features.stream import quantile_heard
from selfloc_core.positioning.radio_map.fingerprints import Fingerprints
from selfloc_core.positioning.radio_map.mapping import RadioMap
from selfloc_core.scans.channels import Channels, Modality

_MIN_FINGERPRINTS = 5
_MIN_SCANS = 8  # for a radio, since there are thousands to be wrong about
_LIKELY, _VANISHED_SHARE = 0.3, 0.1
_RADIO_SD_DB = 5.0


def vanished(radio_map: RadioMap, placed: Fingerprints) -> Bools:
    """Channels that are hardly heard where the map expects them."""
    detection_probability = radio_map.detection_probability[:, radio_map.grid.nearest_to(placed.targets)].T
    likely = detection_probability > _LIKELY  # the map's faint fringes add up to many detections that never happen
    expected = np.sum(detection_probability * (placed.asked > 0), axis=0, where=likely)
    heard = np.sum(placed.heard / np.maximum(placed.asked, 1), axis=0)
    return (expected >= _MIN_FINGERPRINTS) & (heard < _VANISHED_SHARE * expected)


def displacement(radio_map: RadioMap, placed: Fingerprints, channels: Channels) -> Floats:
    """For each channel, by how many deviations its values typically miss the map; 0 if it was seldom heard."""
    misses = misfit(radio_map, placed)
    for part in (misses[:, channels.columns(modality)] for modality in Modality):
        if part.size:  # an offset that all channels share belongs to the phone
            part -= quantile_heard(part.reshape(1, -1), 0.5)
    z = misses / np.sqrt(radio_map.variance[:, radio_map.grid.nearest_to(placed.targets)].T)
    typical = quantile_heard(np.abs(z)[None], 0.5)[0]
    return np.where(np.count_nonzero(placed.heard, axis=0) >= _MIN_FINGERPRINTS, typical, 0)


def changed_radios(radio_map: RadioMap, placed: Fingerprints) -> tuple[Bools, Floats]:
    """For each radio of the RSSI map: whether it has vanished, and its displacement.

    Only the scans that match the map best count: the rest are often misplaced, in corridors that the survey missed.
    """
    rssi, grid = radio_map.rssi, radio_map.grid
    detection, expected = rssi.expected(grid, grid.nearest_to(placed.targets))
    strengths = placed.strengths.toarray()
    times_heard = np.count_nonzero(strengths, axis=0)
    heard, mapped = strengths * rssi.weight, detection * expected * rssi.weight
    cosines = np.sum(heard * mapped, axis=1) / (np.linalg.norm(heard, axis=1) * np.linalg.norm(mapped, axis=1) + 1e-9)
    best = np.argsort(-cosines)[: np.count_nonzero(cosines) // 2]
    detection, expected, strengths = detection[best], expected[best], strengths[best]
    misses_db = np.where((strengths > 0) & (detection > 0), strengths - expected, np.nan)
    if not misses_db.size:
        return np.zeros(misses_db.shape[1], bool), np.zeros(misses_db.shape[1])
    misses_db -= quantile_heard(misses_db, 0.5)[:, None]
    typical = quantile_heard(np.abs(misses_db)[None], 0.5)[0] / _RADIO_SD_DB
    expected_times, compared = detection.sum(axis=0), np.isfinite(misses_db).sum(axis=0)
    silent = times_heard < _VANISHED_SHARE * expected_times
    return silent & (expected_times >= _MIN_SCANS), np.where(compared >= _MIN_SCANS, typical, 0)


def misfit(radio_map: RadioMap, fingerprints: Fingerprints) -> Floats:
    """(fingerprints, channels): how far each value lies above the map's."""
    return fingerprints.values - radio_map.mean[:, radio_map.grid.nearest_to(fingerprints.targets)].T

"""Which channels newer scans contradict."""

import numpy as np

from selfloc_core.arrays import Bools, Floats
from selfloc_core.model.stream import quantile_heard
from selfloc_core.radio.mapping import RadioMap
from selfloc_core.radio.spots import Spots

_LEAST_SPOTS = 5
_VANISHED_SHARE = 0.1


def vanished(radio_map: RadioMap, placed: Spots) -> Bools:
    """Channels that are hardly heard at spots where the map expects them."""
    hearing = radio_map.hearing[:, radio_map.ground.nearest_to(placed.targets)].T
    expected = np.sum(hearing * (placed.asked > 0), axis=0)
    heard = np.sum(placed.heard / np.maximum(placed.asked, 1), axis=0)
    return (expected >= _LEAST_SPOTS) & (heard < _VANISHED_SHARE * expected)


def displacement(radio_map: RadioMap, placed: Spots, is_rtt: Bools) -> Floats:
    """For each channel, by how many deviations its values typically miss the map; 0 if too few spots heard it."""
    misses = misfit(radio_map, placed)
    for modality in (is_rtt, ~is_rtt):
        if modality.any():  # an offset that all channels share belongs to the phone
            misses[:, modality] -= quantile_heard(misses[:, modality].reshape(1, -1), 0.5)
    z = misses / np.sqrt(radio_map.variance[:, radio_map.ground.nearest_to(placed.targets)].T)
    typical = quantile_heard(np.abs(z)[None], 0.5)[0]
    return np.where(np.count_nonzero(placed.heard, axis=0) >= _LEAST_SPOTS, typical, 0)


def misfit(radio_map: RadioMap, spots: Spots) -> Floats:
    """(spots, channels): how far each value lies above the map's."""
    return spots.values - radio_map.mean[:, radio_map.ground.nearest_to(spots.targets)].T

"""A radio map, laid out for the tracker."""

from typing import NamedTuple

import numpy as np

from selfloc_core.arrays import Bools, Floats, Ints
from selfloc_core.radio.mapping import RadioMap
from selfloc_core.scans.channels import Channels


class Tables(NamedTuple):
    """The last axis is the cells."""

    is_rtt: Bools
    mean: Floats
    inverse_sd: Floats
    log_odds_heard: Floats
    log_unheard: Floats
    log_silence: Floats  # of hearing no channel at all
    xy_m: Floats
    floor: Ints
    log_prior: Floats
    pitch_m: float


def tables_of(radio_map: RadioMap, channels: Channels, cells: Ints) -> Tables:
    """With the cells in the given order."""
    _, ap, per_ap = np.unique(channels.aps, return_inverse=True, return_counts=True)
    vote = 1 / per_ap[ap, None]  # an AP's channels come and go together, so they share one
    log_heard, log_unheard = vote * np.log(radio_map.hearing), vote * np.log(1 - radio_map.hearing)
    ground = radio_map.ground

    def laid_out(table: Floats) -> Floats:
        return table.astype(np.float32).take(cells, axis=-1)

    return Tables(
        np.array(channels.is_rtt),
        laid_out(radio_map.mean),
        laid_out(radio_map.variance**-0.5),
        laid_out(log_heard - log_unheard),
        laid_out(log_unheard),
        laid_out(log_unheard.sum(axis=0)),
        laid_out(ground.xy_m.T),
        ground.floor[cells].astype(np.uint32),
        laid_out(ground.log_prior),
        float(ground.pitch_m),
    )

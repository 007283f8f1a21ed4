"""Improves a radio map with unlabelled scans, by expectation maximization: place them, refit, and repeat."""

from dataclasses import replace

import numpy as np

from selfloc_core.model.stream import quantile_heard
from selfloc_core.radio.changes import misfit, vanished
from selfloc_core.radio.ground import Ground
from selfloc_core.radio.mapping import build_map, fit_laws
from selfloc_core.radio.spots import Spots
from selfloc_core.tracking.locator import Locator
from selfloc_core.tracking.placing import Pieces

_ROUNDS = 3
_RSSI_ROUNDS = 2
_PRIOR_SPOTS = 3


def learn_from_unlabelled(
    locator: Locator, surveyed: Spots, pieces: Pieces, final_ground: Ground, *, residuals: bool
) -> Locator:
    """The two kinds of scan may be months apart, so silence is no evidence for an AP that only one kind knows."""
    site = locator.site
    only_unlabelled = ~np.any(surveyed.heard, axis=0)
    ignored = only_unlabelled | ~np.any(pieces.seen.heard, axis=0)
    for remaining in reversed(range(_ROUNDS if locator.map.laws else _RSSI_ROUNDS)):
        placed, on_site = pieces.place(locator, ignored)
        placed = placed[on_site]
        changed = only_unlabelled | vanished(locator.map, placed)
        surveyed = replace(surveyed, asked=surveyed.asked * ~changed)
        spots = _as_heard_now(surveyed, placed, locator) + placed
        laws = fit_laws(site, spots, locator.map.laws)
        # Until the last round only the laws move, or each placed spot would draw the map to where it already is.
        ground = locator.map.ground if remaining else final_ground
        radio_map = build_map(site, ground, spots, laws, residuals=residuals and not (remaining and laws))
        locator, ignored = Locator(site, radio_map, locator.weights, locator.window), np.zeros_like(ignored)
    return locator


def _as_heard_now(surveyed: Spots, placed: Spots, locator: Locator) -> Spots:
    """APs get turned up and down, so each one's surveyed RSSI is moved to the level of the unlabelled scans."""
    now, then = (quantile_heard(misfit(locator.map, spots)[None], 0.5)[0] for spots in (placed, surveyed))
    count = np.count_nonzero(placed.heard, axis=0)
    shift_db = np.nan_to_num(now - then) * count / (count + _PRIOR_SPOTS) * ~locator.site.channels.is_rtt
    return replace(surveyed, values=surveyed.values + shift_db)

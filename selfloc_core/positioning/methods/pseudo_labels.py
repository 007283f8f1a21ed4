"""Learns from unlabelled scans by expectation maximization: locate them, refit the radio map, and repeat."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from selfloc_core.common.arrays import Bools, Ints
from selfloc_core.positioning.features.stream import Stream, quantile_heard
from selfloc_core.positioning.filter.grid_filter import GridFilter, Sequence
from selfloc_core.positioning.radio_map.cell_grid import CellGrid
from selfloc_core.positioning.radio_map.changes import misfit, vanished
from selfloc_core.positioning.radio_map.fingerprints import Fingerprints, Observation
from selfloc_core.positioning.radio_map.mapping import RadioMap, build_map, fit_range_models

_MAX_SEGMENTS = 300
_SEGMENT_S = 0.3
_ROUNDS = 3
_RSSI_ROUNDS = 2
_PRIOR_COUNT = 3


@dataclass(frozen=True, eq=False)
class Segments:
    """Scans in groups that were each taken at one position: an untimed recording, or a moment of a timed one."""

    sequence: Sequence

    @classmethod
    def of(cls, stream: Stream, rows: Ints) -> Self:
        stretch = np.cumsum(stream.age == 0)[rows]
        moment = np.nan_to_num((stream.time_s[rows] - stream.time_s[rows - stream.age[rows]]) // _SEGMENT_S)
        segment = np.cumsum((np.diff(stretch, prepend=-1) != 0) | (np.diff(moment, prepend=-1) != 0)) - 1
        used = segment % (1 + segment[-1] // _MAX_SEGMENTS) == 0
        firsts = np.unique(segment[used], return_index=True)[1]
        observed, at = Observation.of_groups(stream, rows[used], segment[used]), rows[used][firsts]
        unbroken = np.diff(np.cumsum(np.isnan(stream.odometry[:, 2]))[at], prepend=0) == 0
        odometry = np.where(unbroken[:, None], stream.odometry[at], np.nan)
        return cls(Sequence.apart(observed, stream.time_s[at], odometry, stretch[used][firsts]))

    def place(self, grid_filter: GridFilter, ignored: Bools | bool = False) -> tuple[Fingerprints, Bools]:
        """Fingerprints, located without the `ignored` channels, and which of them seem to be on the site."""
        observed = self.sequence.observed
        found = grid_filter.smooth(replace(self.sequence, observed=observed.without(ignored)))
        summaries = replace(
            observed, values=observed.values - grid_filter.map.scan_noise[0] / np.maximum(observed.heard, 1)
        )
        return Fingerprints.at(
            summaries, grid_filter.estimates(found).targets, found.expected_error_m**2
        ), ~found.off_site


def learn_from_unlabelled(
    grid_filter: GridFilter, surveyed: Fingerprints, segments: Segments, final_grid: CellGrid, *, residuals: bool
) -> RadioMap:
    """The two kinds of scan may be months apart, so silence is no evidence for an AP that only one kind knows."""
    site = grid_filter.site
    only_unlabelled = ~np.any(surveyed.heard, axis=0)
    ignored = only_unlabelled | ~np.any(segments.sequence.observed.heard, axis=0)
    for remaining in reversed(range(_ROUNDS if grid_filter.map.range_models else _RSSI_ROUNDS)):
        placed, on_site = segments.place(grid_filter, ignored)
        placed = placed[on_site]
        changed = only_unlabelled | vanished(grid_filter.map, placed)
        surveyed = replace(surveyed, asked=surveyed.asked * ~changed)
        fingerprints = _as_heard_now(surveyed, placed, grid_filter) + placed
        range_models = fit_range_models(site, fingerprints, grid_filter.map.range_models)
        # Until the last round only the range models move, or each segment would draw the map to where it already is.
        grid = grid_filter.map.grid if remaining else final_grid
        radio_map = build_map(
            site, grid, fingerprints, range_models, residuals=residuals and not (remaining and range_models)
        )
        grid_filter, ignored = (
            replace(grid_filter, map=replace(radio_map, rssi=grid_filter.map.rssi)),
            np.zeros_like(ignored),
        )
    return radio_map


def _as_heard_now(surveyed: Fingerprints, placed: Fingerprints, grid_filter: GridFilter) -> Fingerprints:
    """APs get turned up and down, so each one's surveyed RSSI is moved to the level of the unlabelled scans."""
    now, then = (
        quantile_heard(misfit(grid_filter.map, fingerprints)[None], 0.5)[0] for fingerprints in (placed, surveyed)
    )
    count = np.count_nonzero(placed.heard, axis=0)
    shift_db = np.nan_to_num(now - then) * count / (count + _PRIOR_COUNT) * grid_filter.site.channels.by_modality(0, 1)
    return replace(surveyed, values=surveyed.values + shift_db)

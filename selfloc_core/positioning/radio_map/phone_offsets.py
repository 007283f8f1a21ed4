"""Phones read ranges and RSSI higher or lower than one another. The map is drawn for their average."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.site import Site, floor_of, floors_apart
from selfloc_core.positioning.features.stream import Stream, quantile_heard
from selfloc_core.positioning.radio_map.cell_grid import CellGrid
from selfloc_core.positioning.radio_map.fingerprints import Fingerprints, Observation
from selfloc_core.positioning.radio_map.mapping import build_map, fit_range_models
from selfloc_core.scans.channels import Modality

_MAX_ROUNDS = 15
_MAX_ROWS = 4000
_SETTLED = np.array([0.02, 0.3])  # in metres and dB
_CONFOUNDED = np.array([0.4, 1.5])  # what a phone's own corner of the site can pass off as an offset
_SQUARE_M = 3.0


def fit_phone_offsets(site: Site, data: Dataset, grid: CellGrid) -> Floats:
    """(phones + 1, 2): the range and RSSI offset of each of the site's phones, then zeros for a new phone.

    Phones are compared with the propagation models alone. The whole map would hide a phone with a room to itself.
    """
    offsets = np.zeros((len(site.phones) + 1, 2), np.float32)
    rows = data.labelled_rows[:: 1 + len(data.labelled_rows) // _MAX_ROWS]
    phone, targets = data.stream.phone[rows], data.targets[rows]
    if len(np.unique(phone)) < 2 or not len(site.channels):
        return offsets
    visited, cells = np.unique(grid.nearest_to(targets), return_inverse=True)
    range_models = None
    for _ in range(_MAX_ROUNDS):
        stream = without_offsets(data.stream, offsets, site)
        fingerprints = Fingerprints.surveyed(stream, rows, targets)
        range_models = fit_range_models(site, fingerprints, range_models)
        expected = build_map(site, grid[visited], fingerprints, range_models, residuals=False).mean[:, cells].T
        misfit = Observation.of(stream)[rows].values - expected
        by_scan = [quantile_heard(np.where(site.channels.modality == m, misfit, np.nan), 0.5) for m in Modality]
        by_phone = pd.DataFrame(np.column_stack(by_scan)).groupby(phone).median()
        step = (by_phone - by_phone.mean()).fillna(0).drop(index=-1, errors="ignore")
        offsets[step.index] += step.to_numpy()
        if np.all(step.abs().mean() < _SETTLED):
            break
    confounded = _share_alone(phone, data.place[rows], len(offsets))[:, None] * _CONFOUNDED
    return (offsets * np.maximum(0, 1 - confounded**2 / (offsets**2 + 1e-9))).astype(np.float32)


def without_offsets(stream: Stream, offsets: Floats, site: Site) -> Stream:
    by_scan = offsets[np.maximum(stream.phone, -1)]  # the last row is for all other phones
    if not by_scan.any():
        return stream
    return replace(stream, signals=stream.signals - by_scan[:, site.channels.by_modality(0, 1)])


def levelled_strengths(data: Dataset) -> csr_array:
    """Of the labelled Wi-Fi scans, less each phone's gain, found where phones heard one radio in one square."""
    rows = data.labelled_rows
    strengths, (phones, phone) = data.stream.strengths[rows], np.unique(data.stream.phone[rows], return_inverse=True)
    if len(phones) < 2 or not strengths.nnz:
        return strengths
    where = floors_apart(data.targets[rows, :2], floor_of(data.targets[rows]))
    square = np.unique(where // _SQUARE_M, axis=0, return_inverse=True)[1]
    phone, square = (np.repeat(by_scan, np.diff(strengths.indptr)) for by_scan in (phone, square))
    group = pd.factorize(square * strengths.shape[1] + strengths.indices)[0]
    levelled, in_group, by_phone = strengths.data, np.bincount(group), np.bincount(phone).clip(min=1)
    for _ in range(_MAX_ROUNDS):
        misfit = levelled - (np.bincount(group, levelled) / in_group)[group]
        levelled = levelled - (np.bincount(phone, misfit) / by_phone)[phone]
    return csr_array((levelled.clip(min=1).astype(np.float32), strengths.indices, strengths.indptr), strengths.shape)


def _share_alone(phone: Ints, place: Ints, phones: int) -> Floats:
    """For each phone, the share of its scans from places that no other phone visited."""
    alone = pd.Series(phone).groupby(place).transform("nunique") == 1
    return alone.astype(float).groupby(phone).mean().reindex(range(phones), fill_value=0).to_numpy(np.float64)

"""Training on floors with no labels: pinned APs place the scans, which then stand in for labelled ones."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from selfloc_core.errors import InputError
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.site import MIN_PINS
from selfloc_core.positioning.filter.grid_filter import GridFilter, Sequence
from selfloc_core.positioning.filter.parameters import Weights
from selfloc_core.positioning.held_out import HeldOut
from selfloc_core.positioning.methods.method import Method
from selfloc_core.positioning.methods.pseudo_labels import Segments
from selfloc_core.positioning.methods.radio_map import map_method_of
from selfloc_core.positioning.radio_map.cell_grid import CellGrid
from selfloc_core.positioning.radio_map.mapping import RANGES, RSSI, map_from_models
from selfloc_core.positioning.radio_map.range_model import PRIOR_SD
from selfloc_core.positioning.radio_map.self_calibration import self_calibrate
from selfloc_core.scans.channels import Modality
from selfloc_core.training.validation import MIN_PLACES

_MAX_PLACED_SCANS = 4000
_MAX_CALIBRATION_VALUES = 1_000_000  # ranges times cells
_MIN_CALIBRATION_CELLS = 1500
_PREDICTIONS = 400
_RADIUS_MARGIN = 1.35  # a wrong offset shifts all of a site's fixes together, which independent errors do not show


def placed_by_pins(data: Dataset, floors: list[int], window: int) -> Dataset:
    """Labels the scans that were taken on these floors. They get no place, since no error can be measured on them."""
    site, stream = data.stream.site, data.stream
    pins = {
        column: site.pins[ap]
        for column, ap in enumerate(site.channels.aps[: len(site.channels.rtt)])
        if ap in site.pins
    }
    rows = data.unlabelled_rows[
        np.isfinite(stream.signals[data.unlabelled_rows][:, list(pins)]).sum(axis=1) >= MIN_PINS
    ]
    if not len(rows):
        raise InputError(
            f"No unlabelled scan has ranges to {MIN_PINS} pinned APs: walk where they answer, or pin more."
        )
    pinned_at = np.array([(*pin.xy_m, *np.eye(len(site.floors))[pin.floor]) for pin in pins.values()])
    grid, ranges_m = CellGrid.under(site, pinned_at), Segments.of(stream, rows).sequence.observed.values
    cell_count = max(_MIN_CALIBRATION_CELLS, _MAX_CALIBRATION_VALUES // np.isfinite(ranges_m[:, list(pins)]).sum())
    models = self_calibrate(ranges_m, pins, grid[np.random.default_rng(0).permutation(len(grid))[:cell_count]])

    radio_map = map_from_models(
        site, grid, {(pins[k].floor, site.channels.rtt[k]): model for k, model in models.items()}
    )
    weights = Weights(Weights().ranges, 0, 0, 0, 0)
    grid_filter = GridFilter(site, radio_map, weights, weights, window, np.full(len(site.floors), np.nan, complex))
    chosen = np.isin(np.arange(len(data)), data.sample(rows, _MAX_PLACED_SCANS))
    sequence = Sequence.of(stream.where(chosen))
    unused = ~np.isin(np.arange(len(site.channels)), list(models))
    found = grid_filter.smooth(replace(sequence, observed=sequence.observed.without(unused)))
    placed, targets = grid_filter.estimates(found).targets, data.targets.copy()
    untimed = np.isnan(sequence.time_s)  # such a recording is at one position, which its last fix knows best
    placed[untimed] = placed[np.flatnonzero(np.roll(sequence.first, -1))][np.cumsum(sequence.first) - 1][untimed]
    kept = ~found.off_site & np.isin(found.floor, floors)
    targets[np.flatnonzero(chosen)[kept]] = placed[kept]
    return replace(data, targets=targets)


def with_places(data: Dataset) -> Dataset:
    """For validation, which measures no error here, but still trains the network and chooses the filter's weights."""
    data = data.with_places()
    if data.place.max() + 1 < MIN_PLACES:
        raise InputError("The scans were all taken within a few metres: walk the whole floor, and train again.")
    return data


def predicted_errors(method: Method[Any], data: Dataset, seed: int) -> HeldOut:
    """Fixes for made-up scans where the phones have been, which differ from the map as an unsurveyed site would."""
    grid_filter = map_method_of(method).filter
    site, radio_map, rng = grid_filter.site, grid_filter.map, np.random.default_rng(seed)
    truth = rng.choice(data.fingerprint_targets(), _PREDICTIONS)
    cells = radio_map.grid.nearest_to(truth)
    range_sd_m, rssi_sd_db = (prior.kernel.flattened().nugget_sd for prior in (RANGES, RSSI))
    expected = radio_map.mean[:, cells].T
    ranges_sd_m = np.hypot(range_sd_m, np.hypot(PRIOR_SD[0], PRIOR_SD[1] * expected))  # nothing has checked the fit
    values = rng.normal(expected, np.where(site.channels.modality == Modality.RTT, ranges_sd_m, rssi_sd_db))
    heard = rng.random(values.shape) < radio_map.detection_probability[:, cells].T
    no_wifi_scans = csr_array(np.zeros((len(cells), len(site.radios)), np.float32))
    found = grid_filter.locate_made_up(np.where(heard, values, np.nan), no_wifi_scans)
    found.off_site[:] = False  # they are noisier than the map expects, and withholding the worst would flatter it
    predicted = HeldOut.of(site, np.arange(len(cells)), truth, grid_filter.estimates(found))
    return replace(predicted, radius_m=predicted.radius_m / _RADIUS_MARGIN)

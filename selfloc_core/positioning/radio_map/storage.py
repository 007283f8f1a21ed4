"""A radio map as the named arrays of a model file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfloc_core.common.arrays import from_json_array, json_array, nest, unnest
from selfloc_core.common.checks import check_indices, check_numbers, require
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.radio_map.cell_grid import FINEST_PITCH_M, MIN_LOG_PRIOR, CellGrid
from selfloc_core.positioning.radio_map.mapping import RadioMap
from selfloc_core.positioning.radio_map.range_model import RangeModel
from selfloc_core.positioning.radio_map.rssi_map import (
    KNOT_FEATURES,
    RADIO_FEATURES,
    RssiMap,
    lattice,
    trained_rescorer,
)

_TINY = 1e-6


def map_to_arrays(radio_map: RadioMap) -> dict[str, NDArray[Any]]:
    grid = radio_map.grid
    return {
        "cells_m": grid.xy_m,
        "cell_floors": grid.floor,
        "log_prior": grid.log_prior,
        "pitch_m": np.array(grid.pitch_m),
        "range_models": json_array(
            [(floor, ap, range_model) for (floor, ap), range_model in radio_map.range_models.items()]
        ),
        "mean": radio_map.mean,
        "variance": radio_map.variance,
        "detection_probability": radio_map.detection_probability,
        "scan_noise": radio_map.scan_noise,
        **nest("rssi", radio_map.rssi.to_arrays()),
    }


def map_from_arrays(arrays: Mapping[str, NDArray[Any]], site: Site) -> RadioMap:
    check_numbers(arrays["cells_m"], (None, 2))
    require(arrays["cells_m"].dtype == np.float32)
    channels, cells = len(site.channels), len(arrays["cells_m"])
    check_indices(arrays["cell_floors"], (cells,), len(site.floors))
    check_numbers(arrays["log_prior"], (cells,), MIN_LOG_PRIOR, 0)
    check_numbers(arrays["pitch_m"], (), FINEST_PITCH_M)
    check_numbers(arrays["mean"], (channels, cells))
    check_numbers(arrays["variance"], (channels, cells), _TINY)
    check_numbers(arrays["detection_probability"], (channels, cells), _TINY, 1 - _TINY)
    check_numbers(arrays["scan_noise"], (2, channels), 0)
    grid = CellGrid(arrays["cells_m"], arrays["cell_floors"], arrays["log_prior"], float(arrays["pitch_m"]))
    range_models = {
        (floor, ap): range_model
        for floor, ap, range_model in from_json_array(arrays["range_models"], list[tuple[int, str, RangeModel]])
    }
    require(all(0 <= floor < len(site.floors) and ap in site.channels.rtt_column for floor, ap in range_models))
    return RadioMap(
        grid,
        range_models,
        arrays["mean"],
        arrays["variance"],
        arrays["detection_probability"],
        arrays["scan_noise"],
        _rssi_map(unnest("rssi", arrays), len(site.radios), len(site.floors), grid),
    )


def _rssi_map(arrays: Mapping[str, NDArray[Any]], radios: int, floors: int, grid: CellGrid) -> RssiMap:
    rssi = RssiMap.from_arrays(arrays)
    check_numbers(rssi.spacing_m, (), grid.pitch_m)
    check_numbers(rssi.weight, (radios,), _TINY, 1 / _TINY)
    check_numbers(rssi.floor_vote, (radios, floors))
    entries, knots = rssi.knot.size, len(lattice(grid, float(rssi.spacing_m))[0])
    check_numbers(rssi.peak_xy_m, (radios, 2))
    check_numbers(rssi.radio_xy_m, (floors, radios, 2), gaps=True)
    check_numbers(rssi.radio_features, (radios, RADIO_FEATURES))
    if entries or len(rssi.rescorer):
        check_numbers(rssi.bias, (knots,))
        check_numbers(rssi.knot_features, (knots, KNOT_FEATURES))
        check_numbers(rssi.rescorer, (len(rssi.rescorer), trained_rescorer().shape[1]))
    check_indices(rssi.first_entry, (radios + 1,), entries + 1)
    require(rssi.first_entry[0] == 0 and rssi.first_entry[-1] == entries and np.all(np.diff(rssi.first_entry) >= 0))
    require(rssi.knot.shape == rssi.detection.shape == rssi.strength.shape == (entries,))
    require(rssi.detection.dtype == rssi.strength.dtype == np.uint8)
    require(np.all(rssi.knot < knots))
    return rssi

"""Brings the contents of an older model file to the present format, in memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfloc_core.common.arrays import json_array, nest, unnest
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.radio_map.rssi_map import RssiMap
from selfloc_core.positioning.replay import compressed, fingerprints, replay_buffer, scans_from_arrays, scans_to_arrays

Arrays = dict[str, NDArray[Any]]


def _drop_tracks(arrays: Arrays) -> None:
    """Format 1 kept unlabelled scans, names and clock times in the buffer, and named an update's scans by a suffix."""
    if stored := unnest("replay", arrays):
        scans = scans_from_arrays(stored | {"readings": compressed(stored["readings"])})
        updates = scans.where(~scans.labelled & scans.rows["recording"].str.contains(r" after [0-9a-f]{8}$"))
        buffer = replay_buffer(scans) + fingerprints(updates, np.arange(len(updates)))
        arrays |= nest("replay", scans_to_arrays(buffer))


def _from_1_to_2(description: dict[str, Any], arrays: Arrays) -> None:
    _drop_tracks(arrays)
    site = description["site"]
    site["areas_wkt"], site["pins"] = site.pop("outlines_wkt"), site.pop("anchors")
    site["origins_m"] = [site.pop("origin_m")] * len(site["floors"])
    arrays["held_out.errors_m"] = np.linalg.norm(arrays["held_out.xy_m"] - arrays["held_out.true_xy_m"], axis=1)
    for name in unnest("held_out", arrays):
        arrays[f"held_out.0.{name}"] = arrays.pop(f"held_out.{name}")
    if "method.hearing" in arrays:
        arrays |= nest("method", _filter_arrays(arrays, len(site["floors"]), ranges=bool(site["channels"]["rtt"])))


def _filter_arrays(arrays: Arrays, floors: int, *, ranges: bool) -> Arrays:
    """Format 1 mapped every channel densely, and knew no steps."""
    weights = Weights._make([*arrays["method.weights"].tolist(), 0])
    return {
        "detection_probability": arrays.pop("method.hearing"),
        "range_models": arrays.pop("method.laws"),
        "scan_noise": np.zeros((2, len(arrays["method.mean"])), np.float32),
        **nest("rssi", RssiMap.empty(0, floors).to_arrays()),
        "weights": np.array([weights, weights._replace(network=0) if ranges else weights]),
        "step_factors": np.full((floors, 2), np.nan),
        "parameters": json_array(Parameters()._asdict()),
    }


MIGRATIONS = (_from_1_to_2,)

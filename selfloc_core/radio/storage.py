"""A radio map as the named arrays of a model file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfloc_core.arrays import from_json_array, json_array
from selfloc_core.radio.anchors import RangeLaw
from selfloc_core.radio.ground import Ground
from selfloc_core.radio.mapping import RadioMap


def map_to_arrays(radio_map: RadioMap) -> dict[str, NDArray[Any]]:
    ground = radio_map.ground
    return {
        "cells_m": ground.xy_m,
        "cell_floors": ground.floor,
        "log_prior": ground.log_prior,
        "pitch_m": np.array(ground.pitch_m),
        "laws": json_array([(floor, ap, law) for (floor, ap), law in radio_map.laws.items()]),
        "mean": radio_map.mean,
        "variance": radio_map.variance,
        "hearing": radio_map.hearing,
    }


def map_from_arrays(arrays: Mapping[str, NDArray[Any]]) -> RadioMap:
    ground = Ground(arrays["cells_m"], arrays["cell_floors"], arrays["log_prior"], float(arrays["pitch_m"]))
    laws = {(floor, ap): law for floor, ap, law in from_json_array(arrays["laws"], list[tuple[int, str, RangeLaw]])}
    return RadioMap(ground, laws, arrays["mean"], arrays["variance"], arrays["hearing"])

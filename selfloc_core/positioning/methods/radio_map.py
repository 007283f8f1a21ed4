"""A radio map of the site, and a Bayes filter that tracks phones over it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from selfloc_core.common.arrays import Floats, Ints, from_json_array, json_array
from selfloc_core.common.checks import check_numbers
from selfloc_core.common.progress import Report, Run, ignore
from selfloc_core.errors import InputError
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.estimates import Estimates, TrackState
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.features.stream import Lacking, Stream
from selfloc_core.positioning.filter.compiling import announcing_compilation
from selfloc_core.positioning.filter.grid_filter import GridFilter, Sequence
from selfloc_core.positioning.filter.network import Network
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.methods.fusion_weights import (
    ValidationSample,
    choose_weights,
    prior_weights,
    sharpened,
    validation_samples,
)
from selfloc_core.positioning.methods.method import FOLDS, MAX_WINDOW, Method, Settings
from selfloc_core.positioning.methods.pseudo_labels import Segments, learn_from_unlabelled
from selfloc_core.positioning.radio_map.cell_grid import CellGrid
from selfloc_core.positioning.radio_map.fingerprints import Fingerprints
from selfloc_core.positioning.radio_map.mapping import build_map, fit_range_models
from selfloc_core.positioning.radio_map.phone_offsets import fit_phone_offsets, levelled_strengths, without_offsets
from selfloc_core.positioning.radio_map.rssi_map import RssiMap
from selfloc_core.positioning.radio_map.storage import map_from_arrays, map_to_arrays
from selfloc_core.positioning.radio_map.stride import fit_step_factors

_MAX_WEIGHT = 1e3
_MAX_STEP_FACTOR = 10


class MapSettings(Settings, frozen=True):
    """Each switch takes one part away, to show what it adds."""

    residuals: bool = True
    unlabelled: bool = True
    tracking: bool = True


SettingsT = TypeVar("SettingsT", bound=MapSettings)


class MapMethod(Method[SettingsT]):
    stored: ClassVar[tuple[str, ...]] = ("phone_offsets",)
    validation_rounds = FOLDS
    estimates_radius = True
    filter: GridFilter
    network: Network | None = None

    def __init__(self, site: Site, settings: SettingsT) -> None:
        super().__init__(site, settings)
        self._samples: list[ValidationSample] = []
        self._samples_without_ranges: list[ValidationSample] = []

    @property
    def max_reckoning_s(self) -> float:
        return self.filter.parameters.max_reckoning_s * np.isfinite(self.filter.step_factors).any()

    def fit(self, data: Dataset, held_out: Dataset, run: Run) -> None:
        # The matrices are small, and more threads only wait for one another.
        with threadpool_limits(1, "blas"), announcing_compilation(run.report):
            self._fit(data, held_out, run)

    def _fit(self, data: Dataset, held_out: Dataset, run: Run) -> None:
        grid = CellGrid.under(self.site, data.fingerprint_targets(), walked=data.walked)
        self.phone_offsets = fit_phone_offsets(self.site, data, grid)
        data, held_out = (part.with_stream(self.without_offsets(part.stream)) for part in (data, held_out))
        self.filter = fitted = self._learn_map(data, grid)
        self.network = network = self.train_network(data, held_out, run)
        if len(held_out):
            self._samples += validation_samples(fitted, held_out, network, fitted.weights, ranged=True)
        if len(held_out) and self.site.channels.rssi:  # the sparse map alone needs none: its rescorer calibrates it
            unranged = held_out.with_stream(held_out.stream.without(Lacking.RTT))
            self._samples_without_ranges += validation_samples(
                fitted, unranged, network, fitted.weights_without_ranges, ranged=False
            )
        unranged_weights = choose_weights(self._samples_without_ranges, fitted.weights_without_ranges)
        self.filter = replace(
            fitted,
            weights=choose_weights(self._samples, fitted.weights),
            weights_without_ranges=sharpened(unranged_weights, self.site, walked=data.walked),
        )

    def train_network(self, data: Dataset, held_out: Dataset, run: Run) -> Network | None:
        """A subclass may train a network on the new map. It must not have seen `held_out`."""
        return None

    def without_offsets(self, stream: Stream) -> Stream:
        return without_offsets(stream, self.phone_offsets, self.site)

    def locate_batch(self, stream: Stream, rows: Ints, track: TrackState) -> Estimates:
        first, end = max(0, int(rows[0]) - MAX_WINDOW), int(rows[-1]) + 1
        part = self.without_offsets(stream if end - first == len(stream) else stream[first:end])
        return self.filter.locate(part, rows - first, track, self.network, tracking=self.settings.tracking)

    def smooth(self, stream: Stream, report: Report = ignore) -> Estimates:
        if not (self.settings.tracking and len(stream)):
            return super().smooth(stream, report)
        return self.filter.estimates(self.filter.smooth(Sequence.of(self.without_offsets(stream)), self.network))

    def calibrate(self, stream: Stream, track: TrackState, target: Floats) -> None:
        self.filter.calibrate(self.without_offsets(stream), track, target)

    def misplaced_pins(self) -> dict[str, float]:
        channels = self.site.channels
        return {
            channels.aps[channels.rtt_column[channel]]: math.dist(pin.xy_m, (model.x_m, model.y_m))
            for (floor, channel), model in self.filter.map.range_models.items()
            if (pin := self.site.pin(channel, floor)) and not model.pinned
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        fitted = self.filter
        constants = {
            "weights": np.array([fitted.weights, fitted.weights_without_ranges], np.float64),
            "step_factors": np.column_stack([fitted.step_factors.real, fitted.step_factors.imag]),
            "parameters": json_array(fitted.parameters._asdict()),
        }
        return super().arrays() | map_to_arrays(fitted.map) | constants

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().restore(arrays)
        check_numbers(arrays["weights"], (2, len(Weights())), 0, _MAX_WEIGHT)
        check_numbers(
            arrays["step_factors"], (len(self.site.floors), 2), -_MAX_STEP_FACTOR, _MAX_STEP_FACTOR, gaps=True
        )
        ranged, unranged = (Weights(*row) for row in arrays["weights"].tolist())
        named = from_json_array(arrays["parameters"], dict[str, float])
        parameters = msgspec.convert([named[name] for name in Parameters._fields], Parameters)
        radio_map, step_factors = map_from_arrays(arrays, self.site), arrays["step_factors"] @ (1, 1j)
        self.filter = GridFilter(self.site, radio_map, ranged, unranged, self.settings.window, step_factors, parameters)

    def check_stored(self) -> None:
        check_numbers(self.phone_offsets, (len(self.site.phones) + 1, 2))

    def _learn_map(self, data: Dataset, grid: CellGrid) -> GridFilter:
        site, settings, stream, rows = self.site, self.settings, data.stream, data.labelled_rows
        fingerprints = Fingerprints.surveyed(stream, rows, data.targets[rows])
        strengths = levelled_strengths(data)

        def rssi_map_on(cells: CellGrid) -> RssiMap:
            return RssiMap.fit(strengths, data.targets[rows], stream.recording[rows], cells, walked=data.walked)

        learns = settings.unlabelled and len(data.unlabelled_rows) and len(site.channels)
        first_grid = CellGrid.under(site, data.fingerprint_targets(), draft=True) if learns else grid
        range_models = fit_range_models(site, fingerprints)
        radio_map = build_map(site, first_grid, fingerprints, range_models, residuals=settings.residuals)
        weights = prior_weights(fingerprints.heard, site)
        radio_map = replace(radio_map, rssi=rssi_map_on(first_grid))
        fitted = GridFilter(site, radio_map, *weights, settings.window, fit_step_factors(data))
        if not learns:
            return fitted
        segments = Segments.of(stream, data.unlabelled_rows)
        radio_map = learn_from_unlabelled(fitted, fingerprints, segments, grid, residuals=settings.residuals)
        return replace(fitted, map=replace(radio_map, rssi=rssi_map_on(grid)))


class RadioMapMethod(MapMethod[MapSettings]):
    settings_type = MapSettings


def map_method_of(method: Method[Any]) -> MapMethod[Any]:
    if not isinstance(method, MapMethod):
        raise InputError("This model has no radio map: train selfloc or radio-map instead.")
    return method

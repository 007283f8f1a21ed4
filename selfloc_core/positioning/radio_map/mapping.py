"""From fingerprints to the readings that are expected in every cell."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from selfloc_core.common.arrays import Floats
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.radio_map.cell_grid import CellGrid
from selfloc_core.positioning.radio_map.fingerprints import Fingerprints
from selfloc_core.positioning.radio_map.gaussian_process import ChannelResiduals, Kernel, predict, tune_kernel
from selfloc_core.positioning.radio_map.range_model import RangeModel, Trend, fit_checked, range_trend, rssi_trend
from selfloc_core.positioning.radio_map.rssi_map import RssiMap
from selfloc_core.scans.channels import Modality

RangeModels = Mapping[tuple[int, str], RangeModel]  # by floor and RTT channel


@dataclass(frozen=True)
class FieldPrior:
    """How one modality varies over a floor."""

    modality: Modality
    kernel: Kernel  # before any data
    change_per_m: float  # turns the variance of a fingerprint's position into that of its value
    unmapped: tuple[float, float]  # the mean and variance on a floor where the channel was never heard

    def noise(self, fingerprints: Fingerprints) -> Floats:
        return 1 + fingerprints.variance_m2 / 2 * (self.change_per_m / self.kernel.nugget_sd) ** 2


RANGES = FieldPrior(Modality.RTT, Kernel(0.6, 2.0, 0.45), 1.0, (30.0, 20.0**2))
RSSI = FieldPrior(Modality.RSSI, Kernel(3.5, 4.0, 2.7), 1.0, (-90.0, 6.0**2))
_NEAR_M = 5.0  # the variance of a range grows in proportion to the range plus this
_MIN_RSSI_SD_DB = 1.0  # like a cell's own width for ranges, it remains however well the map fits
_DETECTION_LIMITS = (0.005, 0.97)
_DETECTION_PRIOR_COUNT = 0.3
_MIN_DETECTION_WIDTH_M = 2.0
_MAX_DETECTION_WIDTHS = 8
_SURROUNDINGS_M, _OUTSIDE_FROM_M = 15.0, 2.5
_MIN_OUTSIDE_PITCH_M, _MAX_OUTSIDE_CELLS = 1.5, 1500


@dataclass(frozen=True, eq=False)
class RadioMap:
    """The tables are (channels, cells)."""

    grid: CellGrid
    range_models: RangeModels
    mean: Floats
    variance: Floats
    detection_probability: Floats
    scan_noise: Floats  # (2, channels): the mean and variance of one scan's difference from its fingerprint
    rssi: RssiMap  # of the radios

    def surroundings(self, site: Site) -> "RadioMap":
        """A coarse map of the ranges around the site, from the range models alone."""
        floors, parts = {floor for floor, _ in self.range_models}, [np.zeros((0, 3))]
        spans_m = [np.ptp(self.grid.xy_m[self.grid.floor == floor], axis=0) + 2 * _SURROUNDINGS_M for floor in floors]
        pitch_m = max(_MIN_OUTSIDE_PITCH_M, float(np.prod(spans_m, axis=-1).sum() / _MAX_OUTSIDE_CELLS) ** 0.5)
        for floor in floors & set(self.grid.floor.tolist()):
            cells = KDTree(self.grid.xy_m[self.grid.floor == floor])
            xs, ys = map(np.arange, cells.mins - _SURROUNDINGS_M, cells.maxes + _SURROUNDINGS_M, (pitch_m, pitch_m))
            xy_m = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
            xy_m = xy_m[np.isinf(cells.query(xy_m, distance_upper_bound=_OUTSIDE_FROM_M)[0])]
            parts.append(np.column_stack([xy_m, np.full(len(xy_m), floor)]))
        where = np.vstack(parts)
        grid = CellGrid(where[:, :2], where[:, 2].astype(np.intp), np.zeros(len(where)), pitch_m)
        return map_from_models(site, grid, self.range_models)

    def coarsened(self) -> "RadioMap":
        """With a cell for each block of the grid, which expects whatever any part of that block does."""
        grid = self.grid
        mean = grid.block_means(self.mean)
        variance = grid.block_means(self.variance + (self.mean - mean[:, grid.block]) ** 2)
        detected = grid.block_means(self.detection_probability)
        return replace(self, grid=grid.coarsened(), mean=mean, variance=variance, detection_probability=detected)


def variance_growth(range_m: Floats, reference_m: float) -> Floats:
    """The variance of each range, as a multiple of that of the reference range."""
    return (np.maximum(range_m, 0) + _NEAR_M) / (max(reference_m, 0) + _NEAR_M)


def map_from_models(site: Site, grid: CellGrid, range_models: RangeModels) -> RadioMap:
    """What the ranges would be with no survey at all."""
    channels = site.channels
    mean, variance = (np.full((len(channels), len(grid)), value) for value in RANGES.unmapped)
    for (floor, ap), model in range_models.items():
        here = channels.rtt_column[ap], grid.floor == floor
        mean[here] = model.expected_m(grid.xy_m[here[1]])
        variance[here] = RANGES.kernel.flattened().nugget_sd ** 2 + grid.pitch_m**2 / 6
    detected, no_noise = np.full(mean.shape, 0.5), np.zeros((2, len(channels)))
    return RadioMap(
        grid, range_models, mean, variance, detected, no_noise, RssiMap.empty(len(site.radios), len(site.floors))
    )


def fit_range_models(site: Site, fingerprints: Fingerprints, start: RangeModels | None = None) -> RangeModels:
    range_models = {}
    xy_m, weights = fingerprints.targets[:, :2], RANGES.noise(fingerprints) ** -0.5
    for floor in np.unique(fingerprints.floor).tolist():
        for column, ap in enumerate(site.channels.rtt):
            at = (fingerprints.floor == floor) & (fingerprints.heard[:, column] > 0)
            if at.any():
                ranges_m, earlier = fingerprints.values[at, column], (start or {}).get((floor, ap))
                range_models[floor, ap] = fit_checked(xy_m[at], ranges_m, site.pin(ap, floor), weights[at], earlier)
    return range_models


def build_map(
    site: Site, grid: CellGrid, fingerprints: Fingerprints, range_models: RangeModels, *, residuals: bool = True
) -> RadioMap:
    """With `residuals` off, the map is the propagation models alone, which no single fingerprint can bend."""
    channels = site.channels
    mean, variance, detection_probability = np.empty((3, len(channels), len(grid)), np.float32)
    for number in np.unique(grid.floor).tolist() if len(channels) else ():
        cells = grid.floor == number
        floor = _Floor(grid.xy_m[cells], fingerprints[fingerprints.floor == number])
        detection_probability[:, cells] = floor.detection_probability()
        by_ap = {
            channels.aps[channels.rtt_column[name]]: range_model
            for (at, name), range_model in range_models.items()
            if at == number
        }
        for prior, columns in ((RANGES, channels.rtt_column), (RSSI, channels.rssi_column)):
            table = np.ix_(channels.modality == prior.modality, cells)
            known = {column: range_models.get((number, name), by_ap.get(name)) for name, column in columns.items()}
            mean[table], variance[table] = floor.values(prior, known, residuals)
    variance += channels.by_modality(grid.pitch_m**2 / 6, _MIN_RSSI_SD_DB**2)[:, None].astype(np.float32)
    return RadioMap(
        grid,
        range_models,
        mean,
        variance,
        detection_probability,
        fingerprints.scan_noise(),
        RssiMap.empty(len(site.radios), len(site.floors)),
    )


class _Floor:
    def __init__(self, cells_m: Floats, fingerprints: Fingerprints) -> None:
        self._cells_m, self._fingerprints, self._xy_m = cells_m, fingerprints, fingerprints.targets[:, :2]
        self._to_cells_m = cdist(self._xy_m, cells_m).astype(np.float32)

    def values(self, prior: FieldPrior, range_models: Mapping[int, RangeModel | None], residuals: bool) -> Floats:
        """(2, channels, cells): the mean and variance of the channels whose columns `range_models` lists."""
        tables = np.empty((2, len(range_models), len(self._cells_m)))
        tables[0], tables[1] = prior.unmapped
        heard = {column: np.flatnonzero(self._fingerprints.heard[:, column]) for column in range_models}
        misfits = {
            column: self._misfit(prior, column, range_models[column]) for column in range_models if len(heard[column])
        }
        kernel = tune_kernel(list(misfits.values()), prior.kernel) if residuals else prior.kernel.flattened()
        covariance = kernel.covariance(self._to_cells_m)
        for row, column in enumerate(range_models):
            if column in misfits:
                typical = float(np.median(self._fingerprints.values[heard[column], column]))
                trend = _trend(prior, range_models[column], self._cells_m, typical)
                known = misfits.pop(column)  # its table of distances is large, and must not outlive this round
                correction, variance = predict(known, kernel, covariance[heard[column]], trend.scaled_jacobian)
                mean = trend.expected + correction
                if prior.modality == Modality.RTT:
                    variance *= variance_growth(mean, typical)
                tables[:, row] = mean, variance
        return tables

    def detection_probability(self) -> Floats:
        """(channels, cells): the share of scans that heard each channel, averaged around each cell."""
        fingerprints = self._fingerprints
        third_nearest_m = np.sort(cdist(self._xy_m, self._xy_m), axis=1)[:, :4].max(axis=1)
        width_m = max(_MIN_DETECTION_WIDTH_M, float(np.median(third_nearest_m)))
        nearness = np.exp(-0.5 * np.minimum(self._to_cells_m / width_m, _MAX_DETECTION_WIDTHS) ** 2)
        asked = fingerprints.asked > 0
        share = asked * fingerprints.heard / np.maximum(fingerprints.asked, 1)
        overall = share.sum(axis=0) / np.maximum(asked.sum(axis=0), 1)
        nearby = share.T @ nearness + _DETECTION_PRIOR_COUNT * overall[:, None]
        return (nearby / (asked.T @ nearness + _DETECTION_PRIOR_COUNT)).clip(*_DETECTION_LIMITS)

    def _misfit(self, prior: FieldPrior, column: int, range_model: RangeModel | None) -> ChannelResiduals:
        at = np.flatnonzero(self._fingerprints.heard[:, column])
        values = self._fingerprints.values[at, column]
        trend = _trend(prior, range_model, self._xy_m[at], float(np.median(values)))
        noise = prior.noise(self._fingerprints)[at]
        return ChannelResiduals(values - trend.expected, self._xy_m[at], trend.scaled_jacobian, noise)


def _trend(prior: FieldPrior, range_model: RangeModel | None, xy_m: Floats, typical: float) -> Trend:
    return (
        range_trend(range_model, xy_m)
        if prior.modality == Modality.RTT and range_model
        else rssi_trend(range_model, xy_m, typical)
    )

"""Chooses how much each measurement model counts, on places that the radio map has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from selfloc_core.common.arrays import Floats
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.filter.grid_filter import GridFilter
from selfloc_core.positioning.filter.network import Network
from selfloc_core.positioning.filter.parameters import Weights
from selfloc_core.scans.channels import Modality

_PRIOR_LOG_SD = 0.25
_DISTINCT_RADIOS = 10
_BESIDE_RANGES = 0.3
_MAX_SAMPLES_PER_FOLD = 40
_KEPT_CELLS = 1500
_DENSE_MAP_SHARPENING, _SPARSE_MAP_SHARPENING = (3.0, 1.5), (1.6, 1.1)  # for a survey of walks, and one of points


@dataclass(frozen=True, eq=False)
class ValidationSample:
    """One held-out place, on the cells that are worth keeping. The true cell is the first."""

    log_likelihoods: Floats  # (measurement models, cells), in the order of `Weights`
    log_prior: Floats


def validation_samples(
    grid_filter: GridFilter, held_out: Dataset, network: Network | None, prior: Weights, *, ranged: bool
) -> list[ValidationSample]:
    """From the scans that have ranges, or from those that have none."""
    grid, stream = grid_filter.map.grid, held_out.stream
    rows = held_out.one_row_per_place(age=grid_filter.window - 1)
    rows = rows[stream.has_ranges[rows] == ranged]
    if not len(rows := np.sort(rows[:: 1 + len(rows) // _MAX_SAMPLES_PER_FOLD])):
        return []
    same_position = np.all(
        held_out.targets[stream.window_rows(rows, grid_filter.window)] == held_out.targets[rows, None], 2
    )
    counts = np.minimum(same_position.sum(axis=1), stream.age[rows] + 1)
    samples, every = [], grid_filter.log_likelihoods(stream, rows, counts, network)
    for log_likelihoods, true in zip(every, grid.nearest_to(held_out.targets[rows]), strict=True):
        log_posterior = np.array(prior) @ log_likelihoods + grid.log_prior
        log_posterior[true] = np.inf
        kept = np.argsort(-log_posterior)[:_KEPT_CELLS]
        samples.append(ValidationSample(log_likelihoods[:, kept], grid.log_prior[kept]))
    return samples


def prior_weights(heard: Floats, site: Site) -> tuple[Weights, Weights]:
    """With ranges and without, given (fingerprints, channels) counts of scans.

    Where many channels are heard, many are the same radio again. A network that has learned from ranges needs them.
    """
    per_scan = (np.count_nonzero(heard[:, site.channels.columns(modality)]) / len(heard) for modality in Modality)
    ranges, rssi = (min(1, (_DISTINCT_RADIOS / max(count, 1)) ** 0.5) for count in per_scan)
    few = Weights()
    ranged = few._replace(ranges=few.ranges * ranges, rssi=few.rssi * rssi, detection=few.detection * rssi)
    unranged = ranged._replace(ranges=0, network=0 if site.channels.rtt else few.network)
    only_in_rssi_map = len(site.aps) > len(set(site.channels.aps))
    return ranged._replace(wifi_scan=few.wifi_scan * _BESIDE_RANGES * only_in_rssi_map), unranged


def choose_weights(samples: Sequence[ValidationSample], prior: Weights) -> Weights:
    """The weights under which the true cells are likeliest, drawn toward the prior ones when samples are few."""
    if not samples:
        return prior
    cells = max(len(sample.log_prior) for sample in samples)
    log_likelihoods = np.array([np.pad(s.log_likelihoods, [(0, 0), (0, cells - len(s.log_prior))]) for s in samples])
    log_prior = np.array([np.pad(s.log_prior, (0, cells - len(s.log_prior)), constant_values=-np.inf) for s in samples])

    def cost(steps: Floats) -> tuple[float, Floats]:
        weights = (np.exp(steps) * prior).astype(np.float32)
        logits = weights @ log_likelihoods + log_prior
        posterior = softmax(logits, axis=1)
        surprise = logits.max(axis=1) - np.log(posterior.max(axis=1)) - logits[:, 0]
        slope = (log_likelihoods @ posterior[..., None])[..., 0] - log_likelihoods[..., 0]
        total = surprise.sum(dtype=np.float64) + steps @ steps / (2 * _PRIOR_LOG_SD**2)
        return total, slope.sum(axis=0) * weights + steps / _PRIOR_LOG_SD**2

    found = minimize(cost, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"maxfun": 15, "ftol": 1e-4})
    return Weights(*(np.exp(found.x) * prior).tolist())


def sharpened(weights: Weights, site: Site, *, walked: bool) -> Weights:
    """For a phone that cannot range. The likeliest weights leave its posterior so wide that the median strays from
    the mode. Larger ones give better fixes, and the radius is calibrated anyway.
    """
    of_walks, of_points = _DENSE_MAP_SHARPENING if site.channels.rssi else _SPARSE_MAP_SHARPENING
    return Weights._make(np.multiply(weights, of_walks if walked else of_points).tolist())

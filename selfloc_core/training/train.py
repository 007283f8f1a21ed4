"""Fits a method, measures it on places that it has not seen, and then lets it learn those too."""

import hashlib
from typing import Any

import numpy as np

from selfloc_core.arrays import Floats, Ints
from selfloc_core.errors import InputError
from selfloc_core.methods.method import Method
from selfloc_core.methods.registry import method_class
from selfloc_core.model.model import Model, Provenance, place_on_site
from selfloc_core.training.dataset import Dataset
from selfloc_core.training.material import Material, recording_digests
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.progress import Progress, Report, Run, ignore

FOLDS = 6
LEAST_PLACES = 3
_COVERAGE = 0.9
_MOST_ROWS_PER_FOLD = 500


def train(material: Material, options: TrainingOptions, report: Report = ignore) -> Model:
    settings = options.method_settings()
    site = material.site(options)
    data = Dataset.of(material.scans, site)
    method = method_class(options.method)(site, settings)
    run = Run(options.seed, report)

    folds = _deal_places(data, options.seed)[: method.validation_rounds]
    trials = []
    for number, places in enumerate(folds, 1):
        trials.append(_hold_out(method, data, places, run))
        report(Progress("Validating", number, len(folds), held_out_error_m=float(_errors_m(np.vstack(trials)).mean())))
    held_out = np.vstack(trials)
    method.refit(data, run)

    data_sha256 = hashlib.sha256(data.stream.signals.tobytes() + data.targets.tobytes()).hexdigest()
    provenance = Provenance(options.method, options.seed, data_sha256, material.simulated)
    seen = np.unique(recording_digests(material.scans, site.channels))
    return Model(site, method, provenance, _radius_m(held_out), seen, held_out)


def _deal_places(data: Dataset, seed: int) -> list[Ints]:
    places = np.unique(data.place[data.labelled_rows])
    if len(places) < LEAST_PLACES:
        raise InputError(f"Training needs {LEAST_PLACES} labelled points, and the survey has {len(places)}: add more.")
    return list(np.array_split(np.random.default_rng(seed).permutation(places), min(FOLDS, len(places))))


def _hold_out(method: Method[Any], data: Dataset, places: Ints, run: Run) -> Floats:
    """Returns rows as in `Model.held_out`."""
    hidden = np.isin(data.place, places)
    held_out = data.where(hidden)
    method.fit(data.where(~hidden), held_out, run)
    rows = held_out.labelled_rows
    rows = rows[:: -(-len(rows) // _MOST_ROWS_PER_FOLD)]
    truth = held_out.targets[rows]
    estimate = place_on_site(method.site, method.estimate(held_out.stream, rows))
    return np.column_stack(
        [held_out.place[rows], truth[:, :2] + method.site.origin_m, truth[:, 2:].argmax(1), *estimate]
    )


def _errors_m(held_out: Floats) -> Floats:
    return np.hypot(*(held_out[:, 4:6] - held_out[:, 1:3]).T)


def _radius_m(held_out: Floats) -> float:
    # Scans at one place err together, so the sample is as small as the number of places: widen as conformal
    # prediction does.
    places = len(np.unique(held_out[:, 0]))
    return float(np.quantile(_errors_m(held_out), min(1, _COVERAGE * (1 + 1 / places))))

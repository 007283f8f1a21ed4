"""Fits a method, measures it on places that it has not seen, and then lets it learn those too."""

import hashlib

import numpy as np

from selfloc_core.common.progress import Progress, Report, Run, ignore
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.limits import check_fingerprints
from selfloc_core.positioning.features.stream import Lacking
from selfloc_core.positioning.methods.registry import method_class, method_entry
from selfloc_core.positioning.model import Model, Provenance
from selfloc_core.positioning.replay import replay_buffer
from selfloc_core.scans.batch import recording_digests
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.training_data import TrainingData
from selfloc_core.training.validation import MIN_PLACES, validate

_VALIDATION_SHARE = 0.75  # of the time


def train(training_data: TrainingData, options: TrainingOptions, report: Report = ignore) -> Model:
    settings = options.method_settings()
    site = training_data.site(options)
    data = Dataset.of(training_data.scans, site)
    method = method_class(options.method)(site, settings)
    if method.max_fingerprints:
        check_fingerprints(len(data.fingerprint_targets()), method.max_fingerprints, options.method)
    run = Run(options.seed, report)

    if from_pins := [
        site.floors.index(floor) for floor in training_data.floors_from_pins(options) if floor in site.floors
    ]:
        from selfloc_core.training import pins  # which loads numba

        report(Progress("Placing the scans", 0, 1))
        data = pins.placed_by_pins(data, from_pins, settings.window)
    measured = not from_pins or len(np.unique(data.place[data.place >= 0])) >= MIN_PLACES
    validation = validate(method, data if measured else pins.with_places(data), run.part(0, _VALIDATION_SHARE))
    method.refit(data, run.part(_VALIDATION_SHARE, 1))
    if not measured:
        validation[Lacking.NOTHING] = pins.predicted_errors(method, data, run.seed)

    learned = (data.stream.signals, data.stream.strengths.data, data.targets)
    data_sha256 = hashlib.sha256(b"".join(part.tobytes() for part in learned)).hexdigest()
    return Model(
        site,
        method,
        Provenance(options.method, options.seed, options.signals, data_sha256, training_data.simulated, measured),
        validation,
        np.unique(recording_digests(training_data.scans)),
        replay_buffer(training_data.scans) if method_entry(options.method).maps else None,
    )

"""Runs one study, and writes its table and its figure."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from selfloc_core.common.files import replacing
from selfloc_core.common.progress import Progress, Report, ignore
from selfloc_core.errors import InputError
from selfloc_core.evaluation.evaluate import Basis, Evaluation, score
from selfloc_core.experiments.catalogue import STUDIES, Preset, Study
from selfloc_core.experiments.conditions import Condition
from selfloc_core.experiments.model_store import ModelStore
from selfloc_core.experiments.studies import StudyDesigns
from selfloc_core.positioning.file import read_model
from selfloc_core.positioning.model import Model
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.places import place_numbers
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.writing import write_table
from selfloc_core.training.training_data import TrainingData

_TEST_SHARE = 0.2
_TIMED_SCANS = 200
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7")  # Okabe and Ito's, safe for colour blindness
_AXIS_LABELS = {"median_m": "median error (m)", "fix_ms": "time per fix (ms)"}


@dataclass(frozen=True)
class Experiment:
    study: str
    folder: Path
    preset: Preset = Preset.REDUCED
    seeds: int = 3
    workers: int | None = None  # None: one per core
    settings: Mapping[str, Any] = field(default_factory=dict)


def run_experiment(survey: Survey, experiment: Experiment, report: Report = ignore) -> pd.DataFrame:
    """Returns the study's headline figure by series and value, as a mean and a deviation over the seeds."""
    if experiment.study not in STUDIES:
        raise InputError(f"There is no study {experiment.study!r}: choose one of {', '.join(STUDIES)}.")
    study = STUDIES[experiment.study]
    data, test = _split(survey)
    designs = StudyDesigns(data.scans, test, experiment.preset, experiment.settings)
    design: list[Condition] = list(getattr(designs, experiment.study)())
    conditions = [condition.with_seed(seed) for seed in range(experiment.seeds) for condition in design]

    store = ModelStore(experiment.folder / "models", data)
    store.train_missing([condition.recipe for condition in conditions], experiment.workers, report)
    rows = []
    for condition in conditions:
        rows.append(_measure(read_model(store.path(condition.recipe)), condition, data, test, study.timed))
        report(Progress("Testing models", len(rows), len(conditions)))
    results = pd.DataFrame(rows)
    write_table(results, experiment.folder / f"{experiment.study}.csv")

    measure = "fix_ms" if study.timed else "median_m"
    note = f"{experiment.preset} preset, {experiment.seeds} seeds" + (", simulated site" if survey.simulated else "")
    draw_figure(results, measure, study, note, experiment.folder / f"{experiment.study}.png")
    by_condition = results.groupby(["series", "value"], sort=False)[measure]
    return by_condition.agg(["mean", "std"]).set_axis([measure, "deviation"], axis=1).reset_index()


def _split(survey: Survey) -> tuple[TrainingData, Scans]:
    """The survey's test recordings or, if it has none, a fixed fifth of its places."""
    data, test = TrainingData.of(survey), load_scans(survey, (Role.TEST,))
    data.require_labels()
    if test.labelled.any():
        return data, test
    place = place_numbers(data.scans)
    places = np.random.default_rng(0).permutation(place.max() + 1)
    hidden = np.isin(place, places[: max(1, round(_TEST_SHARE * len(places)))])
    return replace(data, scans=data.scans.where(~hidden)), data.scans.where(hidden)


def _measure(model: Model, condition: Condition, data: TrainingData, test: Scans, timed: bool) -> dict[str, object]:
    seed = condition.recipe.options.seed
    scans = condition.perturbation.test_scans(test, seed)
    places = place_numbers(condition.recipe.training_scans(data.scans))
    row: dict[str, object] = {"series": condition.series, "value": condition.value, "seed": seed}
    row |= {"labelled_places": places.max() + 1, "labelled_scans": np.sum(places >= 0)}
    row |= Evaluation(Basis.TEST, score(model, scans)).overall.as_dict()
    return row | {"fix_ms": _median_fix_ms(model, scans)} if timed else row


def _median_fix_ms(model: Model, scans: Scans) -> float:
    tracker, seconds = model.tracker(), []
    for scan in islice(scans, _TIMED_SCANS):
        started = time.perf_counter()
        tracker.observe(scan)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds))


def draw_figure(results: pd.DataFrame, measure: str, study: Study, note: str, path: Path) -> None:
    """Bars for the mean over the seeds, with a whisker of one standard deviation."""
    values, series = results["value"].unique(), results["series"].unique()
    figure = Figure(figsize=(max(6.5, 0.95 * len(values)), 4.2), dpi=120, layout="constrained")
    axes = figure.subplots()
    width = 0.8 / len(series)
    for number, name in enumerate(series):
        seeds = results[results["series"] == name].groupby("value")[measure].agg(["mean", "std"]).reindex(values)
        at = np.arange(len(values)) + (number - (len(series) - 1) / 2) * width
        colour = _COLOURS[number % len(_COLOURS)]
        axes.bar(at, seeds["mean"], width, yerr=seeds["std"], capsize=2, color=colour, label=name)
    axes.set_xticks(range(len(values)), values, fontsize="small", parse_math=False)
    axes.set(title=f"{study.title}\n{note}; whiskers: ±1 SD", xlabel=study.varies, ylabel=_AXIS_LABELS[measure])
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", alpha=0.3)
    for label in figure.legend(
        loc="outside lower center", ncols=3 if len(series) == 3 else 2, frameon=False
    ).get_texts():
        label.set_parse_math(False)
    with replacing(path) as scratch:
        figure.savefig(scratch)

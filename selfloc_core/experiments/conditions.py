"""One condition of a study: how a model is trained, and how it is then tested."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from selfloc_core.scans.batch import Scans
from selfloc_core.scans.places import place_numbers
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.validation import MIN_PLACES


class LabelUnit(StrEnum):
    """Withholding the labels of scans saves no work, since every point must still be found on the plan."""

    POINTS = "points"
    SCANS = "scans"


@dataclass(frozen=True)
class Recipe:
    options: TrainingOptions
    label_share: float = 1.0
    labels_by: LabelUnit = LabelUnit.POINTS
    cell_m: float | None = None  # labels are moved to the centres of cells of this size
    phone: str | None = None

    def training_scans(self, scans: Scans) -> Scans:
        """Scans that lose their label stay, as unlabelled data."""
        if self.phone is not None:
            scans = scans.where(scans.rows["device"] == self.phone)
        xy_m = scans.xy_m if self.cell_m is None else (np.floor(scans.xy_m / self.cell_m) + 0.5) * self.cell_m
        units = place_numbers(scans) if self.labels_by == LabelUnit.POINTS else np.arange(len(scans))
        shuffled = np.random.default_rng(self.options.seed).permutation(np.unique(units[scans.labelled]))
        kept = np.isin(units, shuffled[: max(MIN_PLACES, round(self.label_share * len(shuffled)))])
        return scans.assign(x=np.where(kept, xy_m[:, 0], np.nan), y=np.where(kept, xy_m[:, 1], np.nan))


@dataclass(frozen=True)
class Perturbation:
    phone: str | None = None
    aps: int | None = None  # each test recording hears a random set of this many APs
    range_offset_m: float = 0.0
    rssi_offset_db: float = 0.0

    def test_scans(self, scans: Scans, seed: int) -> Scans:
        if self.phone is not None:
            scans = scans.where(scans.rows["device"] == self.phone)
        readings = scans.readings.copy()
        readings["range_m"] += self.range_offset_m
        readings["rssi_dbm"] += self.rssi_offset_db
        if self.aps is not None:
            recording, names = scans.rows["recording"].factorize()
            draws = np.random.default_rng(seed).random((len(names), len(scans.aps)))
            ranks = np.where(scans.times_heard > 0, draws, np.inf).argsort(axis=1).argsort(axis=1)
            removed = ranks[recording[scans.scan_of_reading], readings["ap"]] >= self.aps
            readings["range_m"][removed] = readings["rssi_dbm"][removed] = np.nan
        return replace(scans, readings=readings)


@dataclass(frozen=True)
class Condition:
    series: str
    value: str
    recipe: Recipe
    perturbation: Perturbation = field(default_factory=Perturbation)

    def with_seed(self, seed: int) -> "Condition":
        return replace(self, recipe=replace(self.recipe, options=replace(self.recipe.options, seed=seed)))

"""Measures a method on places that it has not seen."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from selfloc_core.arrays import Floats, Ints
from selfloc_core.errors import InputError
from selfloc_core.methods.method import Method
from selfloc_core.model.checks import check_indices, check_numbers
from selfloc_core.training.dataset import Dataset
from selfloc_core.training.progress import Progress, Run

LEAST_PLACES = 3
_FOLDS = 6
_ENOUGH_PLACES = 150
_MOST_ROWS_PER_FOLD = 500
_COVERAGE = 0.92  # for 0.9 in use: held-out places share their day and their surveyor with the training data
_PRIOR_PLACES = 8


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A fix for each of some scans, from a model that had not seen the scan's place. Positions are the survey's."""

    place: Ints
    true_xy_m: Floats
    true_floor: Ints
    xy_m: Floats
    floor: Ints
    radius_m: Floats  # the method's own, before calibration

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def check(self, floors: int) -> None:
        """Raises ValueError if it cannot have come from `validate`."""
        check_indices(self.place, (None,), np.iinfo(np.int32).max)
        for floor, xy_m in ((self.true_floor, self.true_xy_m), (self.floor, self.xy_m)):
            check_indices(floor, self.place.shape, floors)
            check_numbers(xy_m, (len(self.place), 2))
        check_numbers(self.radius_m, self.place.shape, 0, np.inf)

    @property
    def errors_m(self) -> Floats:
        return np.hypot(*(self.xy_m - self.true_xy_m).T)

    def radius_scale(self, *, near_one: bool) -> float:
        """What the method's radius must be multiplied by, to hold the true position 9 times in 10.

        A method that knows its own doubt is believed until enough places say otherwise.
        """
        places = len(np.unique(self.place))
        needed = (self.errors_m / self.radius_m)[np.isfinite(self.radius_m)]
        scale = float(np.quantile(needed, coverage_for(places))) if len(needed) else 1.0
        return scale ** (places / (places + _PRIOR_PLACES)) if near_one else scale


def coverage_for(places: int) -> float:
    """The quantile of held-out errors to take as the radius. Scans at one place err together, so it rises if few."""
    return min(1, _COVERAGE * (1 + 0.5 / places))


def validate(method: Method[Any], data: Dataset, run: Run) -> HeldOut:
    places = np.unique(data.place[data.labelled_rows])
    if len(places) < LEAST_PLACES:
        raise InputError(f"Training needs {LEAST_PLACES} labelled points, and the survey has {len(places)}: add more.")
    folds = np.array_split(np.random.default_rng(run.seed).permutation(places), min(_FOLDS, len(places)))
    folds = folds[: min(method.validation_rounds, -(-_ENOUGH_PLACES // len(folds[0])))]
    parts = []
    for fold in folds:
        parts.append(_hold_out(method, data, fold, run))
        error_m = float(HeldOut.joined(parts).errors_m.mean())
        run.report(Progress("Validating", len(parts), len(folds), held_out_error_m=error_m))
    return HeldOut.joined(parts)


def _hold_out(method: Method[Any], data: Dataset, places: Ints, run: Run) -> HeldOut:
    hidden = np.isin(data.place, places)
    held_out, site = data.where(hidden), method.site
    method.fit(data.where(~hidden), held_out, run)
    rows = held_out.sample(held_out.labelled_rows, _MOST_ROWS_PER_FOLD)
    truth, estimates = held_out.targets[rows], method.follow(held_out.stream, rows)
    true_xy_m, true_floor = truth[:, :2] + site.origin_m, truth[:, 2:].argmax(axis=1)
    return HeldOut(held_out.place[rows], true_xy_m, true_floor, *site.positions(estimates.targets), estimates.radius_m)

"""Measures a model's errors. An error on data that the model learned from is never reported."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from selfloc_core.evaluation.grouping import Grouping
from selfloc_core.evaluation.statistics import Statistics
from selfloc_core.model.model import Model
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.digests import recording_digests
from selfloc_core.scans.places import place_numbers
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.training.progress import Report, ignore


class Basis(StrEnum):
    TEST = "test points"
    HELD_OUT = "points held out during training"


@dataclass(frozen=True, eq=False)
class Evaluation:
    basis: Basis
    scans: pd.DataFrame  # a row per scan: place, device, floor, x, y, fix_floor, fix_x, fix_y, radius
    seen_in_training: int = 0  # test scans that were left out because the model learned from them

    @property
    def errors_m(self) -> pd.Series:
        return ((self.scans["fix_x"] - self.scans["x"]) ** 2 + (self.scans["fix_y"] - self.scans["y"]) ** 2) ** 0.5

    @property
    def overall(self) -> Statistics:
        return Statistics.of(self.errors_m)

    @property
    def points(self) -> int:
        return self.scans["place"].nunique()

    @property
    def covered(self) -> float:
        """The share of fixes whose radius holds the true position."""
        return float((self.errors_m <= self.scans["radius"])[self.scans["fix_x"].notna()].mean())

    @property
    def right_floor(self) -> float | None:
        """The share of fixes on the right floor, where there is more than one to choose from."""
        known = self.scans[(self.scans["floor"] != "") & self.scans["fix_floor"].notna()]
        floors = set(known["floor"]) | set(known["fix_floor"])
        return float((known["floor"] == known["fix_floor"]).mean()) if len(floors) > 1 else None

    def by(self, grouping: Grouping) -> pd.DataFrame:
        """A row per group: what names it (`floor`, `x` and `y` for a point), then the fields of `Statistics`."""
        key = {Grouping.POINT: "place", Grouping.PHONE: "device", Grouping.FLOOR: "floor"}[grouping]
        errors = self.errors_m.groupby(self.scans[key])
        figures = pd.DataFrame.from_dict({name: Statistics.of(e).as_dict() for name, e in errors}, orient="index")
        if grouping != Grouping.POINT:
            return figures.reset_index(names=grouping.value)
        spots = self.scans.groupby(key).agg({"floor": "first", "x": "mean", "y": "mean"})
        return spots.join(figures).reset_index(drop=True)


def evaluate(model: Model, survey: Survey, report: Report = ignore) -> Evaluation:
    """On the survey's test recordings or, failing those, on the places that were held out during training."""
    test = load_scans(survey, (Role.TEST,))
    digests = recording_digests(test)
    seen = np.isin(digests, model.seen_recordings) & (digests != 0)  # all recordings that heard nothing are alike
    unseen = test.where(~seen)
    if unseen.labelled.any():
        return Evaluation(Basis.TEST, score(model, unseen, report), int(seen.sum()))
    return Evaluation(Basis.HELD_OUT, _held_out_scans(model), int(seen.sum()))


def score(model: Model, scans: Scans, report: Report = ignore) -> pd.DataFrame:
    """Rows as in `Evaluation.scans`. Each fix draws on earlier scans of its recording, as it would live."""
    fixes = model.locate_scans(scans, report).rename(columns={"x": "fix_x", "y": "fix_y", "floor": "fix_floor"})
    truth = scans.rows[["device", "floor", "x", "y"]].assign(place=place_numbers(scans))
    return truth.join(fixes)[scans.labelled].reset_index(drop=True)


def _held_out_scans(model: Model) -> pd.DataFrame:
    held_out, floors = model.held_out, np.array(model.site.floors)
    (x, y), (fix_x, fix_y) = held_out.true_xy_m.T, held_out.xy_m.T
    truth = {"place": held_out.place, "device": "", "floor": floors[held_out.true_floor], "x": x, "y": y}
    fixes = {"fix_floor": floors[held_out.floor], "fix_x": fix_x, "fix_y": fix_y}
    return pd.DataFrame(truth | fixes | {"radius": model.calibrated_m(held_out.radius_m)})

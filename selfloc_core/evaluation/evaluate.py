"""Measures a model's errors. An error on data that the model learned from is never reported."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.common.names import natural_key
from selfloc_core.common.progress import Report, ignore
from selfloc_core.evaluation.grouping import Grouping
from selfloc_core.evaluation.overlap import overlap, overlap_note
from selfloc_core.evaluation.rooms import RoomResults, with_zones
from selfloc_core.positioning.features.stream import Lacking
from selfloc_core.positioning.model import Model
from selfloc_core.scans.batch import Role, Scans, recording_digests
from selfloc_core.scans.places import place_numbers
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.models import read_atlas
from selfloc_core.survey.survey import Survey

_CDF_STEPS = 400
_OTHER_PHONES = {
    Lacking.RTT: "without RTT",
    Lacking.MOTION: "without motion",
    Lacking.RTT | Lacking.MOTION: "without RTT or motion",
}


@dataclass(frozen=True)
class Statistics:
    """Of the horizontal distance from a fix to the truth. Scans that got no fix are counted apart."""

    fixes: int
    no_fix: int
    mean_m: float
    deviation_m: float
    p25_m: float
    median_m: float
    p75_m: float
    p90_m: float
    max_m: float
    rmse_m: float

    @classmethod
    def of(cls, errors_m: ArrayLike) -> Self:
        every = np.asarray(errors_m, np.float64)
        answered = every[~np.isnan(every)]
        errors = answered if len(answered) else np.array([np.nan])
        figures = (
            errors.mean(),
            errors.std(),
            *np.percentile(errors, [25, 50, 75, 90, 100]),
            np.mean(errors**2) ** 0.5,
        )
        return cls(len(answered), len(every) - len(answered), *map(float, figures))

    def as_dict(self) -> dict[str, float]:
        return asdict(self)


class Basis(StrEnum):
    TEST = "test points"
    HELD_OUT = "points held out in cross-validation"
    PREDICTED = "predicted points"  # made up from a radio map that had no labels


@dataclass(frozen=True, eq=False)
class Evaluation:
    basis: Basis
    scans: pd.DataFrame  # a row per scan: place, device, floor, x, y, fix_floor, fix_x, fix_y, radius, zone, fix_zone
    seen_in_training: int = 0  # test scans that were left out because the model learned from them
    at_training_points: int = 0  # test points
    other_phones: dict[str, "Evaluation"] = field(default_factory=dict)  # such as "without RTT", in cross-validation
    misplaced_pins: dict[str, float] = field(default_factory=dict)  # how far off each seems, in metres

    @property
    def other_phones_note(self) -> str:
        """What phones that measure less than the survey's can expect."""
        return " ".join(
            f"Phones {name}: mean {other.overall.mean_m:.2f} m, 9 in 10 within {other.overall.p90_m:.2f} m."
            for name, other in self.other_phones.items()
        )

    @property
    def caution(self) -> str:
        return f"{overlap_note(self.at_training_points)}." if self.at_training_points else ""

    @cached_property
    def errors_m(self) -> pd.Series:
        return ((self.scans["fix_x"] - self.scans["x"]) ** 2 + (self.scans["fix_y"] - self.scans["y"]) ** 2) ** 0.5

    @cached_property
    def overall(self) -> Statistics:
        return Statistics.of(self.errors_m)

    @cached_property
    def points(self) -> int:
        return self.scans["place"].nunique()

    @cached_property
    def covered(self) -> float:
        """The share of fixes whose radius holds the true position."""
        return float((self.errors_m <= self.scans["radius"])[self.scans["fix_x"].notna()].mean())

    @cached_property
    def located(self) -> pd.Series:
        """Whether each scan got a fix on the right floor."""
        scans = self.scans
        return scans["fix_x"].notna() & ((scans["fix_floor"].fillna("") == scans["floor"]) | (scans["floor"] == ""))

    @cached_property
    def right_floor(self) -> float | None:
        """The share of fixes on the right floor, where there is more than one to choose from."""
        known = self.scans[(self.scans["floor"] != "") & self.scans["fix_floor"].notna()]
        floors = set(known["floor"]) | set(known["fix_floor"])
        return float((known["floor"] == known["fix_floor"]).mean()) if len(floors) > 1 else None

    @cached_property
    def rooms(self) -> RoomResults:
        return RoomResults(self.scans)

    @property
    def zone_right(self) -> float | None:
        return self.rooms.right

    @cached_property
    def cdf(self) -> tuple[Floats, Floats]:
        """Errors, and the share of all scans that lie within each. Scans with no fix keep the curve short of 1."""
        errors_m, shares = self.errors_m.dropna(), np.linspace(0, 1, _CDF_STEPS + 1)
        if errors_m.empty:
            return np.empty(0), np.empty(0)
        return np.quantile(errors_m, shares), shares * len(errors_m) / len(self.scans)

    def as_dict(self) -> dict[str, object]:
        """Every overall figure, and what it rests on."""
        names = (
            "covered",
            "right_floor",
            "zone_right",
            "points",
            "seen_in_training",
            "at_training_points",
            "misplaced_pins",
        )
        return {
            **self.overall.as_dict(),
            **{name: getattr(self, name) for name in names},
            "basis": self.basis.name.lower(),
            **{name.lower().replace(" ", "_"): other.as_dict() for name, other in self.other_phones.items()},
        }

    def by(self, grouping: Grouping) -> pd.DataFrame:
        """A row per group: what names it (`floor`, `x` and `y` for a point), then `Statistics`. Zones differ."""
        if grouping == Grouping.ZONE:
            return self.rooms.by_zone
        key = {Grouping.POINT: "place", Grouping.PHONE: "device", Grouping.FLOOR: "floor"}[grouping]
        errors = self.errors_m.groupby(self.scans[key])
        figures = pd.DataFrame.from_dict({name: Statistics.of(e).as_dict() for name, e in errors}, orient="index")
        if grouping != Grouping.POINT:
            return figures.loc[sorted(figures.index, key=natural_key)].reset_index(names=grouping.value)
        points = self.scans.groupby(key).agg({"floor": "first", "x": "mean", "y": "mean"})
        return points.join(figures).reset_index(drop=True)


class Evaluator:
    """Measures one model as its survey changes. A fix depends on no label, so each recording is located only once."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._fixes: pd.DataFrame | None = None  # indexed by a hash of each scan's recording and of its place in it

    def evaluate(self, survey: Survey, report: Report = ignore, learned: Collection[int] = ()) -> Evaluation:
        """On the test recordings or else the places that were held out during training, with the survey's zones.

        The model knows its training data by content. `learned` are the ids of that data's recordings, if they are
        known, since an edit may have changed the content.
        """
        with survey.database.transaction(writing=False):
            recordings, test, atlas = survey.recordings(), load_scans(survey, (Role.TEST,)), read_atlas(survey)
        if atlas != self.model.atlas:
            self.model, self._fixes = replace(self.model, atlas=atlas), None
        tests = recordings[recordings["enabled"] & (recordings["role"] == Role.TEST)]
        ids, digests = np.repeat(tests.index.to_numpy(), tests["scans"]), recording_digests(test)
        seen = np.isin(digests, self.model.seen_recordings) & (digests != 0)  # all that heard nothing are alike
        seen |= np.isin(ids, list(learned))
        unseen = test.where(~seen)
        if unseen.labelled.any():
            training = recordings[recordings.index.isin(learned)] if learned else recordings.query("role == 'train'")
            shared = overlap(pd.concat([training.assign(role=Role.TRAIN), tests.loc[np.unique(ids[~seen])]]))
            basis, scans = Basis.TEST, _join_truth(self._locate(unseen, digests[~seen], report), unseen, self.model)
        else:
            basis = Basis.HELD_OUT if self.model.provenance.measured else Basis.PREDICTED
            scans, shared = held_out_scans(self.model), 0
        other_phones, misplaced_pins = _other_phones(self.model), self.model.method.misplaced_pins()
        return Evaluation(basis, scans, int(seen.sum()), shared, other_phones, misplaced_pins)

    def _locate(self, scans: Scans, digests: Ints, report: Report) -> pd.DataFrame:
        rows = scans.rows[["recording", "device"]].assign(digest=digests)
        recordings = rows.groupby(["recording", "device"], sort=False)
        rows = rows.assign(order=recordings.cumcount(), size=recordings["digest"].transform("size"))
        keys = pd.Index(pd.util.hash_pandas_object(rows, index=False))
        new = np.ones(len(keys), bool) if self._fixes is None else ~keys.isin(self._fixes.index)
        if self._fixes is None or new.any():
            self._fixes = pd.concat(
                [self._fixes, self.model.locate_scans(scans.where(new), report).set_index(keys[new])]
            )
        return self._fixes.loc[keys].reset_index(drop=True)


def evaluate(model: Model, survey: Survey, report: Report = ignore) -> Evaluation:
    return Evaluator(model).evaluate(survey, report)


def score(model: Model, scans: Scans, report: Report = ignore, *, smooth: bool = False) -> pd.DataFrame:
    """Rows as in `Evaluation.scans`. Unless `smooth`, each fix draws only on earlier scans, as it would live."""
    return _join_truth(model.locate_scans(scans, report, smooth=smooth), scans, model)


def _join_truth(fixes: pd.DataFrame, scans: Scans, model: Model) -> pd.DataFrame:
    truth = scans.rows[["device", "floor", "x", "y"]].assign(place=place_numbers(scans))
    fixes = fixes.rename(columns={"x": "fix_x", "y": "fix_y", "floor": "fix_floor", "zone": "fix_zone"})
    return _comparable(truth.join(fixes)[scans.labelled].reset_index(drop=True), model)


def _comparable(scans: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Adds the zones, and moves each fix that is on the wrong floor to the same spot on the true floor's plan."""
    scans, origins_m = with_zones(scans, model.atlas), pd.DataFrame(model.site.origins_m, model.site.floors)
    shift_m = origins_m.reindex(scans["floor"]).to_numpy() - origins_m.reindex(scans["fix_floor"]).to_numpy()
    scans[["fix_x", "fix_y"]] += np.nan_to_num(shift_m)
    return scans


def held_out_scans(model: Model, lacking: Lacking = Lacking.NOTHING) -> pd.DataFrame:
    held_out, floors = model.validation[lacking], np.array(model.site.floors)
    (x, y), (fix_x, fix_y) = held_out.true_xy_m.T, held_out.xy_m.T
    truth = {"place": held_out.place, "device": "", "floor": floors[held_out.true_floor], "x": x, "y": y}
    radius_m = model.radius_scale(lacking) * held_out.radius_m
    fixes = pd.DataFrame({"fix_floor": floors[held_out.floor], "fix_x": fix_x, "fix_y": fix_y, "radius": radius_m})
    return _comparable(pd.DataFrame(truth).join(fixes[np.isfinite(radius_m)]), model)


def _other_phones(model: Model) -> dict[str, Evaluation]:
    """Empty for a model with no labels, whose cross-validation had only its own fixes for the truth."""
    return {
        name: Evaluation(Basis.HELD_OUT, held_out_scans(model, lacking))
        for lacking, name in _OTHER_PHONES.items()
        if lacking in model.validation and model.provenance.measured
    }

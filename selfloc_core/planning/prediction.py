"""The accuracy that APs with RTT would give on a floor, before anyone has been there."""

import math
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial.distance import cdist

from floorplans.frame import Frame
from floorplans.zones import NO_ZONE, Zones, zone_numbers
from selfloc_core.common.arrays import Bools, Floats, Ints
from selfloc_core.errors import InputError
from selfloc_core.positioning.methods.method import Settings
from selfloc_core.positioning.radio_map.mapping import variance_growth
from selfloc_core.positioning.radio_map.range_model import RISE_M, SLOPE, RangeModel
from selfloc_core.simulation.scanner import WEAKEST_RANGED_DBM, Walls, open_air_dbm, range_sd_m
from selfloc_core.simulation.site import DRYWALL, Point, SimulatedSite
from selfloc_core.survey.preferences import Goal

MAX_SUGGESTED = 100
_SIDE_PX, _SAMPLES, _CANDIDATES = 600, 1000, 200
_HELD_M = 0.25  # how far a phone is from where its user is said to stand, which no number of APs removes
_SAME_PATH_M = 1.0  # ranges to APs closer together than this err alike
# What a survey's map leaves unexplained of a range, as the Gaussian that says as much as the filter's Student's t.
# Fitted to the leave-one-out misfits of the training ranges of Feng, Nguyen and Luo (doi:10.5281/zenodo.11558792).
_CLEAR_SD_M, _BLOCKED_SD_M, _AT_RANGE_M = 0.6, 0.85, 10.0
_OFF_AREA = NO_ZONE - 1
# A sunflower spiral of errors: densest near zero, but dense enough far out that no mirror image falls between them.
_ERRORS_M = 25 * np.linspace(0.001, 1, 768) ** 1.25
_AREAS = _ERRORS_M * np.gradient(_ERRORS_M)  # in proportion to what each stands for
_ANGLES = np.pi * (3 - 5**0.5) * np.arange(len(_ERRORS_M))
_SPIRAL_M = _ERRORS_M[:, None] * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Prediction:
    """The arrays have a value for each of a `Predictor`'s samples."""

    aps: int
    errors_m: Floats
    right_room: Floats  # NaN outside the zones
    mean_m: float
    zone_right: float | None  # None on a floor with no zones

    def reaches(self, goal: Goal) -> bool:
        return self.mean_m <= goal.guidance_m and (self.zone_right is None or self.zone_right >= goal.zone_right)


class Predictor:
    """At sample positions all over a floor: the posterior of a phone whose ranges are just as expected.

    For Gaussian ranges that posterior spreads as the fixes do. Unlike a Cramér-Rao bound, it also knows the area's
    edges and the mirror image of APs in a line. Its logarithm is a sum over the APs, so moving one costs two terms.
    For one thread at a time.
    """

    def __init__(self, site: SimulatedSite, zones: Zones = ()) -> None:
        area, self._walls = copy(site.outline), Walls(site)  # a prepared geometry cannot be shared between threads
        left, bottom, right, top = area.bounds
        self.frame = Frame(max(right - left, top - bottom) / _SIDE_PX, (left, top))
        columns, rows = np.ceil(self.frame.to_pixels((right, bottom))).astype(int)
        centres_m = self.frame.to_metres(np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5)
        self.inside = shapely.contains_xy(area, centres_m[..., 0], centres_m[..., 1])
        if not self.inside.any():
            raise InputError("The walkable area is too thin to predict anything on: redraw it, or check the scale.")
        self.pixels_m = centres_m[self.inside]
        zone_map = np.full((rows + 2, columns + 2), _OFF_AREA)  # with a border, for all that is beyond it
        zone_map[1:-1, 1:-1][self.inside] = self.pixel_zone = zone = zone_numbers(zones, self.pixels_m)

        self.pitch_m = self.frame.metres_per_pixel * max(1, len(self.pixels_m) / _SAMPLES) ** 0.5
        chosen, self._weights = _one_per_square(self.pixels_m, zone, self.pitch_m)
        self.xy_m, self.zone = self.pixels_m[chosen], zone[chosen]
        self._fixes_m = self.xy_m[:, None] + _SPIRAL_M
        column, row = np.moveaxis(np.floor(self.frame.to_pixels(self._fixes_m)).astype(int) + 1, -1, 0)
        fix_zone = zone_map[row.clip(0, rows + 1), column.clip(0, columns + 1)]
        fix_zone[:, 0] = self.zone
        self._prior, self._right = (fix_zone != _OFF_AREA) * _AREAS, fix_zone == self.zone[:, None]
        self._aps_m: set[Point] = set()
        self._log_likelihood = np.zeros(self._prior.shape)

    def predict(self, aps_m: Collection[Point]) -> Prediction:
        """APs at about one position, such as the BSSIDs of one box, count once."""
        posterior = self._posterior(aps_m)
        # A fix is the posterior's centre. Measured from the truth, an area that confines it would seem to help less.
        errors_m = np.sum(posterior * np.hypot(cdist(posterior @ _SPIRAL_M, _SPIRAL_M), _HELD_M), axis=1)
        in_zone, right = self.zone != NO_ZONE, np.sum(posterior * self._right, axis=1)
        zone_right = float(np.average(right[in_zone], weights=self._weights[in_zone])) if in_zone.any() else None
        mean_m = float(np.average(errors_m, weights=self._weights))
        return Prediction(len(self._aps_m), errors_m, np.where(in_zone, right, np.nan), mean_m, zone_right)

    def suggest(self, aps_m: Collection[Point], goal: Goal) -> list[Point]:
        """Where to add as few APs as this search can find that reach the goal.

        It adds the best candidate until the goal is met. Then it takes one away and moves each of the rest to its
        best place, for as long as the goal is still met.
        """
        rows, candidates_m, likelihoods = self._candidates
        posterior = self._posterior(aps_m)[rows]
        loss = np.hypot(_ERRORS_M, _HELD_M) / goal.guidance_m * np.ones_like(posterior)
        if goal.zone_right:
            loss += (~self._right & (self.zone != NO_ZONE)[:, None])[rows] / max(1 - goal.zone_right, 0.01)

        pinned_m = np.reshape(list(aps_m), (-1, 2))

        def crowded(taken: list[int]) -> Bools:
            others_m = np.vstack([pinned_m, self.xy_m[rows[taken]]])
            return np.any(cdist(candidates_m, others_m) < _SAME_PATH_M, axis=1)

        def best_beside(taken: list[int]) -> int:
            weights = posterior * likelihoods[:, taken].prod(axis=1)
            sums = likelihoods @ np.stack([weights * loss, weights], axis=2).astype(np.float32)
            losses = np.mean(sums[..., 0] / sums[..., 1], axis=0)
            losses[crowded(taken)] = np.inf
            return int(losses.argmin())

        def predicted(taken: list[int]) -> Prediction:
            return self.predict([*aps_m, *(candidates_m[number] for number in taken)])

        taken: list[int] = []
        while not (prediction := predicted(taken)).reaches(goal):
            if len(taken) == MAX_SUGGESTED or crowded(taken).all():
                rooms = f" and the right room {prediction.zone_right or 0:.0%} of the time" * bool(goal.zone_right)
                raise InputError(
                    f"Even {len(taken)} more APs would give a mean error of {prediction.mean_m:.2f} m{rooms}: "
                    "set an easier goal."
                )
            taken.append(best_beside(taken))
        while len(fewer := taken[:-1]):
            for _ in range(2 * len(fewer)):
                fewer = [*fewer[1:], best_beside(fewer[1:])]
            if not predicted(fewer).reaches(goal):
                break
            taken = fewer
        return [candidates_m[number] for number in taken]

    @cached_property
    def _candidates(self) -> tuple[Ints, list[Point], Floats]:
        """Samples spread evenly by area; their positions; and (samples, positions, errors) likelihoods of APs there."""
        shares = (np.arange(_CANDIDATES) * (5**0.5 - 1) / 2) % 1
        rows = np.unique(np.searchsorted(self._weights.cumsum() / self._weights.sum(), shares))
        candidates_m = [(x, y) for x, y in self.xy_m[rows].tolist()]
        likelihoods = [np.exp(self._term(ap_m, rows).clip(min=-30)).astype(np.float32) for ap_m in candidates_m]
        return rows, candidates_m, np.stack(likelihoods, axis=1)

    def _posterior(self, aps_m: Collection[Point]) -> Floats:
        """(samples, errors)."""
        wanted = _apart(aps_m)
        for ap_m in wanted ^ self._aps_m:
            self._log_likelihood += self._term(ap_m, np.arange(len(self.xy_m))) * (1 if ap_m in wanted else -1)
        self._aps_m = wanted
        posterior: Floats = self._prior * np.exp(self._log_likelihood)
        return np.divide(posterior, posterior.sum(axis=1, keepdims=True))

    def _term(self, ap_m: Point, rows: Ints) -> Floats:
        """(rows, errors): the log-likelihood of one AP's range. Walls weaken it, which makes it noisier or ends it."""
        model, xy_m = RangeModel(0, SLOPE, *ap_m, RISE_M, pinned=True), self.xy_m[rows]
        range_m, loss_db = model.expected_m(xy_m), self._walls.crossed(xy_m, ap_m) @ self._walls.losses_db
        rssi_dbm = open_air_dbm(model.distance_m(xy_m)) - loss_db
        heard = rssi_dbm >= WEAKEST_RANGED_DBM
        blocked = loss_db >= DRYWALL.loss_db  # an AP that hangs on a wall is behind only one of its two faces
        variance = np.where(blocked, _BLOCKED_SD_M, _CLEAR_SD_M) ** 2 * variance_growth(range_m, _AT_RANGE_M)
        variance += range_sd_m(rssi_dbm) ** 2 / Settings().window  # only this part averages out over a fix's scans
        at_fixes_m = model.expected_m(self._fixes_m[rows[heard]].reshape(-1, 2)).reshape(-1, len(_ERRORS_M))
        term = np.zeros((len(rows), len(_ERRORS_M)))
        term[heard] = -0.5 * (at_fixes_m - range_m[heard, None]) ** 2 / variance[heard, None]
        return term


def _apart(aps_m: Collection[Point]) -> set[Point]:
    """One of each group of APs that share their paths, whatever their order."""
    kept: set[Point] = set()
    for ap_m in sorted(aps_m):
        if all(math.dist(ap_m, other_m) >= _SAME_PATH_M for other_m in kept):
            kept.add(ap_m)
    return kept


def _one_per_square(xy_m: Floats, zone: Ints, pitch_m: float) -> tuple[Ints, Floats]:
    """The most central of the (n, 2) positions in each zone's part of each square, and how many each stands for."""
    keys = [*((xy_m - xy_m.min(axis=0)) // pitch_m).T, zone]
    away_m2 = ((xy_m - pd.DataFrame(xy_m).groupby(keys).transform("mean")) ** 2).sum(axis=1).groupby(keys)
    return away_m2.idxmin().to_numpy(np.intp), away_m2.size().to_numpy(np.float64)

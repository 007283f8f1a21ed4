"""Judges the site, each floor and each room against the goal, and says what to do about each failure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from floorplans.grid import Grid
from floorplans.zones import shapes_of
from selfloc_core.common.names import natural_key
from selfloc_core.evaluation.evaluate import Evaluation
from selfloc_core.planning.progress import ENOUGH_COVERED, MIN_LOCATED, survey_coverage
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.reporting.coverage import Coverage
from selfloc_core.reporting.scales import RSSI
from selfloc_core.survey.floor_map import FloorMap, grid_area
from selfloc_core.survey.preferences import Goal

_ENOUGH_APS = 3  # to fix a position in the plane
_UNSURVEYED_M = 3.0  # from the nearest training point
_WEAK_SPOTS, _SPOTS_APART_M = 10, 4.0


class Result(StrEnum):
    PASS = "Pass"
    FAIL = "Fail"
    MEASURED = "Measured"  # with no goal to judge it by
    UNMEASURED = "Not measured"


@dataclass(frozen=True)
class Verdict:
    """On the site, a floor, a room or a single point. A figure that was not measured is NaN."""

    floor: str
    room: str
    result: Result
    points: int
    mean_m: float
    p90_m: float
    located: float
    right_room: float | None  # None where no point is in a room
    cell: str = ""  # of its worst point, or else that point's position
    xy_m: tuple[float, float] | None = None  # of that point
    remedy: str = ""


class Acceptance:
    def __init__(
        self, evaluation: Evaluation, goal: Goal, floor_maps: Sequence[FloorMap], coverage: Coverage, *, ranging: bool
    ) -> None:
        """`ranging` says whether the model uses RTT."""
        self.goal, self._ranging = goal, ranging
        self._floor_maps = {floor_map.floor.name: floor_map for floor_map in floor_maps}
        scans = evaluation.scans
        self._scans = scans.assign(
            error_m=evaluation.errors_m,
            located=evaluation.located,
            room=scans["zone"].fillna(""),
            fix_room=scans["fix_zone"].fillna(""),
        )
        places = coverage.places.assign(
            aps=coverage.aps_heard(), ranges=coverage.aps_heard("range_m"), rssi_dbm=coverage.rssi_dbm(None)
        )
        self._places, training = places, places[places["training"]]
        atlas = Atlas({name: floor_map.floor.zones for name, floor_map in self._floor_maps.items()})
        rooms = atlas.zones_at(training["floor"], training[["x", "y"]])
        self._trained_rooms = set(zip(training["floor"], rooms, strict=True))
        self._scans = self._scans.join(_nearest(places, scans)[["aps", "ranges", "rssi_dbm"]])
        self._scans["training_m"] = _nearest(training, scans)["away_m"]

    @cached_property
    def site(self) -> Verdict:
        return self._judge(self._scans, "", "")

    @cached_property
    def floors(self) -> list[Verdict]:
        return [self._judge(self._scans[self._scans["floor"] == name], name, "") for name in self._floor_maps]

    @cached_property
    def rooms(self) -> list[Verdict]:
        rows = self._scans.groupby(["floor", "room"]).indices
        return [
            self._judge(self._scans.iloc[rows.get((floor, room), [])], floor, room)
            for floor, floor_map in self._floor_maps.items()
            for room in sorted((zone.name for zone in floor_map.floor.zones), key=natural_key)
        ]

    @cached_property
    def unsurveyed(self) -> str:
        """A sentence on the walkable area that no error speaks for. Empty if there is little."""
        extents = [(floor_map.floor, floor_map.floor.accessible) for floor_map in self._floor_maps.values()]
        covered, rooms = survey_coverage(extents, self._places)
        if covered < ENOUGH_COVERED:
            return f"Only {100 * covered:.0f} % of the walkable area is near a surveyed point."
        unnamed = sum(not room.name for room in rooms)  # zones have verdicts of their own
        return f"Unnamed rooms with no surveyed point: {unnamed:,}." * bool(unnamed)

    @cached_property
    def weak_spots(self) -> list[Verdict]:
        """The points with the largest errors, after any that got no fix at all. Each stands for its neighbours."""
        by_place = self._scans.groupby("place")
        points = by_place.agg({"floor": "first", "room": "first", "x": "mean", "y": "mean", "error_m": "mean"})
        points, spots = points.sort_values("error_m", ascending=False, na_position="first"), list[Verdict]()
        while len(points) and len(spots) < _WEAK_SPOTS:
            floor, room, x, y, _ = points.iloc[0]
            spot = self._judge(by_place.get_group(points.index[0]), floor, room)
            spots.append(spot if room else replace(spot, room=self._near_room(floor, shapely.Point(x, y))))
            near = np.hypot(points["x"] - x, points["y"] - y) < _SPOTS_APART_M
            points = points[~(near & (points["floor"] == floor) & (points["room"] == room))]
        return spots

    def _judge(self, scans: pd.DataFrame, floor: str, room: str) -> Verdict:
        in_rooms, errors_m = scans[scans["room"] != ""], scans["error_m"]
        right = in_rooms["located"] & (in_rooms["fix_room"] == in_rooms["room"])
        figures = (
            errors_m.mean(),
            float(errors_m.quantile(0.9)),
            scans["located"].mean(),
            right.mean() if len(right) else None,
        )
        verdict = Verdict(floor, room, Result.UNMEASURED, scans["place"].nunique(), *figures)
        if scans.empty:
            return verdict
        worst = scans[scans["place"] == errors_m.groupby(scans["place"]).mean().fillna(np.inf).idxmax()]
        xy_m = float(worst["x"].mean()), float(worst["y"].mean())
        verdict = replace(verdict, cell=self._cell_at(worst["floor"].iloc[0], xy_m), xy_m=xy_m)
        if not self.goal.chosen:
            return replace(verdict, result=Result.MEASURED)
        accurate = self.goal.error_m is None or verdict.mean_m <= self.goal.error_m
        if accurate and verdict.located >= MIN_LOCATED and not self._confused(verdict):
            return replace(verdict, result=Result.PASS)
        return replace(verdict, result=Result.FAIL, remedy=self._remedy(verdict, scans))

    def _confused(self, verdict: Verdict) -> bool:
        return verdict.right_room is not None and verdict.right_room < self.goal.zone_right

    def _remedy(self, verdict: Verdict, scans: pd.DataFrame) -> str:
        """The first cause that the survey gives evidence of."""
        no_fix = float(scans["fix_x"].isna().mean())
        aps, ranges, rssi_dbm, training_m = scans[["aps", "ranges", "rssi_dbm", "training_m"]].median()
        if aps < _ENOUGH_APS:
            return f"Add an AP: phones hear {_count(aps)} here, and need {_ENOUGH_APS}."
        if verdict.room and (verdict.floor, verdict.room) not in self._trained_rooms:
            return "Capture in this room: it has no training point."
        where = "here" if verdict.room or verdict.points == 1 else "at the weakest spots"
        if training_m > _UNSURVEYED_M:
            typically = " typically" * (verdict.points > 1)
            return f"Capture {where}: the nearest training point is{typically} {training_m:.1f} m away."
        if verdict.located < MIN_LOCATED and no_fix > (1 - verdict.located) / 2:
            return f"Capture again, and check for moved APs: {100 * no_fix:.0f} % of scans got no fix."
        if verdict.located < MIN_LOCATED:
            wrong = 1 - verdict.located - no_fix
            return f"Capture more here and on the floors above and below: {100 * wrong:.0f} % of fixes are on another."
        wrong_rooms = scans.loc[(scans["fix_room"] != verdict.room) & (scans["fix_room"] != ""), "fix_room"]
        if verdict.room and self._confused(verdict) and len(wrong_rooms):
            return (
                f"Capture more on both sides of the wall, or add an AP here: it is taken for {wrong_rooms.mode()[0]}."
            )
        if self._ranging and ranges < _ENOUGH_APS:
            return f"Add an AP with RTT: phones get ranges from {_count(ranges)} here, and need {_ENOUGH_APS}."
        if RSSI.mark and rssi_dbm < RSSI.mark:
            return f"Add an AP nearby: the strongest is at {RSSI.text(rssi_dbm)}."
        otherwise = "" if self._ranging else " If that is not enough, add APs with RTT."
        return f"Capture more {where}, and train again.{otherwise}"

    def _near_room(self, floor: str, point: shapely.Point) -> str:
        zones = self._floor_maps[floor].floor.zones if floor in self._floor_maps else ()
        return f"Near {zones[shapely.distance(shapes_of(zones), point).argmin()].name}" if zones else ""

    def _cell_at(self, floor: str, xy_m: tuple[float, float]) -> str:
        if grid := self._grids.get(floor):
            cells = grid.cells(shapely.Point(xy_m).buffer(grid.pitch_m))
            return cells.names[np.linalg.norm(cells.xy_m - xy_m, axis=1).argmin()]
        return "x {:z.1f}, y {:z.1f}".format(*xy_m)

    @cached_property
    def _grids(self) -> dict[str, Grid]:
        """By floor. Their cells have the names that the window shows."""
        return {
            name: grid.with_names_fixed(covered)
            for name, floor_map in self._floor_maps.items()
            if (grid := floor_map.floor.grid) and (covered := grid_area(floor_map.floor, floor_map.plan))
        }


def _nearest(places: pd.DataFrame, scans: pd.DataFrame) -> pd.DataFrame:
    """For each scan, the nearest of the places on its floor, and how far that is as `away_m`."""
    found = [places.iloc[:0].assign(away_m=np.nan)]
    for floor, here in scans.groupby("floor"):
        if len(own := places[places["floor"] == floor]):
            away_m, nearest = KDTree(own[["x", "y"]]).query(here[["x", "y"]])
            found.append(own.iloc[np.asarray(nearest)].assign(away_m=away_m).set_index(here.index))
    return pd.concat(found).reindex(scans.index)


def _count(aps: float) -> str:
    return f"only {int(aps)}" if int(aps) else "none"

"""One floor as the map shows it, read from a survey at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd
import shapely

from floorplans.area import clipped
from floorplans.grid import Grid
from floorplans.plan import Plan
from floorplans.rooms import MIN_ROOM_M2
from floorplans.zones import Zones, middle_of, zone_numbers
from selfloc_core.common.names import unused_name
from selfloc_core.scans.batch import Role
from selfloc_core.survey.access_points import offering_rtt
from selfloc_core.survey.floors import Floor
from selfloc_core.survey.moving import move_count
from selfloc_core.survey.points import Point, Points, merge, recorded_points
from selfloc_core.survey.recording import Target
from selfloc_core.survey.survey import Pin, Survey
from selfloc_core.survey.walks import Walk, read_walks

_MIN_MARGIN_M = 1.5
_EMPTY_FLOOR = shapely.box(0, 0, 20, 10)


@dataclass(frozen=True)
class ScanCounts:
    """What is switched on, over all floors."""

    scans: int
    training_scans: int


@dataclass(frozen=True)
class FloorMap:
    floor: Floor
    plan: Plan | None
    points: Points
    floor_names: tuple[str, ...]  # of the whole survey
    counts: ScanCounts
    walks: tuple[Walk, ...]
    recordings: pd.DataFrame = field(compare=False)  # `Survey.recordings`, of all floors
    moves: int  # `move_count`
    pins: Mapping[str, Pin] = field(compare=False)  # on this floor
    ranging_pins: int  # how many places those mark at which a phone has found RTT

    def bounds_m(self, otherwise: shapely.Polygon | None = None) -> tuple[float, float, float, float]:
        """Left, bottom, right and top of all that there is to see. An empty floor has those of `otherwise`."""
        outline = self.plan.outline() if self.plan else None
        margin_m = 0 if outline else max(self.points.spacing_m, _MIN_MARGIN_M)
        positions_m = np.vstack([self.points.xy_m, *(walk.path_m for walk in self.walks)])
        corners = shapely.MultiPoint([positions_m.min(axis=0), positions_m.max(axis=0)]) if len(positions_m) else None
        everything = shapely.geometrycollections([outline, self.floor.area, corners])
        if everything.is_empty:
            return (otherwise or _EMPTY_FLOOR).bounds
        left, bottom, right, top = everything.bounds
        return left - margin_m, bottom - margin_m, right + margin_m, top + margin_m


def grid_area(floor: Floor, plan: Plan | None) -> shapely.Geometry | None:
    """What a grid covers: the walkable area or, failing that, the picture."""
    if floor.area is not None:
        return floor.area
    return plan.outline() if plan else None


def read_floor_map(
    survey: Survey, floor_name: str | None = None, suggested: Sequence[Target] = (), decoded: Plan | None = None
) -> FloorMap:
    """Reads the named floor, or else the first. `decoded` is a plan whose picture need not be decoded again."""
    with survey.database.transaction(writing=False):
        floors = {floor.name: floor for floor in survey.floors()}
        floors |= {target.floor: Floor(target.floor) for target in suggested if target.floor not in floors}
        floor = floors[floor_name] if floor_name in floors else next(iter(floors.values()), Floor(""))
        plan, recordings = survey.plan(floor.name), survey.recordings()
        on_floor = recordings[recordings["floor"] == floor.name]
        walks, moves = read_walks(survey.database, on_floor), move_count(survey.database)
        pins = {ap: pin for ap, pin in survey.pins().items() if pin.floor == floor.name}
        ranging = {pins[ap].xy_m for ap in offering_rtt(survey) & pins.keys()}
    if plan == decoded:
        plan = decoded
    elif plan:
        plan.raster  # noqa: B018  (decodes now, so that whoever draws the map does not wait)

    offered = [
        *_cells(floor.grid, grid_area(floor, plan), floor.zones),
        *(Point(t.point, t.xy_m, t.role) for t in suggested if t.xy_m and t.floor == floor.name),
    ]
    if floor.no_standing is not None:
        forbidden = shapely.intersects_xy(floor.no_standing, np.reshape([point.xy_m for point in offered], (-1, 2)))
        offered = [replace(p, reachable=False) if no else p for p, no in zip(offered, forbidden, strict=True)]
    points = merge(offered, recorded_points(on_floor), floor.grid)
    points.xy_m, points.by_state  # noqa: B018  (likewise)
    switched_on = recordings[recordings["enabled"]]
    training = switched_on[switched_on["role"] == Role.TRAIN]
    counts = ScanCounts(int(switched_on["scans"].sum()), int(training["scans"].sum()))
    return FloorMap(floor, plan, points, tuple(floors), counts, walks, recordings, moves, pins, len(ranging))


@lru_cache(maxsize=4)
def _cells(grid: Grid | None, area: shapely.Geometry | None, zones: Zones) -> tuple[Point, ...]:
    """A zone that the grid misses gets a point in its middle."""
    if grid is None or area is None:
        return ()
    cells = grid.cells(area)
    points = {name: Point(name, (x, y)) for name, (x, y) in zip(cells.names, cells.xy_m.tolist(), strict=True)}
    with_cells = set(zone_numbers(zones, cells.xy_m).tolist())
    for zone in (zone for number, zone in enumerate(zones) if number not in with_cells):
        if shapely.area(room := clipped(area, zone.shape)) >= MIN_ROOM_M2:
            name = unused_name(zone.name, points)
            points[name] = Point(name, middle_of(room))
    return tuple(points.values())

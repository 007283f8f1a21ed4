"""Where a move ends."""

from dataclasses import replace

import shapely

from selfloc_core.planning.floor_map import FloorMap
from selfloc_core.planning.points import Point
from selfloc_core.repair.selection import Selection
from selfloc_core.scans.batch import Role

_ON_THE_CELL_M = 0.05


def select_point(floor_map: FloorMap, point: Point) -> Selection:
    return Selection(point.name, floor_map.recordings.loc[list(point.recording_ids)], point=point)


def is_cell(floor_map: FloorMap, point: Point) -> bool:
    """Whether it stands on the grid, and so goes by its cell's name."""
    grid = floor_map.floor.grid
    return grid is not None and len(grid.cells(shapely.Point(point.xy_m).buffer(_ON_THE_CELL_M)).xy_m) > 0


def destination(floor_map: FloorMap, moved: Selection, xy_m: tuple[float, float], *, snap: bool) -> Point:
    """The point that a selection joins, or becomes, if it is put at a position. A point keeps a name of its own."""
    role = Role.TEST if (moved.recordings["role"] == Role.TEST).all() else Role.TRAIN
    points, own = floor_map.points, moved.point
    near = points.at(xy_m, role) if snap else None
    # Test scans are not drawn onto a training point, where they would flatter the model.
    if near and near.role in (None, role) and (near != own or is_cell(floor_map, near)):
        return near
    if own and not is_cell(floor_map, own):
        return replace(own, xy_m=xy_m)
    return points.new_point(xy_m, role)

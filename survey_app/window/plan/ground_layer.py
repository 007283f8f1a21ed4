"""What lies under the points: the plan, or the outline of the area."""

import numpy as np
import pyqtgraph as pg
import shapely

from floorplans.plan import Plan
from selfloc_core.arrays import Floats
from selfloc_core.planning.floor_map import FloorMap
from survey_app.window.look.theme import COLOURS
from survey_app.window.map.picture import Picture, PictureStack
from survey_app.window.map.view import MapView


class GroundLayer:
    def __init__(self, view: MapView) -> None:
        self.plan_picture: Picture | None = None
        self._plan: Plan | None = None
        self._stack = PictureStack()
        self._outline = pg.PlotCurveItem(pen=pg.mkPen(COLOURS.muted, width=1.5), connect="finite")
        view.add(self._stack, self._outline)

    def show_floor(self, floor_map: FloorMap) -> None:
        if (plan := floor_map.plan) is not self._plan:
            self._plan = plan
            self.plan_picture = Picture(plan.pixels, plan.frame) if plan and plan.frame else None
            self._stack.show_pictures([self.plan_picture] if self.plan_picture else [])
        self._outline.setData(*_edges_m(None if self.plan_picture else floor_map.floor.area).T)


def _edges_m(area: shapely.Geometry | None) -> Floats:
    """(n, 2) corners, with a row of NaN between one ring and the next."""
    corners_m, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(area)), return_index=True)
    return np.insert(corners_m, np.flatnonzero(np.diff(ring)) + 1, np.nan, axis=0)

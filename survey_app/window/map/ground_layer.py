"""What lies under the points: the plan or the outline of the area, and the error heatmap."""

import numpy as np
import pyqtgraph as pg
import shapely

from floorplans.plan import Plan
from selfloc_core.evaluation.heatmap import Heatmap
from selfloc_core.planning.floor_map import FloorMap
from survey_app.window.look.theme import COLOURS, ERROR_COLOUR_MAP
from survey_app.window.map.picture import Picture
from survey_app.window.map.view import MapView

HEATMAP_OPACITY = 0.8


class GroundLayer:
    def __init__(self, view: MapView) -> None:
        self.plan_picture, self.heat_picture = Picture(), Picture()
        self._outline = pg.PlotCurveItem(pen=pg.mkPen(COLOURS.muted, width=1.5), connect="finite")
        self._plan: Plan | None = None
        self._heatmap: Heatmap | None = None
        view.add(self.plan_picture, self.heat_picture, self._outline)

    def show_floor(self, floor_map: FloorMap) -> None:
        plan = floor_map.plan
        if plan is not self._plan:
            self._plan = plan
            if plan and plan.frame:
                self.plan_picture.show_pixels(plan.pixels, plan.frame)
            else:
                self.plan_picture.hide()
        rings = shapely.get_rings(shapely.get_parts(None if self.plan_picture.isVisible() else floor_map.floor.area))
        gap = np.full((1, 2), np.nan)
        self._outline.setData(*np.vstack([np.empty((0, 2)), *(part for r in rings for part in (r.coords, gap))]).T)

    def show_heatmap(self, heatmap: Heatmap | None) -> None:
        if heatmap is self._heatmap:
            return
        self._heatmap = heatmap
        if heatmap is None:
            self.heat_picture.hide()
            return
        shades = np.clip(np.nan_to_num(heatmap.errors_m) / heatmap.top_m, 0, 1) * 255
        pixels = ERROR_COLOUR_MAP.getLookupTable(nPts=256, alpha=True)[shades.astype(np.uint8)]
        pixels[..., 3] = heatmap.opacity * HEATMAP_OPACITY * 255
        self.heat_picture.show_pixels(pixels, heatmap.frame)

"""Draws lines and filled shapes as a picture in one ink, which leaves colour to what is laid over it."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from floorplans.errors import PlanError
from floorplans.frame import Frame
from floorplans.limits import FARTHEST
from floorplans.plan import Plan, View
from floorplans.raster import as_png

_MAX_SIDE_PX = 5000
_PAPER, _INK, _WALL_INK = 255, 80, 0
_LINE_PX, _WALL_PX, _LETTER_PX = 3, 6, 36
_STRAY_REACH = 5  # times as far from the middle as all that is kept
_MAX_STRAY_SHARE = 1 / 3  # of the lines' length
_FILL_WEIGHT = 0.1  # most fills are letters, and the outlines of one note are as long as a building's walls
_Corners = NDArray[np.float64]  # (n, 2)


@dataclass
class Linework:
    """In the file's own units, with y up."""

    lines: list[_Corners] = field(default_factory=list)
    walls: list[_Corners] = field(default_factory=list)
    fills: list[tuple[_Corners, bool]] = field(default_factory=list)  # and whether each is a hole in an earlier one
    labels: list[tuple[str, tuple[float, float]]] = field(default_factory=list)

    def drop_strays(self) -> int:
        """Removes what lies far from the bulk of the drawing, and would shrink it to a dot. Returns how many shapes."""
        shapes = [*self.lines, *self.walls, *(ring for ring, _ in self.fills)]
        kept = iter(in_bulk := _in_bulk(shapes, first_fill=len(shapes) - len(self.fills)))
        self.lines, self.walls = ([line for line in lines if next(kept)] for lines in (self.lines, self.walls))
        self.fills = [fill for fill in self.fills if next(kept)]
        return int(np.sum(~in_bulk))

    def to_plan(self, name: str, data: bytes, view: View) -> tuple[Plan, Frame]:
        """The frame leads back to the file's units."""
        corners = np.vstack([np.empty((0, 2)), *self.lines, *self.walls, *(ring for ring, _ in self.fills)])
        extent = np.ptp(corners, axis=0) if len(corners) else np.zeros(2)
        if not 1 / FARTHEST < extent.max() < np.inf:
            raise PlanError(f"{name} has no lines to draw: choose other layers, or export the plan again.")
        native = Frame(float(extent.max()) / _MAX_SIDE_PX, (float(corners[:, 0].min()), float(corners[:, 1].max())))
        width, height = np.maximum(1, np.round(extent / native.metres_per_pixel)).astype(int).tolist()
        image = Image.new("L", (width, height), _PAPER)
        pen = ImageDraw.Draw(image)
        for ring, hole in self.fills:
            pen.polygon(native.to_pixels(ring).ravel().tolist(), _PAPER if hole else _INK)
        for strokes, ink, width_px in ((self.lines, _INK, _LINE_PX), (self.walls, _WALL_INK, _WALL_PX)):
            for stroke in strokes:
                pen.line(native.to_pixels(stroke).ravel().tolist(), ink, width_px)
        font = ImageFont.load_default(_LETTER_PX)
        for text, xy in self.labels:
            pen.text(native.to_pixels(xy).tolist(), text, _INK, font, anchor="mm")
        walls_px = shapely.MultiLineString([native.to_pixels(wall) for wall in self.walls]) if self.walls else None
        return Plan(name, data, view=view, picture=as_png(image), walls_px=walls_px), native


def _in_bulk(shapes: list[_Corners], first_fill: int) -> NDArray[np.bool_]:
    everything = np.ones(len(shapes), bool)
    if len(shapes) < 2:
        return everything
    corners, starts = np.vstack(shapes), np.cumsum([0, *map(len, shapes[:-1])])
    lengths = np.hypot(*np.diff(corners, axis=0, prepend=0).T)  # of the segment that ends at each corner
    lengths[starts] = 0
    weights = lengths.clip(max=np.sort(lengths)[-3])  # or one line drawn out to the origin would outweigh the rest
    weights[sum(map(len, shapes[:first_fill])) :] *= _FILL_WEIGHT
    if not 0 < weights.sum() < np.inf:
        return everything
    middle = [np.quantile(axis, 0.5, weights=weights, method="inverted_cdf") for axis in corners.T]
    reach = np.maximum.reduceat(np.abs(corners - middle).max(axis=1), starts)
    order = np.argsort(reach)
    beyond = 1 - np.cumsum(np.add.reduceat(weights, starts)[order])[:-1] / weights.sum()
    gaps = (reach[order[1:]] > _STRAY_REACH * reach[order[:-1]]) & (beyond < _MAX_STRAY_SHARE)
    return reach <= reach[order[np.argmax(gaps)]] if gaps.any() else everything

"""Draws the cells and points, and their legend. States differ in shape or fill as well as in colour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import renderSymbol
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from selfloc_core.common.arrays import Floats
from selfloc_core.survey.points import Point, Points, State
from survey_app.window.map.tool import Position
from survey_app.window.map.view import MapView
from survey_app.window.widgets.factories import frame, label, row
from survey_app.window.widgets.theme import COLOURS

_SHARE_OF_CELL = 0.42
_MIN_MARKER_PX, _MAX_MARKER_PX, _MAX_SMALL_MARKER_PX = 3, 13, 8
_SWATCH_PX = 11


@dataclass(frozen=True)
class Marker:
    symbol: str  # as pyqtgraph names it
    fill: str
    edge: str
    scale: float = 1.0

    def style(self, size_px: float) -> dict[str, Any]:
        pen = pg.mkPen(self.edge, width=min(1.5, size_px / 8))
        return {"symbol": self.symbol, "size": size_px * self.scale, "pen": pen, "brush": pg.mkBrush(self.fill)}

    def swatch(self, size_px: float, pixel_ratio: float) -> QPixmap:
        return QPixmap.fromImage(renderSymbol(**self.style(size_px / self.scale**0.5), dpr=pixel_ratio))


# A cell to do is translucent, since thousands of them would hide the plan.
MARKERS = {
    State.TO_DO: Marker("o", f"{COLOURS.paper}80", COLOURS.accent),
    State.TEST_TO_DO: Marker("d", COLOURS.paper, COLOURS.test, 1.4),
    State.CAPTURED: Marker("o", COLOURS.accent, COLOURS.paper, 1.1),
    State.TEST: Marker("d", COLOURS.test, COLOURS.paper, 1.5),
    State.OFF: Marker("x", COLOURS.muted, COLOURS.paper, 1.2),
    State.NO_STANDING: Marker("x", COLOURS.paper, COLOURS.muted, 1.2),
    State.CAPTURING: Marker("s", COLOURS.busy, COLOURS.ink, 1.4),
}


class PointsLayer:
    """One scatter item per state reuses a single pixmap, so thousands of cells draw quickly."""

    def __init__(self, view: MapView) -> None:
        self._view = view
        self._spacing_m = 1.0
        self._max_px = _MAX_MARKER_PX
        self._size_px = 0
        self._positions_m: dict[State, Floats] = {state: np.zeros((0, 2)) for state in State}
        self.scatters = {state: pg.ScatterPlotItem() for state in MARKERS}

        self._cell = QGraphicsRectItem(QRectF(-0.5, -0.5, 1, 1))
        self._cell.setPen(pg.mkPen(COLOURS.accent))
        self._cell.setBrush(QColor(COLOURS.accent))
        self._cell.setOpacity(0.18)
        self._cell.hide()
        view.add(self._cell, *self.scatters.values())

    def show_points(self, points: Points) -> None:
        self._spacing_m = points.spacing_m
        self._cell.setRotation(points.angle_deg)
        self._positions_m |= {s: points.xy_m[found] for s, found in points.by_state.items() if s != State.CAPTURING}
        self._size_px = 0
        self.resize_markers()

    def show_capture(self, points_m: Sequence[Position]) -> None:
        self._positions_m[State.CAPTURING] = np.reshape(points_m, (-1, 2))
        self._draw(State.CAPTURING)

    def set_small_markers(self, small: bool) -> None:
        """Small markers leave room for a heatmap."""
        self._max_px = _MAX_SMALL_MARKER_PX if small else _MAX_MARKER_PX
        self.resize_markers()

    def highlight(self, point: Point | None) -> None:
        self._cell.setVisible(point is not None)
        if point:
            self._cell.setPos(*point.xy_m)
            self._cell.setScale(self._spacing_m)

    def resize_markers(self) -> None:
        wanted_px = self._spacing_m * self._view.pixels_per_m * _SHARE_OF_CELL
        size_px = round(min(max(wanted_px, _MIN_MARKER_PX), self._max_px))
        if size_px != self._size_px:
            self._size_px = size_px
            for state in self.scatters:
                self._draw(state)

    def _draw(self, state: State) -> None:
        size_px = _MAX_MARKER_PX if state == State.CAPTURING else self._size_px
        x, y = self._positions_m[state].T
        self.scatters[state].setData(x=x, y=y, **MARKERS[state].style(size_px))


class StateLegend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._texts = {state: label(kind="note") for state in State}
        self._entries = {state: frame(row(self._swatch(state), text, spacing=4)) for state, text in self._texts.items()}
        self.setLayout(row(*self._entries.values(), spacing=12))

    def show_points(self, points: Points, *, goal_reached: bool) -> None:
        counts = {state: len(found) for state, found in points.by_state.items()}
        for state, text in self._texts.items():
            name = "Optional" if goal_reached and state == State.TO_DO else state.capitalize()
            text.setText(f"{name} {counts[state]:,}" if counts[state] else name)
        for rare in (State.TEST_TO_DO, State.NO_STANDING):
            self._entries[rare].setVisible(counts[rare] > 0)

    def _swatch(self, state: State) -> QWidget:
        swatch = label()
        swatch.setPixmap(MARKERS[state].swatch(_SWATCH_PX, self.devicePixelRatioF()))
        return swatch

"""The canvas: zoom, pan, and the mouse in metres."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsItem, QWidget

from selfloc_core.survey.floor_map import FloorMap
from selfloc_core.survey.survey import Pin
from survey_app.window.map.scale import MetreAxis
from survey_app.window.map.tool import InputFilter, Position
from survey_app.window.widgets.factories import column

_MIN_SPAN_M, _MAX_SPAN_M = 1, 10_000_000
_REACH_PX = 12


class MapView(QWidget):
    """Positions are sent as (x, y) in metres."""

    clicked = Signal(object)
    menu_asked = Signal(object, QPoint)
    hovered = Signal(object)  # None when the mouse leaves
    zoomed = Signal()  # or panned

    def __init__(self) -> None:
        super().__init__()
        axes = {side: MetreAxis(side) for side in ("left", "bottom")}
        self.canvas = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self.canvas.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.canvas.hideButtons()
        self.canvas.viewport().setMouseTracking(True)
        self._box = self.canvas.getViewBox()
        self._box.setZValue(1)  # over the axes, whose grid lines would cross the points
        self._box.setAspectLocked()
        self._box.setLimits(minXRange=_MIN_SPAN_M, maxXRange=_MAX_SPAN_M)
        self._extent_m = QRectF(0, 0, 20, 10)
        self._fitted = True
        self.setLayout(column(self.canvas))

        self._box.sigRangeChangedManually.connect(self._stop_fitting)
        self._box.sigResized.connect(self._keep_fitted)
        self._box.sigTransformChanged.connect(self.zoomed)
        self.mouse = InputFilter(self.canvas, self._metres)
        self.mouse.clicked.connect(self._click)
        self.mouse.right_clicked.connect(self._ask_menu)
        self.mouse.moved.connect(self._hover)
        self.mouse.panned.connect(self._pan)

    @property
    def pixels_per_m(self) -> float:
        return float(self._box.width() / self._box.viewRect().width())

    def add(self, *items: QGraphicsItem) -> None:
        """Each is drawn over those added before it."""
        for item in items:
            self._box.addItem(item, ignoreBounds=True)

    def remove(self, item: QGraphicsItem) -> None:
        self._box.removeItem(item)

    def show_axes(self, shown: bool) -> None:
        self.canvas.showAxis("left", shown)
        self.canvas.showAxis("bottom", shown)

    def set_extent(self, bounds_m: tuple[float, float, float, float]) -> None:
        """Left, bottom, right and top of what `fit` shows. The view follows it until the user pans or zooms."""
        self._extent_m = QRectF(QPointF(*bounds_m[:2]), QPointF(*bounds_m[2:]))
        self._keep_fitted()

    def fit(self) -> None:
        self._fitted = True
        self._box.setRange(self._extent_m, padding=0.01)

    def zoom(self, factor: float) -> None:
        self._stop_fitting()
        self._box.scaleBy((1 / factor, 1 / factor))

    def visible_rect_m(self) -> tuple[float, float, float, float] | None:
        """Left, bottom, width and height of the view, or None while it is fitted to the extent."""
        return None if self._fitted else self._box.viewRect().getRect()

    def show_rect(self, rect_m: tuple[float, float, float, float]) -> None:
        self._stop_fitting()
        self._box.setRange(QRectF(*rect_m), padding=0)

    def reveal(self, xy_m: Position) -> None:
        """Pans just enough to bring a position into view, with a margin."""
        seen_m = self._box.viewRect()
        if not seen_m.contains(*xy_m):
            margin_m = min(seen_m.width(), seen_m.height()) / 10
            inner_m = seen_m.adjusted(margin_m, margin_m, -margin_m, -margin_m)
            x = min(max(xy_m[0], inner_m.left()), inner_m.right())
            y = min(max(xy_m[1], inner_m.top()), inner_m.bottom())
            self._stop_fitting()
            self._box.translateBy((xy_m[0] - x, xy_m[1] - y))

    def pixel_at(self, xy_m: Position) -> QPoint:
        return self.canvas.mapFromScene(self._box.mapViewToScene(QPointF(*xy_m)))

    def position_at(self, screen_position: QPoint) -> Position | None:
        pixel = QPointF(self.canvas.viewport().mapFromGlobal(screen_position))
        return self._metres(pixel) if self._on_map(pixel) else None

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _stop_fitting(self) -> None:
        self._fitted = False

    def _keep_fitted(self) -> None:
        if self._fitted:
            self.fit()

    def _metres(self, pixel: QPointF) -> Position:
        position = self._box.mapSceneToView(self.canvas.mapToScene(pixel.toPoint()))
        return position.x(), position.y()

    def _on_map(self, pixel: QPointF) -> bool:
        """False on the axes."""
        return bool(self._box.viewRect().contains(*self._metres(pixel)))

    def _hover(self, pixel: QPointF) -> None:
        self.hovered.emit(self._metres(pixel) if self._on_map(pixel) else None)

    def _click(self, pixel: QPointF) -> None:
        if self._on_map(pixel):
            self.clicked.emit(self._metres(pixel))

    def _ask_menu(self, pixel: QPointF) -> None:
        if self._on_map(pixel):
            self.menu_asked.emit(self._metres(pixel), self.canvas.viewport().mapToGlobal(pixel.toPoint()))

    def _pan(self, start: QPointF, end: QPointF) -> None:
        self._stop_fitting()
        self._box.translateBy(QPointF(*self._metres(start)) - QPointF(*self._metres(end)))


def pins_under(floor_map: FloorMap, view: MapView, xy_m: Position) -> dict[str, Pin]:
    """By key. There are several where BSSIDs share a pin."""
    away_m = {ap: math.dist(pin.xy_m, xy_m) for ap, pin in floor_map.pins.items()}
    reach_m = min([_REACH_PX / view.pixels_per_m, *away_m.values()])
    return {ap: pin for ap, pin in floor_map.pins.items() if away_m[ap] <= reach_m}

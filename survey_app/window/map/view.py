"""The canvas: zoom, pan, and the mouse in metres."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsItem, QWidget

from survey_app.window.look.widgets import column
from survey_app.window.map.scale import MetreAxis

_NARROWEST_M, _WIDEST_M = 1, 10_000_000


class MapView(QWidget):
    """Positions are sent as (x, y) in metres."""

    clicked = Signal(object)
    menu_asked = Signal(object, QPoint)
    hovered = Signal(object)  # None when the mouse leaves
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        axes = {side: MetreAxis(side) for side in ("left", "bottom")}
        self.canvas = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self.canvas.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.canvas.hideButtons()
        self._box = self.canvas.getViewBox()
        self._box.setZValue(1)  # over the axes, whose ruling would cross the points
        self._box.setAspectLocked()
        self._box.setLimits(minXRange=_NARROWEST_M, maxXRange=_WIDEST_M)
        self._extent_m = QRectF(0, 0, 20, 10)
        self._fitted = True
        self.setLayout(column(self.canvas))

        self._box.sigRangeChangedManually.connect(self._stop_fitting)
        self._box.sigResized.connect(self._keep_fitted)
        self._box.sigTransformChanged.connect(self.zoomed)
        self.canvas.scene().sigMouseClicked.connect(self._click)  # pyqtgraph sends none for a drag
        self.canvas.scene().sigMouseMoved.connect(self._hover)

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

    def set_extent(self, extent_m: QRectF) -> None:
        """What `fit` shows. The view follows it until the user pans or zooms."""
        self._extent_m = extent_m
        self._keep_fitted()

    def fit(self) -> None:
        self._fitted = True
        self._box.setRange(self._extent_m, padding=0.01)

    def zoom(self, factor: float) -> None:
        self._stop_fitting()
        self._box.scaleBy((1 / factor, 1 / factor))

    def pixel_at(self, xy_m: tuple[float, float]) -> QPoint:
        return self.canvas.mapFromScene(self._box.mapViewToScene(QPointF(*xy_m)))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _stop_fitting(self) -> None:
        self._fitted = False

    def _keep_fitted(self) -> None:
        if self._fitted:
            self.fit()

    def _metres(self, scene_position: QPointF) -> tuple[float, float] | None:
        if not self._box.sceneBoundingRect().contains(scene_position):
            return None
        position = self._box.mapSceneToView(scene_position)
        return position.x(), position.y()

    def _hover(self, scene_position: QPointF) -> None:
        self.hovered.emit(self._metres(scene_position))

    def _click(self, event: Any) -> None:
        if (xy_m := self._metres(event.scenePos())) is None or event.double():
            return
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(xy_m)
        elif event.button() == Qt.MouseButton.RightButton:
            self.menu_asked.emit(xy_m, QPointF(event.screenPos()).toPoint())

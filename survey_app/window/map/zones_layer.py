"""Draws a floor's zones, each with its name where that fits."""

from collections.abc import Sequence

import numpy as np
import shapely
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from floorplans.zones import Zone, middle_of, shapes_of
from survey_app.window.map.shapes import Shape
from survey_app.window.map.view import MapView
from survey_app.window.widgets.theme import COLOURS

_TEXT_PX, _LONGEST_NAME_PX, _Z_ABOVE_POINTS = 11, 110, 5
_TINTS = ("#1b9e77", "#d95f02", "#7570b3", "#e7298a", "#66a61e", "#e6ab02", "#1f78b4")
_TINT_ALPHA = 70
_NEIGHBOURS_M = 0.5


class ZoneNames(QGraphicsItem):
    def __init__(self) -> None:
        super().__init__()
        self._names: list[tuple[str, QPointF, float]] = []  # with the zone's middle, and its width there
        self._rect_m = QRectF()

    def show_zones(self, zones: Sequence[Zone]) -> None:
        self.prepareGeometryChange()
        self._names, self._rect_m = [], QRectF()
        for zone in zones:
            left, bottom, right, top = shapely.bounds(zone.shape)
            x, y = middle_of(zone.shape)
            width_m = shapely.length(shapely.intersection(zone.shape, shapely.LineString([(left, y), (right, y)])))
            self._names.append((zone.name, QPointF(x, y), width_m))
            self._rect_m |= QRectF(left, bottom, right - left, top - bottom)
        self.update()

    def boundingRect(self) -> QRectF:
        return self._rect_m

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        to_screen, font = painter.worldTransform(), painter.font()
        painter.resetTransform()
        font.setPixelSize(_TEXT_PX)
        painter.setFont(font)
        painter.setPen(QColor(COLOURS.ink))
        for name, middle_m, width_m in self._names:
            text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _LONGEST_NAME_PX)
            if (text_px := painter.fontMetrics().horizontalAdvance(text)) <= width_m * abs(to_screen.m11()):
                box = QRectF(0, 0, text_px + 4, _TEXT_PX + 4)
                box.moveCenter(to_screen.map(middle_m))
                painter.fillRect(box, QColor(255, 255, 255, 220))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


class ZonesLayer:
    """Tinted, neighbours differ in colour. Otherwise there are only outlines, which leave colour to a heatmap."""

    def __init__(self, view: MapView, *, tinted: bool = False) -> None:
        self._view = view
        self.zones: Sequence[Zone] = ()
        self._shapes = (
            [Shape(tint, tinted=True, alpha=_TINT_ALPHA) for tint in _TINTS] if tinted else [Shape(COLOURS.faint)]
        )
        self._names = ZoneNames()
        view.add(*self._shapes, self._names)
        self._names.setZValue(_Z_ABOVE_POINTS)

    def show_zones(self, zones: Sequence[Zone]) -> None:
        if zones == self.zones:
            return
        self.zones, shapes = zones, shapes_of(zones)
        tree, tints = shapely.STRtree(shapes), np.full(len(zones), -1)
        for number, shape in enumerate(shapes):
            used = tints[tree.query(shape, "dwithin", _NEIGHBOURS_M)].tolist()
            tints[number] = min(np.roll(range(len(self._shapes)), -number), key=used.count)
        for tint, item in enumerate(self._shapes):
            item.show_shape(shapely.MultiPolygon(list(shapely.get_parts(shapes[tints == tint]))))
        self._names.show_zones(zones)

    def remove(self) -> None:
        for item in (*self._shapes, self._names):
            self._view.remove(item)

"""Where the phones are now."""

from collections.abc import Mapping, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QPropertyAnimation, QRectF
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsEllipseItem, QGraphicsItem

from selfloc_core.model.tracker import Fix
from survey_app.window.look.theme import COLOURS, phone_colour
from survey_app.window.map.view import MapView

_GLIDE_MS = 200  # about the time between two scans
_DOT_PX = 16


class LiveDot(pg.ItemGroup):  # type: ignore[misc]
    """A dot, the phone's name, and the circle that holds the true position 9 times in 10."""

    def __init__(self, name: str, colour: QColor) -> None:
        super().__init__()
        tint = QColor(colour)
        tint.setAlpha(34)
        self.circle = QGraphicsEllipseItem(QRectF(-1, -1, 2, 2), self)
        self.circle.setPen(pg.mkPen(colour, width=1.5))
        self.circle.setBrush(tint)

        dot = QGraphicsEllipseItem(QRectF(-_DOT_PX / 2, -_DOT_PX / 2, _DOT_PX, _DOT_PX), self)
        dot.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        dot.setPen(pg.mkPen(COLOURS.paper, width=2.5))
        dot.setBrush(colour)

        self.tag = pg.TextItem(name, COLOURS.paper, anchor=(0.5, 1.5), fill=colour)
        self.tag.setParentItem(self)
        self._glide = QPropertyAnimation(self, b"pos", self)
        self._glide.setDuration(_GLIDE_MS)

    def show_fix(self, fix: Fix) -> None:
        self.circle.setScale(fix.radius)
        if (destination := QPointF(fix.x, fix.y)) != self._glide.endValue():
            self._glide.stop()
            self._glide.setEndValue(destination)
            self._glide.start()


class LiveLayer:
    def __init__(self, view: MapView) -> None:
        self._view = view
        self.dots: dict[str, LiveDot] = {}

    def show_fixes(self, fixes: Mapping[str, Fix], phone_names: Sequence[str]) -> None:
        """A phone's place among `phone_names` gives its colour."""
        for name in self.dots.keys() - fixes.keys():
            self._view.remove(self.dots.pop(name))
        for name, fix in fixes.items():
            if name not in self.dots:
                self.dots[name] = LiveDot(name, phone_colour(phone_names.index(name)))
                self.dots[name].setPos(fix.x, fix.y)
                self._view.add(self.dots[name])
            self.dots[name].show_fix(fix)

"""Where the phones are now."""

from collections.abc import Mapping, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsEllipseItem, QGraphicsItem

from selfloc_core.model.tracker import Fix
from survey_app.window.look.theme import COLOURS, phone_colour
from survey_app.window.map.view import MapView

_FRAME_MS = 40
_GLIDE_FRAMES = 5  # together about the time between two scans
_DOT_PX = 18


class LiveDot(pg.ItemGroup):  # type: ignore[misc]
    """A dot, the phone's name, and the circle that holds the true position 9 times in 10."""

    def __init__(self, name: str, colour: QColor, fix: Fix) -> None:
        super().__init__()
        self.circle = QGraphicsEllipseItem(QRectF(-1, -1, 2, 2), self)
        self.circle.setPen(pg.mkPen(colour, width=1.5))  # no fill, which would shift the heatmap's colours

        dot = QGraphicsEllipseItem(QRectF(-_DOT_PX / 2, -_DOT_PX / 2, _DOT_PX, _DOT_PX), self)
        dot.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        dot.setPen(pg.mkPen(COLOURS.paper, width=2.5))
        dot.setBrush(colour)

        self.tag = pg.TextItem(name, COLOURS.paper, anchor=(0.5, 1.55), fill=colour)
        self.tag.setParentItem(self)
        self.setPos(fix.x, fix.y)
        self.circle.setScale(fix.radius)
        self.fix, self._frames_left = fix, 0

    def head_for(self, fix: Fix) -> None:
        if fix != self.fix:
            self.fix, self._frames_left = fix, _GLIDE_FRAMES

    def glide(self) -> None:
        if self._frames_left:
            self.setPos(self.pos() + (QPointF(self.fix.x, self.fix.y) - self.pos()) / self._frames_left)
            self.circle.setScale(self.circle.scale() + (self.fix.radius - self.circle.scale()) / self._frames_left)
            self._frames_left -= 1


class LiveLayer:
    """One timer moves all the dots, so that a frame costs one repaint however many phones there are."""

    def __init__(self, view: MapView) -> None:
        self._view = view
        self.dots: dict[str, LiveDot] = {}
        self._timer = QTimer(view, interval=_FRAME_MS)
        self._timer.timeout.connect(self._glide)

    def show_fixes(self, fixes: Mapping[str, Fix], phone_names: Sequence[str]) -> None:
        """A phone's place among `phone_names` gives its colour."""
        for name in self.dots.keys() - fixes.keys():
            self._view.remove(self.dots.pop(name))
        for name, fix in fixes.items():
            if name not in self.dots:
                self.dots[name] = LiveDot(name, phone_colour(phone_names.index(name)), fix)
                self._view.add(self.dots[name])
            self.dots[name].head_for(fix)
        if not self.dots:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()

    def _glide(self) -> None:
        for dot in self.dots.values():
            dot.glide()

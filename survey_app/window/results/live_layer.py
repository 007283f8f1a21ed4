"""Where the phones are, and where they have just been."""

from collections.abc import Mapping

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainterPath, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsEllipseItem,
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGraphicsSimpleTextItem,
)

from selfloc_core.live.crowd import Sighting, Whereabouts
from survey_app.window.look.theme import COLOURS, phone_colour
from survey_app.window.map.view import MapView

_DOT_PX, _FONT_PX, _PADDING_PX = 16, 12, 4
_LONGEST_NAME_PX = 160
_OVER_THE_POINTS = 10


class LiveDot(pg.ItemGroup):  # type: ignore[misc]
    """A dot, the phone's name, its trail, and the circle that holds the true position 9 times in 10."""

    def __init__(self, name: str, colour: QColor, size: float) -> None:
        super().__init__()
        self.setZValue(_OVER_THE_POINTS)
        self._colour = colour
        self.sighting: Sighting | None = None
        self.stale: bool | None = None
        self.trail = QGraphicsPathItem(self)
        self.trail.setOpacity(0.55)
        self.circle = QGraphicsEllipseItem(QRectF(-1, -1, 2, 2), self)  # no fill, which would shift a layer's colours
        self._dot = QGraphicsEllipseItem(QRectF(-_DOT_PX / 2, -_DOT_PX / 2, _DOT_PX, _DOT_PX), self)
        self._dot.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self._dot.setScale(size)

        font = QFont()
        font.setPixelSize(_FONT_PX)
        self._plate = QGraphicsRectItem(self._dot)
        self._plate.setPen(Qt.PenStyle.NoPen)
        shown = QFontMetricsF(font).elidedText(name, Qt.TextElideMode.ElideMiddle, _LONGEST_NAME_PX)
        self.tag = QGraphicsSimpleTextItem(shown, self._plate)
        self.tag.setFont(font)
        self.tag.setBrush(QColor(COLOURS.paper))
        text = self.tag.boundingRect()
        self._plate.setRect(text.adjusted(-_PADDING_PX, -1, _PADDING_PX, 1))
        self._plate.setPos(-text.width() / 2, -text.height() - _DOT_PX / 2 - _PADDING_PX)

    def show_sighting(self, sighting: Sighting, *, stale: bool) -> None:
        if sighting is not self.sighting:
            self.sighting, fix = sighting, sighting.fix
            self.setPos(fix.x, fix.y)
            self.circle.setScale(fix.radius)
            trail = QPainterPath()
            trail.addPolygon(QPolygonF([QPointF(x - fix.x, y - fix.y) for _, x, y in sighting.trail]))
            self.trail.setPath(trail)
        if stale != self.stale:
            self.stale = stale
            self._dress()

    def _dress(self) -> None:
        """A stale dot is hollow, grey and dashed, so that it differs by more than its colour."""
        colour = QColor(COLOURS.muted) if self.stale else self._colour
        self.circle.setPen(
            pg.mkPen(colour, width=1.5, style=Qt.PenStyle.DashLine if self.stale else Qt.PenStyle.SolidLine)
        )
        self.trail.setPen(pg.mkPen(colour, width=2))
        self.trail.setVisible(not self.stale)
        self._dot.setPen(pg.mkPen(colour if self.stale else COLOURS.paper, width=2))
        self._dot.setBrush(QColor(COLOURS.paper) if self.stale else colour)
        self._plate.setBrush(colour)
        self.setOpacity(0.7 if self.stale else 1)


class LiveLayer:
    def __init__(self, view: MapView, size: float = 1.0) -> None:
        self._view, self._size = view, size
        self.dots: dict[str, LiveDot] = {}

    def show_phones(self, phones: Mapping[str, Whereabouts]) -> None:
        """A phone's place among them gives its colour."""
        for name in [name for name in self.dots if name not in phones or not phones[name].sighting]:
            self._view.remove(self.dots.pop(name))
        for number, (name, phone) in enumerate(phones.items()):
            if phone.sighting:
                if name not in self.dots:
                    self.dots[name] = LiveDot(name, phone_colour(number), self._size)
                    self._view.add(self.dots[name])
                self.dots[name].show_sighting(phone.sighting, stale=bool(phone.trouble))


def troubles(phones: Mapping[str, Whereabouts]) -> str:
    """Why dots are missing or stale. Phones with one reason are named together."""
    by_reason: dict[str, list[str]] = {}
    for name, phone in phones.items():
        if phone.trouble:
            by_reason.setdefault(phone.trouble, []).append(name)
    return "  ·  ".join(f"{', '.join(names)}: {reason}" for reason, names in by_reason.items())

"""Where the phones are, and where they have just been."""

from collections.abc import Mapping, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainterPath, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsEllipseItem,
    QGraphicsItem,
    QGraphicsLineItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGraphicsSimpleTextItem,
)

from selfloc_core.live.status import DeviceStatus, TrackPoint
from survey_app.window.map.view import MapView
from survey_app.window.widgets.theme import COLOURS, phone_colour

_DOT_PX, _FONT_PX, _PADDING_PX = 16, 12, 4
_MAX_NAME_PX = 160
_Z_ABOVE_POINTS = 10
# The slots for a label, best first, in steps right of and below its dot.
_LABEL_OFFSETS = ((0, -1), (0, 1), (1, 0), (-1, 0), (0, -2), (0, 2), (0, -3), (0, 3))
_ADJACENT_SLOTS = 4


class LiveDot(pg.ItemGroup):  # type: ignore[misc]
    """A dot, the phone's name and zone, its trail, and the circle that holds the true position 9 times in 10."""

    def __init__(self, name: str, colour: QColor, size: float) -> None:
        super().__init__()
        self.setZValue(_Z_ABOVE_POINTS)
        self.colour, self._size = colour, size
        self.track_point: TrackPoint | None = None
        self.stale: bool | None = None
        self.trail = QGraphicsPathItem(self)
        self.trail.setOpacity(0.55)
        self.circle = QGraphicsEllipseItem(QRectF(-1, -1, 2, 2), self)  # no fill, which would shift a layer's colours
        self._dot = QGraphicsEllipseItem(QRectF(-_DOT_PX / 2, -_DOT_PX / 2, _DOT_PX, _DOT_PX), self)
        self._dot.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self._dot.setScale(size)

        font = QFont()
        font.setPixelSize(_FONT_PX)
        self._label_box = QGraphicsRectItem(self._dot)
        self._label_box.setFlag(QGraphicsItem.GraphicsItemFlag.ItemStacksBehindParent)
        self._leader_line = QGraphicsLineItem(self._label_box)
        self._leader_line.setFlag(QGraphicsItem.GraphicsItemFlag.ItemStacksBehindParent)
        self._label_box.setPen(Qt.PenStyle.NoPen)
        self.tag = QGraphicsSimpleTextItem(self._label_box)
        self.tag.setFont(font)
        self.tag.setBrush(QColor(COLOURS.paper))
        self._name = name
        self._show_label(None)

    def _show_label(self, zone: str | None) -> None:
        metrics, size, self._zone = QFontMetricsF(self.tag.font()), self._size, zone
        names = (
            metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, _MAX_NAME_PX) for name in (self._name, zone or "")
        )
        self.tag.setText(" · ".join(filter(None, names)))
        text = self.tag.boundingRect()
        self.tag.setPos(-text.center())
        box = text.translated(-text.center()).adjusted(-_PADDING_PX, -1, _PADDING_PX, 1)
        self._label_box.setRect(box)
        right_px, down_px = (box.width() + _DOT_PX) / 2 + _PADDING_PX, box.height() + _PADDING_PX
        self._slots = [_scaled(box.translated(x * right_px, y * down_px), size) for x, y in _LABEL_OFFSETS]
        self._slot: QRectF | None = None

    def footprint(self, at_px: QPointF) -> QRectF:
        return _scaled(self._dot.rect(), self._size).translated(at_px)

    def place_label(self, at_px: QPointF, taken: Sequence[QRectF]) -> list[QRectF]:
        """Returns the label's rectangle, if a slot is free. A label next to its dot keeps its slot if it can."""
        current = [slot for slot in self._slots[:_ADJACENT_SLOTS] if slot is self._slot]
        free = (slot for slot in current + self._slots if not any(map(slot.translated(at_px).intersects, taken)))
        slot = next(free, None)
        if slot is not None and slot is not self._slot:
            self._label_box.setPos(slot.center() / self._size)
            self._leader_line.setLine(QLineF(QPointF(), -self._label_box.pos()))
        self._slot = slot
        self._label_box.setVisible(slot is not None)
        return [] if slot is None else [slot.translated(at_px)]

    def show_track_point(self, track_point: TrackPoint, *, stale: bool) -> None:
        if track_point is not self.track_point:
            self.track_point, fix = track_point, track_point.fix
            if track_point.zone != self._zone:
                self._show_label(track_point.zone)
            self.setPos(fix.x, fix.y)
            self.circle.setScale(fix.radius)
            trail = QPainterPath()
            trail.addPolygon(QPolygonF([QPointF(x - fix.x, y - fix.y) for _, x, y in track_point.trail]))
            self.trail.setPath(trail)
        if stale != self.stale:
            self.stale = stale
            self._apply_style()

    def _apply_style(self) -> None:
        """A stale dot is hollow, grey and dashed, so that it differs by more than its colour."""
        colour = QColor(COLOURS.muted) if self.stale else self.colour
        self.circle.setPen(
            pg.mkPen(colour, width=1.5, style=Qt.PenStyle.DashLine if self.stale else Qt.PenStyle.SolidLine)
        )
        self.trail.setPen(pg.mkPen(colour, width=2))
        self.trail.setVisible(not self.stale)
        self._dot.setPen(pg.mkPen(colour if self.stale else COLOURS.paper, width=2))
        self._dot.setBrush(QColor(COLOURS.paper) if self.stale else colour)
        self._label_box.setBrush(colour)
        self._leader_line.setPen(colour)
        self.setOpacity(0.7 if self.stale else 1)


class LiveLayer:
    def __init__(self, view: MapView, size: float = 1.0) -> None:
        self._view, self._size = view, size
        self.dots: dict[str, LiveDot] = {}
        view.zoomed.connect(self._place_labels)

    def show_phones(self, phones: Mapping[str, DeviceStatus]) -> None:
        """A phone's index gives its colour."""
        colours = {
            name: phone_colour(number) for number, (name, phone) in enumerate(phones.items()) if phone.track_point
        }
        for name in [name for name, dot in self.dots.items() if name not in colours or dot.colour != colours[name]]:
            self._view.remove(self.dots.pop(name))
        for name, phone in phones.items():
            if phone.track_point:
                if name not in self.dots:
                    self.dots[name] = LiveDot(name, colours[name], self._size)
                    self._view.add(self.dots[name])
                self.dots[name].show_track_point(phone.track_point, stale=bool(phone.problem))
        self._place_labels()

    def _place_labels(self) -> None:
        """No name covers a dot or another name. In a crowd some are left out, until the map is zoomed in."""
        scale = self._view.pixels_per_m
        at_px = {dot: QPointF(dot.x() * scale, -dot.y() * scale) for dot in self.dots.values()}
        taken = [dot.footprint(at) for dot, at in at_px.items()]
        for dot, at in at_px.items():
            taken += dot.place_label(at, taken)


def _scaled(rect: QRectF, factor: float) -> QRectF:
    return QRectF(rect.topLeft() * factor, rect.size() * factor)


def problems_text(phones: Mapping[str, DeviceStatus]) -> str:
    """Why dots are missing or stale. Phones with one reason are named together."""
    by_reason: dict[str, list[str]] = {}
    for name, phone in phones.items():
        if phone.problem:
            by_reason.setdefault(phone.problem, []).append(name)
    return "  ·  ".join(f"{', '.join(names)}: {reason}" for reason, names in by_reason.items())

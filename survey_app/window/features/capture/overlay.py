"""Draws the suggested route, the suspect labels and the cursor on the map."""

from itertools import product

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from survey_app.window.map.shapes import Labels, Lines
from survey_app.window.map.tool import Position
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session
from survey_app.window.widgets.theme import COLOURS

_MAX_SUSPECTS_DRAWN = 50
_HALF_PX, _ARM_PX, _RING_PX = 20, 8, 15
_TURN = 360 * 16  # Qt measures angles in sixteenths of a degree


class CaptureOverlay(QObject):
    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(view)
        self._session, self._view = session, view
        self.route = Lines(view, f"{COLOURS.accent_dark}a0", 1.5, Qt.PenStyle.DashLine)
        self._badges = pg.ScatterPlotItem(size=19, pen=pg.mkPen(COLOURS.accent_dark, width=2), brush=COLOURS.paper)
        view.add(self._badges)
        self.route_numbers = Labels(view, (0.5, 0.5), COLOURS.accent_dark, None)
        self.suspect_lines = Lines(view, COLOURS.danger, 1.5, Qt.PenStyle.DotLine)
        self.suspect_rings = pg.ScatterPlotItem(size=24, pen=pg.mkPen(COLOURS.danger, width=2), brush=None)
        self.suspect_marks = Labels(view, (2.0, 1.2), COLOURS.paper, COLOURS.danger)
        self.phones = Labels(view, (0.5, -0.8), COLOURS.ink, COLOURS.caution_tint)
        self.cursor_mark = CursorMark()
        view.add(self.suspect_rings, self.cursor_mark)

        session.route_planner.changed.connect(self._show_route)
        session.walk_guide.changed.connect(self._show_route)
        session.capturing.changed.connect(self._show_route)
        session.tracking.switched.connect(self._show_route)
        session.advisor.changed.connect(self._show_suspects)
        session.cursor.moved.connect(self._reveal_cursor)
        for signal in (session.cursor.changed, session.link.phones_changed, session.capturing.changed):
            signal.connect(self._show_cursor)
        session.capturing.progressed.connect(self._show_time)
        self._show_cursor()

    def _show_route(self) -> None:
        route_planner, busy_m = self._session.route_planner, [target.xy_m for target in self._session.capturing.targets]
        hidden = self._session.walking.running or self._session.walk_guide.active or self._session.tracking.on
        route = [] if hidden else route_planner.route
        numbers = [(str(number), p.xy_m) for number, p in enumerate(route, 1) if p.xy_m not in busy_m]
        x, y = np.reshape([xy_m for _, xy_m in numbers], (-1, 2)).T
        self._badges.setData(x=x, y=y)
        self.route_numbers.show_labels(numbers)
        self.route.show_lines(route_planner.legs_m.get(point, ()) for point in route)

    def _show_suspects(self) -> None:
        suspects = self._session.advisor.suspect_labels[:_MAX_SUSPECTS_DRAWN]
        x, y = np.reshape([suspect.point.xy_m for suspect in suspects], (-1, 2)).T
        self.suspect_rings.setData(x=x, y=y)
        self.suspect_marks.show_labels((" ? ", suspect.point.xy_m) for suspect in suspects)
        self.suspect_lines.show_lines([s.point.xy_m, s.estimated_m] for s in suspects if s.estimated_floor == s.floor)

    def _show_cursor(self) -> None:
        session, capturing = self._session, self._session.capturing
        xy_m = (capturing.target and capturing.target.xy_m) or session.cursor.xy_m
        self.cursor_mark.setVisible(bool(xy_m and session.link.phones))
        if xy_m:
            self.cursor_mark.setPos(*xy_m)
        self._show_time()
        where = capturing.running.where if capturing.running else capturing.placed
        names: dict[Position, list[str]] = {}
        for phone in session.link.phones:
            if isinstance(where, dict) and (target := where.get(phone.id)):
                names.setdefault(target.xy_m, []).append(phone.name)
        self.phones.show_labels((", ".join(there), xy_m) for xy_m, there in names.items())

    def _show_time(self) -> None:
        capture = self._session.capturing.running
        if capture is None or capture.walk:
            self.cursor_mark.show_progress(0)
        elif capture.settling:
            self.cursor_mark.show_progress(max(0, 1 - capture.elapsed_s / capture.settle_s), COLOURS.faint)
        else:
            self.cursor_mark.show_progress(min(map(capture.share_done, capture.progress), default=0))

    def _reveal_cursor(self) -> None:
        if xy_m := self._session.cursor.xy_m:
            self._view.reveal(xy_m)


class CursorMark(QGraphicsItem):
    """Four corners, and inside them a ring that fills as the capture progresses."""

    def __init__(self) -> None:
        super().__init__()
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self._ring = (0.0, COLOURS.busy)

    def show_progress(self, share: float, colour: str = COLOURS.busy) -> None:
        if (share, colour) != self._ring:
            self._ring = share, colour
            self.update()

    def boundingRect(self) -> QRectF:
        return _square(_HALF_PX + 4)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        for colour, width_px in ((COLOURS.paper, 5.0), (COLOURS.ink, 2.5)):  # the halo sets it off from walls
            painter.setPen(QPen(QColor(colour), width_px, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            for x, y in product((-1, 1), repeat=2):
                corner = QPointF(x, y) * _HALF_PX
                painter.drawPolyline([corner - QPointF(x * _ARM_PX, 0), corner, corner - QPointF(0, y * _ARM_PX)])
        share, colour = self._ring
        painter.setPen(QPen(QColor(colour), 4, c=Qt.PenCapStyle.FlatCap))
        painter.drawArc(_square(_RING_PX), _TURN // 4, -round(share * _TURN))


def _square(half_px: float) -> QRectF:
    return QRectF(-half_px, -half_px, 2 * half_px, 2 * half_px)

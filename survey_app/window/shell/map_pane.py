"""The map with its legends, which follows the session."""

from textwrap import wrap

import pyqtgraph as pg
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from floorplans.zones import zone_at
from selfloc_core.editing.markings import note_near
from selfloc_core.scans.batch import Role
from selfloc_core.scans.places import SAME_POINT_M
from selfloc_core.survey.points import Point
from survey_app.window.features.capture.overlay import CaptureOverlay
from survey_app.window.features.capture.walks import WalksLayer
from survey_app.window.features.results.overlay import ResultsOverlay
from survey_app.window.map.floor_layer import FloorLayer
from survey_app.window.map.points_layer import PointsLayer, StateLegend
from survey_app.window.map.scale import ScaleBar
from survey_app.window.map.tool import Position
from survey_app.window.map.toolbox import Toolbox
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session
from survey_app.window.widgets.factories import column, counted, frame, label, row
from survey_app.window.widgets.theme import COLOURS


class MapPane(QWidget):
    menu_asked = Signal(object, object, QPoint)  # the position, and the point there if any

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.view = MapView()
        self.tools = Toolbox(self.view)
        self.floor = FloorLayer(self.view)
        self.results = ResultsOverlay(session, self.view)
        self.walks = WalksLayer(session, self.view)
        self.points = PointsLayer(self.view)
        self.capture = CaptureOverlay(session, self.view)
        self.tag = pg.TextItem(color=COLOURS.paper, fill=COLOURS.ink, anchor=(0.5, 1.1))
        self.view.add(self.tag)
        self.state_legend, self.scale_bar = StateLegend(), ScaleBar()
        self.cursor_label = label(kind="note")
        self.cursor_label.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.cursor_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        results_row = row(self.results, column(self.floor.dimmer_row, self.scale_bar, spacing=0), spacing=18, grow=0)
        states_row = row(self.state_legend, self.cursor_label, grow=1)
        keys = column(states_row, results_row)
        self.setLayout(
            column(self.tools, frame(column(self.view), "ruled"), frame(keys, "key", (14, 6)), spacing=0, grow=1)
        )

        self.view.clicked.connect(self._click)
        self.view.menu_asked.connect(self._show_menu)
        self.view.hovered.connect(self._describe)
        self.view.zoomed.connect(self._on_zoom)
        session.document.changed.connect(self._show_floor)
        session.advisor.changed.connect(self._show_legend)
        self.results.changed.connect(self._make_room_for_results)
        session.capturing.changed.connect(self._show_capture)
        self._show_floor()

    def showEvent(self, event: QShowEvent) -> None:
        self.view.canvas.setFocus()

    def _show_floor(self) -> None:
        floor_map = self._session.document.map
        self.floor.show_floor(floor_map)
        self.points.show_points(floor_map.points)
        self._show_legend()
        self.view.show_axes(self.floor.plan is None)
        self._make_room_for_results()
        self._show_capture()

    def _show_legend(self) -> None:
        session = self._session
        self.state_legend.show_points(session.document.map.points, goal_reached=session.advisor.goal_reached)

    def _make_room_for_results(self) -> None:
        self.points.set_small_markers(self.results.outline is not None)
        # A survey of walks alone has no points, and then the heatmap is all there is to look at.
        self.view.set_extent(self._session.document.map.bounds_m(self.results.outline))

    def _show_capture(self) -> None:
        targets, floor = self._session.capturing.targets, self._session.document.map.floor.name
        self.points.show_capture([target.xy_m for target in targets if target.xy_m and target.floor == floor])
        self._describe(None)

    def _on_zoom(self) -> None:
        self.points.resize_markers()
        self.scale_bar.show_scale(self.view.pixels_per_m)

    def _point_at(self, xy_m: Position) -> Point | None:
        shifted = Qt.KeyboardModifier.ShiftModifier in QApplication.keyboardModifiers()
        return self._session.capturing.point_at(xy_m, off_grid=shifted)

    def _click(self, xy_m: Position) -> None:
        self.view.canvas.setFocus()
        self._act_at(xy_m, self._point_at(xy_m))

    def act_at_cursor(self) -> None:
        if xy_m := self._session.cursor.xy_m:
            self._act_at(xy_m, self._session.cursor.point)

    def _act_at(self, xy_m: Position, point: Point | None) -> None:
        if self.tools.current:
            self.tools.current.click(xy_m)
        elif point:
            if not self._session.capturing.running:
                self._session.cursor.put(point.xy_m)
            self._session.capturing.start(point)

    def _show_menu(self, xy_m: Position, screen_position: QPoint) -> None:
        self.menu_asked.emit(xy_m, self._point_at(xy_m), screen_position)

    def _describe(self, xy_m: Position | None) -> None:
        if tool := self.tools.current:
            tool.hover(xy_m)
        point = self._point_at(xy_m) if xy_m and not tool else None
        self.points.highlight(point)
        idle = Qt.CursorShape.CrossCursor if tool else Qt.CursorShape.ArrowCursor
        self.view.canvas.viewport().setCursor(Qt.CursorShape.PointingHandCursor if point else idle)
        self.tag.setVisible(point is not None)
        if point:
            note = note_near(self._session.document.map.floor, point.xy_m, SAME_POINT_M)
            self.tag.setText("\n".join([_summary(point), *wrap(note.text if note else "")]))
            self.tag.setPos(point.xy_m[0], point.xy_m[1] + self._session.document.map.points.spacing_m / 2)
        self.cursor_label.setText(self._reading_at(xy_m) if xy_m else "")

    def _reading_at(self, xy_m: Position) -> str:
        zone = zone_at(self._session.document.map.floor.zones, xy_m)
        parts = self.results.reading_at(xy_m), zone.name if zone else "", f"x {xy_m[0]:,.2f} m   y {xy_m[1]:,.2f} m"
        return "   ".join(filter(None, parts))


def _summary(point: Point) -> str:
    if not point.scans:
        return f"{point.name} · {point.state}"
    scans = counted(point.scans, "test scan" if point.role == Role.TEST else "training scan")
    return f"{point.name} · {scans}" + ("" if point.enabled else f" · {point.state}")

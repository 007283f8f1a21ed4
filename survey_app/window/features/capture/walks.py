"""The tool that records a walk, and the layer that draws walks."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QBrush
from PySide6.QtWidgets import QWidget

from selfloc_core.scans.batch import Role
from survey_app.window.map.shapes import Labels, Lines, Shape
from survey_app.window.map.tool import Position, Tool
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session
from survey_app.window.widgets.factories import button, clock_text, counted, label
from survey_app.window.widgets.theme import COLOURS

_MAX_NAMED = 20


class WalkTool(Tool):
    """The walk is saved however the tool is closed."""

    close_text = "Finish"

    def __init__(self, session: Session, *, labelled: bool) -> None:
        super().__init__()
        self._walking, self._capturing, self._cursor = session.walking, session.capturing, session.cursor
        self._labelled, self._hub = labelled, session.link.hub
        self._started = False
        self.clock = label(kind="note")
        self.undo_waypoint = button("Undo waypoint", self._walking.undo_waypoint)
        self.undo_waypoint.setToolTip("Remove the last waypoint (Backspace)")
        self.undo_waypoint.setEnabled(False)
        self._walking.changed.connect(self._on_change)
        self._capturing.progressed.connect(self._show_time)

    def instruction(self) -> str:
        if not self._labelled:
            return "Walk all over the floor, and press Finish or W when you are done."
        if not self._started:
            return "Click where you stand, and start walking."
        if any(phone.health.motion for phone in self._hub.telemetry().values()):
            return "Hold the phone flat, and click a landmark now and then. On a trolley, click each turn."
        return "Click each turn as you pass it. After a pause, click again before you continue."

    def controls(self) -> Sequence[QWidget]:
        return (self.clock, self.undo_waypoint) if self._labelled else (self.clock,)

    def click(self, xy_m: Position) -> None:
        if self._labelled:
            self._cursor.put(xy_m)
            (self._walking.add_waypoint if self._started else self._walking.start)(xy_m)

    def keys(self) -> Mapping[Qt.Key, Callable[[], object]]:
        return {Qt.Key.Key_Backspace: self._walking.undo_waypoint}

    def end(self) -> None:
        self._walking.changed.disconnect(self._on_change)
        self._capturing.progressed.disconnect(self._show_time)
        if path_m := self._walking.path_m:
            self._cursor.move_on(path_m[-1])
        self._walking.finish()

    def _on_change(self) -> None:
        if self._started and not self._walking.running:
            self.finished.emit()
            return
        self._started = self._walking.running is not None
        self.undo_waypoint.setEnabled(len(self._walking.path_m) > 1)
        self.changed.emit()

    def _show_time(self) -> None:
        if walk := self._walking.running:
            scans = sum(progress.stored for progress in walk.progress.values())
            self.clock.setText(f"{clock_text(walk.elapsed_s)} · {counted(scans, 'scan')}")


class WalksLayer(QObject):
    """A labelled path is solid or dashed, and one that the guidance model estimates is dotted.

    What is still to walk is hatched, since a tint would falsify a heatmap's colours.
    """

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(view)
        self._session = session
        self.to_walk = Shape(COLOURS.muted)
        self.to_walk.setBrush(QBrush(pg.mkColor(f"{COLOURS.muted}80"), Qt.BrushStyle.BDiagPattern))
        view.add(self.to_walk)
        self.estimated = Lines(view, f"{COLOURS.muted}b0", 1.2, Qt.PenStyle.DotLine)
        self.off = Lines(view, COLOURS.faint, 1.5)
        self.training = Lines(view, COLOURS.accent, 3)
        self.test = Lines(view, COLOURS.test, 2.5, Qt.PenStyle.DashDotLine)
        self.current = Lines(view, COLOURS.busy, 3)
        self.names = Labels(view, (0.5, -0.3), COLOURS.muted)
        self._waypoints = pg.ScatterPlotItem(size=9, pen=pg.mkPen(COLOURS.ink), brush=COLOURS.busy)
        view.add(self._waypoints)
        session.advisor.changed.connect(self._show_walks)  # also emitted when the floor changes
        session.tracking.switched.connect(self._show_walks)
        for signal in (session.walk_guide.changed, session.tracking.switched):
            signal.connect(self._show_to_walk)
        session.walking.changed.connect(self._show_current)
        self._show_walks()

    def _show_walks(self) -> None:
        """Hidden during live tracking, where they would look like the phones' trails."""
        session = self._session
        walks, findings = () if session.tracking.on else session.document.map.walks, session.advisor.findings
        trails_m = findings.trails_m if findings else {}
        on = [walk for walk in walks if walk.enabled]
        estimated = [(w, trails_m[key]) for w in on if not len(w.path_m) for key in w.recording_ids if key in trails_m]
        self.estimated.show_lines(trail_m for _, trail_m in estimated)
        self.off.show_lines(walk.path_m for walk in walks if not walk.enabled)
        self.training.show_lines(walk.path_m for walk in on if walk.role == Role.TRAIN)
        self.test.show_lines(walk.path_m for walk in on if walk.role == Role.TEST)
        named = [*((w.name, w.path_m) for w in on), *((f"{w.name} (estimated)", trail_m) for w, trail_m in estimated)]
        starts = [(name, (path_m[0, 0], path_m[0, 1])) for name, path_m in named if len(path_m)]
        self.names.show_labels(starts if len(starts) <= _MAX_NAMED else ())

    def _show_to_walk(self) -> None:
        self.to_walk.show_shape(None if self._session.tracking.on else self._session.walk_guide.to_walk)

    def _show_current(self) -> None:
        path_m = np.reshape(self._session.walking.path_m, (-1, 2))
        self.current.show_lines([path_m])
        self._waypoints.setData(x=path_m[:, 0], y=path_m[:, 1])

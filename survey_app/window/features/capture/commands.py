"""What the user can do with the phones."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from selfloc_core.scans.batch import Role
from survey_app.window.features.capture.guide_panel import GuidePanel
from survey_app.window.features.capture.options import show_options
from survey_app.window.features.capture.phones import (
    ask_to_connect,
    ask_to_open_network,
    ask_to_pair,
    ask_to_reinstall,
)
from survey_app.window.features.capture.walks import WalkTool
from survey_app.window.map.toolbox import Toolbox
from survey_app.window.map.view import MapView
from survey_app.window.session.cursor import Cursor
from survey_app.window.session.session import Session
from survey_app.window.widgets.drawer import Drawer
from survey_app.window.widgets.factories import Menus, action, switch

_Key = Qt.Key
_HEADINGS: dict[int, tuple[int, int]] = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Down: (0, -1),
    _Key.Key_Up: (0, 1),
}
_CAPTURE_KEYS = (_Key.Key_Space, _Key.Key_Return, _Key.Key_Enter)


class CaptureCommands(QObject):
    def __init__(self, session: Session, view: MapView, tools: Toolbox, drawer: Drawer, parent: QWidget) -> None:
        super().__init__(parent)
        make, make_switch = partial(action, self), partial(switch, self)
        self._session, self._view, self._tools, self._parent = session, view, tools, parent
        choices, devices = session.choices, session.devices
        self.keys = CursorKeys(session.cursor, view, tools)
        self.panel = GuidePanel(session)
        drawer.addTab(self.panel, "Guide")
        self.at_cursor = make("Capture at the cursor\tSpace", "crosshairs-gps", self.keys.entered.emit)
        self.go_next = make("Go to the next point", "skip-next", self._go_next, "N")
        self.to_map = make("Move the cursor with the arrow keys", "cursor-move", view.canvas.setFocus, "F6")
        self.cancel = make("Cancel capture", "close", session.capturing.cancel, short_text="Cancel")
        self.testing = make_switch("Capture test points", "rhombus", self._choose_role, "T")
        free, by_waypoints = (partial(self._walk, labelled=labelled) for labelled in (False, True))
        self.walk = make("Record an unlabelled walk", "walk", free, "W", short_text="Walk")
        self.waypoints = make("Walk by waypoints", "map-marker-path", by_waypoints, "Shift+W", short_text="Waypoints")
        self.guide = make("Guidance", "bullseye-arrow", partial(drawer.open, self.panel), "G")
        self.options = make("Capture options…", "tune-variant", partial(show_options, parent, choices), "O")
        self.stagger = make_switch(
            "Take turns at the APs", "format-list-numbered", lambda on: choices.set_capture_settings(staggered=on)
        )
        self.network = make_switch("Network mode…", "wifi", self._switch_network)
        self.pair = make("Pair for wireless debugging…", "link-plus", partial(ask_to_pair, parent, devices))
        self.connect_phone = make("Connect by wireless debugging…", "link", partial(ask_to_connect, parent, devices))
        for for_real_phones in (self.network, self.pair, self.connect_phone):
            for_real_phones.setEnabled(devices.uses_adb)
        devices.reinstall_offered.connect(partial(ask_to_reinstall, parent, session.capturing))
        self.menus: Menus = {
            "&Capture": [
                [self.at_cursor, self.go_next, self.to_map, self.cancel],
                [self.walk, self.waypoints],
                [self.testing, self.options, self.guide],
            ],
            "Ph&ones": [[self.stagger, self.network], [self.pair, self.connect_phone]],
        }
        for signal in (session.capturing.changed, devices.changed, choices.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _go_next(self) -> None:
        self._view.canvas.setFocus()
        self._session.cursor.go_to_next()

    def _choose_role(self, testing: bool) -> None:
        self._session.choices.set_capture_settings(role=Role.TEST if testing else Role.TRAIN)

    def _walk(self, *, labelled: bool) -> None:
        """The same key that starts a walk finishes it."""
        tools = self._tools
        if isinstance(tools.current, WalkTool):
            tools.deactivate()
        elif self._session.capturing.may_begin():
            tools.use(WalkTool(self._session, labelled=labelled))
            if not labelled:
                self._session.walking.start()

    def _switch_network(self, on: bool) -> None:
        if on:
            self.network.setChecked(False)  # until the hub is listening
            ask_to_open_network(self._parent, self._session.devices)
        else:
            self._session.devices.close_network()

    def _refresh(self) -> None:
        capturing, devices = self._session.capturing, self._session.devices
        settings = self._session.choices.capture_settings
        self.cancel.setEnabled(bool(capturing.running or capturing.placed) and not self._session.walking.running)
        for needs_phones in (self.walk, self.waypoints):
            needs_phones.setEnabled(bool(devices.rows))
        self.testing.setChecked(settings.role == Role.TEST)
        self.stagger.setChecked(settings.staggered)
        self.network.setChecked(devices.network_endpoint is not None)


class CursorKeys(QObject):
    entered = Signal()  # acts like a click at the cursor

    def __init__(self, cursor: Cursor, view: MapView, tools: Toolbox) -> None:
        super().__init__(view)
        self._cursor, self._tools = cursor, tools
        view.canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if not isinstance(self._tools.current, WalkTool | None):
            return False
        if heading := _HEADINGS.get(event.key()):
            fine = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            (self._cursor.nudge if fine else self._cursor.step)(heading)
            return True
        if event.key() in _CAPTURE_KEYS and not event.isAutoRepeat():  # a held key would capture the next cell too
            self.entered.emit()
        return event.key() in _CAPTURE_KEYS

"""The window's content while a survey is open. Each survey gets a new one, so no state carries over."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QWidget

from survey_app.window.features.capture.card import CaptureCard
from survey_app.window.features.card import Step
from survey_app.window.features.data.exporting import ExportCard
from survey_app.window.features.plan.card import PlanCard
from survey_app.window.features.results.card import ResultsCard
from survey_app.window.features.training import TrainCard
from survey_app.window.map.floor_chooser import FloorChooser
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session
from survey_app.window.shell.commands import Commands
from survey_app.window.shell.guidance import advise
from survey_app.window.shell.map_pane import MapPane
from survey_app.window.shell.view_state import ViewStateStore
from survey_app.window.widgets.drawer import DRAWER_PX, Drawer
from survey_app.window.widgets.factories import (
    STRETCH,
    action,
    action_button,
    button,
    column,
    frame,
    label,
    plain_tooltip,
    progress_bar,
    row,
)

_ZOOM_BUTTONS_MIN_PX = 760
SIDEBAR_PX = 344
_MIN_MAP_PX = 420
_MIN_MAP_SHARE = 0.5
_INSTRUCTION_PX = 130  # the room for a tool's instruction, beyond its longest word


class HeaderBar(QWidget):
    def __init__(self, session: Session, commands: Commands, view: MapView) -> None:
        super().__init__()
        self._document, self._transfer = session.document, session.transfer
        self.advice = label(kind="advice", wrap=True)
        self.advice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.advice.ensurePolished()
        self.advice.setFixedHeight(2 * self.advice.fontMetrics().lineSpacing())  # or the map would move as it wraps
        self.badge = label("Simulated", "badge")
        self.view_only = label("View only", "badge")
        self.view_only.setToolTip(plain_tooltip(self._document.view_only))
        self.floors = FloorChooser(self._document, view)
        self._busy = progress_bar(indeterminate=True)
        self._busy.setFixedWidth(70)
        self.cancel = button("Cancel", self._transfer.cancel)
        self.steps = action_button(action(self, "Steps", "chevron-left", commands.panels.trigger))
        self.steps.hide()
        self.cancel.hide()
        self._transfer.cancellable.connect(self.cancel.setVisible)
        tools = (commands.undo, commands.redo, commands.zoom_out, commands.zoom_in, commands.fit, commands.panels)
        self._buttons = {tool: action_button(tool, icon_only=True) for tool in tools}
        self._zoom_actions = (commands.zoom_out, commands.zoom_in)
        self.setLayout(
            row(
                self.steps,
                self.advice,
                self._busy,
                self.cancel,
                self.badge,
                self.view_only,
                self.floors,
                *self._buttons.values(),
                grow=1,
                margins=(14, 4, 10, 4),
            )
        )
        self.badge.setVisible(self._document.simulated)
        self.view_only.setVisible(bool(self._document.view_only))

        self._document.worker.busy_changed.connect(self._show_busy)
        self._transfer.worker.busy_changed.connect(self._show_busy)
        self.floors.refresh()
        self._show_busy()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for tool in self._zoom_actions:  # the wheel zooms too, and the advice needs the room
            self._buttons[tool].setVisible(self.width() >= _ZOOM_BUTTONS_MIN_PX)

    def _show_busy(self) -> None:
        self._busy.setVisible(self._document.worker.busy or self._transfer.worker.busy)


class Sidebar(QScrollArea):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(widgetResizable=True)
        self.plan = PlanCard(session.document, commands.plan)
        self.capture = CaptureCard(session, commands.capture, commands.data.import_tables)
        self.train = TrainCard(session)
        self.results = ResultsCard(session, commands.results)
        self.export = ExportCard(
            commands.data.export_dataset, commands.data.export_model, commands.results.export_report
        )
        self._cards = (self.plan, self.capture, self.train, self.results, self.export)

        self.setProperty("kind", "sidebar")
        cards = frame(column(*self._cards, STRETCH, spacing=8), "sidebar", (8, 8))
        cards.setMinimumWidth(SIDEBAR_PX // 2)  # so that a wide font squeezes the cards instead of clipping them
        self.setWidget(cards)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(SIDEBAR_PX)

    def mark_current(self, step: Step) -> None:
        for card in self._cards:
            card.mark_current(card.step == step)


class Workspace(QWidget):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)  # setting the parent later would restyle every widget
        self.session = session
        self.map = MapPane(session)
        self.drawer = Drawer()
        self.commands = Commands(session, self.map, self.drawer, self)
        self.header = HeaderBar(session, self.commands, self.map.view)
        self.sidebar = Sidebar(session, self.commands)
        self.setLayout(row(self.sidebar, column(self.header, self.map, spacing=0), self.drawer, spacing=0))
        for part in (self.header, self.map):  # or their contents could push the window off a small screen
            part.setMinimumWidth(_MIN_MAP_PX)
        self.map.tools.changed.connect(self._make_room_for_tool)
        self.drawer.changed.connect(self._make_room_for_map)
        for signal in (*session.state_changes, self.map.tools.changed):
            signal.connect(self._advise)
        self._advise()
        self._view_state = ViewStateStore(session.document, self.map.view, self.drawer)

    def appear(self) -> None:
        self.show()
        QTimer.singleShot(0, self, self._view_state.restore)

    @property
    def title(self) -> str:
        document = self.session.document
        return document.path.stem + " (simulated)" * document.simulated + " (view only)" * bool(document.view_only)

    def end(self) -> None:
        self._view_state.save()
        self.commands.editing.close()
        self.session.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._make_room_for_map()

    def _make_room_for_map(self) -> None:
        """On a small screen, a panel takes the place of the steps."""
        crowded = bool(self.drawer.showing) and (1 - _MIN_MAP_SHARE) * self.width() < SIDEBAR_PX + DRAWER_PX
        self.sidebar.setVisible(not crowded)
        self.header.steps.setVisible(crowded)
        self._advise()

    def _make_room_for_tool(self) -> None:
        tools = self.map.tools
        if tools.current and tools.minimumSizeHint().width() + _INSTRUCTION_PX > self.map.width():
            self.drawer.hide()

    def _advise(self) -> None:
        advice = advise(self.session, self.map.tools.current, steps_hidden=self.sidebar.isHidden())
        self.header.advice.setText(advice.sentence)
        self.sidebar.mark_current(advice.step)

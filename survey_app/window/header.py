"""The bar over the map."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from selfloc_core.survey.floors import floor_title
from survey_app.window.commands import Commands
from survey_app.window.look.widgets import action_button, choice, label, plain_tooltip, progress_bar, row
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session

_ROOMY_PX = 760


class Header(QWidget):
    def __init__(self, session: Session, commands: Commands, view: MapView) -> None:
        super().__init__()
        self._document, self._transfer, self._view = session.document, session.transfer, view
        self.advice = label(kind="advice", wrap=True)
        self.advice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.advice.ensurePolished()
        self.advice.setFixedHeight(2 * self.advice.fontMetrics().lineSpacing())  # or the map would move as it wraps
        self.badge = label("Simulated", "badge")
        self.view_only = label("View only", "badge")
        self.view_only.setToolTip(plain_tooltip(self._document.view_only))
        self.floors = choice("The floor on the map")
        self.floors.setMaximumWidth(200)
        self._busy = progress_bar()
        self._busy.setRange(0, 0)
        self._busy.setFixedWidth(70)
        tools = (commands.undo, commands.redo, commands.zoom_out, commands.zoom_in, commands.fit, commands.panels)
        self._buttons = {tool: action_button(tool, icon_only=True) for tool in tools}
        self._spare = (commands.zoom_out, commands.zoom_in)
        layout = row(self.advice, self._busy, self.badge, self.view_only, self.floors, *self._buttons.values())
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 4, 10, 4)
        self.setLayout(layout)
        self.badge.setVisible(self._document.simulated)
        self.view_only.setVisible(bool(self._document.view_only))

        self.floors.activated.connect(self._choose_floor)
        self._document.changed.connect(self._list_floors)
        self._document.worker.busy_changed.connect(self._show_busy)
        self._transfer.worker.busy_changed.connect(self._show_busy)
        self._list_floors()
        self._show_busy()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for tool in self._spare:  # the wheel zooms too, and the advice needs the room
            self._buttons[tool].setVisible(self.width() >= _ROOMY_PX)

    def _choose_floor(self, index: int) -> None:
        self._document.show_floor(self.floors.itemData(index))
        self._view.fit()

    def _list_floors(self) -> None:
        floor_map = self._document.map
        self.floors.clear()
        for name in floor_map.floor_names:
            self.floors.addItem(floor_title(name), name)
        self.floors.setCurrentIndex(self.floors.findData(floor_map.floor.name))
        self.floors.setVisible(len(floor_map.floor_names) > 1 or bool(floor_map.floor.name))

    def _show_busy(self) -> None:
        self._busy.setVisible(self._document.worker.busy or self._transfer.worker.busy)

"""The panels to the right of the map, which stay out of the way until they are asked for."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from survey_app.window.look.widgets import action, action_button

DRAWER_PX = 440


class Drawer(QTabWidget):
    def __init__(self) -> None:
        super().__init__(documentMode=True)
        self.setFixedWidth(DRAWER_PX)
        close = action_button(action(self, "Close the panel", "close", self.hide), icon_only=True)
        self.setCornerWidget(close, Qt.Corner.TopRightCorner)
        self.hide()

    def open(self, panel: QWidget) -> None:
        self.setCurrentWidget(panel)
        self.show()

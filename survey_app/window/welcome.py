from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from survey_app.window.look.theme import COLOURS, icon
from survey_app.window.look.widgets import STRETCH, button, column, label, row


class Welcome(QWidget):
    """The window's content while no survey is open."""

    def __init__(self, new_survey: QAction, open_survey: QAction) -> None:
        super().__init__()
        emblem = label()
        emblem.setPixmap(icon("map-marker-radius", COLOURS.accent).pixmap(64))
        title = label("SelfLoc Survey", "title")
        purpose = label("Capture Wi-Fi scans on a floor plan, train a model, and see where it finds your phones.")
        hint = label("New here? Run “selfloc demo” for a simulated office with three virtual phones.", "note")
        for text in (emblem, title, purpose, hint):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.new = button("New survey…", new_survey.trigger, "primary")
        self.open = button("Open survey…", open_survey.trigger)
        buttons = row(STRETCH, self.new, self.open, STRETCH, spacing=10)
        self.setLayout(column(STRETCH, emblem, title, purpose, buttons, hint, STRETCH, spacing=16))

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QTextLayout
from PySide6.QtWidgets import QLabel, QSizePolicy

from survey_app.window.look.widgets import plain_tooltip


class ElidedLabel(QLabel):
    """A note of at most two lines that never widens the window. Its tooltip has the whole text."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("kind", "note")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self.setToolTip(plain_tooltip(text) if text else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        text, metrics, cut = self.text(), self.fontMetrics(), 0
        if text and self.height() >= 2 * metrics.height():
            layout = QTextLayout(text, self.font())
            layout.beginLayout()
            (first := layout.createLine()).setLineWidth(self.width())
            cut = first.textLength()
            layout.endLayout()
        lines = text[:cut], metrics.elidedText(text[cut:], Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, "\n".join(filter(None, lines)))

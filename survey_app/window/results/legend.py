"""The colour scale under the map."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from survey_app.window.look.theme import ERROR_COLOUR_MAP
from survey_app.window.look.widgets import STRETCH, column, frame, label, row

_RAMP_PX = 200


class ErrorLegend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.caption = label(kind="note")
        self._ticks = [label(kind="note") for _ in range(3)]
        low, middle, high = self._ticks
        ticks = row(low, STRETCH, middle, STRETCH, high)
        scale = frame(column(_Ramp(), ticks, spacing=0))
        scale.setFixedWidth(_RAMP_PX)
        self.setLayout(row(self.caption, scale, spacing=10))

    def show_scale(self, caption: str, top_m: float) -> None:
        self.caption.setText(caption)
        for tick, text in zip(self._ticks, ("0 m", f"{top_m / 2:g} m", f"≥{top_m:g} m"), strict=True):
            tick.setText(text)


class _Ramp(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(9)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), ERROR_COLOUR_MAP.getGradient(QPointF(0, 0), QPointF(self.width(), 0)))

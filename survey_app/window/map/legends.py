"""The keys under the map."""

from collections import Counter

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from selfloc_core.planning.points import Points, State
from survey_app.window.look.theme import ERROR_COLOUR_MAP
from survey_app.window.look.widgets import STRETCH, column, frame, label, row
from survey_app.window.map.markers import MARKERS

_SWATCH_PX = 11
_RAMP_PX = 200


class StateLegend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._texts = {state: label(kind="note") for state in State}
        self._entries = {state: frame(row(self._swatch(state), text, spacing=4)) for state, text in self._texts.items()}
        self.setLayout(row(*self._entries.values(), spacing=12))

    def show_points(self, points: Points) -> None:
        counts = Counter(point.state for point in points)
        for state, text in self._texts.items():
            text.setText(f"{state.capitalize()} {counts[state]:,}" if counts[state] else state.capitalize())
        self._entries[State.TEST_TO_DO].setVisible(counts[State.TEST_TO_DO] > 0)

    def _swatch(self, state: State) -> QWidget:
        swatch = label()
        swatch.setPixmap(MARKERS[state].swatch(_SWATCH_PX, self.devicePixelRatioF()))
        return swatch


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

"""The keys under the map."""

import math
from collections import Counter

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from selfloc_core.planning.points import Points, State
from survey_app.window.look.theme import COLOURS, ERROR_COLOUR_MAP
from survey_app.window.look.widgets import STRETCH, column, frame, label, row
from survey_app.window.map.markers import MARKERS

_SWATCH_PX = 11
_LONGEST_BAR_PX = 160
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


class ScaleBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.length_m, self.length_px = 1.0, 0.0
        self.setFixedSize(_LONGEST_BAR_PX + 2, 26)

    def show_scale(self, pixels_per_m: float) -> None:
        if pixels_per_m > 0:
            longest_m = _LONGEST_BAR_PX / pixels_per_m
            decade = 10 ** math.floor(math.log10(longest_m))
            self.length_m = max((step * decade for step in (2, 5) if step * decade <= longest_m), default=decade)
            self.length_px = self.length_m * pixels_per_m
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        bar = QRectF(self.width() - 1 - self.length_px, self.height() - 9, self.length_px, 5)
        with QPainter(self) as painter:
            painter.setPen(QPen(QColor(COLOURS.ink), 1))
            painter.drawPolyline([bar.topLeft(), bar.bottomLeft(), bar.bottomRight(), bar.topRight()])
            above = QRectF(bar.left(), 0, bar.width(), bar.bottom())
            painter.drawText(above, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, f"{self.length_m:g} m")

"""The Train card. The other methods, and the loss curve, show only on request."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from selfloc_core.common.progress import Progress
from selfloc_core.positioning.methods.registry import DEFAULT_METHOD, METHODS, Signals
from selfloc_core.training.options import TrainingOptions
from survey_app.window.features.card import Card, Step
from survey_app.window.session.session import Session
from survey_app.window.widgets.factories import (
    action_button,
    button,
    choice,
    column,
    frame,
    label,
    progress_bar,
    row,
    switch,
)
from survey_app.window.widgets.theme import COLOURS

_SIGNALS = {"RTT and RSSI": Signals.BOTH, "RTT only": Signals.RTT, "RSSI only": Signals.RSSI}
_RECOMMENDED = "The recommended method, for phones with or without RTT."
_HEIGHT_PX, _MARGIN_PX = 48, 4


class TrainCard(Card):
    def __init__(self, session: Session) -> None:
        self._document, self._training = session.document, session.training
        self.method = choice("The localization method", METHODS)
        for index, entry in enumerate(METHODS.values()):
            self.method.setItemData(index, entry.summary, Qt.ItemDataRole.ToolTipRole)
        self.method.setCurrentText(DEFAULT_METHOD)
        self.signals = choice("What the model may use", _SIGNALS)
        self.train = button("Train", self._start, "primary")
        self.cancel = button("Cancel", self._training.cancel)
        self.note, self.bar, self.loss = label(kind="note", wrap=True), progress_bar(), LossCurve()
        self.options = switch(self._training, "Other methods", "tune-variant", self._show_options)
        self._choices = frame(column(row(self.method, self.signals), self.loss))
        super().__init__(
            Step.TRAIN,
            beside_title=[action_button(self.options, icon_only=True), self.train, self.cancel],
            body=[self._choices, self.note, self.bar],
        )
        for signal in (self._training.changed, self._document.changed, self.method.currentIndexChanged):
            signal.connect(self._refresh)
        self._refresh()

    def _start(self) -> None:
        self._training.start(TrainingOptions(self.method.currentText(), signals=_SIGNALS[self.signals.currentText()]))

    def _show_options(self, shown: bool) -> None:
        if not shown:  # or a hidden choice would be trained
            self.method.setCurrentText(DEFAULT_METHOD)
            self.signals.setCurrentIndex(0)
        self._refresh()

    def _refresh(self) -> None:
        running, progress = self._training.running, self._training.progress
        self.train.setEnabled(self._document.map.counts.scans > 0)  # with pins, they need no labels
        self.train.setVisible(not running)
        self.cancel.setVisible(running)
        self.method.setEnabled(not running)
        self.signals.setEnabled(not running)
        self._choices.setVisible(detailed := self.options.isChecked())
        summary = METHODS[self.method.currentText()].summary if detailed else _RECOMMENDED
        self.note.setText(_describe(progress) if running else summary)
        self.bar.setVisible(running)
        self.bar.setValue(int(self.bar.maximum() * max((step.share for step in progress), default=0)))
        self.loss.show_progress(progress)


def _describe(progress: Sequence[Progress]) -> str:
    errors_m = [step.held_out_error_m for step in progress if step.held_out_error_m is not None]
    phase = progress[-1].phase if progress else "Preparing the scans"
    return f"{phase}…" + (f" {errors_m[-1]:.2f} m at held-out points so far." if errors_m else "")


class LossCurve(QWidget):
    """The phases of training side by side. Their losses are not comparable, so each is scaled to the full height."""

    def __init__(self) -> None:
        super().__init__(toolTip="Each phase is on its own scale")
        self.heights: list[float] = []  # from 0 to 1, with NaN after each phase
        self.setFixedHeight(_HEIGHT_PX)

    def show_progress(self, progress: Sequence[Progress]) -> None:
        self.heights = []
        for _, phase in groupby((step for step in progress if step.loss is not None), lambda step: step.phase):
            losses = np.array([step.loss for step in phase])
            self.heights += [*(losses - losses.min()) / (np.ptp(losses) or 1), np.nan]
        self.setVisible(bool(self.heights))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        x = np.linspace(_MARGIN_PX, self.width() - _MARGIN_PX, len(self.heights))
        y = _HEIGHT_PX - _MARGIN_PX - np.array(self.heights) * (_HEIGHT_PX - 2 * _MARGIN_PX)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), COLOURS.panel)
            painter.setPen(COLOURS.muted)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, "Training loss, by phase")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.strokePath(pg.arrayToQPath(x, y, connect="finite"), pg.mkPen(COLOURS.accent, width=1.5))

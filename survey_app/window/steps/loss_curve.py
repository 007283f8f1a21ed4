from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from selfloc_core.training.progress import Progress
from survey_app.window.look.theme import COLOURS
from survey_app.window.look.widgets import column


class LossCurve(QWidget):
    """The phases of training side by side. Their losses do not compare, so each is scaled to the full height."""

    def __init__(self) -> None:
        super().__init__(toolTip="The training loss, phase by phase, each on its own scale")
        plot = pg.PlotWidget(background=COLOURS.panel, enableMenu=False)
        plot.hideAxis("left")
        plot.hideAxis("bottom")
        plot.hideButtons()
        plot.setMouseEnabled(x=False, y=False)
        plot.setYRange(0, 1, padding=0.1)
        self.curve = plot.plot(pen=pg.mkPen(COLOURS.accent, width=1.5), connect="finite")
        self.setLayout(column(plot))
        self.setFixedHeight(48)

    def show_progress(self, progress: Sequence[Progress]) -> None:
        heights: list[float] = []
        for _, phase in groupby((step for step in progress if step.loss is not None), lambda step: step.phase):
            losses = np.array([step.loss for step in phase])
            heights += [*(losses - losses.min()) / (np.ptp(losses) or 1), np.nan]
        self.curve.setData(heights)
        self.setVisible(bool(heights))

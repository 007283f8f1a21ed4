"""Saves the visible area and the open panel in the survey, so that it reopens the same way, even after a crash."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer

from survey_app.window.map.view import MapView
from survey_app.window.session.document import Document
from survey_app.window.widgets.drawer import Drawer

_PREFERENCE = "outlook"  # this name and the fields of `ViewState` are stored in survey files
_SAVE_DELAY_MS = 700


@dataclass(frozen=True)
class ViewState:
    framing_m: tuple[float, float, float, float] | None = None
    panel: str = ""


class ViewStateStore(QObject):
    def __init__(self, document: Document, view: MapView, drawer: Drawer) -> None:
        super().__init__(view)
        self._document, self._view, self._drawer = document, view, drawer
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_DELAY_MS)
        self._timer.timeout.connect(self.save)
        self._saved = document.preference(_PREFERENCE, ViewState())
        drawer.open_titled(self._saved.panel)
        drawer.changed.connect(self._timer.start)

    def restore(self) -> None:
        """Call once the map has its final size, on which the visible area depends."""
        if (framing_m := self._saved.framing_m) and all(map(math.isfinite, framing_m)):
            self._view.show_rect(framing_m)
        self._view.zoomed.connect(self._timer.start)

    def save(self) -> None:
        self._timer.stop()
        if (state := ViewState(self._view.visible_rect_m(), self._drawer.showing)) != self._saved:
            self._saved = state
            self._document.set_preference(_PREFERENCE, state)

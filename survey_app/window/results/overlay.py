"""What a model puts on the map: the heatmap under the points, and the phones over them."""

import numpy as np
import shapely
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from selfloc_core.evaluation.heatmap import Heatmap
from survey_app.window.look.theme import ERROR_COLOUR_MAP
from survey_app.window.look.widgets import STRETCH, label, row
from survey_app.window.map.picture import Picture, PictureStack
from survey_app.window.map.view import MapView
from survey_app.window.results.legend import ErrorLegend
from survey_app.window.results.live_layer import LiveLayer
from survey_app.window.session.session import Session


class ResultsOverlay(QWidget):
    """The widget itself is the legend."""

    changed = Signal()  # `outline` did

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__()
        self._session = session
        self._heatmap: Heatmap | None = None
        self.heat_picture: Picture | None = None
        self._stack = PictureStack()
        view.add(self._stack)
        self.live = LiveLayer(view)
        self.legend = ErrorLegend()
        self._circle_legend = label("◯ holds the phone 9 times in 10", "note")
        self.setLayout(row(self.legend, self._circle_legend, STRETCH, spacing=18))
        for signal in (session.document.changed, session.results.changed):
            signal.connect(self._show_heatmap)
        for signal in (session.document.changed, session.tracking.moved):
            signal.connect(self._show_phones)
        self._show_heatmap()
        self._show_phones()

    @property
    def outline(self) -> shapely.Polygon | None:
        """Of the layer that is showing, if one is."""
        return self._heatmap.outline if self._heatmap else None

    def reading_at(self, xy_m: tuple[float, float]) -> str:
        error_m = self._heatmap.error_at(xy_m) if self._heatmap else None
        return "" if error_m is None else f"error about {error_m:.1f} m"

    def _show_heatmap(self) -> None:
        heatmap, assessment = self._session.results.heatmap, self._session.results.assessment
        self.legend.setVisible(heatmap is not None)
        if heatmap and assessment:
            error = "Simulated mean error" if self._session.document.simulated else "Mean error"
            self.legend.show_scale(f"{error} at {assessment.basis}", heatmap.top_m)
        if heatmap is not self._heatmap:
            self._heatmap, self.heat_picture = heatmap, _coloured(heatmap) if heatmap else None
            self._stack.show_pictures([self.heat_picture] if self.heat_picture else [])
            self.changed.emit()

    def _show_phones(self) -> None:
        fixes = self._session.tracking.fixes_on(self._session.document.map.floor.name)
        self.live.show_fixes(fixes, [phone.name for phone in self._session.link.phones])
        self._circle_legend.setVisible(bool(fixes))


def _coloured(heatmap: Heatmap) -> Picture:
    shades = np.clip(np.nan_to_num(heatmap.errors_m) / heatmap.top_m, 0, 1) * 255
    pixels = ERROR_COLOUR_MAP.getLookupTable(nPts=256, alpha=True)[shades.astype(np.uint8)]
    pixels[..., 3] = heatmap.opacity * 255
    return Picture(pixels, heatmap.frame)

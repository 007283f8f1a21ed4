"""Draws a model's results on the map: a heatmap under the points, and live phones over them."""

import pyqtgraph as pg
import shapely
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from selfloc_core.reporting.layers import Layer
from selfloc_core.reporting.scales import MARK_COLOUR
from survey_app.window.features.results.legend import LayerLegend
from survey_app.window.features.results.live_layer import LiveLayer, problems_text
from survey_app.window.map.heatmap import HeatmapItem
from survey_app.window.map.tool import Position
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session
from survey_app.window.widgets.factories import STRETCH, column, restyle, row
from survey_app.window.widgets.responsive import ElidedLabel, ResponsivePair
from survey_app.window.widgets.theme import COLOURS

CIRCLE_NOTE = "A circle contains its phone 9 times in 10"


class ResultsOverlay(QWidget):
    """The widget itself holds the legends."""

    changed = Signal()  # `outline` changed

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__()
        self._session, self._layers = session, session.results.layers
        self.layer: Layer | None = None
        self.heatmap = HeatmapItem()
        self.arrows = pg.PlotCurveItem(pen=pg.mkPen(COLOURS.ink), connect="finite")
        self.contour = pg.PlotCurveItem(pen=pg.mkPen(MARK_COLOUR), connect="finite")
        view.add(self.heatmap, self.contour, self.arrows)
        self.live = LiveLayer(view)
        self.legend, self.live_note = LayerLegend(self._layers), ElidedLabel()
        self._live_row = row()
        self._live_bar = ResponsivePair(row(self.live_note), row(self._live_row, STRETCH), stretch_first=True)
        self.setLayout(column(self.legend, self._live_bar, spacing=2))
        self._layers.changed.connect(self._show_layer)
        for signal in (session.document.changed, session.tracking.moved):
            signal.connect(self._show_phones)
        self._show_layer()
        self._show_phones()

    @property
    def outline(self) -> shapely.Polygon | None:
        """Of the layer that is showing, if one is."""
        return self.layer.heatmap.outline if self.layer else None

    def reading_at(self, xy_m: Position) -> str:
        return self.layer.reading_at(xy_m) if self.layer else ""

    def add_live_buttons(self, *buttons: QWidget) -> None:
        for live_button in buttons:
            self._live_row.addWidget(live_button)

    def _show_layer(self) -> None:
        layer = self._layers.drawn.layer
        self.legend.setVisible(self._session.document.map.counts.scans > 0 or self._layers.choice is not None)
        self.heatmap.setVisible(layer is not None)
        self.heatmap.setOpacity(self._layers.opacity)
        if layer is not self.layer:
            self.layer = layer
            if layer:
                self.heatmap.show_pixels(layer.pixels, layer.heatmap.frame)
            self.arrows.setData(*(layer.arrow_lines_m.T if layer else ([], [])))
            self.contour.setData(*(layer.contour_m.T if layer else ([], [])))
            self.changed.emit()

    def _show_phones(self) -> None:
        session = self._session
        phones = session.tracking.statuses(session.document.map.floor.name, session.devices.rows)
        self.live.show_phones(phones)
        self._live_bar.setVisible(session.tracking.on)
        trouble = problems_text(phones)
        self.live_note.setText(
            "The live dots are hidden for now" if session.tracking.hidden else trouble or CIRCLE_NOTE
        )
        restyle(self.live_note, "level", "WARNING" if trouble else "")

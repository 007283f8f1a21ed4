"""What the user can ask to see of a model."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from survey_app.window.drawer import Drawer
from survey_app.window.look.widgets import Menus, action
from survey_app.window.map.pane import MapPane
from survey_app.window.session.session import Session


class ResultsCommands(QObject):
    def __init__(self, session: Session, pane: MapPane, drawer: Drawer, parent: QWidget) -> None:
        super().__init__(parent)
        make = partial(action, self)
        self._session = session
        self.show_heatmap = make("Error heatmap", "blur", self._toggle_heatmap, "Ctrl+1", short_text="Heatmap")
        self.show_live = make("Live positions", "crosshairs-gps", self._toggle_live, "Ctrl+2", short_text="Live")
        for switch in (self.show_heatmap, self.show_live):
            switch.setCheckable(True)
        self.menus: Menus = {"&Results": [[self.show_heatmap, self.show_live]]}
        for signal in (*session.milestones, session.tracking.switched):
            signal.connect(self._refresh)
        self._refresh()

    def _toggle_heatmap(self) -> None:
        self._session.results.want_heatmap(self.show_heatmap.isChecked())

    def _toggle_live(self) -> None:
        self._session.tracking.switch(self.show_live.isChecked())

    def _refresh(self) -> None:
        session = self._session
        has_model = session.results.assessment is not None
        self.show_heatmap.setEnabled(has_model)
        self.show_heatmap.setChecked(has_model and session.results.heatmap_wanted)
        self.show_live.setEnabled(has_model and bool(session.link.phones))
        self.show_live.setChecked(session.tracking.on)

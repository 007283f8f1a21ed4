"""What the user can do to an open survey. Menus, buttons and shortcuts share these actions."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from selfloc_core.scans.batch import Role
from survey_app.window.look.widgets import action, plain_tooltip
from survey_app.window.map.view import MapView
from survey_app.window.phone_prompts import ask_to_connect, ask_to_open_network, ask_to_pair, ask_to_reinstall
from survey_app.window.prompts import Prompts
from survey_app.window.session.session import Session

_ZOOM_STEP = 1.4
_Key = QKeySequence.StandardKey


class Commands(QObject):
    def __init__(self, session: Session, view: MapView, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        ask, make = Prompts(session, parent), partial(action, self)
        self.open_plan = make("Open plan…", "floor-plan", ask.open_plan, short_text="Open")
        self.set_grid = make("Grid…", "grid", ask.set_grid)
        self.import_tables = make("Import tables…", "import", ask.import_tables, "Ctrl+I", short_text="Import")
        self.import_tests = make("Import tables as test points…", "import", partial(ask.import_tables, Role.TEST))
        self.export_dataset = make("Export dataset…", "table", ask.export_dataset, "Ctrl+E", short_text="Dataset")
        self.export_model = make("Export model…", "cube-outline", ask.export_model, short_text="Model")
        self.undo = make("Undo", "undo", session.document.undo, _Key.Undo)
        self.redo = make("Redo", "redo", session.document.redo, _Key.Redo)
        self.cancel_capture = make("Cancel capture", "close", session.capturing.cancel, "Esc", short_text="Cancel")
        self.zoom_in = make("Zoom in", "magnify-plus-outline", partial(view.zoom, _ZOOM_STEP), _Key.ZoomIn)
        self.zoom_out = make("Zoom out", "magnify-minus-outline", partial(view.zoom, 1 / _ZOOM_STEP), _Key.ZoomOut)
        self.fit = make("Fit the floor", "fit-to-screen-outline", view.fit, "Ctrl+0")
        self.show_heatmap = make("Error heatmap", "blur", self._toggle_heatmap, "Ctrl+1", short_text="Heatmap")
        self.show_live = make("Live positions", "crosshairs-gps", self._toggle_live, "Ctrl+2", short_text="Live")
        fleet = session.fleet
        self.stagger = make("Take turns at the APs", "format-list-numbered", self._toggle_stagger)
        self.network = make("Network mode…", "wifi", self._toggle_network)
        self.pair = make("Pair for wireless debugging…", "link-plus", partial(ask_to_pair, parent, fleet))
        self.connect_phone = make("Connect by wireless debugging…", "link", partial(ask_to_connect, parent, fleet))
        for switch in (self.show_heatmap, self.show_live, self.stagger, self.network):
            switch.setCheckable(True)
        for switch in (self.stagger, self.network):
            switch.setIconVisibleInMenu(False)  # or it would hide the tick
        for for_real_phones in (self.network, self.pair, self.connect_phone):
            for_real_phones.setEnabled(fleet.uses_adb)
        fleet.reinstall_offered.connect(partial(ask_to_reinstall, parent, session.capturing))

        for signal in (*session.milestones, session.tracking.switched, fleet.changed):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def menus(self) -> dict[str, list[list[QAction]]]:
        """Each menu's actions, in groups."""
        return {
            "&File": [
                [self.open_plan, self.import_tables, self.import_tests],
                [self.export_dataset, self.export_model],
            ],
            "&Edit": [[self.undo, self.redo], [self.set_grid, self.cancel_capture]],
            "&Phones": [[self.stagger, self.network], [self.pair, self.connect_phone]],
            "&View": [[self.zoom_in, self.zoom_out, self.fit], [self.show_heatmap, self.show_live]],
        }

    def _toggle_heatmap(self) -> None:
        self._session.results.want_heatmap(self.show_heatmap.isChecked())

    def _toggle_live(self) -> None:
        self._session.tracking.switch(self.show_live.isChecked())

    def _toggle_stagger(self) -> None:
        self._session.capturing.staggered = self.stagger.isChecked()

    def _toggle_network(self) -> None:
        if self._session.fleet.network_endpoint:
            self._session.fleet.close_network()
        else:
            self.network.setChecked(False)  # until the hub is listening
            ask_to_open_network(self._parent, self._session.fleet)

    def _refresh(self) -> None:
        session = self._session
        snapshot, floor_map = session.document.snapshot, session.document.map
        for step, verb, what in ((self.undo, "Undo", snapshot.undo_label), (self.redo, "Redo", snapshot.redo_label)):
            step.setEnabled(what is not None)
            step.setText(f"{verb} {what or ''}".strip().replace("&", "&&"))
            step.setToolTip(plain_tooltip(f"{verb} {what or ''}"))
        has_model = session.results.assessment is not None
        self.set_grid.setEnabled(floor_map.plan is not None or floor_map.floor.area is not None)
        self.cancel_capture.setEnabled(session.capturing.target is not None)
        self.export_dataset.setEnabled(floor_map.tally.scans > 0)
        self.export_model.setEnabled(has_model)
        self.show_heatmap.setEnabled(has_model)
        self.show_heatmap.setChecked(has_model and session.results.heatmap_wanted)
        self.show_live.setEnabled(has_model and bool(session.link.phones))
        self.show_live.setChecked(session.tracking.on)
        self.network.setChecked(session.fleet.network_endpoint is not None)

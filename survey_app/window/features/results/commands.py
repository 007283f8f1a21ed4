"""The commands that show a model's results."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from selfloc_core.live.playback import recorded_walks
from selfloc_core.survey.survey import Survey
from survey_app.window.features.results.full_screen import FullScreenMap
from survey_app.window.features.results.health_panel import HealthPanel
from survey_app.window.features.results.models_panel import ModelsPanel
from survey_app.window.features.results.report_dialog import ReportDialog
from survey_app.window.features.results.rooms_panel import RoomsPanel
from survey_app.window.features.results.tools import HereTool, PlaybackTool
from survey_app.window.map.toolbox import Toolbox
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session
from survey_app.window.widgets.dialogs import ask_file_to_save
from survey_app.window.widgets.drawer import Drawer
from survey_app.window.widgets.factories import Menus, action, action_button, switch


class ResultsCommands(QObject):
    def __init__(self, session: Session, view: MapView, tools: Toolbox, drawer: Drawer, parent: QWidget) -> None:
        super().__init__(parent)
        make, toggle = partial(action, self), partial(switch, self)
        self._session, self._view, self._tools, self._parent = session, view, tools, parent
        layers, tracking = session.results.layers, session.tracking
        self.models = ModelsPanel(session)
        drawer.addTab(self.models, "Models")
        self.rooms = RoomsPanel(session)
        drawer.addTab(self.rooms, "Rooms")
        self.health = HealthPanel(session)
        drawer.addTab(self.health, "Health")

        self.show_heatmap = toggle("Heatmap", "blur", layers.switch, "Ctrl+1")
        self.show_live = toggle("Live positions", "crosshairs-gps", tracking.switch, "Ctrl+2")
        self.show_live.setIconText("Live")
        self.show_models = make("Compare models", "chart-line", lambda: drawer.open(self.models), "Ctrl+3")
        self.show_rooms = make("Accuracy by room", "view-dashboard-outline", lambda: drawer.open(self.rooms), "Ctrl+5")
        self.show_health = make("Health of the model", "heart-pulse", lambda: drawer.open(self.health), "Ctrl+6")
        self.here = make(
            "I am here…", "map-marker-check-outline", self._start_here_tool, "Ctrl+T", short_text="I am here"
        )
        self.keep = toggle("Keep tracked scans as unlabelled data", "record-circle-outline", tracking.keep_scans)
        self.keep.setIconText("Keep scans")
        self.display = make("Full-screen display", "fullscreen", self._show_full_screen, "F11")
        self.play_walk = make("Play a walk back…", "play-circle-outline", self._play_walk)
        self.save_map = make("Save the map as PNG…", "image-outline", self._ask_map_file)
        self.export_report = make(
            "Export report…",
            "file-chart-outline",
            lambda: ReportDialog(session, parent).open(),
            "Ctrl+R",
            short_text="Report",
        )
        self.live_buttons = (
            action_button(self.here),
            action_button(self.keep),
            action_button(self.display, icon_only=True),
        )
        self.menus: Menus = {
            "&File": [[self.export_report, self.save_map]],
            "&Results": [
                [self.show_heatmap, self.show_models, self.show_rooms, self.show_health],
                [self.show_live, self.here, self.keep, self.display],
                [self.play_walk],
            ],
        }
        for signal in (*session.state_changes, layers.changed, tracking.switched):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, tracking = self._session, self._session.tracking
        has_model = session.results.assessment is not None
        has_content = bool(session.document.map.counts.scans or session.document.map.pins)
        recordings = session.document.map.recordings
        self.show_heatmap.setEnabled(has_content)
        self.show_heatmap.setChecked(session.results.layers.choice is not None)
        self.show_live.setEnabled(has_model and bool(session.link.phones))
        self.show_live.setChecked(tracking.on)
        self.display.setEnabled(self.show_live.isEnabled())
        self.here.setEnabled(bool(session.link.connected) and not session.capturing.target)
        self.keep.setEnabled(tracking.on)
        self.keep.setChecked(tracking.keeps_scans)
        self.play_walk.setEnabled(has_model and bool((recordings["walk"] & (recordings["scans"] > 0)).any()))
        self.export_report.setEnabled(has_content)

    def _start_here_tool(self) -> None:
        self._tools.deactivate()  # first, since the last tool's end would show the live dots again
        self._tools.use(HereTool(self._session))

    def _play_walk(self) -> None:
        self._tools.deactivate()
        session = self._session
        if (walks := recorded_walks(session.document.map.recordings)) and (in_use := session.results.assessment):
            self._tools.use(PlaybackTool(session, self._view, walks, in_use.model))

    def _show_full_screen(self) -> None:
        self._tools.deactivate()
        if not self._session.tracking.on:
            self._session.tracking.switch(True)
        display = self._parent.findChild(FullScreenMap) or FullScreenMap(self._session, self._parent)
        display.showFullScreen()
        display.activateWindow()

    def _ask_map_file(self) -> None:
        document, layers = self._session.document, self._session.results.layers

        def save(path: Path) -> None:
            floor_map, layer, opacity = document.map, layers.drawn.layer, layers.opacity

            def write(survey: Survey) -> str:
                from selfloc_core.reporting.figures import write_map

                write_map(survey, floor_map, layer, path, opacity)
                return "the map"

            self._session.transfer.export(path, write)

        stem = f"{document.export_stem} {layers.choice.kind.label.lower() if layers.choice else 'map'}"
        ask_file_to_save(self._parent, "Save the map", stem, {"PNG picture": "png"}, save)

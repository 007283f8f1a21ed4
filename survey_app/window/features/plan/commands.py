"""What the user can do to a floor."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from floorplans.formats import PLAN_SUFFIXES
from selfloc_core.survey import floor_edits
from selfloc_core.survey.floors import floor_title
from survey_app.window.features.plan.area_tool import AreaTool
from survey_app.window.features.plan.crop_rotate_tools import CropTool, RotateTool
from survey_app.window.features.plan.editor import FloorEditor, FloorTool
from survey_app.window.features.plan.georeferencing import GeoreferenceCommands
from survey_app.window.features.plan.grid_tool import GridTool
from survey_app.window.features.plan.placement import PlanPlacement, ask_floor, ask_new_floor
from survey_app.window.features.plan.planning_tool import PlanningTool
from survey_app.window.features.plan.zone_tool import ZoneTool
from survey_app.window.map.toolbox import Toolbox
from survey_app.window.map.view import MapView
from survey_app.window.session.session import Session
from survey_app.window.widgets.dialogs import ask_files_to_open
from survey_app.window.widgets.factories import Menus, action

PLAN_FILES = f"Floor plans ({' '.join(f'*{suffix}' for suffix in PLAN_SUFFIXES)})"


class PlanCommands(QObject):
    def __init__(self, session: Session, view: MapView, tools: Toolbox, parent: QWidget) -> None:
        super().__init__(parent)
        make = partial(action, self)
        self._document, self._view, self._tools, self._parent = session.document, view, tools, parent
        self.editor = FloorEditor(session)
        self._placement = PlanPlacement(self.editor, view, parent)
        self.georeferencing = GeoreferenceCommands(self.editor, view, parent)
        self._tool_actions: dict[type[FloorTool], QAction] = {}

        self.open_plan = make("Open plan…", "floor-plan", self._ask_file, "Ctrl+Shift+O", short_text="Open")
        self.choose_layers = make("Layers…", "layers-outline", self._placement.choose_layers)
        self.set_scale = make("Scale…", "ruler", self._placement.set_scale)
        self.crop = self._tool_action(CropTool, "Crop", "crop")
        self.rotate = self._tool_action(RotateTool, "Rotate", "rotate-right")
        self.align = make("Align imported points…", "target", self._placement.align_imported)
        self.draw_area = self._tool_action(AreaTool, "Walkable area", "vector-polygon", "Area")
        self.draw_zones = self._tool_action(ZoneTool, "Rooms", "view-dashboard-outline")
        self.set_grid = self._tool_action(GridTool, "Grid", "grid")
        self.plan_aps = self._tool_action(PlanningTool, "Plan APs", "access-point-plus")
        self.plan_aps.setShortcut("Ctrl+Shift+L")
        self.add_floor = make(
            "Add a floor…", "layers-plus", partial(ask_new_floor, parent, session.document, self._add)
        )
        self.change_floor = make("Name and elevation…", "rename-box", self._change_floor)
        self.remove_floor = make("Remove this floor", "layers-remove", self._remove_floor)
        self.open_plan.setToolTip("Open a floor plan, or replace this one. You can also drop the file on the window.")
        self.set_scale.setToolTip("Check or correct the plan's scale")
        self.draw_area.setToolTip("Draw where people can walk")
        self.draw_zones.setToolTip("Mark and name the rooms that fixes are to report")
        self.set_grid.setToolTip("Set the grid's pitch, origin and angle")
        self.secondary = [
            [self.plan_aps],
            [self.set_scale, self.crop, self.rotate, self.choose_layers, self.align],
            self.georeferencing.actions,
            [self.add_floor, self.change_floor, self.remove_floor],
        ]
        self.menus: Menus = {
            "&Plan": [[self.open_plan, self.draw_area, self.draw_zones, self.set_grid], *self.secondary]
        }
        session.document.changed.connect(self._refresh)
        tools.changed.connect(self._refresh)
        self._refresh()

    def open_file(self, path: Path) -> None:
        self._placement.open_file(path)

    def _tool_action(self, tool: type[FloorTool], text: str, icon_name: str, short_text: str = "") -> QAction:
        self._tool_actions[tool] = action(self, text, icon_name, partial(self._toggle, tool), short_text=short_text)
        self._tool_actions[tool].setCheckable(True)
        return self._tool_actions[tool]

    def _toggle(self, tool: type[FloorTool]) -> None:
        if isinstance(self._tools.current, tool):
            self._tools.deactivate()
        elif self._document.allow_change():
            self._tools.use(tool(self.editor, self._view))
        self._refresh()

    def _refresh(self) -> None:
        floor_map = self._document.map
        for tool, command in self._tool_actions.items():
            command.setEnabled(tool.applies_to(floor_map))
            command.setChecked(isinstance(self._tools.current, tool))
        plan, scaled = floor_map.plan, FloorTool.applies_to(floor_map)
        self.set_scale.setEnabled(plan is not None)
        self.choose_layers.setEnabled(scaled and plan is not None and plan.view.layers is not None)
        self.align.setEnabled(scaled)
        self.remove_floor.setEnabled(bool(floor_map.floor_names))

    def _ask_file(self) -> None:
        ask_files_to_open(self._parent, "Open a floor plan", PLAN_FILES, lambda paths: self.open_file(paths[0]))

    def _add(self, name: str, elevation_m: float) -> None:
        add = partial(floor_edits.add_floor, name=name, elevation_m=elevation_m)
        self.editor.apply(add, partial(self._placement.show_floor, name))

    def _change_floor(self) -> None:
        floor = self._document.map.floor

        def change(new_name: str, elevation_m: float) -> None:
            build = partial(floor_edits.change_floor, new_name=new_name, elevation_m=elevation_m)
            self.editor.relabel(build, partial(self._document.show_floor, new_name))

        ask_floor(self._parent, floor_title(floor.name), floor, change)

    def _remove_floor(self) -> None:
        name = self._document.map.floor.name

        def notify() -> None:
            self._view.fit()
            self.editor.notices.info.emit(f"{floor_title(name)} was removed. Undo restores it.")

        self.editor.relabel(floor_edits.remove_floor, notify)

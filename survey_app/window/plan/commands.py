"""What the user can do to a floor."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from floorplans.plan import Plan, read_plan
from selfloc_core.planning.layout import DEFAULT_PITCH_M, lay_grid, lay_plan
from survey_app.window.dialogs import ask_files_to_open, ask_lengths
from survey_app.window.drawer import Drawer
from survey_app.window.look.widgets import Menus, action
from survey_app.window.map.pane import MapPane
from survey_app.window.session.session import Session

_PITCH = "Distance between cells"


class PlanCommands(QObject):
    def __init__(self, session: Session, pane: MapPane, drawer: Drawer, parent: QWidget) -> None:
        super().__init__(parent)
        make = partial(action, self)
        self._document, self._transfer, self._parent = session.document, session.transfer, parent
        self.open_plan = make("Open plan…", "floor-plan", self._open_plan, short_text="Open")
        self.set_grid = make("Grid…", "grid", self._set_grid)
        self.menus: Menus = {"&Plan": [[self.open_plan], [self.set_grid]]}
        session.document.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        floor_map = self._document.map
        self.set_grid.setEnabled(floor_map.plan is not None or floor_map.floor.area is not None)

    def _open_plan(self) -> None:
        def read(paths: list[Path]) -> None:
            self._transfer.worker.run(partial(read_plan, paths[0]), self._ask_scale)

        ask_files_to_open(self._parent, "Open a floor plan", "Pictures (*.png *.jpg *.jpeg)", read)

    def _set_grid(self) -> None:
        floor, plan = self._document.map.floor, self._document.map.plan

        def lay(pitch_m: float) -> None:
            self._document.record(lambda survey: lay_grid(floor, plan, pitch_m).apply(survey))

        if plan and plan.frame is None:
            self._ask_scale(plan)
        else:
            explanation = "A finer grid gives a better model and a longer survey. Captured points stay where they are."
            ask_lengths(self._parent, "Grid", explanation, {_PITCH: self._pitch_m()}, lay)

    def _pitch_m(self) -> float:
        grid = self._document.map.floor.grid
        return grid.pitch_m if grid else DEFAULT_PITCH_M

    def _ask_scale(self, plan: Plan) -> None:
        floor = self._document.map.floor

        def lay(width_m: float, pitch_m: float) -> None:
            self._document.record(lambda survey: lay_plan(floor, plan, width_m, pitch_m).apply(survey))

        explanation = (
            f"How wide is {plan.file_name} on the ground, from the left edge of the picture to the right? "
            "Positions count from its bottom-left corner."
        )
        ask_lengths(self._parent, "Scale the plan", explanation, {"Width": None, _PITCH: self._pitch_m()}, lay)

"""Places planned APs, and shows the accuracy that they would give."""

from collections.abc import Sequence
from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from selfloc_core.planning.planned_aps import plan_aps, suggest_aps
from selfloc_core.reporting.kinds import LayerChoice, LayerKind
from selfloc_core.survey import edits
from selfloc_core.survey.change import together
from selfloc_core.survey.floor_map import FloorMap, grid_area
from selfloc_core.survey.preferences import MAX_GOAL_M, MIN_GOAL_M
from selfloc_core.survey.survey import Pin
from survey_app.window.features.plan.editor import FloorEditor, FloorTool, number_box
from survey_app.window.map.tool import Position
from survey_app.window.map.view import MapView, pins_under
from survey_app.window.widgets.factories import button, label
from survey_app.window.widgets.theme import COLOURS


class PlanningTool(FloorTool):
    def __init__(self, editor: FloorEditor, view: MapView) -> None:
        super().__init__(editor, view)
        self._layers, choices = editor.session.results.layers, editor.session.choices
        self._held: dict[str, Pin] = {}
        self._ghost = pg.ScatterPlotItem(symbol="t1", size=24, brush=COLOURS.access_point, pen=COLOURS.paper)
        view.add(self._ghost)
        self.goal = number_box(" m", MIN_GOAL_M, MAX_GOAL_M, 1, "The acceptable mean error")
        self.goal.setSingleStep(0.1)
        self.goal.setValue(choices.goal.guidance_m)
        self.goal.valueChanged.connect(lambda error_m: choices.set_goal(error_m=error_m))
        self.suggest = button("Suggest APs", self._suggest)
        self.suggest.setToolTip("Add as few APs as reach this goal, and the Guide's goal for the right room")
        self._layers.choose(LayerChoice(LayerKind.PLANNED))

    @staticmethod
    def applies_to(floor_map: FloorMap) -> bool:
        return grid_area(floor_map.floor, floor_map.plan) is not None

    def instruction(self) -> str:
        return "Click to plan an AP with RTT. Drag one to move it, or right-click to remove it."

    def controls(self) -> Sequence[QWidget]:
        return label("Goal"), self.goal, self.suggest

    def click(self, xy_m: Position) -> None:
        if not pins_under(self._editor.map, self._view, xy_m):
            self._editor.apply(lambda survey: plan_aps(survey, self._floor_name, [xy_m]))

    def right_click(self, xy_m: Position) -> bool:
        if pins := pins_under(self._editor.map, self._view, xy_m):
            self._editor.document.do(edits.unpin_access_points(pins))
        return bool(pins)

    def grab(self, xy_m: Position) -> bool:
        self._held = pins_under(self._editor.map, self._view, xy_m)
        return bool(self._held)

    def drag(self, xy_m: Position) -> None:
        self._ghost.setData(pos=[xy_m])
        self._layers.move_aps(dict.fromkeys(self._held, xy_m))

    def drop(self, xy_m: Position) -> None:
        moves = (edits.pin_access_point(ap, replace(pin, xy_m=xy_m)) for ap, pin in self._held.items())
        self._editor.document.do(together("move the AP", *moves))

    def refresh(self) -> None:
        self._ghost.clear()
        self._layers.move_aps({})

    def end(self) -> None:
        super().end()
        self._view.remove(self._ghost)
        self._layers.move_aps({})
        self._layers.leave_planning()

    def _suggest(self) -> None:
        self.goal.interpretText()
        choices = self._editor.session.choices
        choices.set_goal(error_m=self.goal.value())
        goal = choices.goal
        self._editor.apply(lambda survey: suggest_aps(survey, self._floor_name, goal))

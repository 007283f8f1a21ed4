from selfloc_core.planning.floor_map import FloorMap
from survey_app.window.commands import Commands
from survey_app.window.guidance import Step
from survey_app.window.look.widgets import action_button, label
from survey_app.window.session.document import Document
from survey_app.window.steps.card import Card


class PlanCard(Card):
    def __init__(self, document: Document, commands: Commands) -> None:
        self._document = document
        self.note = label(kind="note", wrap=True)
        buttons = [action_button(commands.plan.open_plan), action_button(commands.plan.set_grid)]
        super().__init__(Step.PLAN, beside_title=buttons, body=[self.note])
        document.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.note.setText(_describe(self._document.map))


def _describe(floor_map: FloorMap) -> str:
    plan, grid = floor_map.plan, floor_map.floor.grid
    if plan is None:
        return "No plan: open a PNG or JPEG picture of the floor."
    if plan.frame is None:
        return f"{plan.file_name} has no scale yet: press Grid to give its width."
    width_m, height_m = (side_px * plan.frame.metres_per_pixel for side_px in plan.size_px)
    return f"{width_m:,.1f} × {height_m:,.1f} m, " + (f"a cell every {grid.pitch_m:g} m" if grid else "no grid")

"""Changes to a floor's plan, area and grid, as commands that can be undone."""

import shapely

from floorplans.grid import Grid
from floorplans.plan import Plan
from selfloc_core.survey.change import Edit, Named, Update, as_json


def set_plan(floor: str, plan: Plan) -> Edit:
    return _on_floor("set the plan", floor, plan_name=plan.file_name, plan=plan.data, frame=as_json(plan.frame))


def set_area(floor: str, area: shapely.Geometry | None) -> Edit:
    return _on_floor("set the walkable area", floor, area=shapely.to_wkb(area))


def set_grid(floor: str, grid: Grid | None) -> Edit:
    return _on_floor("set the grid", floor, grid=as_json(grid))


def _on_floor(label: str, floor: str, **values: object) -> Edit:
    return Edit(label, (Update("floors", Named("floors", floor), values),))

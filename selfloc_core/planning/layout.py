"""The edits that give a floor its plan and its grid."""

from dataclasses import replace

from floorplans.grid import Grid
from floorplans.plan import Plan
from selfloc_core.errors import InputError
from selfloc_core.planning.floor_map import ground
from selfloc_core.survey import floor_edits
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.floors import Floor

DEFAULT_PITCH_M = 2.0
MOST_CELLS = 50_000


def lay_plan(floor: Floor, plan: Plan, width_m: float, pitch_m: float) -> Edit:
    scaled = plan.with_width(width_m)
    return together("set the plan", floor_edits.set_plan(floor.name, scaled), lay_grid(floor, scaled, pitch_m))


def lay_grid(floor: Floor, plan: Plan | None, pitch_m: float) -> Edit:
    """A floor's grid keeps its origin, so that halving the pitch keeps the captured points on cells."""
    area = ground(floor, plan)
    if area is None:
        raise InputError("A grid needs something to cover: open a plan first.")
    grid = replace(floor.grid, pitch_m=pitch_m) if floor.grid else Grid(pitch_m, (pitch_m / 2, pitch_m / 2))
    count = len(grid.cells(area))
    if count == 0:
        raise InputError(f"No cell of a {pitch_m:g} m grid fits this floor: check the width, or choose a finer grid.")
    if count > MOST_CELLS:
        raise InputError(f"A {pitch_m:g} m grid would have {count:,} cells, and {MOST_CELLS:,} is the most: widen it.")
    return floor_edits.set_grid(floor.name, grid)

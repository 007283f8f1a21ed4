"""Changes to floors and to their plan, area, grid and zones, as commands that can be undone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import shapely

from floorplans.georeference import Georeference
from floorplans.grid import Grid
from floorplans.plan import Plan
from floorplans.zones import Zone, zones_to_json
from selfloc_core.errors import InputError
from selfloc_core.survey.change import Edit, Named, Update, as_json, together
from selfloc_core.survey.database import Database, id_for
from selfloc_core.survey.edits import discard
from selfloc_core.survey.floors import Floor, Note, floor_title, name_digest
from selfloc_core.survey.moving import set_models_aside
from selfloc_core.survey.survey import Survey

_CONTENT = (
    *("plan_name", "plan", "plan_view", "picture", "walls", "frame"),
    *("area", "grid", "georeference", "zones", "removed_zones", "notes", "no_standing"),
)


def set_plan(floor: str, plan: Plan) -> Edit:
    walls = shapely.to_wkb(plan.walls_px)
    content = _on_floor("", floor, plan_name=plan.file_name, plan=plan.data, picture=plan.picture, walls=walls)
    return together("set the plan", content, place_plan(floor, plan))


def place_plan(floor: str, plan: Plan) -> Edit:
    """Only the frame and the crop, so that the history holds no copy of the file."""
    return _on_floor("move the plan", floor, frame=as_json(plan.frame), plan_view=as_json(plan.view))


def set_area(floor: str, area: shapely.Geometry | None) -> Edit:
    return _on_floor("set the walkable area", floor, area=shapely.to_wkb(area))


def set_grid(floor: str, grid: Grid | None) -> Edit:
    return _on_floor("set the grid", floor, grid=as_json(grid))


def set_georeference(floor: str, georeference: Georeference | None) -> Edit:
    return _on_floor("set the georeference", floor, georeference=as_json(georeference))


def set_zones(floor: str, zones: Sequence[Zone]) -> Edit:
    return _on_floor("change the zones", floor, zones=zones_to_json(zones))


def replace_zones(floor: Floor, zones: Sequence[Zone], label: str) -> Edit:
    """As the user's own change: a merge does not bring back the names that go."""
    gone = {zone.name for zone in floor.zones} - {zone.name for zone in zones}
    removed = sorted({*floor.removed_zones, *map(name_digest, gone)})
    return _on_floor(label, floor.name, zones=zones_to_json(zones), removed_zones=as_json(removed or None))


def set_notes(floor: str, notes: Sequence[Note]) -> Edit:
    return _on_floor("change a note", floor, notes=as_json(notes or None))


def set_no_standing(floor: str, shape: shapely.Geometry | None) -> Edit:
    return _on_floor("change where you can stand", floor, no_standing=shapely.to_wkb(shape or None))


def set_markings(floor: Floor) -> Edit:
    """Its zones, its notes, and where the surveyor cannot stand."""
    zones, notes = set_zones(floor.name, floor.zones), set_notes(floor.name, floor.notes)
    return together("mark the floor", zones, notes, set_no_standing(floor.name, floor.no_standing))


def add_floor(survey: Survey, name: str, elevation_m: float) -> Edit:
    _check_free(survey, name)
    return _listed_at("add a floor", name, elevation_m)


def change_floor(survey: Survey, name: str, new_name: str, elevation_m: float) -> Edit:
    """A model answers with the floors' names, so a new name sets the models aside."""
    raised = _listed_at("change the floor", name, elevation_m)
    if new_name == name:
        return raised
    _check_free(survey, new_name)
    renamed = Edit("", (_SwapNames(name, new_name),))
    return together("rename the floor", raised, renamed, set_models_aside(survey, name))


def remove_floor(survey: Survey, name: str) -> Edit:
    """Recordings with no scans, such as a failed capture leaves, go with it."""
    scans = survey.recordings().query("floor == @name")["scans"]
    if count := int((scans > 0).sum()):
        raise InputError(f"{floor_title(name)} still has recordings ({count:,}): delete or move them first.")
    pinned = survey.database.execute(
        "SELECT a.id FROM access_points a JOIN floors f ON f.id = floor_id WHERE f.name = ?", name
    )
    unpinned = dict.fromkeys(("floor_id", "x", "y", "height_m"))
    emptied = _on_floor("", name, listed=False, elevation_m=0, **dict.fromkeys(_CONTENT))
    pins = Edit("", tuple(Update("access_points", ap, unpinned) for (ap,) in pinned))
    return together("remove the floor", emptied, pins, discard(scans.index.tolist()))


@dataclass(frozen=True)
class _SwapNames:
    """A floor that was removed keeps its row, for undo, and may hold the name that another one now wants."""

    first: str
    second: str

    def apply(self, database: Database) -> Self:
        first_id, second_id = (id_for(database, "floors", name) for name in (self.first, self.second))
        database.execute("UPDATE floors SET name = hex(randomblob(16)) WHERE id = ?", second_id)
        database.execute_many(
            "UPDATE floors SET name = ? WHERE id = ?", [(self.second, first_id), (self.first, second_id)]
        )
        return self


def _check_free(survey: Survey, name: str) -> None:
    if not name:
        raise InputError("A floor needs a name: give one, such as 2 or Basement.")
    if name in (floor.name for floor in survey.floors()):
        raise InputError(f"There is already a floor called {name}: choose another name.")


def _listed_at(label: str, floor: str, elevation_m: float) -> Edit:
    if not math.isfinite(elevation_m):
        raise InputError("A floor's elevation must be a finite number of metres.")
    return _on_floor(label, floor, listed=True, elevation_m=elevation_m)


def _on_floor(label: str, floor: str, **values: object) -> Edit:
    return Edit(label, (Update("floors", Named("floors", floor), values),))

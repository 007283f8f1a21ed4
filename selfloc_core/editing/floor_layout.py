"""The edits that give a floor its plan, its walkable area and its grid. None leaves a grid that cannot be shown."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import shapely

from floorplans.area import Position, clipped, main_angle_deg, repaired
from floorplans.drawing import Drawing, MarkedAccessPoint
from floorplans.grid import Grid
from floorplans.plan import Plan
from floorplans.rooms import labelled_rooms, room_at
from floorplans.transform import SimilarityTransform
from floorplans.zones import MAX_NAME_LENGTH, MAX_ZONES, Zone, Zones, reshaped, with_zones
from selfloc_core.common.names import unused_name
from selfloc_core.errors import InputError
from selfloc_core.survey import edits, floor_edits, moving
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.floor_map import grid_area
from selfloc_core.survey.floors import Floor
from selfloc_core.survey.survey import Pin, Survey

MAX_CELLS = 50_000
_USUAL_CELLS = 300
_USUAL_PITCHES_M = (1.0, 2.0, 3.0, 5.0)
_WALKING_M_PER_S = 1.0
_MIN_SHARE_LEFT = 0.25


def floor_to_edit(survey: Survey, name: str) -> Floor:
    """Once a floor has points, its cells keep their names whatever becomes of the area that they cover."""
    floor = survey.floor(name)
    if floor.grid and moving.has_positions(survey, name) and (covered := grid_area(floor, survey.plan(name))):
        return replace(floor, grid=floor.grid.with_names_fixed(covered))
    return floor


def floor_named_by(survey: Survey, drawing: Drawing) -> str | None:
    """The file's own name for its floor, unless the survey names its floors in another way."""
    names = {floor.name for floor in survey.floors()}
    fits = drawing.floor_name in names or names <= set(drawing.pages) - {""}
    return drawing.floor_name if drawing.floor_name and fits else None


def start_floor(name: str, plan: Plan, marks: Sequence[MarkedAccessPoint] = ()) -> Edit:
    """For a floor with nothing to keep in place: the plan, the area that it encloses, a grid on that, and its rooms."""
    from floorplans.proposal import propose_area

    area = propose_area(plan)
    marked = floor_edits.set_markings(Floor(name, zones=_zones_of(plan, area)))
    placed = together("", floor_edits.set_plan(name, plan), floor_edits.set_georeference(name, plan.georeference))
    return together(
        "set the plan", placed, _pins(name, plan, marks, replacing=True), change_area(Floor(name), plan, area), marked
    )


def change_plan(survey: Survey, name: str, plan: Plan, marks: Sequence[MarkedAccessPoint] = ()) -> Edit:
    """Puts a plan under all that the floor has. Its APs and rooms are taken, unless the floor has them already."""
    pins = _pins(name, plan, marks if plan.frame else (), replacing=False)
    floor = floor_to_edit(survey, name)
    on_earth = floor_edits.set_georeference(name, plan.georeference or floor.georeference)
    zones = floor_edits.set_zones(name, floor.zones or _zones_of(plan, floor.area))
    return together("set the plan", floor_edits.set_plan(name, plan), on_earth, pins, zones, _keep_grid(floor, plan))


def change_area(floor: Floor, plan: Plan | None, area: shapely.Geometry | None) -> Edit:
    """A floor that has no grid gets one."""
    floor = replace(floor, area=None if area is None or shapely.is_empty(area) else area)
    if floor.grid is None and (covered := grid_area(floor, plan)):
        floor = replace(floor, grid=usual_grid(covered))
    return together("change the walkable area", floor_edits.set_area(floor.name, floor.area), _keep_grid(floor, plan))


def use_proposed_area(floor: Floor, plan: Plan) -> Edit:
    from floorplans.proposal import propose_area

    if (area := propose_area(plan)) is None:
        raise InputError("The plan's lines enclose no floor: check the scale, or draw the area yourself.")
    zones = floor_edits.set_zones(floor.name, floor.zones or _zones_of(plan, area))
    return together("propose the walkable area", change_area(floor, plan, area), zones)


def proposal_caution(plan: Plan, area: shapely.Geometry) -> str:
    """Why a proposed area needs a look, or nothing."""
    from floorplans.proposal import doubts, has_radio_walls

    if found := doubts(plan, area):
        return f"The walkable area is doubtful: {', and '.join(found)}."
    return "Doors were read from the picture, and guessed where it shows none." if has_radio_walls(plan) else ""


def room_on_plan(plan: Plan | None, xy_m: Position) -> shapely.Geometry:
    """What the plan's walls and doors enclose there, whatever the walkable area is."""
    if plan is None or (room := room_at(_enclosed_rooms(plan), xy_m)) is None:
        raise InputError("No walls enclose a room there: click nearer to its middle, or draw it corner by corner.")
    return room


@lru_cache(maxsize=1)
def _enclosed_rooms(plan: Plan) -> tuple[shapely.Geometry, ...]:
    from floorplans.proposal import enclosed_rooms

    return enclosed_rooms(plan)


def _zones_of(plan: Plan, area: shapely.Geometry | None) -> Zones:
    """The rooms that the file names, or else those of the area that have text in them."""
    if plan.frame is None or (shown := plan.outline()) is None:
        return ()
    to_metres = plan.frame.to_metres
    found = reshaped(plan.zones_px, lambda shape: clipped(repaired(shapely.transform(shape, to_metres)), shown))
    if not found and area is not None:
        found = labelled_rooms(area, [(text, _metres(plan, xy_px)) for text, xy_px in plan.labels_px])
    if len(found) > MAX_ZONES:  # so many are no rooms
        return ()
    zones: dict[str, shapely.Geometry] = {}
    for left in with_zones((), [Zone(str(number), zone.shape) for number, zone in enumerate(found)]):
        whole = found[int(left.name)]
        if shapely.area(left.shape) > _MIN_SHARE_LEFT * shapely.area(whole.shape):  # or it repeats another
            zones[unused_name(whole.name[:MAX_NAME_LENGTH] or "Room", zones)] = left.shape
    return tuple(map(Zone, zones, zones.values()))


def change_grid(floor: Floor, plan: Plan | None, **settings: Any) -> Edit:
    """Takes fields of `Grid`. The others stay, so that halving the pitch keeps the captured points on cells."""
    covered = grid_area(floor, plan)
    if covered is None:
        raise InputError("A grid needs something to cover: open a plan and set its scale first.")
    grid = replace(floor.grid or usual_grid(covered, settings.get("pitch_m")), **settings)
    if grid != floor.grid:
        grid = replace(grid, first_cell=None)
    count = len(grid.cells(covered))
    if count == 0:
        raise InputError(f"No cell of a {grid.pitch_m:g} m grid fits this floor: check the scale, or make it finer.")
    if count > MAX_CELLS:
        raise InputError(f"A {grid.pitch_m:g} m grid has {count:,} cells, and {MAX_CELLS:,} is the most: widen it.")
    return floor_edits.set_grid(floor.name, grid)


def usual_grid(covered: shapely.Geometry, pitch_m: float | None = None) -> Grid:
    """Runs along the walls and between them, at the finest round pitch that gives at most `_USUAL_CELLS` cells."""
    angle_deg, area_m2 = main_angle_deg(covered), shapely.area(covered)
    if pitch_m is None:
        pitch_m = next((p for p in _USUAL_PITCHES_M if area_m2 / p**2 <= _USUAL_CELLS), _USUAL_PITCHES_M[-1])
        while area_m2 / pitch_m**2 > MAX_CELLS / 2 or not Grid(pitch_m, angle_deg=angle_deg).can_cover(covered):
            pitch_m *= 10
    return Grid(pitch_m, (pitch_m / 2, pitch_m / 2), angle_deg).clear_of_walls(covered)


def survey_time_s(cells: int, pitch_m: float, seconds_per_point: float) -> float:
    """To capture every cell, and walk from each to the next."""
    return cells * (seconds_per_point + pitch_m / _WALKING_M_PER_S)


def crop(floor: Floor, plan: Plan, box_m: shapely.Polygon | None) -> Edit:
    """Nothing moves, and the area and the zones end where the plan now does. None shows the whole plan again."""
    cropped = plan.cropped(box_m)
    placed = floor_edits.place_plan(floor.name, cropped)
    if box_m is None:
        return together("show the whole plan", placed, _keep_grid(floor, cropped))
    area = floor.area and clipped(floor.area, box_m)
    zones = floor_edits.set_zones(floor.name, reshaped(floor.zones, lambda shape: clipped(shape, box_m)))
    return together("crop the plan", placed, zones, change_area(floor, cropped, area))


def rotate(survey: Survey, name: str, plan: Plan, angle_deg: float) -> Edit:
    """Anticlockwise, about the middle of what is shown."""
    transform = SimilarityTransform.about(_metres(plan, plan.shown_px.centroid.coords[0]), angle_deg=angle_deg)
    return together("rotate the plan", move_floor(survey, name, plan, transform))


def rescale(survey: Survey, name: str, plan: Plan, metres_per_pixel: float) -> Edit:
    """The origin stays on its place on the plan."""
    transform = SimilarityTransform(metres_per_pixel / plan.scaled_frame.metres_per_pixel)
    return together("change the scale", move_floor(survey, name, plan, transform))


def align_imported(survey: Survey, name: str, transform: SimilarityTransform) -> Edit:
    """Moves the floor's imported recordings, and a georeference that came with them."""
    moved = moving.move_recordings(name, transform, imported_only=True)
    if (georeference := survey.floor(name).georeference) and georeference.from_scans:
        moved = together("", moved, floor_edits.set_georeference(name, georeference.moved(transform.points)))
    return together("align the imported points", moved, moving.set_models_aside(survey, name))


def move_floor(survey: Survey, name: str, plan: Plan, transform: SimilarityTransform) -> Edit:
    """Everything keeps its place in the building."""
    before, plan = survey.floor(name), plan.with_frame(transform.frame(plan.scaled_frame))
    floor = before.moved(transform)
    if floor.grid and before.grid and not moving.has_positions(survey, name):
        # No point needs its cell, so the pitch stays a round number.
        floor = replace(floor, grid=replace(floor.grid, pitch_m=before.grid.pitch_m))
    return together(
        "move",
        floor_edits.place_plan(name, plan),
        floor_edits.set_area(name, floor.area),
        floor_edits.set_georeference(name, floor.georeference),
        floor_edits.set_markings(floor),
        _keep_grid(floor, plan),
        moving.move_recordings(name, transform),
        moving.move_pins(name, transform),
        moving.set_models_aside(survey, name),
    )


def _keep_grid(floor: Floor, plan: Plan | None) -> Edit:
    """Sets the floor's grid, or the usual one where that would have no cells or too many."""
    covered = grid_area(floor, plan)
    if floor.grid is None or covered is None:
        return floor_edits.set_grid(floor.name, floor.grid)
    try:
        return change_grid(floor, plan)
    except InputError:
        return floor_edits.set_grid(floor.name, usual_grid(covered))


def _pins(floor: str, plan: Plan, marks: Sequence[MarkedAccessPoint], *, replacing: bool) -> Edit:
    pins = {mark.name: Pin(floor, _metres(plan, mark.xy_px), mark.height_m) for mark in marks}
    return edits.pin_marks(pins, replacing=replacing)


def _metres(plan: Plan, xy_px: Sequence[float]) -> tuple[float, float]:
    x, y = plan.scaled_frame.to_metres(xy_px).tolist()
    return x, y

"""The edits that make, name and remove a floor's zones."""

from collections.abc import Sequence

import shapely

from floorplans.area import Position
from floorplans.plan import Plan
from floorplans.rooms import room_at, unnamed_rooms, up_to_walls, with_room
from floorplans.zones import MAX_NAME_LENGTH, Zone, shapes_of, with_zones, without, zone_name
from selfloc_core.common.names import numbered_names
from selfloc_core.editing.floor_layout import change_area, room_on_plan
from selfloc_core.errors import InputError
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.floor_edits import replace_zones
from selfloc_core.survey.floors import Floor

_ROW_M = 3.0


def add_zones(floor: Floor, added: Sequence[Zone]) -> Edit:
    label = f"add {added[0].name}" if len(added) == 1 else "add zones"
    return replace_zones(floor, with_zones(floor.zones, added), label)


def fill_zone(floor: Floor, plan: Plan | None, xy_m: Position) -> Edit:
    """A zone of the room there. One that the walkable area lacks is added to that too."""
    if floor.area is not None and (room := room_at(unnamed_rooms(floor.area, floor.zones), xy_m)):
        return add_zones(floor, _numbered(floor, [up_to_walls(room, floor.area)]))
    area = with_room(floor.area, room := room_on_plan(plan, xy_m))
    shape = without(up_to_walls(room, area), shapely.union_all(shapes_of(floor.zones)))
    added = add_zones(floor, _numbered(floor, [shape]))
    return together(added.label, added, change_area(floor, plan, area))


def draw_zone(floor: Floor, shape: shapely.Geometry) -> Edit:
    return add_zones(floor, _numbered(floor, [shape]))


def fill_all_zones(floor: Floor) -> Edit:
    """A zone for each room that has none, numbered from the top left."""
    if floor.area is None:
        raise InputError("Rooms are found in the walkable area: press Area and make one first.")
    if not (rooms := unnamed_rooms(floor.area, floor.zones)):
        raise InputError("Every room has a zone already: remove those that you want to find anew.")
    rooms.sort(key=lambda room: (-round(shapely.bounds(room)[3] / _ROW_M), shapely.bounds(room)[0]))
    taken = shapely.union_all(shapes_of(floor.zones))
    return add_zones(floor, _numbered(floor, [without(up_to_walls(room, floor.area), taken) for room in rooms]))


def rename_zone(floor: Floor, name: str, new_name: str) -> Edit:
    """Giving it another zone's name joins the two."""
    if not 0 < len(new_name := zone_name(new_name)) <= MAX_NAME_LENGTH:
        raise InputError(f"A zone needs a name of up to {MAX_NAME_LENGTH} characters, such as Ward 3.")
    shapes: dict[str, shapely.Geometry] = {}
    for zone in floor.zones:
        key = new_name if zone.name == name else zone.name
        shapes[key] = shapely.union(shapes[key], zone.shape) if key in shapes else zone.shape
    label = f"rename {name}" if len(shapes) == len(floor.zones) else f"join {name} to {new_name}"
    return replace_zones(floor, tuple(map(Zone, shapes, shapes.values())), label)


def remove_zones(floor: Floor, names: Sequence[str]) -> Edit:
    label = f"remove {names[0]}" if len(names) == 1 else "remove zones"
    return replace_zones(floor, [zone for zone in floor.zones if zone.name not in names], label)


def _numbered(floor: Floor, shapes: Sequence[shapely.Geometry]) -> list[Zone]:
    return list(map(Zone, numbered_names("Room", {zone.name for zone in floor.zones}), shapes))

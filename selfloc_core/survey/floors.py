"""Reads a survey's floors."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import msgspec
import shapely

from floorplans.frame import Frame
from floorplans.georeference import Georeference
from floorplans.grid import Grid
from floorplans.plan import Plan, View
from floorplans.transform import SimilarityTransform
from floorplans.zones import Zones, reshaped, without, zones_from_json
from selfloc_core.common.names import numbered_names
from selfloc_core.survey.database import Database

T = TypeVar("T")
_STOREY_M = 3.5


@dataclass(frozen=True)
class Note:
    xy_m: tuple[float, float]
    text: str


@dataclass(frozen=True)
class Floor:
    name: str
    area: shapely.Geometry | None = None
    grid: Grid | None = None
    elevation_m: float = 0.0
    georeference: Georeference | None = None
    zones: Zones = ()
    notes: tuple[Note, ...] = ()
    no_standing: shapely.Geometry | None = None  # people walk there, but the surveyor cannot capture
    removed_zones: tuple[int, ...] = ()  # by `name_digest`, since a name that was deleted is not kept

    @property
    def accessible(self) -> shapely.Geometry | None:
        """Where in the walkable area the surveyor can go."""
        return without(self.area, self.no_standing) if self.area and self.no_standing else self.area

    def forbids(self, xy_m: tuple[float, float]) -> bool:
        return bool(shapely.intersects_xy(self.no_standing, *xy_m))

    def moved(self, transform: SimilarityTransform) -> Self:
        return replace(
            self,
            area=self.area and transform.shape(self.area),
            grid=self.grid and transform.grid(self.grid),
            georeference=self.georeference and self.georeference.moved(transform.points),
            zones=reshaped(self.zones, transform.shape),
            notes=tuple(Note(transform.point(note.xy_m), note.text) for note in self.notes),
            no_standing=self.no_standing and transform.shape(self.no_standing),
        )


def name_digest(name: str) -> int:
    return zlib.crc32(name.encode())


def floor_title(name: str) -> str:
    return f"Floor {name}" if name.lstrip("-").isdigit() else name or "Unnamed floor"


def next_floor(floors: Sequence[Floor]) -> Floor:
    """A likely name and elevation for a floor on top of the others."""
    name = next(numbered_names("", {floor.name for floor in floors}, len(floors) + 1))
    return Floor(name, elevation_m=max((floor.elevation_m + _STOREY_M for floor in floors), default=0))


def read_floors(database: Database) -> list[Floor]:
    """Those that the user added, or that have a plan, an area or a recording, by elevation and then by number."""
    rows = database.execute(
        """SELECT name, area, grid, elevation_m, georeference, zones, notes, no_standing, removed_zones FROM floors
           WHERE listed OR plan_name NOT NULL OR area NOT NULL OR grid NOT NULL OR zones NOT NULL
              OR id IN (SELECT floor_id FROM recordings WHERE NOT discarded)
           ORDER BY elevation_m, name GLOB '*[^0-9.-]*', CAST(name AS REAL), id"""
    )
    return [
        Floor(
            name,
            shapely.from_wkb(area),
            _decoded(grid, Grid),
            float(elevation_m),
            _decoded(georeference, Georeference),
            zones_from_json(zones),
            _decoded(notes, tuple[Note, ...]) or (),
            shapely.from_wkb(no_standing),
            _decoded(removed_zones, tuple[int, ...]) or (),
        )
        for name, area, grid, elevation_m, georeference, zones, notes, no_standing, removed_zones in rows
    ]


def read_floor_plan(database: Database, floor: str) -> Plan | None:
    rows = database.execute(
        "SELECT plan_name, plan, frame, plan_view, picture, walls FROM floors WHERE name = ? AND plan_name NOT NULL",
        floor,
    )
    if not rows:
        return None
    file_name, data, frame, view, picture, walls_px = rows[0]
    view = msgspec.json.decode(view, type=View)
    return Plan(file_name, data, _decoded(frame, Frame), view, picture, shapely.from_wkb(walls_px))


def _decoded(text: str | None, kind: type[T]) -> T | None:
    return None if text is None else msgspec.json.decode(text, type=kind)

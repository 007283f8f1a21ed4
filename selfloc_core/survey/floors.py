"""Reads a survey's floors."""

from dataclasses import dataclass

import msgspec
import shapely

from floorplans.frame import Frame
from floorplans.grid import Grid
from floorplans.plan import Plan
from selfloc_core.survey.database import Database


@dataclass(frozen=True)
class Floor:
    name: str
    area: shapely.Geometry | None = None
    grid: Grid | None = None


def read_floors(database: Database) -> list[Floor]:
    """The floors that have a plan, an area or a recording."""
    rows = database.execute(
        """SELECT name, area, grid FROM floors
           WHERE plan_name NOT NULL OR area NOT NULL OR grid NOT NULL
              OR id IN (SELECT floor_id FROM recordings WHERE NOT discarded)
           ORDER BY elevation_m, id"""
    )
    return [
        Floor(name, shapely.from_wkb(area), grid and msgspec.json.decode(grid, type=Grid)) for name, area, grid in rows
    ]


def read_floor_plan(database: Database, floor: str) -> Plan | None:
    rows = database.execute("SELECT plan_name, plan, frame FROM floors WHERE name = ? AND plan NOT NULL", floor)
    if not rows:
        return None
    file_name, data, frame = rows[0]
    return Plan(file_name, data, frame and msgspec.json.decode(frame, type=Frame))

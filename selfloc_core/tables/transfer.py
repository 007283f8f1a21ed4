"""Import and export: between table files and a survey."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import shapely

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.survey import edits, floor_edits
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.cautions import points_off_the_area, repeated_recordings
from selfloc_core.tables.reading import read_table
from selfloc_core.tables.scan_table import Table, to_table
from selfloc_core.tables.summary import summarize
from selfloc_core.tables.writing import check_table_name, write_table


class CellSizeNeeded(InputError):
    """The table's positions count grid cells, and nobody said how large those are."""


@dataclass(frozen=True)
class Incoming:
    """A table that has been read and checked, and has not touched a survey yet."""

    scans: Scans
    summary: list[str]


@dataclass(frozen=True)
class Imported:
    undo: Edit
    cautions: list[str]


def read_incoming(path: Path, *, role: Role | None = None, cell_m: float | None = None) -> Incoming:
    """`role` replaces the table's own roles, and `cell_m` scales only a table whose X and Y count cells."""
    table = read_table(path)
    scans = _in_metres(table, path, cell_m).where(~table.blank)
    if role is not None:
        scans = scans.assign(role=role.value)
    unscaled = cell_m is not None and not table.header.layout.counts_cells
    return Incoming(scans, summarize(table, scans) + (["Cell size not used: x and y are metres"] if unscaled else []))


def import_scans(
    survey: Survey, tables: Sequence[Incoming], *, floor: str | None = None, area: shapely.Geometry | None = None
) -> Imported:
    """Adds everything or nothing. `floor` takes the area, and the rows that name no floor."""
    with survey.database.transaction():
        repeats = repeated_recordings(survey, [table.scans for table in tables])
        named = {name for table in tables for name in table.scans.rows["floor"].unique()} - {""}
        fallback = floor if floor is not None else "" if named else survey.default_floor()
        recording_ids = []
        for table in tables:
            floors = table.scans.rows["floor"].replace("", fallback)
            recording_ids += add_scans(survey, table.scans.assign(floor=floors))
        undo = [edits.discard(recording_ids)]
        if area is not None:
            # With no floor named, one outline serves every floor that the tables are on.
            area_floors = [floor] if floor is not None else sorted(named) or [fallback]
            undo += [floor_edits.set_area(name, area).apply(survey) for name in area_floors]
        return Imported(together("import", *undo), repeats + points_off_the_area(survey))


def export_scans(survey: Survey, path: Path) -> int:
    """Writes the recordings that are switched on as a scan table, and returns the number of rows."""
    check_table_name(path)
    scans = load_scans(survey)
    if not len(scans):
        raise InputError(f"{survey.path} has no scans to export: capture or import some first.")
    write_table(to_table(scans), path)
    return len(scans)


def _in_metres(table: Table, path: Path, cell_m: float | None) -> Scans:
    if not table.header.layout.counts_cells:
        return table.scans
    if cell_m is None:
        raise CellSizeNeeded(f"X and Y in {path} count grid cells: give their size in metres, as in --cell 0.6.")
    if not 0 < cell_m < math.inf:
        raise InputError(f"A cell cannot measure {cell_m} m: give a positive number of metres.")
    return table.scans.assign(x=table.scans.rows["x"] * cell_m, y=table.scans.rows["y"] * cell_m)

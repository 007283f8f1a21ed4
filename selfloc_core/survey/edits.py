"""Every change to a survey's labels, roles, switches and floors, as a command that can be undone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec
import shapely

from floorplans.grid import Grid
from floorplans.plan import Plan
from selfloc_core.scans.batch import Role
from selfloc_core.survey.database import Database
from selfloc_core.survey.names import id_for
from selfloc_core.survey.survey import Pin, Survey


@dataclass(frozen=True)
class _FloorId:
    name: str


@dataclass(frozen=True)
class _Change:
    table: Literal["recordings", "floors", "access_points"]
    row: int | str  # a recording's id, or the name of a floor or an AP
    values: Mapping[str, object]

    def apply(self, database: Database) -> "_Change":
        row_id = self.row if self.table == "recordings" else id_for(database, self.table, str(self.row))
        values = [id_for(database, "floors", v.name) if isinstance(v, _FloorId) else v for v in self.values.values()]
        columns = ", ".join(self.values)
        [before] = database.execute(f"SELECT {columns} FROM {self.table} WHERE id = ?", row_id)
        marks = ", ".join("?" * len(values))
        database.execute(f"UPDATE {self.table} SET ({columns}) = ({marks}) WHERE id = ?", *values, row_id)
        return _Change(self.table, self.row, dict(zip(self.values, before, strict=True)))


@dataclass(frozen=True)
class Edit:
    label: str  # completes "Undo ..."
    changes: tuple[_Change, ...]

    def apply(self, survey: Survey) -> "Edit":
        """Makes all of the changes or none, and returns the edit that takes them back."""
        with survey.database.transaction():
            inverses = [change.apply(survey.database) for change in self.changes]
        return Edit(self.label, tuple(reversed(inverses)))


def together(label: str, *edits: Edit) -> Edit:
    return Edit(label, tuple(change for edit in edits for change in edit.changes))


def set_role(recording_ids: Iterable[int], role: Role) -> Edit:
    return _on_recordings(f"mark as {role}", recording_ids, role=role)


def switch(recording_ids: Iterable[int], *, on: bool) -> Edit:
    return _on_recordings("switch on" if on else "switch off", recording_ids, enabled=on)


def move(recording_ids: Iterable[int], xy_m: tuple[float, float]) -> Edit:
    return _on_recordings("move", recording_ids, x=float(xy_m[0]), y=float(xy_m[1]), walk=False)


def discard(recording_ids: Iterable[int], label: str = "delete") -> Edit:
    """Hides recordings everywhere. Their scans stay in the file, so this is also how a capture is undone."""
    return _on_recordings(label, recording_ids, discarded=True)


def set_plan(floor: str, plan: Plan) -> Edit:
    values = {"plan_name": plan.file_name, "plan": plan.data, "frame": _json(plan.frame)}
    return Edit("set the plan", (_Change("floors", floor, values),))


def set_area(floor: str, area: shapely.Geometry | None) -> Edit:
    return Edit("set the walkable area", (_Change("floors", floor, {"area": shapely.to_wkb(area)}),))


def set_grid(floor: str, grid: Grid | None) -> Edit:
    return Edit("set the grid", (_Change("floors", floor, {"grid": _json(grid)}),))


def pin_access_point(ap: str, pin: Pin) -> Edit:
    values = {"floor_id": _FloorId(pin.floor), "x": pin.xy_m[0], "y": pin.xy_m[1], "height_m": pin.height_m}
    return Edit(f"pin {ap}", (_Change("access_points", ap, values),))


def _on_recordings(label: str, recording_ids: Iterable[int], **values: object) -> Edit:
    return Edit(label, tuple(_Change("recordings", int(recording_id), values) for recording_id in recording_ids))


def _json(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value, enc_hook=float).decode()

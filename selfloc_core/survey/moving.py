"""Moves every position of a floor at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from floorplans.motion import Motion
from selfloc_core.arrays import Floats
from selfloc_core.survey.change import Edit, Update
from selfloc_core.survey.database import Database
from selfloc_core.survey.survey import Survey

_ON_FLOOR = "floor_id = (SELECT id FROM floors WHERE name = ?)"


def move_recordings(survey: Survey, floor: str, motion: Motion, *, imported_only: bool = False) -> Edit:
    """Deleted ones move too, since a part of a walk borrows the labels of the recording that it was cut from."""
    chosen = _ON_FLOOR + (" AND capture_id IS NULL" if imported_only else "")
    places = (
        ("recordings", ("id",), chosen),
        (
            "walk_labels",
            ("recording_id", "sequence"),
            f"recording_id IN (SELECT coalesce(source_id, id) FROM recordings WHERE {chosen})",
        ),
        ("waypoints", ("id",), f"capture_id IN (SELECT capture_id FROM recordings WHERE {chosen})"),
    )
    moves = (_moved(survey.database, table, keys, condition, floor, motion) for table, keys, condition in places)
    return Edit("move", tuple(moves))


def move_pins(survey: Survey, floor: str, motion: Motion) -> Edit:
    return Edit("move", (_moved(survey.database, "access_points", ("id",), _ON_FLOOR, floor, motion),))


def has_positions(survey: Survey, floor: str) -> bool:
    """Whether any scan of the floor is labelled."""
    return bool(
        survey.database.value(
            f"""SELECT 1 FROM recordings r
                WHERE {_ON_FLOOR} AND NOT discarded
                  AND (x NOT NULL OR EXISTS (SELECT 1 FROM walk_labels WHERE recording_id = coalesce(source_id, r.id)))
                LIMIT 1""",
            floor,
        )
    )


def read_positions(survey: Survey, floor: str, *, imported_only: bool = False) -> Floats:
    """(n, 2) distinct labels, of stops and of walks."""
    chosen = f"{_ON_FLOOR} AND NOT discarded AND (capture_id IS NULL OR NOT ?)"
    rows = survey.database.execute(
        f"""WITH chosen AS (SELECT coalesce(source_id, id) AS id, x, y FROM recordings WHERE {chosen})
            SELECT x, y FROM chosen WHERE x NOT NULL
            UNION SELECT x, y FROM walk_labels WHERE recording_id IN (SELECT id FROM chosen)""",
        floor,
        imported_only,
    )
    return np.array(rows, np.float64).reshape(-1, 2)


def live_models(survey: Survey) -> list[int]:
    return [model for (model,) in survey.database.execute("SELECT id FROM models WHERE NOT discarded")]


def set_models_aside(survey: Survey, floor: str) -> Edit:
    """For when a floor's labels change: a model that learned the old ones would put every phone in the wrong place."""
    stale = live_models(survey) if has_positions(survey, floor) else []
    return Edit("set the models aside", tuple(Update("models", model, {"discarded": True}) for model in stale))


@dataclass(frozen=True)
class _SetPositions:
    """Holds the positions on both sides, so that undo is exact to the last bit."""

    table: str
    key_columns: tuple[str, ...]
    keys: NDArray[np.int64]  # (n, key columns)
    before_m: Floats  # (n, 2)
    after_m: Floats

    def apply(self, database: Database) -> "_SetPositions":
        match = " AND ".join(f"{column} = ?" for column in self.key_columns)
        rows = zip(*self.after_m.T.tolist(), *self.keys.T.tolist(), strict=True)
        database.execute_many(f"UPDATE {self.table} SET x = ?, y = ? WHERE {match}", rows)
        return _SetPositions(self.table, self.key_columns, self.keys, self.after_m, self.before_m)


def _moved(
    database: Database, table: str, key_columns: tuple[str, ...], condition: str, floor: str, motion: Motion
) -> _SetPositions:
    found = database.execute(
        f"SELECT x, y, {', '.join(key_columns)} FROM {table} WHERE x NOT NULL AND {condition}", floor
    )
    rows = np.array(found, np.float64).reshape(-1, 2 + len(key_columns))
    return _SetPositions(table, key_columns, rows[:, 2:].astype(np.int64), rows[:, :2], motion.points(rows[:, :2]))

"""The walks of one floor, as the map draws them."""

import json
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from selfloc_core.arrays import Floats
from selfloc_core.scans.batch import Role
from selfloc_core.survey.database import Database
from selfloc_core.survey.waypoints import read_waypoints

_MOST_CORNERS = 5000  # on one floor, of the walks that came with a label for every scan


@dataclass(frozen=True, eq=False)
class Walk:
    """The recordings of phones that were carried together."""

    name: str
    role: Role
    recording_ids: tuple[int, ...]
    scans: int
    enabled: bool
    path_m: Floats  # (n, 2), and empty if the walk is unlabelled


def read_walks(database: Database, recordings: pd.DataFrame) -> tuple[Walk, ...]:
    """Among one floor's `Survey.recordings`."""
    walked = recordings[recordings["walk"] & (recordings["scans"] > 0)].reset_index()
    stride = 1 + int(walked.loc[walked["role"] != Role.UNLABELLED, "scans"].sum()) // _MOST_CORNERS
    # An imported walk belongs to no capture, and stands alone.
    walked["outing"] = walked["capture_id"].fillna(-walked["id"])
    walked["title"] = walked["point"].where(walked["point"] != "", walked["name"])
    parts: dict[tuple[int, str, bool], list[tuple[int, int, str]]] = {}
    for outing, role, enabled, *part in walked[["outing", "role", "enabled", "id", "scans", "title"]].to_numpy():
        parts.setdefault((outing, role, enabled), []).append((part[0], part[1], part[2]))
    walks = []
    for (outing, role, enabled), members in parts.items():
        ids, scans, titles = zip(*members, strict=True)
        corners_m = [] if role == Role.UNLABELLED else _corners_m(database, outing, ids[0], stride)
        walks.append(Walk(titles[0], Role(role), ids, sum(scans), enabled, np.reshape(corners_m, (-1, 2))))
    return tuple(walks)


def next_walk_name(walks: tuple[Walk, ...]) -> str:
    taken = {walk.name for walk in walks}
    return next(name for number in count(len(walks) + 1) if (name := f"Walk {number}") not in taken)


def _corners_m(database: Database, capture_id: int, recording_id: int, stride: int) -> list[tuple[float, float]]:
    [(source_id, first, last, whole)] = database.execute(
        """SELECT coalesce(source_id, id), first_sequence,
                  min(last_sequence, (SELECT max(sequence) FROM scans WHERE recording_id = coalesce(source_id, id))),
                  NOT EXISTS (SELECT * FROM recordings WHERE capture_id = r.capture_id AND source_id NOT NULL)
           FROM recordings r WHERE id = ?""",
        recording_id,
    )
    if whole and (waypoints := read_waypoints(database, capture_id)):
        return [waypoint.xy_m for waypoint in waypoints]
    return database.execute(
        """SELECT x, y FROM walk_labels
           WHERE recording_id = ? AND sequence IN (SELECT value FROM json_each(?)) ORDER BY sequence""",
        source_id,
        json.dumps([*range(first, last, stride), last]),
    )

"""Walks: their waypoints, the labels placed between those, and the paths that the map draws.

Each waypoint is in the file as soon as it is clicked, so neither a crash nor a late scan loses a label.
"""

import json
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Floats, Records
from selfloc_core.common.names import numbered_names
from selfloc_core.scans.batch import Role
from selfloc_core.survey.database import Database
from selfloc_core.survey.dead_reckoning import MARGIN_S, NEIGHBOURS, dead_reckon
from selfloc_core.survey.motion import capture_motion
from selfloc_core.survey.survey import SCANS_OF_RECORDING

_MAX_CORNERS = 5000  # on one floor, of the walks that are drawn through their scans


@dataclass(frozen=True)
class Waypoint:
    time_s: float
    xy_m: tuple[float, float]


def positions_m(waypoints: Sequence[Waypoint], times_s: Floats, motions: Sequence[Records] = ()) -> Floats:
    """(n, 2): from each waypoint to the next by the phones' steps, or else by time. NaN outside their times."""
    passed_s, corners_m = np.array([each.time_s for each in waypoints]), np.array([each.xy_m for each in waypoints])
    return dead_reckon(passed_s, corners_m, motions, times_s)


def read_waypoints(database: Database, capture_id: int) -> list[Waypoint]:
    rows = database.execute("SELECT time_s, x, y FROM waypoints WHERE capture_id = ? ORDER BY time_s, id", capture_id)
    return [Waypoint(time_s, (x, y)) for time_s, x, y in rows]


def add_waypoint(database: Database, capture_id: int, waypoint: Waypoint) -> None:
    """The first one turns an unlabelled walk into a training walk. A test walk stays one."""
    with database.transaction():
        before = read_waypoints(database, capture_id)
        database.execute("INSERT INTO waypoints VALUES (NULL, ?, ?, ?, ?)", capture_id, waypoint.time_s, *waypoint.xy_m)
        if before:
            _relabel(database, capture_id, before[-1].time_s)
        else:
            promote = "UPDATE recordings SET role = ? WHERE capture_id = ? AND role = ?"
            database.execute(promote, Role.TRAIN, capture_id, Role.UNLABELLED)


def drop_waypoint(database: Database, capture_id: int) -> None:
    """Takes back the latest one, with the labels that rest on it. The walk's start stays."""
    with database.transaction():
        if len(waypoints := read_waypoints(database, capture_id)) > 1:
            latest = "SELECT id FROM waypoints WHERE capture_id = ? ORDER BY time_s DESC, id DESC LIMIT 1"
            database.execute(f"DELETE FROM waypoints WHERE id = ({latest})", capture_id)
            _relabel(database, capture_id, waypoints[-2].time_s)


def label_arrivals(database: Database, arrivals: Sequence[tuple[int, int, float | None]]) -> None:
    """For scans that have just been stored, each as (recording id, sequence number, time)."""
    walks = database.execute(
        """SELECT id, capture_id FROM recordings r WHERE id IN (SELECT value FROM json_each(?))
           AND EXISTS (SELECT * FROM waypoints WHERE capture_id = r.capture_id)""",
        json.dumps(list({arrival[0] for arrival in arrivals})),
    )
    for recording_id, capture_id in walks:
        _label(database, capture_id, [arrival for arrival in arrivals if arrival[0] == recording_id])


def relabel_for_motion(database: Database, recording_id: int, start_s: float, end_s: float) -> None:
    """For motion that has just been stored. It may be of legs whose scans were placed without it."""
    capture_id = database.value("SELECT capture_id FROM recordings WHERE id = ?", recording_id)
    waypoints = read_waypoints(database, capture_id)
    if len(waypoints) > 1 and start_s <= waypoints[-1].time_s + MARGIN_S:
        _relabel(database, capture_id, start_s - MARGIN_S, end_s + MARGIN_S)


def _relabel(database: Database, capture_id: int, start_s: float, end_s: float = math.inf) -> None:
    """After a change between two times."""
    near = _around(read_waypoints(database, capture_id), start_s, end_s)
    scans = database.execute(
        """SELECT recording_id, sequence, time_s FROM scans
           WHERE recording_id IN (SELECT id FROM recordings WHERE capture_id = ?) AND time_s BETWEEN ? AND ?""",
        *(capture_id, near[0].time_s, max(near[-1].time_s, end_s)),
    )
    database.execute_many("DELETE FROM walk_labels WHERE recording_id = ? AND sequence = ?", (s[:2] for s in scans))
    _label(database, capture_id, scans)


def _label(database: Database, capture_id: int, scans: Sequence[tuple[int, int, float | None]]) -> None:
    waypoints, times_s = read_waypoints(database, capture_id), np.array([scan[2] for scan in scans], np.float64)
    if not len(passed_s := times_s[times_s <= waypoints[-1].time_s]):
        return
    near = _around(waypoints, passed_s.min(), passed_s.max())
    motions = capture_motion(database, capture_id, near[0].time_s - MARGIN_S, near[-1].time_s + MARGIN_S)
    xy_m = positions_m(near, times_s, motions)
    labels = ((*scan[:2], x, y) for scan, (x, y) in zip(scans, xy_m.tolist(), strict=True) if not np.isnan(x))
    database.execute_many("INSERT OR IGNORE INTO walk_labels VALUES (?, ?, ?, ?)", labels)


def _around(waypoints: list[Waypoint], start_s: float, end_s: float) -> list[Waypoint]:
    """Those of the legs between two times and of their neighbours, so that the work does not grow with the walk."""
    passed_s = [waypoint.time_s for waypoint in waypoints]
    first, last = bisect_left(passed_s, start_s) - 1, bisect_right(passed_s, end_s)
    return waypoints[max(first - NEIGHBOURS, 0) : last + NEIGHBOURS + 1]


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
    stride = 1 + int(walked.loc[walked["role"] != Role.UNLABELLED, "scans"].sum()) // _MAX_CORNERS
    walked["capture"] = walked["capture_id"].fillna(-walked["id"])  # an imported walk has no capture, and stands alone
    walked["part"] = walked.groupby(["capture", "device"]).cumcount()  # there are several if it was cut in time
    cut = {capture for (capture,) in database.execute("SELECT capture_id FROM recordings WHERE source_id NOT NULL")}
    moving = "SELECT capture_id FROM recordings r WHERE EXISTS (SELECT 1 FROM motion WHERE recording_id = r.id)"
    with_motion = {capture for (capture,) in database.execute(moving)}
    together = defaultdict(list)
    for recording in walked.to_dict("records"):
        together[recording["capture"], recording["part"], recording["role"], recording["enabled"]].append(recording)
    walks = []
    for (capture, _, role, enabled), members in together.items():
        ids, scans = tuple(member["id"] for member in members), sum(member["scans"] for member in members)
        corners_m = []
        if role != Role.UNLABELLED:
            waypoints = [] if capture in cut else read_waypoints(database, capture)
            passed = [(waypoint.time_s, *waypoint.xy_m) for waypoint in waypoints]
            if not passed:
                passed = _labels(database, ids[0], stride)
            elif capture in with_motion:
                passed = sorted(passed + _labels(database, ids[0], stride), key=itemgetter(0))
            corners_m = [corner[1:] for corner in passed]
        name = members[0]["point"] or members[0]["name"]
        walks.append(Walk(name, Role(role), ids, scans, enabled, np.reshape(corners_m, (-1, 2))))
    return tuple(walks)


def next_walk_name(walks: tuple[Walk, ...]) -> str:
    return next(numbered_names("Walk", {walk.name for walk in walks}, len(walks) + 1))


def _labels(database: Database, recording_id: int, stride: int) -> list[tuple[float, float, float]]:
    """The time, x and y of every so many scans."""
    [(source_id, first, last)] = database.execute(
        """SELECT coalesce(source_id, id), first_sequence,
                  min(last_sequence, (SELECT max(sequence) FROM scans WHERE recording_id = coalesce(source_id, id)))
           FROM recordings WHERE id = ?""",
        recording_id,
    )
    stride = max(stride, (last - first) // _MAX_CORNERS)  # a phone may skip numbers
    return database.execute(
        """SELECT time_s, x, y FROM walk_labels JOIN scans USING (recording_id, sequence)
           WHERE recording_id = ? AND sequence IN (SELECT value FROM json_each(?)) ORDER BY sequence""",
        source_id,
        json.dumps([*range(first, last, stride), last]),
    )


def labelled_recordings(database: Database) -> list[int]:
    """The ids of those that have a position for at least one scan."""
    rows = database.execute(
        f"""SELECT id FROM recordings r
            WHERE x NOT NULL OR EXISTS (SELECT 1 FROM walk_labels s WHERE {SCANS_OF_RECORDING})"""
    )
    return [recording_id for (recording_id,) in rows]

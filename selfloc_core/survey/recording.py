"""Puts scans into a survey, from phones as they arrive or from a table all at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selfloc_core.arrays import Ints
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.database import Database
from selfloc_core.survey.names import id_for, phone_id_for, unused_name
from selfloc_core.survey.survey import Survey

_INSERT_RECORDING = """INSERT INTO recordings (name, capture_id, phone_id, floor_id, walk, role, x, y)
                       VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""


@dataclass(frozen=True)
class Target:
    """Where a capture is taken, and what it is for. With no position it is an unlabelled walk."""

    point: str
    floor: str
    xy_m: tuple[float, float] | None
    role: Role = Role.TRAIN


@dataclass(frozen=True)
class Capture:
    id: int
    recording_ids: dict[str, int]  # by the phone's own id


def begin_capture(survey: Survey, target: Target, phones: Mapping[str, str], started_s: float) -> Capture:
    """Opens an empty recording for each of `phones`, which maps a phone's own id to the name that it reports."""
    database = survey.database
    x, y = target.xy_m or (None, None)
    role = Role.UNLABELLED if target.xy_m is None and target.role == Role.TRAIN else target.role
    with database.transaction():
        capture_id = database.value("INSERT INTO captures VALUES (NULL, ?, ?) RETURNING id", target.point, started_s)
        floor_id = id_for(database, "floors", target.floor)
        taken = _recording_names(database)
        recording_ids = {}
        for key, reported_name in phones.items():
            phone_id = phone_id_for(database, key, reported_name)
            name = unused_name(f"{target.point} {survey.phone_names()[key]}", taken)
            row = (name, capture_id, phone_id, floor_id, target.xy_m is None, role, x, y)
            recording_ids[key] = database.value(_INSERT_RECORDING, *row)
    return Capture(capture_id, recording_ids)


def append_scans(survey: Survey, arrivals: Sequence[tuple[int, int, Scan]]) -> int:
    """Stores (recording id, sequence number, scan) in one transaction, and returns how many were new.

    A scan that is sent again is stored once.
    """
    recording_ids, sequences = np.array([arrival[:2] for arrival in arrivals], np.int64).reshape(-1, 2).T
    with survey.database.transaction():
        return _insert_scans(survey.database, Scans.of([scan for *_, scan in arrivals]), recording_ids, sequences)


def origin_of(survey: Survey, recording_id: int) -> tuple[float, str] | None:
    """When the recording's capture started, and its phone's own id. None unless a capture began it."""
    rows = survey.database.execute(
        """SELECT started_s, p.key
           FROM recordings r JOIN captures c ON c.id = capture_id JOIN phones p ON p.id = phone_id WHERE r.id = ?""",
        recording_id,
    )
    return rows[0] if rows else None


def mark_simulated(survey: Survey) -> None:
    survey.database.execute("UPDATE site SET simulated = TRUE WHERE NOT simulated")


def add_scans(survey: Survey, scans: Scans) -> list[int]:
    """Stores finished recordings and returns their ids. Scans with no role are for training."""
    database = survey.database
    rows = scans.rows.assign(role=scans.rows["role"].replace("", Role.TRAIN.value))
    grouped = rows.groupby(["recording", "device", "floor", "role"], sort=False)
    positions, label_counts = grouped[["x", "y"]], grouped["x"].count()
    at_one_spot = ((positions.min() == positions.max()).all(axis=1) & (label_counts == grouped.size())).to_numpy()
    unlabelled = (label_counts == 0).to_numpy()
    recordings = positions.first().reset_index()
    recordings["walk"] = np.where(unlabelled, grouped["time"].count() > 0, ~at_one_spot)
    recordings.loc[~at_one_spot, ["x", "y"]] = np.nan
    recordings.loc[unlabelled & (recordings["role"] == Role.TRAIN), "role"] = Role.UNLABELLED.value

    with database.transaction():
        ids = np.fromiter(_insert_recordings(database, recordings), np.int64)
        group, sequences = grouped.ngroup().to_numpy(), grouped.cumcount().to_numpy()
        _insert_scans(database, scans, ids[group], sequences)
        labels = pd.DataFrame({"id": ids[group], "sequence": sequences, "x": rows["x"], "y": rows["y"]})
        walk_labels = labels[~at_one_spot[group]].dropna().itertuples(index=False)
        database.execute_many("INSERT INTO walk_labels VALUES (?, ?, ?, ?)", walk_labels)
    return list(ids.tolist())


def _recording_names(database: Database) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM recordings WHERE NOT discarded")}


def _insert_recordings(database: Database, recordings: pd.DataFrame) -> Iterator[int]:
    # Two tables may both number their recordings from 1. Sharing a name would join them on export.
    taken, given = _recording_names(database), set(recordings["recording"])
    every_name = taken | given
    renamed = {name: unused_name(name, every_name) for name in given & taken}
    floor_ids = {name: id_for(database, "floors", name) for name in recordings["floor"].unique()}
    keys = dict(database.execute("SELECT name, key FROM phones"))
    phone_ids = {name: phone_id_for(database, keys.get(name, name), name) for name in recordings["device"].unique()}
    columns = recordings[["recording", "device", "floor", "walk", "role", "x", "y"]]
    for name, device, floor, *rest in columns.itertuples(index=False):
        yield database.value(
            _INSERT_RECORDING, renamed.get(name, name), None, phone_ids[device], floor_ids[floor], *rest
        )


def _insert_scans(database: Database, scans: Scans, recording_ids: Ints, sequences: Ints) -> int:
    readings = scans.readings.copy()
    readings["ap"] = np.array([id_for(database, "access_points", ap) for ap in scans.aps], np.uint32)[readings["ap"]]
    packed = readings.view(np.uint8).data
    ends = np.cumsum(scans.counts) * readings.itemsize
    blobs = map(packed.__getitem__, map(slice, (ends - scans.counts * readings.itemsize).tolist(), ends.tolist()))
    columns = (recording_ids, sequences, scans.rows["time"], scans.rows["wifi_scan"])
    rows = zip(*(column.tolist() for column in columns), blobs, strict=True)
    return database.execute_many("INSERT INTO scans VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)

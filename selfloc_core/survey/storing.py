"""Puts finished recordings into a survey, all at once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from selfloc_core.arrays import Ints
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.survey.database import Database
from selfloc_core.survey.names import id_for, phone_id_for, unused_name
from selfloc_core.survey.survey import Survey

INSERT_RECORDING = """INSERT INTO recordings (name, capture_id, phone_id, floor_id, walk, role, x, y)
                       VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""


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
        insert_scans(database, scans, ids[group], sequences)
        labels = pd.DataFrame({"id": ids[group], "sequence": sequences, "x": rows["x"], "y": rows["y"]})
        walk_labels = labels[~at_one_spot[group]].dropna().itertuples(index=False)
        database.execute_many("INSERT INTO walk_labels VALUES (?, ?, ?, ?)", walk_labels)
    return list(ids.tolist())


def recording_names(database: Database) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM recordings WHERE NOT discarded")}


def _insert_recordings(database: Database, recordings: pd.DataFrame) -> Iterator[int]:
    # Two tables may both number their recordings from 1. Sharing a name would join them on export.
    taken, given = recording_names(database), set(recordings["recording"])
    every_name = taken | given
    renamed = {name: unused_name(name, every_name) for name in given & taken}
    floor_ids = {name: id_for(database, "floors", name) for name in recordings["floor"].unique()}
    keys = dict(database.execute("SELECT name, key FROM phones"))
    phone_ids = {name: phone_id_for(database, keys.get(name, name), name) for name in recordings["device"].unique()}
    columns = recordings[["recording", "device", "floor", "walk", "role", "x", "y"]]
    for name, device, floor, *rest in columns.itertuples(index=False):
        yield database.value(
            INSERT_RECORDING, renamed.get(name, name), None, phone_ids[device], floor_ids[floor], *rest
        )


def insert_scans(database: Database, scans: Scans, recording_ids: Ints, sequences: Ints) -> int:
    readings = scans.readings.copy()
    readings["ap"] = np.array([id_for(database, "access_points", ap) for ap in scans.aps], np.uint32)[readings["ap"]]
    packed = readings.view(np.uint8).data
    ends = np.cumsum(scans.counts) * readings.itemsize
    blobs = map(packed.__getitem__, map(slice, (ends - scans.counts * readings.itemsize).tolist(), ends.tolist()))
    columns = (recording_ids, sequences, scans.rows["time"], scans.rows["wifi_scan"])
    rows = zip(*(column.tolist() for column in columns), blobs, strict=True)
    return database.execute_many("INSERT INTO scans VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)

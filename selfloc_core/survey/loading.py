"""Reads scans back out of a survey."""

import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from selfloc_core.arrays import Ints
from selfloc_core.scans.batch import ROW_DEFAULTS, Role, Scans
from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.survey.database import damaged
from selfloc_core.survey.survey import LAST_SEQUENCE, SCANS_OF_RECORDING, Survey


def load_scans(
    survey: Survey,
    roles: Collection[Role] = tuple(Role),
    *,
    recording_ids: Collection[int] | None = None,
    most_per_stop: int | None = None,
) -> Scans:
    """The scans that have one of the roles, without any recording, phone or AP that is switched off."""
    with survey.database.transaction(writing=False):
        recordings = survey.recordings()
        wanted = recordings["enabled"] & recordings["role"].isin(roles)
        if recording_ids is not None:
            wanted &= recordings.index.isin(recording_ids)
        scans = load_recordings(survey, recordings[wanted], most_per_stop)
        aps_off = [name for (name,) in survey.database.execute("SELECT name FROM access_points WHERE NOT enabled")]
    return _naming_only_its_aps(scans.without_aps(aps_off)) if aps_off else scans


def load_recordings(survey: Survey, recordings: pd.DataFrame, most_per_stop: int | None = None) -> Scans:
    """Every scan and reading of some rows of `Survey.recordings`, switched off or not, in order of recording id."""
    return load_with_ids(survey, recordings, most_per_stop)[0]


def load_with_ids(survey: Survey, recordings: pd.DataFrame, most_per_stop: int | None = None) -> tuple[Scans, Ints]:
    """As `load_recordings`, and each scan's recording id."""
    database = survey.database
    with database.transaction(writing=False):
        ap_names = dict(database.execute("SELECT id, name FROM access_points"))
        stored = database.execute(
            f"""SELECT r.id, time_s, wifi_scan, l.x, l.y, readings
                FROM recordings r JOIN scans s ON {SCANS_OF_RECORDING}
                LEFT JOIN walk_labels l USING (recording_id, sequence)
                WHERE r.id IN (SELECT value FROM json_each(?))
                  AND s.sequence < r.first_sequence + iif(r.walk, ?2, coalesce(?3, ?2))
                ORDER BY r.id, s.sequence""",
            json.dumps(recordings.index.tolist()),
            LAST_SEQUENCE + 1,
            most_per_stop,
        )
    recording_ids, times_s, wifi_scans, walk_x, walk_y, blobs = ([row[column] for row in stored] for column in range(6))

    rows = recordings.loc[recording_ids].reset_index(drop=True).rename(columns={"name": "recording"})
    rows["time"] = np.array(times_s, np.float64)
    rows["wifi_scan"] = np.array(wifi_scans, bool)
    rows["x"] = rows["x"].fillna(pd.Series(walk_x, dtype=np.float64))
    rows["y"] = rows["y"].fillna(pd.Series(walk_y, dtype=np.float64))

    aps_by_id = tuple(ap_names.get(ap_id, "") for ap_id in range(max(ap_names, default=0) + 1))
    counts, left_over = np.divmod(np.fromiter(map(len, blobs), np.intp), PACKED_READING.itemsize)
    if left_over.any():
        raise damaged(survey.path)
    readings = np.frombuffer(bytearray().join(blobs), PACKED_READING)
    if readings["ap"].max(initial=0) >= len(aps_by_id):
        raise damaged(survey.path)
    scans = _naming_only_its_aps(Scans(rows[list(ROW_DEFAULTS)], aps_by_id, readings, counts))
    return scans, np.array(recording_ids, np.int64)


def _naming_only_its_aps(scans: Scans) -> Scans:
    """Renumbers the readings in place, since they may fill half a gigabyte."""
    used = np.bincount(scans.readings["ap"]) > 0
    scans.readings["ap"] = (np.cumsum(used) - 1)[scans.readings["ap"]]
    return replace(scans, aps=tuple(scans.aps[index] for index in np.flatnonzero(used)))

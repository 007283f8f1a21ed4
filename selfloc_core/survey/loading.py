"""Reads scans back out of a survey."""

import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from selfloc_core.scans.batch import ROW_DEFAULTS, Role, Scans
from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.survey.survey import SCANS_OF_RECORDING, Survey


def load_scans(survey: Survey, roles: Collection[Role] = tuple(Role)) -> Scans:
    """The scans that have one of the roles, without any recording, phone or AP that is switched off."""
    with survey.database.transaction(writing=False):
        recordings = survey.recordings()
        scans = load_recordings(survey, recordings[recordings["enabled"] & recordings["role"].isin(roles)])
        aps_off = [name for (name,) in survey.database.execute("SELECT name FROM access_points WHERE NOT enabled")]
    return _naming_only_its_aps(scans.without_aps(aps_off)) if aps_off else scans


def load_recordings(survey: Survey, recordings: pd.DataFrame) -> Scans:
    """Every scan and reading of some rows of `Survey.recordings`, switched off or not, in order of recording id."""
    database = survey.database
    with database.transaction(writing=False):
        ap_names = dict(database.execute("SELECT id, name FROM access_points"))
        stored = database.execute(
            f"""SELECT r.id, time_s, wifi_scan, l.x, l.y, readings
                FROM recordings r JOIN scans s ON {SCANS_OF_RECORDING}
                LEFT JOIN walk_labels l USING (recording_id, sequence)
                WHERE r.id IN (SELECT value FROM json_each(?))
                ORDER BY r.id, s.sequence""",
            json.dumps(recordings.index.tolist()),
        )
    recording_ids, times_s, wifi_scans, walk_x, walk_y, blobs = ([row[column] for row in stored] for column in range(6))

    rows = recordings.loc[recording_ids].reset_index(drop=True).rename(columns={"name": "recording"})
    rows["time"] = np.array(times_s, np.float64)
    rows["wifi_scan"] = np.array(wifi_scans, bool)
    rows["x"] = rows["x"].fillna(pd.Series(walk_x, dtype=np.float64))
    rows["y"] = rows["y"].fillna(pd.Series(walk_y, dtype=np.float64))

    aps_by_id = tuple(ap_names.get(ap_id, "") for ap_id in range(max(ap_names, default=0) + 1))
    readings = np.frombuffer(bytearray().join(blobs), PACKED_READING)
    counts = np.fromiter(map(len, blobs), np.intp) // PACKED_READING.itemsize
    return _naming_only_its_aps(Scans(rows[list(ROW_DEFAULTS)], aps_by_id, readings, counts))


def _naming_only_its_aps(scans: Scans) -> Scans:
    """Renumbers the readings in place, since they may fill half a gigabyte."""
    used = np.bincount(scans.readings["ap"]) > 0
    scans.readings["ap"] = (np.cumsum(used) - 1)[scans.readings["ap"]]
    return replace(scans, aps=tuple(scans.aps[index] for index in np.flatnonzero(used)))

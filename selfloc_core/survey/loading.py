"""Reads scans back out of a survey."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from selfloc_core.scans.batch import ROW_DEFAULTS, Role, Scans
from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.survey.survey import Survey


def load_scans(survey: Survey, roles: Collection[Role] = tuple(Role)) -> Scans:
    """The scans of every recording that is switched on and has one of the roles, recording by recording."""
    database = survey.database
    with database.transaction(writing=False):
        recordings = survey.recordings()
        ap_names = dict(database.execute("SELECT id, name FROM access_points"))
        stored = database.execute(
            f"""SELECT s.recording_id, time_s, wifi_scan, l.x, l.y, readings
                FROM recordings r JOIN scans s ON s.recording_id = r.id
                LEFT JOIN walk_labels l USING (recording_id, sequence)
                WHERE enabled AND NOT discarded AND role IN ({", ".join("?" * len(roles))})
                ORDER BY r.id, s.sequence""",
            *roles,
        )
    recording_ids, times_s, wifi_scans, walk_x, walk_y, blobs = ([row[column] for row in stored] for column in range(6))

    rows = recordings.loc[recording_ids].reset_index(drop=True).rename(columns={"name": "recording"})
    rows["time"] = np.array(times_s, np.float64)
    rows["wifi_scan"] = np.array(wifi_scans, bool)
    rows["x"] = rows["x"].fillna(pd.Series(walk_x, dtype=np.float64))
    rows["y"] = rows["y"].fillna(pd.Series(walk_y, dtype=np.float64))

    readings = np.frombuffer(bytearray().join(blobs), PACKED_READING)
    used = np.bincount(readings["ap"]) > 0
    readings["ap"] = (np.cumsum(used) - 1)[readings["ap"]]
    aps = tuple(ap_names[ap_id] for ap_id in np.flatnonzero(used).tolist())
    counts = np.fromiter(map(len, blobs), np.intp) // PACKED_READING.itemsize
    return Scans(rows[list(ROW_DEFAULTS)], aps, readings, counts)

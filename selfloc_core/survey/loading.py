"""Reads scans back out of a survey."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.scans.batch import ROW_DEFAULTS, Role, Scans
from selfloc_core.scans.motion import Motion, in_time_order
from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.survey.database import damaged
from selfloc_core.survey.motion import read_motion
from selfloc_core.survey.survey import SCANS_OF_RECORDING, Survey

_DATES_S = 946_684_800, 4_102_444_800  # from the year 2000 to 2100


def load_scans(
    survey: Survey,
    roles: Collection[Role] = tuple(Role),
    *,
    recording_ids: Collection[int] | None = None,
    max_per_point: int | None = None,
) -> Scans:
    """The scans that have one of the roles, without any recording, phone or AP that is switched off.

    They have their motion, unless `max_per_point` asks for a mere sample.
    """
    with survey.database.transaction(writing=False):
        recordings = survey.recordings()
        wanted = recordings["enabled"] & recordings["role"].isin(roles)
        if recording_ids is not None:
            wanted &= recordings.index.isin(recording_ids)
        scans = load_recordings(survey, recordings[wanted], max_per_point)
        if max_per_point is None:
            scans = replace(scans, motion=load_motion(survey, recordings[wanted]))
        aps_off = [name for (name,) in survey.database.execute("SELECT name FROM access_points WHERE NOT enabled")]
    return scans.without_aps(aps_off).naming_only_its_aps(in_place=True) if aps_off else scans


def load_motion(survey: Survey, recordings: pd.DataFrame) -> Motion:
    """Of some rows of `Survey.recordings`. A walk over several floors is several rows with one name."""
    parts = defaultdict(list)
    for recording_id, samples in read_motion(survey.database, recordings.index[recordings["scans"] > 0]).items():
        parts[str(recordings.at[recording_id, "name"]), str(recordings.at[recording_id, "device"])].append(samples)
    return {key: in_time_order(samples) for key, samples in parts.items()}


def load_recordings(survey: Survey, recordings: pd.DataFrame, max_per_point: int | None = None) -> Scans:
    """Every scan and reading of some rows of `Survey.recordings`, switched off or not, in order of recording id."""
    return load_with_ids(survey, recordings, max_per_point)[0]


def load_with_ids(survey: Survey, recordings: pd.DataFrame, max_per_point: int | None = None) -> tuple[Scans, Ints]:
    """As `load_recordings`, and each scan's recording id."""
    with survey.database.transaction(writing=False), survey.database.decoding():
        ap_names = dict(survey.database.execute("SELECT id, name FROM access_points"))
        numbers, packed = _read(survey, recordings.index.tolist(), max_per_point)
        ids, times_s, wifi_scans, walk_x, walk_y, sizes = numbers.T
        readings = survey.decode_readings(packed, sizes)
    counts = sizes.astype(np.intp) // PACKED_READING.itemsize
    aps_by_id = tuple(ap_names.get(ap_id, "") for ap_id in range(len(ap_names) + 1))  # ids count from 1, with no gaps

    ids = ids.astype(np.int64)
    labels = recordings[["name", "device", "floor", "role", "x", "y"]].rename(columns={"name": "recording"})
    rows = labels.loc[ids].reset_index(drop=True).fillna({"x": pd.Series(walk_x), "y": pd.Series(walk_y)})
    rows = rows.assign(time=times_s, wifi_scan=wifi_scans.astype(bool))
    scans = Scans(rows[list(ROW_DEFAULTS)], aps_by_id, readings, counts).naming_only_its_aps(in_place=True)
    if len(set(scans.aps)) < len(scans.aps) or not all(ap and isinstance(ap, str) for ap in scans.aps):
        raise damaged(survey.path)
    return scans, ids


def _read(survey: Survey, recording_ids: list[int], max_per_point: int | None) -> tuple[Floats, bytearray]:
    """The query's first six columns, with NaN for NULL, and all the readings end to end."""
    numbers, packed = [np.empty((0, 6))], bytearray()
    for batch in survey.database.batches(
        f"""SELECT r.id, time_s, wifi_scan, l.x, l.y, length(readings), readings
            FROM recordings r JOIN scans s ON {SCANS_OF_RECORDING}
            LEFT JOIN walk_labels l USING (recording_id, sequence)
            WHERE r.id IN (SELECT value FROM json_each(?))
              AND (r.walk OR coalesce(s.sequence < r.first_sequence + ?, TRUE))
            ORDER BY r.id, s.sequence""",
        json.dumps(recording_ids),
        max_per_point,
    ):
        *columns, blobs = zip(*batch, strict=True)
        numbers.append(np.array(columns, np.float64).T)
        packed += b"".join(blobs)
    return np.concatenate(numbers), packed


def recording_period_s(survey: Survey, recording_ids: Collection[int]) -> tuple[float, float] | None:
    """The times of the first and the last scan. None if no scan's time is a date, as in most imported tables."""
    [(first_s, last_s)] = survey.database.execute(
        f"""SELECT min(time_s), max(time_s) FROM recordings r JOIN scans s ON {SCANS_OF_RECORDING}
            WHERE r.id IN (SELECT value FROM json_each(?)) AND time_s BETWEEN ? AND ?""",
        json.dumps(list(recording_ids)),
        *_DATES_S,
    )
    return None if first_s is None else (first_s, last_s)

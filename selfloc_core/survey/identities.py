"""Tells a scan in any copy of a survey, by a digest of its phone, its time and its readings."""

import numpy as np
import pandas as pd
from pandas.util import hash_array

from selfloc_core.scans.batch import Scans, scan_digests
from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.scans.spelling import plain_spelling
from selfloc_core.survey.survey import SCANS_OF_RECORDING, Survey


def identify_scans(survey: Survey, *, deleted: bool = False) -> pd.DataFrame:
    """A row per scan, in order, with its `recording` id, `time_s` and `digest`."""
    aps = ("", *(plain_spelling(ap)[0] for ap in survey.access_points()))  # ids count from 1
    parts = [
        pd.DataFrame({"recording": np.empty(0, np.int64), "time_s": np.empty(0), "digest": np.empty(0, np.uint64)})
    ]
    with survey.database.decoding():
        for batch in survey.database.batches(
            f"""SELECT r.id, p.key, time_s, readings
                FROM recordings r JOIN phones p ON p.id = phone_id CROSS JOIN scans s ON {SCANS_OF_RECORDING}
                WHERE discarded = ? ORDER BY r.id, sequence""",
            deleted,
        ):
            ids, phones, times_s, blobs = zip(*batch, strict=True)
            rows = pd.DataFrame({"recording": ids, "time_s": np.array(times_s, np.float64)})
            sizes = np.array([len(blob) for blob in blobs])
            readings = survey.decode_readings(bytearray().join(blobs), sizes)
            digests = scan_digests(Scans(rows, aps, readings, sizes // PACKED_READING.itemsize))
            for column in (np.array(phones, object), rows["time_s"].fillna(np.inf).to_numpy()):
                digests = hash_array(digests ^ hash_array(column))
            parts.append(rows.assign(digest=digests))
    scans = pd.concat(parts, ignore_index=True)
    # With no time to tell them apart, two scans may be alike by chance. So their whole recording counts.
    untimed = scans["digest"] * scans["time_s"].isna()
    of_recording = untimed.groupby(scans["recording"]).transform("sum").to_numpy()
    digests = scans["digest"].to_numpy() + of_recording * untimed.ne(0)
    return scans.assign(digest=np.asarray(digests, np.uint64).view(np.int64))


def deleted_scans(survey: Survey) -> dict[int, str]:
    """By digest, the stamps that each deleted scan's recording had. An import that was undone is no deletion."""
    scans = identify_scans(survey, deleted=True)
    stamps = dict(survey.database.execute("SELECT id, repairs FROM recordings WHERE discarded"))
    erased = dict(survey.database.execute("SELECT digest, repairs FROM erased_scans"))
    return erased | dict(zip(scans["digest"].tolist(), scans["recording"].map(stamps), strict=True))

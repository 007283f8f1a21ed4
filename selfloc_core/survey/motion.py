"""Motion in a survey: compressed chunks of samples, which the parts of a cut recording share by time."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from selfloc_core.common.arrays import Records
from selfloc_core.scans.motion import MOTION_SAMPLE, in_time_order
from selfloc_core.survey.database import Database, damaged
from selfloc_core.survey.survey import SCANS_OF_RECORDING

_CHUNK_SAMPLES = 3000
_UNCUT = 2**31 - 1  # as a recording's `last_sequence`

# The times between which each recording holds its source's motion. At a cut they are those of its own scans, since
# the time between two parts may belong to a deleted one. A cut that was made in advance has a time of its own.
_SPANS = f"""
    SELECT id, coalesce(source_id, id) AS source, discarded,
           iif(source_id IS NULL, -9e999,
               coalesce(from_s, (SELECT min(time_s) FROM scans s WHERE {SCANS_OF_RECORDING}), 9e999)) AS first_s,
           iif(last_sequence = {_UNCUT}, 9e999, coalesce(
               (SELECT min(from_s) FROM recordings later
                WHERE later.source_id = coalesce(r.source_id, r.id) AND later.first_sequence = r.last_sequence + 1
                  AND later.discarded < 2 AND later.from_s > coalesce(r.from_s, -9e999)),
               (SELECT max(time_s) FROM scans s WHERE {SCANS_OF_RECORDING}), -9e999)) AS last_s
    FROM recordings r"""


def insert_motion(database: Database, recording_id: int, samples: Records) -> int:
    """Returns how many chunks were new. A chunk is known by its first and last times."""
    samples = in_time_order([samples])
    chunks = (samples[first : first + _CHUNK_SAMPLES] for first in range(0, len(samples), _CHUNK_SAMPLES))
    rows = ((recording_id, *chunk["time"][[0, -1]].tolist(), _packed(chunk)) for chunk in chunks)
    return database.execute_many("INSERT INTO motion VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)


def read_motion(database: Database, recording_ids: Iterable[int]) -> dict[int, Records]:
    """For those of the recordings that have any, their samples in order."""
    chunks = defaultdict(list)
    for batch in database.batches(
        f"""WITH spans AS MATERIALIZED ({_SPANS} WHERE id IN (SELECT value FROM json_each(?))
                                        AND coalesce(source_id, id) IN (SELECT recording_id FROM motion))
            SELECT id, first_s, last_s, samples FROM spans CROSS JOIN motion ON recording_id = source
            WHERE end_s >= first_s AND start_s <= last_s""",
        json.dumps(list(recording_ids)),
    ):
        for recording_id, first_s, last_s, packed in batch:
            if len(samples := _between(_unpacked(database, packed), first_s, last_s)):
                chunks[recording_id].append(samples)
    return {recording_id: in_time_order(parts) for recording_id, parts in chunks.items()}


def capture_motion(database: Database, capture_id: int, start_s: float, end_s: float) -> list[Records]:
    """Each phone's chunks that reach between the two times, however its recording was cut since."""
    chunks = defaultdict(list)
    for recording_id, packed in database.execute(
        """SELECT recording_id, samples FROM motion WHERE end_s >= ? AND start_s <= ?
           AND recording_id IN (SELECT id FROM recordings WHERE capture_id = ?) ORDER BY recording_id""",
        *(start_s, end_s, capture_id),
    ):
        chunks[recording_id].append(_unpacked(database, packed))
    return [in_time_order(parts) for parts in chunks.values()]


def erase_motion(database: Database) -> int:
    """Keeps only what recordings that are not deleted hold. Returns how many chunks it removed or cut short."""
    rows = database.execute(
        f"""WITH sources AS (SELECT coalesce(source_id, id) FROM recordings WHERE discarded),
                 spans AS MATERIALIZED ({_SPANS} WHERE NOT discarded AND coalesce(source_id, id) IN sources)
            SELECT m.rowid, recording_id, first_s, last_s FROM motion m
            LEFT JOIN spans ON source = recording_id AND end_s >= first_s AND start_s <= last_s
            WHERE recording_id IN sources AND NOT EXISTS
                (SELECT 1 FROM spans WHERE source = recording_id AND start_s >= first_s AND end_s <= last_s)"""
    )
    kept = [
        (
            source,
            _between(_unpacked(database, database.value("SELECT samples FROM motion WHERE rowid = ?", row)), *span),
        )
        for row, source, *span in rows
        if span[0] is not None
    ]
    erased = database.execute_many("DELETE FROM motion WHERE rowid = ?", {row[:1] for row in rows})
    for source, samples in kept:
        insert_motion(database, source, samples)
    return erased


def _between(samples: Records, first_s: float, last_s: float) -> Records:
    return samples[(samples["time"] >= first_s) & (samples["time"] <= last_s)]


def _packed(samples: Records) -> bytes:
    """All samples' first bytes, then their second bytes, and so on, which compresses far better."""
    return zlib.compress(samples.view(np.uint8).reshape(len(samples), -1).T.tobytes(), 1)


def _unpacked(database: Database, packed: bytes) -> Records:
    with database.decoding():
        stream = zlib.decompressobj()
        planes = np.frombuffer(stream.decompress(packed, _CHUNK_SAMPLES * MOTION_SAMPLE.itemsize + 1), np.uint8)
        if not stream.eof:
            raise damaged(database.path)
        return np.frombuffer(planes.reshape(MOTION_SAMPLE.itemsize, -1).T.tobytes(), MOTION_SAMPLE)

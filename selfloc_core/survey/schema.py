"""The survey format: the tables of format 1 in schema.sql, and the migrations that lead on from there.

A new survey goes through the same migrations as an old one, so each change is written once, here.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import cache
from importlib.resources import files

import numpy as np

from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.scans.spelling import plain_spelling

APPLICATION_ID = int.from_bytes(b"SLoc")
_JOIN_ROWS = (
    """UPDATE access_points AS a SET enabled = max(a.enabled, b.enabled), alias = iif(a.alias = '', b.alias, a.alias),
           ssid = coalesce(a.ssid, b.ssid), frequency_mhz = coalesce(a.frequency_mhz, b.frequency_mhz),
           offers_mc = coalesce(a.offers_mc, b.offers_mc), offers_az = coalesce(a.offers_az, b.offers_az)
       FROM access_points b WHERE a.id = :first AND b.id = :other""",
    """UPDATE access_points AS a SET floor_id = b.floor_id, x = b.x, y = b.y, height_m = b.height_m
       FROM access_points b WHERE a.id = :first AND b.id = :other AND a.x IS NULL""",
    """UPDATE access_points SET floor_id = NULL, x = NULL, y = NULL, height_m = NULL
       WHERE id = :other AND (floor_id, x, y) = (SELECT floor_id, x, y FROM access_points WHERE id = :first)""",
    "UPDATE access_points SET name = name || ' (joined)' WHERE id = :other",
)


def in_live_recording(row: str) -> str:
    """A condition on a row that has a `recording_id` and a `sequence`: a recording that is not deleted holds it."""
    return f"""EXISTS (SELECT 1 FROM recordings live
        WHERE (live.id = {row}.recording_id OR live.source_id = {row}.recording_id) AND NOT live.discarded
          AND {row}.sequence BETWEEN live.first_sequence AND live.last_sequence)"""


def _join_spellings(connection: sqlite3.Connection) -> None:
    """Format 1 took CC-16-… and cc:16:… for two APs. The first now gets the other's readings, and what it lacks.

    The other's row stays, since ids have no gaps. It takes a name that is no BSSID, and keeps a pin that conflicts.
    """
    first_ids, joined = dict[str, int](), dict[int, int]()
    for ap_id, name in connection.execute("SELECT id, name FROM access_points ORDER BY id"):
        plain, is_bssid = plain_spelling(str(name))
        if is_bssid and first_ids.setdefault(plain, ap_id) != ap_id:
            joined[ap_id] = first_ids[plain]
    if not joined:
        return
    for statement in _JOIN_ROWS:
        connection.executemany(statement, ({"other": other, "first": first} for other, first in joined.items()))
    [(trigger,)] = connection.execute("SELECT sql FROM sqlite_schema WHERE name = 'scans_never_change'")
    connection.execute("DROP TRIGGER scans_never_change")
    for row, packed in connection.execute("SELECT rowid, readings FROM scans"):
        readings = np.frombuffer(packed, PACKED_READING).copy()
        readings["ap"] = [joined.get(ap_id, ap_id) for ap_id in readings["ap"].tolist()]
        if readings.tobytes() != packed:
            connection.execute("UPDATE scans SET readings = ? WHERE rowid = ?", (readings.tobytes(), row))
    connection.execute(trigger)
    # The models know the two apart, so they are now older than the data.
    connection.execute("UPDATE models SET inventory = json_remove(inventory, '$.setup') WHERE json_valid(inventory)")


# By the format that they lead to, one statement or function each.
MIGRATIONS: dict[int, tuple[str | Callable[[sqlite3.Connection], None], ...]] = {
    2: (
        _join_spellings,
        # A floor's zones and notes as JSON, and as WKB the places where the surveyor cannot stand.
        *(f"ALTER TABLE floors ADD COLUMN {column}" for column in ("zones TEXT", "notes TEXT", "no_standing BLOB")),
        # JSON: digests of the names of zones that were removed, so that a merge does not bring them back.
        "ALTER TABLE floors ADD COLUMN removed_zones TEXT",
        # Format 1 stored its default goal of 1 m as though it had been chosen.
        """UPDATE preferences SET value = json_remove(value, '$.error_m')
           WHERE name = 'goal' AND iif(json_valid(value), json_extract(value, '$.error_m') = 1, 0)""",
        # The user marked the AP's network as the site's own.
        "ALTER TABLE access_points ADD COLUMN own INTEGER NOT NULL DEFAULT 0",
        # JSON: positions that are known both in the floor's metres and in degrees.
        "ALTER TABLE floors ADD COLUMN georeference TEXT",
        # The stamps of repairs.py. Those of format 1 are inferred, but nothing shows that a role was changed.
        *(
            f"ALTER TABLE {table} ADD COLUMN repairs TEXT NOT NULL DEFAULT ''"
            for table in ("recordings", "access_points", "phones")
        ),
        "UPDATE recordings SET repairs = iif(point IS NULL, '', 'label:1 ') || iif(enabled, '', 'switch:1')",
        """UPDATE access_points SET repairs =
           iif(x IS NULL, '', 'pin:1 ') || iif(alias = '', '', 'alias:1 ') || iif(enabled, '', 'switch:1')""",
        "UPDATE phones SET repairs = iif(enabled, '', 'switch:1')",
        # Deleted scans are erased. Their digests stay, so that a merge does not bring them back.
        "CREATE TABLE erased_scans (digest INTEGER PRIMARY KEY, repairs TEXT NOT NULL)",
        "CREATE INDEX recordings_by_source ON recordings (source_id) WHERE source_id NOT NULL",
        "DROP TRIGGER scans_never_go",
        f"""CREATE TRIGGER scans_never_go BEFORE DELETE ON scans WHEN {in_live_recording("OLD")}
            BEGIN SELECT RAISE(ABORT, 'scans are append-only'); END""",
        # Whether the file is known to hold no remains of what was erased.
        "ALTER TABLE site ADD COLUMN erased INTEGER NOT NULL DEFAULT 0",
        # The time at which a part begins, if it was cut from a walk before the phone had delivered that far.
        "ALTER TABLE recordings ADD COLUMN from_s REAL",
        # Chunks of samples, with the times of the first and the last. motion.py packs them.
        """CREATE TABLE motion (recording_id INTEGER NOT NULL REFERENCES recordings, start_s REAL NOT NULL,
           end_s REAL NOT NULL, samples BLOB NOT NULL, PRIMARY KEY (recording_id, start_s, end_s))""",
        """CREATE TRIGGER motion_never_changes BEFORE UPDATE ON motion
           BEGIN SELECT RAISE(ABORT, 'motion is append-only'); END""",
        """CREATE TRIGGER motion_never_goes BEFORE DELETE ON motion WHEN NOT EXISTS
           (SELECT 1 FROM recordings WHERE discarded AND (id = OLD.recording_id OR source_id = OLD.recording_id))
           BEGIN SELECT RAISE(ABORT, 'motion is append-only'); END""",
    ),
}
FORMAT_VERSION = max(MIGRATIONS)


def create_tables(connection: sqlite3.Connection) -> None:
    """Leaves its transaction open, for the caller to commit."""
    format_1 = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
    connection.executescript(f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; {format_1}")
    run_migrations(connection, 1)


def run_migrations(connection: sqlite3.Connection, from_version: int) -> None:
    """Inside the caller's transaction, which `executescript` would commit."""
    for version in range(from_version + 1, FORMAT_VERSION + 1):
        for step in MIGRATIONS[version]:
            step(connection) if callable(step) else connection.execute(step)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


@cache
def bad_value_conditions() -> dict[str, str]:
    """For each table, a condition that finds a mistyped or infinite value, which SQLite itself accepts."""
    with closing(sqlite3.connect(":memory:")) as empty:
        create_tables(empty)
        columns = empty.execute(
            "SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        ).fetchall()
    conditions = defaultdict(list)
    for table, column, kind in columns:
        conditions[table].append(f"typeof({column}) NOT IN ('{kind.lower()}', 'null')")
        if kind == "REAL":
            conditions[table].append(f"abs({column}) = 9e999")
    return {table: " OR ".join(each) for table, each in conditions.items()}

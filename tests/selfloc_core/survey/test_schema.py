"""Migrating a survey of format 1."""

import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest

from selfloc_core.errors import InputError
from selfloc_core.exchange.merging import merge_survey
from selfloc_core.survey import edits, schema
from selfloc_core.survey.access_points import AccessPoint, Beacon, read_access_points
from selfloc_core.survey.database import Database, id_for
from selfloc_core.survey.inventory import Inventory
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.models import model_in_use, trained_on
from selfloc_core.survey.preferences import GOAL, Goal, Preferences
from selfloc_core.survey.survey import Survey, open_checked

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1" / "hall.survey"

# Writes more than SQLite's cache holds, so that the file itself is half changed when the process is killed.
STALLED_MIGRATION = """
import sys
from pathlib import Path
from selfloc_core.survey import schema
from selfloc_core.survey.database import Database

schema.bad_value_conditions()
schema.MIGRATIONS[2] += ("UPDATE models SET file = randomblob(8000000)",)
Database(Path(sys.argv[1])).upgrade(lambda: input("migrated, but not committed\\n"), read_only=False)
"""


@pytest.fixture
def old(tmp_path):
    (folder := tmp_path / "old").mkdir()
    return shutil.copy(FORMAT_1, folder / "hall.survey")


def query(path, sql):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def definitions(path):
    rows = query(path, "SELECT name, coalesce(sql, '') FROM sqlite_schema")
    return query(path, "PRAGMA user_version"), {name: re.sub("--.*", "", sql).split() for name, sql in rows}


def test_a_migrated_survey_has_the_schema_of_a_new_one_and_all_of_its_rows(old, survey):
    with Survey(old) as migrated:
        assert migrated.database.execute("SELECT DISTINCT own FROM access_points") == [(0,)]
        assert migrated.database.value("PRAGMA foreign_keys")
    assert definitions(old) == definitions(survey.path) != definitions(FORMAT_1)
    assert query(old, "PRAGMA user_version") == [(schema.FORMAT_VERSION,)]
    for (table,) in query(FORMAT_1, "SELECT name FROM sqlite_schema WHERE type = 'table'"):
        [(columns,)] = query(FORMAT_1, f"SELECT group_concat(name) FROM pragma_table_info('{table}')")
        assert query(old, f"SELECT {columns} FROM {table}") == query(FORMAT_1, f"SELECT * FROM {table}")


def test_a_kill_in_mid_migration_leaves_the_old_file(old, survey):
    command = [sys.executable, "-c", STALLED_MIGRATION, old]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert "not committed" in child.stdout.readline()
        child.kill()
    assert old.read_bytes() != FORMAT_1.read_bytes()
    with closing(sqlite3.connect(old)) as connection:  # which plays back the journal
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
    assert old.read_bytes() == FORMAT_1.read_bytes()
    Survey(old).close()
    assert definitions(old) == definitions(survey.path)


def test_two_connections_that_both_find_the_old_format_both_succeed(old, monkeypatch):
    both_found_it, transaction = Barrier(2, timeout=60), Database.transaction

    def begin_together(database):
        both_found_it.wait()
        return transaction(database)

    def version(path):
        with Survey(path) as survey:
            return survey.database.value("PRAGMA user_version")

    monkeypatch.setattr(Database, "transaction", begin_together)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(version, [old, old])) == [schema.FORMAT_VERSION] * 2


@pytest.mark.parametrize("protected", ["file", "folder"])
def test_a_read_only_survey_opens_for_viewing_and_is_left_untouched(old, protected):
    (old if protected == "file" else old.parent).chmod(0o555)
    with Survey(old) as survey:
        assert survey.database.value("SELECT count(*) FROM access_points WHERE NOT own") == len(survey.access_points())
        assert list(survey.pins()) == ["a"]
        with pytest.raises(InputError, match="read-only"):
            edits.unpin_access_points(["a"]).apply(survey)
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], FORMAT_1.read_bytes())


def test_a_command_migrates_only_with_a_change_that_succeeds(old, survey):
    with open_checked(old) as opened:
        with pytest.raises(InputError, match="no such point"), opened.database.transaction():  # noqa: PT012
            edits.unpin_access_points(["a"]).apply(opened)
            raise InputError("no such point")
        assert (list(opened.pins()), old.read_bytes()) == (["a"], FORMAT_1.read_bytes())
        edits.unpin_access_points(["a"]).apply(opened)
        assert opened.pins() == {}
    assert definitions(old) == definitions(survey.path)
    assert query(old, "SELECT name FROM access_points WHERE x NOT NULL") == []


def test_the_source_of_a_merge_is_left_untouched(old, survey):
    merge_survey(survey, old)
    assert survey.recordings()["scans"].sum() > 0
    assert old.read_bytes() == FORMAT_1.read_bytes()


@pytest.mark.parametrize(("stored_m", "chosen_m"), [(1.0, None), (2.5, 2.5)])
def test_the_default_goal_of_format_1_counts_as_not_chosen(old, stored_m, chosen_m):
    with closing(sqlite3.connect(old)) as connection, connection:
        connection.execute("REPLACE INTO preferences VALUES ('goal', ?)", [f'{{"error_m":{stored_m},"guided":false}}'])
    with Survey(old) as migrated:
        assert Preferences(migrated).get(GOAL, Goal()) == Goal(chosen_m, guided=False)


@pytest.mark.parametrize("both_pinned", [False, True])
def test_two_spellings_of_a_bssid_become_one_access_point(old, survey, both_pinned):
    kept, other = "CC-16-7E-00-00-01", "cc:16:7e:00:00:01"
    with closing(sqlite3.connect(old)) as connection, connection:
        connection.executemany("UPDATE access_points SET name = ? WHERE name = ?", [(kept, "a"), (other, "b")])
        connection.execute("UPDATE access_points SET (floor_id, x, y) = (1, 5, 5) WHERE name = ?", (other,))
        if not both_pinned:
            connection.execute("UPDATE access_points SET (floor_id, x, y) = (NULL, NULL, NULL) WHERE x = 0")
    with Survey(FORMAT_1, read_only=True) as apart, Survey(old) as joined:
        before, after = load_scans(apart), load_scans(joined)
        names = [{"a": kept, "b": kept}.get(before.aps[ap], before.aps[ap]) for ap in before.readings["ap"]]
        assert [after.aps[ap] for ap in after.readings["ap"]] == names
        np.testing.assert_array_equal(after.readings["range_m"], before.readings["range_m"])
        assert read_access_points(joined)[kept] == AccessPoint(Beacon(kept, "Hall", 5180, True, False), "Café")
        pins = {kept: (0, 0), f"{other} (joined)": (5, 5)} if both_pinned else {kept: (5, 5)}
        assert {ap: pin.xy_m for ap, pin in joined.pins().items()} == pins
        assert id_for(joined.database, "access_points", other) == id_for(joined.database, "access_points", kept)
        assert "APs edited" in Inventory.of(joined).changes_since(trained_on(joined, model_in_use(joined)))
    assert definitions(old) == definitions(survey.path)

"""Erasing what was deleted, and the rule that every table has its place in erasing, merging and sharing."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from selfloc_core.exchange.merging import merge_survey
from selfloc_core.exchange.sharing import share_survey
from selfloc_core.scans.batch import Role
from selfloc_core.scans.readings import Kind, Reading, Scan
from selfloc_core.survey import edits, models
from selfloc_core.survey.erasing import ERASURES, erase_deleted
from selfloc_core.survey.inventory import Inventory
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.recording import Target, append_motion, append_scans, begin_capture, origin_of
from selfloc_core.survey.storing import discard_added
from selfloc_core.survey.survey import Survey, survey_lock
from selfloc_core.survey.time_ranges import TimeRange, edit_time_range
from selfloc_core.survey.walks import Waypoint, add_waypoint
from selfloc_core.tables.scan_table import to_table
from tests.kept_models import CORNERS, add, keep_model
from tests.motion import walking
from tests.sites import stops, walk

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1" / "hall.survey"


def row_counts(survey):
    tables = survey.database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
    return {table: survey.database.value(f"SELECT count(*) FROM {table}") for (table,) in tables}


def scans(recording_id, sequences):
    return [(recording_id, n, Scan(100.0 + n, (Reading("a", Kind.RANGE_MC, 0, 1.0 + n, 0.1, -50),))) for n in sequences]


def capture_walk(survey, name="Back office"):
    capture = begin_capture(survey, Target(name, "", None), {"key": "Pixel"}, 100)
    for waypoint in (Waypoint(100, (1, 1)), Waypoint(110, (5, 1))):
        add_waypoint(survey.database, capture.id, waypoint)
    append_scans(survey, scans(recording_id := capture.recording_ids["key"], range(5)))
    append_motion(survey, [(recording_id, walking([(100, 1, 1), (110, 5, 1)]))])
    return recording_id


def test_every_table_is_erased_merged_and_shared_or_is_known_not_to_be(survey, tmp_path):
    """For a new table: fill it here, give it an entry in `ERASURES`, and copy it in `copy_from`."""
    [deleted, *_] = add(survey, stops(CORNERS))
    capture_walk(survey)
    edits.discard([deleted]).apply(survey)
    erase_deleted(survey)
    keep_model(survey)
    survey.database.execute("INSERT INTO preferences VALUES ('floor', '\"\"')")
    assert all(row_counts(survey).values())
    assert set(row_counts(survey)) == set(ERASURES)

    share_survey(survey, tmp_path / "shared.survey")
    with Survey.create(tmp_path / "merged.survey") as merged, Survey(tmp_path / "shared.survey") as shared:
        merge_survey(merged, survey.path)
        empty = [{table for table, count in row_counts(each).items() if not count} for each in (merged, shared)]
    assert empty == [{"erased_scans", "preferences", "models"}, {"erased_scans", "preferences"}]


def test_neither_a_late_scan_nor_a_merge_brings_an_erased_capture_back(survey, tmp_path):
    recording_id = capture_walk(survey)
    with Survey(shutil.copy(survey.path, tmp_path / "copy.survey")) as copy:
        append_scans(copy, scans(recording_id, [5, 6]))
        edits.discard([recording_id]).apply(survey)
        erase_deleted(survey)
        assert b"Back office" not in survey.path.read_bytes()
        assert origin_of(survey, recording_id) == (100, "key")  # so the phone is told that it may forget the scan
        append_scans(survey, scans(recording_id, [5]))
        merge_survey(survey, copy.path)
        erase_deleted(survey)
        assert [row_counts(survey)[table] for table in ("scans", "walk_labels", "waypoints", "motion")] == [0] * 4
        merge_survey(copy, survey.path)
        assert copy.recordings()[["enabled", "scans"]].to_numpy().tolist() == [[False, 7]]


def test_scans_that_are_imported_again_after_a_deletion_stay(survey, tmp_path):
    edits.discard(add(survey, stops(CORNERS))).apply(survey)
    erase_deleted(survey)
    copy = shutil.copy(survey.path, tmp_path / "copy.survey")
    add(survey, stops(CORNERS))
    merge_survey(survey, copy)
    assert len(survey.recordings()) == len(CORNERS)


def test_an_import_that_was_undone_is_erased_and_can_still_be_merged_in(survey, tmp_path):
    undo = discard_added(add(survey, stops(CORNERS)))
    copy = shutil.copy(survey.path, tmp_path / "copy.survey")
    undo.apply(survey)
    erase_deleted(survey)
    assert row_counts(survey)["scans"] == 0
    merge_survey(survey, copy)
    assert len(survey.recordings()) == len(CORNERS)


_EDITS = (edits.discard, lambda ids: edits.set_role(ids, Role.TEST), lambda ids: edits.switch(ids, on=False))


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3), st.sampled_from(_EDITS), st.booleans()), max_size=3))
def test_erasing_changes_nothing_that_shows_and_a_copy_learns_the_same_edits(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("cuts")
    with Survey.create(folder / "site.survey") as survey:
        add(survey, walk([(0, 0), (8, 0)], period_s=1))
        shutil.copy(survey.path, folder / "copy.survey")
        for start_s, length_s, edit_of, undone in steps:
            if start_s in load_scans(survey).rows["time"].tolist():
                undo = edit_time_range(
                    survey, survey.recordings().index, TimeRange(start_s, start_s + length_s), edit_of
                )
                if undone:
                    undo.apply(survey)
        before, count = shown(survey), survey.recordings()["scans"].sum()
        erase_deleted(survey)
        assert (shown(survey), row_counts(survey)["scans"], row_counts(survey)["walk_labels"]) == (before, count, count)
        with Survey(folder / "copy.survey") as copy:
            merge_survey(copy, survey.path)
            assert shown(copy) == before


def shown(survey):
    return sorted(to_table(load_scans(survey)).reindex(columns=["time", "role", "x"]).to_numpy().tolist())


def test_nothing_is_erased_while_a_window_can_undo_and_a_clean_file_is_not_touched(survey):
    undo = edits.discard(add(survey, stops(CORNERS))).apply(survey)
    with survey_lock(survey.path, "editing"):
        erase_deleted(survey)
    undo.apply(survey)
    before = survey.path.read_bytes()
    erase_deleted(survey)
    assert (len(load_scans(survey)), survey.path.read_bytes()) == (48, before)


def test_what_an_old_survey_left_in_its_free_pages_goes(tmp_path):
    path = shutil.copy(FORMAT_1, tmp_path / "old.survey")
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        old.execute("PRAGMA secure_delete = OFF")
        old.execute("INSERT INTO floors (name, plan) VALUES ('gone', ?)", [b"the vault " * 3000])
        old.execute("DELETE FROM floors WHERE name = 'gone'")
    with Survey(path) as survey:
        assert b"the vault" in path.read_bytes()
        erase_deleted(survey)
    assert b"the vault" not in path.read_bytes()


def test_a_new_model_deletes_no_earlier_one(survey):
    for _ in range(4):
        models.add_model(survey, b"model", Inventory())
    erase_deleted(survey)
    assert [models.model_file(survey, stored) for stored in models.stored_models(survey)] == [b"model"] * 4

import sqlite3
import tempfile
from pathlib import Path

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from floorplans.frame import Frame
from floorplans.grid import Grid
from floorplans.plan import Plan
from selfloc_core.scans.batch import Role
from selfloc_core.survey import edits, floor_edits
from selfloc_core.survey.change import together
from selfloc_core.survey.history import History
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Pin, Survey
from selfloc_core.tables.scan_table import from_table
from tests.sites import GRID, stops

SCANS = from_table(stops(GRID[:3], scans=2)).scans
some = st.sets(st.sampled_from([1, 2, 3]), min_size=1)
any_edit = st.one_of(
    st.builds(edits.set_role, some, st.sampled_from(Role)),
    st.builds(edits.switch, some, on=st.booleans()),
    st.builds(edits.move, some, st.tuples(st.integers(-9, 9), st.integers(-9, 9))),
    st.builds(edits.discard, some),
    st.builds(floor_edits.set_grid, st.just(""), st.builds(Grid, st.floats(0.5, 3))),
    st.builds(floor_edits.set_area, st.just("upper"), st.sampled_from([None, shapely.box(0, 0, 1, 2)])),
    st.just(floor_edits.set_plan("", Plan("plan.png", b"bytes", Frame(0.1, (0, 5))))),
    st.just(edits.pin_access_point("a", Pin("", (1, 2), 2.5))),
)


def state(survey):
    return survey.recordings().to_csv(), survey.floors(), survey.plan(""), survey.pins()


@given(st.lists(any_edit, min_size=1, max_size=5))
def test_undo_and_redo_retrace_any_edits(sequence):
    with tempfile.TemporaryDirectory() as folder, Survey.create(Path(folder, "site.survey")) as survey:
        survey.database.execute("PRAGMA synchronous = OFF")
        add_scans(survey, SCANS)
        history, states = History(survey), [state(survey)]
        for edit in sequence:
            history.do(edit)
            states.append(state(survey))
        for expected in reversed(states[:-1]):
            history.undo()
            assert state(survey) == expected
        assert history.undo_label is None
        for expected in states[1:]:
            history.redo()
            assert state(survey) == expected


def test_edits_change_what_is_loaded(survey):
    first, second, third = add_scans(survey, SCANS)
    together("all", edits.switch([first], on=False), edits.move([second], (7, 8))).apply(survey)
    edits.set_role([third], Role.TEST).apply(survey)
    assert load_scans(survey, [Role.TRAIN]).xy_m.tolist() == [[7, 8], [7, 8]]
    assert set(load_scans(survey, [Role.TEST]).rows["recording"]) == {"stop 2"}


def test_an_edit_that_fails_halfway_changes_nothing(survey):
    first, second, _ = add_scans(survey, SCANS)
    before, history = state(survey), History(survey)
    with pytest.raises(sqlite3.IntegrityError):
        history.do(together("both", edits.discard([first]), edits.set_role([second], "no such role")))
    assert state(survey) == before
    assert history.undo_label is None


def test_a_new_edit_ends_the_chance_to_redo(survey):
    add_scans(survey, SCANS)
    history = History(survey)
    history.do(edits.discard([1]))
    history.undo()
    assert history.redo_label == "delete"
    history.do(edits.discard([2]))
    assert history.redo_label is None

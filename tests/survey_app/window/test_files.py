import pandas as pd
from PySide6.QtWidgets import QFileDialog

from selfloc_core.planning.points import State
from selfloc_core.survey.models import add_model
from selfloc_core.survey.survey import Survey

CELL_TABLE = "X,Y,AP1 RTT(mm),AP1 RSS(dBm)\n0,0,2000,-50\n5,10,4000,-60\n"


def test_a_table_in_cells_asks_for_their_size_and_is_undone_in_one_step(in_blank, tmp_path):
    (tmp_path / "cells.csv").write_text(CELL_TABLE)
    in_blank.import_table(tmp_path / "cells.csv")
    in_blank.enter_metres(0.6)
    in_blank.wait_for_notice("Imported cells.csv")
    assert in_blank.drawn(State.CAPTURED) == [(0, 0), (3, 6)]
    in_blank.press(in_blank.workspace.commands.undo)
    in_blank.settle()
    assert not in_blank.points


def test_the_cell_size_leaves_a_table_in_metres_alone(in_blank, tmp_path):
    (tmp_path / "cells.csv").write_text(CELL_TABLE)
    (tmp_path / "metres.csv").write_text("x,y,AP1 rtt (m)\n10,10,3\n")
    paths = [tmp_path / "cells.csv", tmp_path / "metres.csv"]
    in_blank.session.transfer.import_tables(paths, None, ask_cell_m=lambda then: then(0.5))
    in_blank.wait_for_notice("Imported metres.csv")
    assert in_blank.drawn(State.CAPTURED) == [(0, 0), (2.5, 5), (10, 10)]


def test_a_wrong_file_gives_one_sentence_and_changes_nothing(in_demo, demo, tmp_path):
    wrong = tmp_path / "notes.txt"
    wrong.write_text("Buy milk.\n" * 100)
    workspace, before = in_demo.workspace, demo.read_bytes()
    attempts = {
        in_demo.window.open_survey: "is not a survey",
        in_demo.window.new_survey: "already exists",
        workspace.commands.plan.open_plan: "not a whole PNG or JPEG",
        workspace.commands.data.import_tables: "no column holds RTT or RSSI",
    }
    for action, complaint in attempts.items():
        action.trigger()
        in_demo.choose_file(wrong)
        in_demo.wait_for_notice(complaint)
    assert in_demo.workspace is workspace
    assert demo.read_bytes() == before
    in_demo.capture("B1")
    assert in_demo.points["B1"].state == State.CAPTURED


def test_a_damaged_model_is_reported_and_the_points_still_show(surveyor, demo):
    with Survey(demo) as survey:
        add_model(survey, b"not a model")
    surveyor.open(demo)
    surveyor.wait_for_notice("not a whole SelfLoc model")
    assert len(surveyor.drawn(State.CAPTURED)) == 64


def test_the_dataset_exports_as_parquet(surveyor, demo, tmp_path):
    surveyor.open(demo)
    surveyor.press(surveyor.workspace.commands.data.export_dataset)
    surveyor.choose_file(tmp_path / "scans.parquet")
    surveyor.wait_for_notice("Exported")
    assert len(pd.read_parquet(tmp_path / "scans.parquet")) == surveyor.session.document.map.tally.scans


def test_an_export_never_replaces_the_open_survey(surveyor, demo):
    surveyor.open(demo)
    before = demo.read_bytes()
    surveyor.press(surveyor.workspace.commands.data.export_dataset)
    surveyor.dialog().setOption(QFileDialog.Option.DontConfirmOverwrite)
    surveyor.choose_file(demo)
    surveyor.wait_for_notice("is the open survey")
    assert demo.read_bytes() == before

import multiprocessing
import sqlite3
import time
from contextlib import closing
from functools import partial

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QPushButton

from floorplans import job
from selfloc_core.common.files import replacing
from selfloc_core.survey.inventory import Inventory
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.models import add_model
from selfloc_core.survey.points import State
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.layouts import find_layout
from selfloc_core.tables.scan_table import from_table, to_table
from survey_app.window.session import transfer
from tests.sites import GRID, stops

CELL_TABLE = "X,Y,AP1 RTT(mm),AP1 RSS(dBm)\n0,0,2000,-50\n5,10,4000,-60\n"


def contents(path):
    """Every row but the preferences, where the window keeps its view whenever that comes to rest."""
    with closing(sqlite3.connect(path)) as database:
        return [line for line in database.iterdump() if not line.startswith('INSERT INTO "preferences"')]


def test_a_table_in_cells_asks_for_their_size_and_is_undone_in_one_step(in_blank, tmp_path):
    (tmp_path / "cells.csv").write_text(CELL_TABLE)
    (tmp_path / "metres.csv").write_text("x,y,AP1 rtt (m)\n10,10,3\n")
    in_blank.workspace.commands.data.import_files([tmp_path / "cells.csv", tmp_path / "metres.csv"])
    in_blank.enter_metres(0.6)
    in_blank.wait_for_notice("Imported cells.csv")
    assert in_blank.drawn(State.CAPTURED) == [(0, 0), (3, 6), (10, 10)]
    in_blank.press(in_blank.workspace.commands.undo)
    in_blank.settle()
    assert not in_blank.points


def test_a_wrong_file_gives_one_sentence_and_changes_nothing(in_demo, demo, tmp_path):
    wrong = tmp_path / "notes.txt"
    wrong.write_text("Buy milk.\n" * 100)
    workspace, before = in_demo.workspace, contents(demo)
    attempts = {
        in_demo.window.files.open: "is not a survey",
        in_demo.window.files.new: "already exists",
        workspace.commands.plan.open_plan: "is not a floor plan",
        workspace.commands.data.import_tables: "no column holds RTT or RSSI",
    }
    for action, complaint in attempts.items():
        action.trigger()
        in_demo.choose_file(wrong)
        in_demo.wait(lambda: in_demo.notice and not in_demo.notice.startswith("Opening"))
        in_demo.wait_for_notice(complaint)
    assert in_demo.workspace is workspace
    assert contents(demo) == before
    in_demo.capture("B1")
    assert in_demo.points["B1"].state == State.CAPTURED


def test_a_damaged_model_is_reported_and_the_points_still_show(surveyor, demo):
    with Survey(demo) as survey:
        add_model(survey, b"not a model", Inventory())
    surveyor.open(demo)
    surveyor.wait_for_notice("is not a SelfLoc model")
    assert len(surveyor.drawn(State.CAPTURED)) == 64


def pick(box, text):
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
    QTest.keyClick(box.view(), Qt.Key.Key_Return)


def select(columns, *rows):
    for row in rows:
        held = Qt.KeyboardModifier.NoModifier if row == rows[0] else Qt.KeyboardModifier.ControlModifier
        spot = columns.list.visualItemRect(columns.list.topLevelItem(row)).center()
        QTest.mouseClick(columns.list.viewport(), Qt.MouseButton.LeftButton, held, spot)


def click_button(surveyor, text):
    [button] = [button for button in surveyor.dialog().findChildren(QPushButton) if button.text() == text]
    surveyor.click(button)


def test_an_unknown_table_is_mapped_by_hand_with_its_units_and_sentinel(in_blank, tmp_path):
    (tmp_path / "log.csv").write_text("x;y;<b>hall;lab\n1,5;2;4250;100000\n1,5;2;4300;7000\n")
    in_blank.import_table(tmp_path / "log.csv")
    dialog = in_blank.dialog()
    in_blank.wait(lambda: "No column holds RTT" in dialog.status.text())
    assert not dialog.ok.isEnabled()
    select(dialog.columns, 2, 3)
    pick(dialog.columns.holds, "Range")
    in_blank.wait(lambda: "unit is probably not m" in dialog.status.text())
    assert dialog.ok.text() == "Import anyway"
    pick(dialog.columns.unit, "mm")
    QTest.keyClicks(dialog.unheard_range, "100000")
    in_blank.wait(lambda: dialog.ok.isEnabled() and dialog.ok.text() == "Import")
    click_button(in_blank, "Save the layout…")
    saving = dialog.findChild(QFileDialog)
    saving.selectFile(str(tmp_path / "log.toml"))
    saving.accept()
    in_blank.wait_for_notice("Saved log.toml")
    assert find_layout(str(tmp_path / "log.toml")) == dialog.chosen
    in_blank.click(dialog.ok)
    in_blank.wait_for_notice("Imported log.csv")
    with Survey(tmp_path / "blank.survey") as survey:
        table = to_table(load_scans(survey))[["x", "<b>hall rtt (m)", "lab rtt (m)"]]
    assert table.fillna(0).to_numpy().tolist() == [[1.5, 4.25, 0], [1.5, 4.3, 7]]


def test_a_table_imported_twice_is_pointed_out_and_taken_back(in_blank, tmp_path, monkeypatch):
    stops(GRID[:2]).to_csv(tmp_path / "scans.csv", index=False)
    in_blank.import_table(tmp_path / "scans.csv")
    in_blank.wait_for_notice("scans 16")
    monkeypatch.setattr(transfer, "_LIGHT_BYTES", 0)  # so that a child process does it
    in_blank.import_table(tmp_path / "scans.csv")
    assert "imported before" in in_blank.dialog().findChild(QLabel).text()
    assert in_blank.session.document.map.counts.scans == 32
    click_button(in_blank, "Undo the import")
    in_blank.settle()
    assert in_blank.session.document.map.counts.scans == 16


def test_another_survey_merges_into_the_floor_that_the_user_names(surveyor, survey, tmp_path):
    add_scans(survey, from_table(stops(GRID[:1], floor="Ground")).scans)
    with Survey.create(tmp_path / "other.survey") as other:
        add_scans(other, from_table(stops(GRID[1:3], seed=1, floor="0")).scans)
    surveyor.open(survey.path)
    surveyor.workspace.commands.data.merge.trigger()
    surveyor.choose_file(other.path)
    pick(surveyor.dialog().floors["0"], "Ground")
    surveyor.answer("Ok")
    surveyor.wait_for_notice("Merged other.survey: scans 16")
    assert len(surveyor.drawn(State.CAPTURED)) == 3
    surveyor.press(surveyor.workspace.commands.undo)
    surveyor.settle()
    assert len(surveyor.drawn(State.CAPTURED)) == 1


def test_the_export_dialog_filters_and_never_replaces_the_open_survey(surveyor, survey, tmp_path):
    for phone in ("Pixel", "Galaxy"):
        add_scans(survey, from_table(stops(GRID[:2], device=phone)).scans)
    surveyor.open(survey.path)
    surveyor.press(surveyor.workspace.commands.data.export_dataset)
    dialog = surveyor.dialog()
    pick(dialog.kind, "A row per reading")
    dialog.phones.setCurrentRow(1)
    for box in (dialog.phones, dialog.pseudonyms):
        QTest.keyClick(box, Qt.Key.Key_Space)
    assert dialog.count.text() == "16 scans"
    surveyor.answer("Ok")
    surveyor.choose_file(tmp_path / "scans.parquet")
    surveyor.wait_for_notice("Exported 16 scans")
    assert pd.read_parquet(tmp_path / "scans.parquet")["device"].tolist() == ["phone-2"] * 16 * 6

    before = contents(survey.path)
    surveyor.press(surveyor.workspace.commands.data.export_dataset)
    surveyor.answer("Ok")
    surveyor.dialog().setOption(QFileDialog.Option.DontConfirmOverwrite)
    surveyor.choose_file(survey.path)
    surveyor.wait_for_notice("is the open survey")
    assert contents(survey.path) == before


def half_write(path, survey):
    with replacing(path) as scratch:
        scratch.write_text("half")
        time.sleep(600)


def test_a_cancelled_import_or_export_leaves_nothing(surveyor, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_CONTEXT", multiprocessing.get_context("spawn"))  # slow enough to be cancelled
    monkeypatch.setattr(transfer, "_LIGHT_BYTES", 0)
    surveyor.open(demo)
    before, cancel = contents(demo), surveyor.workspace.header.cancel
    (tmp_path / "metres.csv").write_text("x,y,AP1 rtt (m)\n10,10,3\n")
    surveyor.workspace.commands.data.import_files([tmp_path / "metres.csv"])
    surveyor.wait(cancel.isVisible)
    surveyor.click(cancel)
    surveyor.wait_for_notice("Cancelled")
    assert contents(demo) == before

    (out := tmp_path / "out").mkdir()
    surveyor.session.transfer._export(partial(half_write, out / "scans.csv"), out / "scans.csv", heavy=True)
    surveyor.wait(lambda: any(out.iterdir()))
    surveyor.click(cancel)
    surveyor.wait_for_notice("Cancelled")
    assert not any(out.iterdir())
    assert not cancel.isVisible()


def test_an_export_is_offered_beside_its_survey(surveyor, demo):
    surveyor.open(demo)
    surveyor.workspace.commands.data.share.trigger()
    assert surveyor.dialog().selectedFiles() == [str(demo.with_name("demo shared.survey"))]


def test_a_file_named_as_a_test_is_held_out_unless_it_is_imported_for_training(in_blank, tmp_path):
    stops(GRID[:1]).to_csv(table := tmp_path / "office_test.csv", index=False)
    in_blank.import_table(table)
    in_blank.wait_for_notice("Scans for testing: 8")
    assert in_blank.drawn(State.TEST) == [(1, 1)]
    in_blank.type("Ctrl+Z")
    in_blank.workspace.commands.data.import_training.trigger()
    in_blank.choose_file(table)
    in_blank.wait_for_notice("Scans for training: 8")

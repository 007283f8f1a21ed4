import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from survey_app.cli.main import main
from tests.motion import motion_table
from tests.sites import APS, BETWEEN, GRID, HALL, stops, unlabelled, walk


@pytest.fixture
def selfloc(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that has a survey, and returns its status, output and complaints."""

    def selfloc(line):
        monkeypatch.setattr(sys, "argv", ["selfloc", *line.split()])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    stops(GRID).to_csv("train.csv", index=False)
    stops(BETWEEN, seed=1).to_csv("test.csv", index=False)
    Path("hall.geojson").write_text(shapely.to_geojson(HALL))
    assert selfloc("import site.survey train.csv --area hall.geojson")[0] == 0
    return selfloc


def test_import_train_evaluate_predict_and_export(selfloc):
    assert "scans 120, recordings 15" in selfloc("import site.survey test.csv --role test")[1]
    assert selfloc("pin site.survey f --at 6 -3 --height 2.2")[0] == 0
    assert "Error on 15 test points" in selfloc("train site.survey --method ranging --out site.model")[1]
    assert len(selfloc("evaluate site.survey --by point")[1].splitlines()) == 4 + 2 + 15

    assert selfloc("predict site.model test.csv --out fixes.csv")[0] == 0
    fixes = pd.read_csv("fixes.csv")
    assert list(fixes) == ["x", "y", "radius", "floor", "status", "zone", "latitude", "longitude", "recording", "time"]
    assert np.abs(fixes[["x", "y"]] - pd.read_csv("test.csv")[["x", "y"]]).mean(axis=None) < 0.3

    assert selfloc("export site.survey all.parquet")[0] == 0
    assert pd.read_parquet("all.parquet")["role"].value_counts().to_dict() == {"train": 192, "test": 120}


def test_import_and_predict_take_motion(selfloc):
    scans = walk([(1, 1), (9, 1)]).assign(recording="w")
    scans.to_csv("walk.csv", index=False)
    motion = motion_table("w", [(scans["time"].min(), 1, 1), (scans["time"].max(), 9, 1)])
    motion.to_csv("motion.csv", index=False)
    motion.assign(time=motion["time"] + 3600).to_csv("late.csv", index=False)
    assert "one clock" in selfloc("import site.survey walk.csv --motion late.csv")[2]
    assert "may mean either" in selfloc("import site.survey walk.csv walk.csv --motion motion.csv")[2]
    assert f"motion samples {len(motion)}," in selfloc("import site.survey walk.csv --motion motion.csv")[1]
    assert selfloc("export site.survey all.parquet")[0] == 0
    assert f"from all.motion.parquet: {len(motion)}" in selfloc("import copy.survey all.parquet")[1]
    assert selfloc("export copy.survey again.parquet")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet("again.motion.parquet"), pd.read_parquet("all.motion.parquet"))
    selfloc("train site.survey --method knn --out site.model")
    assert "one clock" in selfloc("predict site.model walk.csv --motion late.csv --out fixes.csv")[2]
    assert "own input" in selfloc("predict site.model walk.csv --motion motion.csv --out motion.csv")[2]
    assert selfloc("predict site.model walk.csv --motion motion.csv --out fixes.csv")[0] == 0
    pd.testing.assert_frame_equal(*(pd.read_csv(name)[["recording", "time"]] for name in ("fixes.csv", "walk.csv")))


def test_evaluate_says_when_the_survey_had_no_part_in_the_figures(selfloc):
    selfloc("train site.survey --method knn --out site.model")
    selfloc("import other.survey test.csv")
    assert "other.survey has no test points" in selfloc("evaluate other.survey site.model")[1]
    selfloc("import other.survey test.csv --role test")
    assert "no test points" not in selfloc("evaluate other.survey site.model")[1]


def test_update_names_the_aps_that_appeared_and_those_that_it_cannot_learn(selfloc):
    selfloc("train site.survey --method radio-map --out old.model")
    later = unlabelled(stops(BETWEEN, aps=APS | {"lobby": (9, 9), "cafe": (1, 9)})).drop(columns="cafe rtt (m)")
    later.rename(columns="log {}".format).to_csv("later.csv")
    Path("log.toml").write_text('[columns]\n"log {} rtt (m)" = "{} rtt (m)"\n"log {} rssi (dBm)" = "{} rssi (dBm)"')
    said = selfloc("update old.model later.csv --layout log.toml --out new.model")[1]
    assert "have appeared: cafe, lobby\n" in said
    assert "without labels: cafe\n" in said


def test_a_pin_in_a_building_asks_for_the_floor(selfloc):
    for floor, table in (("1", "train.csv"), ("2", "test.csv")):
        selfloc(f"import tower.survey {table} --floor {floor}")
    assert "--floor: '1', '2'." in selfloc("pin tower.survey a --at 1 2")[2]
    assert selfloc("pin tower.survey a --at 1 2 --floor 2")[0] == 0


def test_a_plan_reports_its_size_where_that_is_known(selfloc):
    Image.new("RGB", (400, 100)).save("plan.png")
    assert "unknown scale" in selfloc("plan new.survey plan.png")[1]
    assert "20.00 x 5.00 m" in selfloc("plan new.survey plan.png --width 20")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import site.survey missing.csv", "missing.csv: no such file"),
        ("import site.survey test.csv empty.csv", "empty.csv is empty"),
        ("import site.survey hall.geojson", "no column holds RTT or RSSI"),
        ("import site.survey test.csv --area train.csv", "train.csv is not valid JSON"),
        ("import new.survey empty.csv", "empty.csv is empty"),
        ("import train.csv test.csv", "train.csv is not a survey"),
        ("import nowhere/new.survey test.csv", "folder nowhere does not exist"),
        ("predict site.survey test.csv --out fixes.csv", "is a survey, not a model: write its model with"),
        ("plan site.survey train.csv", "train.csv"),
        ("pin site.survey z --at 1 2", "access point 'z'"),
        ("train missing.survey", "no survey at missing.survey"),
        ("train empty.csv", "not a survey"),
        ("train unlabelled.survey --method knn --out site.model", "no labelled training scans"),
        ("train site.survey --method magic", "no method 'magic'"),
        ("train site.survey --method knn --out site.survey", "would destroy the survey"),
        ("train site.survey --method knn --out nowhere/site.model", "does not exist"),
        ("train site.survey --method knn --out train.csv", "name of a table"),
        ("update missing.model test.csv --out train.csv", "name of a table"),
        ("evaluate site.survey", "no model yet"),
        ("predict train.csv test.csv --out fixes.csv", "is not a SelfLoc model"),
        ("predict missing.model test.csv --out fixes.csv", "missing.model: no such file"),
        ("predict missing.model test.csv --out test.csv", "own input"),
        ("export site.survey out.docx", "end it in .csv"),
        ("experiment site.survey magic", "no study 'magic'"),
        ("demo --keep demo.csv", "must end in .survey"),
        ("replay unlabelled.survey", "point"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_nothing(selfloc, line, cause):
    Path("empty.csv").touch()
    unlabelled(stops(GRID[:3])).to_csv("free.csv")
    selfloc("import unlabelled.survey free.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, complaint = selfloc(line)
    assert status == 1
    assert cause in complaint
    assert complaint.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("protected", "line"),
    [("train.csv", "export site.survey train.csv"), ("site.survey", "train site.survey --method knn --out a.model")],
)
def test_a_read_only_file_is_refused_before_any_work(selfloc, protected, line):
    Path(protected).chmod(0o444)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert f"{protected}: it is read-only" in selfloc(line)[2]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_redirected_layout_is_utf_8_whatever_the_code_page(selfloc, monkeypatch):
    Path("log.csv").write_text("pos_x,pos_y,rssi_Küche_厨房\n1,2,-55\n", encoding="utf-8")
    with Path("log.toml").open("w", encoding="cp1252") as redirected, monkeypatch.context() as windows:
        windows.setattr(sys, "stdout", redirected)
        selfloc("layout log.csv")
    assert "scans 1," in selfloc("import new.survey log.csv --layout log.toml")[1]
    assert "Küche_厨房" in selfloc("aps new.survey")[1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_demo_says_so_and_leaves_no_file(selfloc, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in selfloc("demo --keep demo.survey")[2]
    assert not Path("demo.survey").exists()


def test_a_terminal_gets_progress_bars(selfloc, monkeypatch):
    assert selfloc("train site.survey --method knn")[2] == ""
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "Validating" in selfloc("train site.survey --method knn")[2]


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("survey_app.cli.main", {"numpy", "PySide6", "torch"}), ("survey_app.window.shell.application", {"torch"})],
)
def test_help_and_the_window_start_without_heavy_imports(module, unwanted):
    code = f"import json, sys, {module}; print(json.dumps(list(sys.modules)))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, env=os.environ).stdout
    assert not unwanted & set(json.loads(loaded))


@pytest.mark.parametrize("line", ["train site.survey --method knn", "pin site.survey f --at 6 -3", "aps site.survey"])
def test_a_survey_with_damage_that_a_command_would_not_read_is_refused_too(selfloc, line):
    with closing(sqlite3.connect("site.survey")) as database:
        [(page, size)] = database.execute(
            "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'waypoints'"
        )
    content = bytearray(Path("site.survey").read_bytes())
    content[(page - 1) * size : page * size] = bytes(size)
    Path("site.survey").write_bytes(content)
    status, _, complaint = selfloc(line)
    assert status != 0
    assert "damaged" in complaint
    assert Path("site.survey").read_bytes() == content

"""The graph restates the filter. These tests hold the two together, so a change to one must be made in the other."""

import json
import re
import runpy
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import shapely

from floorplans.georeference import Georeference
from floorplans.zones import Zone
from selfloc_core.errors import InputError
from selfloc_core.exchange.onnx_model.running import OnnxModel
from selfloc_core.exchange.onnx_model.writing import write_onnx
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.file import read_model
from selfloc_core.tables.scan_table import from_table
from tests.sites import GRID, OFFICES, scans_at, shifted, stops, trained, walk

ROOT = Path(__file__).resolve().parents[3]
NODE_MODULES = ROOT / "build/node/node_modules"
FAR_M = np.array([4.8e6, -7600.0])
ROUTE = [(1, 1), (3, 1), (3, 4), (3, 1), (9, 1), (9, 6), (11, 7)]
ZONES = (Zone("Hall", shapely.box(0, 0, 12, 2)), Zone("Lab", shapely.box(6, 2, 12, 8) - shapely.box(8, 4, 10, 5)))
ATLAS = Atlas({"": ZONES}, {"": Georeference.north_up(52.2, 0.12)})
MANY_APS = {f"ap{number}": xy for number, xy in enumerate(np.random.default_rng(0).uniform(-5, 45, (150, 2)))}


def exported(model, path, **options):
    write_onnx(model, path, **options)
    return path


@pytest.fixture(scope="module")
def model():
    points = GRID[shapely.contains_xy(OFFICES, *GRID.T)]
    table = pd.concat([stops(points, device="one"), shifted(stops(points, 4, 1, "again", device="two"), 0.8, 4)])
    return replace(trained(table, "selfloc", area=OFFICES), atlas=ATLAS)


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    return exported(model, tmp_path_factory.mktemp("onnx") / "site.onnx")


@pytest.fixture(scope="module")
def file(path):
    return OnnxModel(path)


@pytest.fixture(scope="module")
def session(path):
    return onnxruntime.InferenceSession(path)


def assert_same_fixes(file, model, table):
    scans = from_table(table).scans
    expected, found = model.locate_scans(scans), file.locate_scans(scans)
    names = ["floor", "status", "zone"]
    assert list(found) == list(expected)
    pd.testing.assert_frame_equal(found[names], expected[names])
    np.testing.assert_allclose(found[["x", "y"]], expected[["x", "y"]], rtol=0, atol=0.01)
    np.testing.assert_allclose(found["radius"], expected["radius"], rtol=0.01)
    np.testing.assert_allclose(found[["latitude", "longitude"]], expected[["latitude", "longitude"]], rtol=0, atol=2e-7)
    return found


def without(table, signal):
    return table.drop(columns=table.filter(like=signal).columns)


def with_holes(table, share=0.3):
    signals = table.filter(regex="rtt|rssi")
    return table.assign(**signals.mask(np.random.default_rng(0).random(signals.shape) < share))


def with_a_halt():
    xy = [(1 + 0.3 * step, 1) for step in range(10)] + [(4, 1)] * 14 + [(4 + 0.3 * step, 1) for step in range(10)]
    return scans_at(xy, noise_m=0.02, recording="halt", time=1.8e9 + 0.23 * np.arange(len(xy)))


def with_jumps_in_time():
    table = walk(ROUTE)
    for row, jump_s in ((10, 7), (20, 60), (30, -90)):
        table.loc[row:, "time"] += jump_s
    return table


def with_ranging_rounds():
    table = walk(ROUTE).assign(**{"wifi scan": lambda table: table.index % 4 == 0})
    table.loc[~table["wifi scan"], table.filter(like="rssi").columns] = np.nan
    return table


def signals_of(table, model):
    return model.site.columns.measure(from_table(table).scans)[0].astype(np.float32)


def example(language):
    page = (ROOT / "docs/exporting.md").read_text(encoding="utf-8")
    [code] = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    return code


TABLES = {
    "no times": lambda: stops([(3, 4), (9, 6), (5, 1)], scans=11, seed=2).assign(recording="one"),
    "a walk": lambda: walk(ROUTE),
    "a walk with slow scans": lambda: walk(ROUTE, period_s=3.1),
    "a halt, at clock times": with_a_halt,
    "jumps in time": with_jumps_in_time,
    "a known phone": lambda: shifted(walk(ROUTE, device="two"), 0.8, 4),
    "a new phone with offsets": lambda: shifted(walk(ROUTE, device="new"), 1.5, -9),
    "no RTT": lambda: without(walk(ROUTE, period_s=0.9), "rtt"),
    "no RSSI": lambda: without(walk(ROUTE), "rssi"),
    "missed and absurd readings": lambda: with_holes(walk(ROUTE).assign(**{"a rtt (m)": 28_000, "c rssi (dBm)": 0})),
    "ranging between Wi-Fi scans": with_ranging_rounds,
    "two phones in turn": lambda: pd.concat([walk(ROUTE, device="one"), walk(ROUTE[::-1])]).sort_values("time"),
}


@pytest.mark.parametrize("name", TABLES)
def test_the_file_gives_the_fixes_of_the_model(model, file, name):
    fixes = assert_same_fixes(file, model, TABLES[name]()).dropna(subset="x")
    assert len(fixes)
    assert shapely.contains_xy(OFFICES, fixes["x"], fixes["y"]).all()


def test_the_status_is_that_of_the_model(model, file):
    table = walk([(9, 1), (11, 1), (24, 9), (11, 1), (1, 1)], device="one")
    table.loc[len(table) - 12 :, table.filter(regex="rtt|rssi").columns] = np.nan
    assert set(assert_same_fixes(file, model, table)["status"]) == {"ok", "off_site", "no_signal"}


def test_a_position_in_a_wall_is_moved_inside_the_area(model, file):
    table = stops([(x, y) for x in (4.7, 4.9, 5.1, 5.3) for y in (2.1, 2.6, 3.5, 4.5)], scans=2, noise_m=1)
    fixes = assert_same_fixes(file, model, without(table, "rtt")).dropna(subset="x")
    assert shapely.contains_xy(OFFICES, fixes["x"], fixes["y"]).all()
    assert shapely.distance(OFFICES.boundary, shapely.points(fixes[["x", "y"]])).min() < 0.01


def test_a_site_with_many_aps_two_floors_and_no_rtt(tmp_path):
    def heard(table, floor):
        table = without(table, "rtt").assign(floor=floor, recording=floor + table["recording"])
        rssi = table.filter(like="rssi") - 25 * (np.arange(len(MANY_APS)) % 2 == int(floor))
        return pd.concat([table.drop(columns=rssi.columns), rssi.where(rssi > -68)], axis=1)

    points = 4 * GRID * (0.9, 1.3)
    survey = pd.concat([heard(stops(points, 3, aps=MANY_APS), floor) for floor in "01"])
    model = trained(survey, "selfloc", area=None)
    assert not len(model.site.channels)
    file, route = OnnxModel(exported(model, tmp_path / "site.onnx")), [(5, 5), (35, 5), (35, 30)]
    tables = [heard(walk(route, period_s=2.3, aps=MANY_APS), "1"), heard(stops(route, 3, 1, aps=MANY_APS), "0")]
    assert set(assert_same_fixes(file, model, pd.concat(tables))["floor"]) == {"0", "1"}


def test_a_network_alone_far_from_the_origin(tmp_path):
    survey = stops(GRID, floor="first")
    survey[["x", "y"]] += FAR_M
    model = trained(survey, "supervised", area=None, settings={"epochs": 3})
    file = OnnxModel(exported(model, tmp_path / "site.onnx"))
    assert_same_fixes(file, model, pd.concat([with_ranging_rounds(), with_holes(stops([(4, 2)], scans=11))]))


@pytest.mark.parametrize("settings", [{"tracking": False}, {"window": 1}])
def test_a_radio_map_with_other_settings(settings, tmp_path):
    model = trained(without(stops(GRID, 2), "rssi"), settings=settings)
    assert_same_fixes(OnnxModel(exported(model, tmp_path / "site.onnx")), model, with_a_halt())


def test_a_model_of_format_1(tmp_path):
    model = read_model(ROOT / "tests/fixtures/format-1/selfloc.model")
    scans = model.replay.where(np.arange(len(model.replay)) < 30)
    found = OnnxModel(exported(model, tmp_path / "site.onnx", int8=True)).locate_scans(scans)
    np.testing.assert_allclose(found[["x", "y"]], model.locate_scans(scans)[["x", "y"]], rtol=0, atol=0.1)


def test_scans_may_come_together_or_one_by_one(model, file, session):
    table = walk(ROUTE)
    [xy_m] = session.run(["xy"], {"scans": signals_of(table, model), "times": table["time"].to_numpy()})
    assert xy_m == pytest.approx(file.locate_scans(from_table(table).scans)[["x", "y"]].iloc[-1].to_numpy(), abs=1e-4)


def test_a_state_that_the_model_did_not_give_is_ignored(model, session):
    inputs = {"scans": signals_of(stops([(9, 6)], 1), model)}
    xy_m, state = session.run(["xy", "next_state"], inputs)
    for foreign in (state[:0], state[:-1], state + 1, np.float32([0]), np.full(99, np.nan, np.float32)):
        assert session.run(["xy"], inputs | {"state": foreign})[0].tolist() == xy_m.tolist()


def test_no_scans_give_no_fix(model, session):
    xy_m, status = session.run(["xy", "status"], {"scans": np.zeros((0, len(model.site.columns)), np.float32)})
    assert np.isnan(xy_m).all()
    assert status == 1


def test_the_file_describes_itself_and_nothing_else(path, capfd):
    metadata = onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map
    zones, georeferences = json.loads(metadata["zones"]), json.loads(metadata["georeferences"])
    assert [Zone(zone["name"], shapely.geometry.shape(zone["geometry"])) for zone in zones] == list(ZONES)
    assert georeferences[""][0] == {"x": 0, "y": 0, "latitude": 52.2, "longitude": 0.12}
    assert b".py" not in path.read_bytes()
    assert capfd.readouterr().err == ""
    onnx.checker.check_model(path)


def test_the_python_example_in_the_manual_runs(model, path, monkeypatch, capsys):
    monkeypatch.chdir(path.parent)
    table = stops([(9, 6)], seed=3)
    table[table.columns[::-1]].to_csv("scans.csv", index=False)
    Path("example.py").write_text(example("python"))
    runpy.run_path("example.py")
    printed = list(map(float, capsys.readouterr().out.split()))
    assert printed == pytest.approx(model.locate(table)[["x", "y", "radius"]].iloc[-1].tolist(), abs=0.01)


@pytest.mark.skipif(
    not (shutil.which("node") and NODE_MODULES.exists()), reason="needs Node, and .ci/run's npm install"
)
def test_the_javascript_example_in_the_manual_runs(model, path):
    table = walk(ROUTE)[:15]
    scans = json.dumps(list(zip(signals_of(table, model).tolist(), table["time"], strict=True)))
    (path.parent / "node_modules").symlink_to(NODE_MODULES)
    script = f"{example('js')}for (const scan of {scans}) console.log(JSON.stringify(await update(...scan)));"
    command = ["node", "--liftoff-only", "--input-type=module", "--eval", script]
    printed = subprocess.run(command, cwd=path.parent, stdout=subprocess.PIPE, check=True).stdout
    np.testing.assert_allclose(list(map(json.loads, printed.splitlines())), model.locate(table)[["x", "y"]], atol=0.01)


def test_another_kind_of_model_is_refused_and_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="knn model cannot be exported"):
        write_onnx(trained(stops(GRID), "knn"), tmp_path / "site.onnx")
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_not_an_export_is_refused(path, tmp_path):
    bare = onnx.load(path)
    del bare.metadata_props[:]
    for content in (b"", b"x,y\n1,2\n", path.read_bytes()[:5000], bare.SerializeToString()):
        (tmp_path / "other.onnx").write_bytes(content)
        with pytest.raises(InputError, match="export it again"):
            OnnxModel(tmp_path / "other.onnx")

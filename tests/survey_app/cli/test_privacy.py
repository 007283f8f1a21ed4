"""Plants private names, times and readings in a survey, and searches the bytes of all that leaves it."""

import base64
import gzip
import re
import shutil
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from typer.testing import CliRunner

from floorplans.zones import Zone
from selfloc_core import load_model
from selfloc_core.errors import InputError
from selfloc_core.live.recorder import LiveRecorder, ReceivedMotion, ReceivedScan
from selfloc_core.positioning.file import model_to_bytes
from selfloc_core.reporting.details import DETAILS, ReportDetails
from selfloc_core.scans.readings import Kind, Reading, Scan
from selfloc_core.survey import edits, floor_edits
from selfloc_core.survey.access_points import Beacon, note_beacons
from selfloc_core.survey.floors import Note
from selfloc_core.survey.inventory import Inventory
from selfloc_core.survey.models import add_model
from selfloc_core.survey.preferences import write_preference
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.scan_table import from_table
from survey_app.cli.main import app
from tests import plan_files
from tests.kept_models import add, file_in_use, keep_model
from tests.motion import walking
from tests.sites import GRID, HALL, QUICK, stops, trained, walk

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1"
TRACKED_S, SURVEYED_S = 1_811_223_344.5, 1_799_887_766.25
TRACKED_M, DELETED_M = 7.654321, 3.456789
STRANGER, PERSON, HOME_AP, MISTAKE = "Lovelace family", "Ada Byron", "02:ad:a0:00:00:01", "wrong room"
NOTE, CLOSED_ZONE, CLIENT, TRACKED_AX = "Key is under the mat", "Panic room", "Hush Holdings", 1.234375
PRIVATE = (NOTE, STRANGER, PERSON, HOME_AP, MISTAKE, "Vault floor", TRACKED_S, TRACKED_M, DELETED_M)


def selfloc(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def found(path, secrets=PRIVATE):
    content = path.read_bytes()
    if path.suffix == ".gz":
        content += gzip.decompress(content)
    if path.suffix == ".parquet":
        content += pd.read_parquet(path).to_csv().encode()
    content += b"".join(map(base64.b64decode, re.findall(rb"base64,([^\"]*)", content) * (path.suffix == ".html")))
    return [
        secret
        for secret in secrets
        if str(secret).encode() in content
        or (isinstance(secret, float) and any(struct.pack(order, secret) in content for order in ("<d", ">d")))
    ]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Its model learned from a track that is still there, and from a point that was then deleted."""
    folder = tmp_path_factory.mktemp("planted")
    path, drawing = folder / "site.survey", folder / "plan.esx"
    drawing.write_bytes(plan_files.esx(**{"notes.json": "{}", "Vault floor": b""}))
    selfloc("plan", path, drawing, "--floor=")
    with Survey(path) as survey:
        add(survey, stops(GRID, 4, device="Pixel", time=SURVEYED_S + np.arange(96)))
        mistake = add(survey, stops([(4, 4)], 4, name=MISTAKE, device="Pixel").assign(**{"a rtt (m)": DELETED_M}))
        recorder, at_home = LiveRecorder(), (Reading(HOME_AP, Kind.WIFI_SCAN, 0, np.nan, np.nan, -70),)
        for scan in from_table(walk([(1, 1), (6, 1)]).assign(**{"b rtt (m)": TRACKED_M})).scans:
            recorder.add(ReceivedScan("key", PERSON, Scan(TRACKED_S + scan.time_s, scan.readings + at_home), TRACKED_S))
        samples = walking([(TRACKED_S, 1, 1), (TRACKED_S + 5, 6, 1)])
        samples["ax"] = TRACKED_AX
        recorder.add(ReceivedMotion("key", PERSON, samples, TRACKED_S))
        recorder.store(survey)
        floor_edits.set_notes("", [Note((1, 1), NOTE)]).apply(survey)
        floor_edits.set_zones("", [Zone(CLOSED_ZONE, HALL)]).apply(survey)
        write_preference(survey, DETAILS, ReportDetails(CLIENT))
        networks = {"a": "Client", "b": "Client", "c": STRANGER, "d": "Client guests", HOME_AP: f"{PERSON} at home"}
        note_beacons(survey, [Beacon(ap, ssid, 5180) for ap, ssid in networks.items()])
        edits.rename_access_point("a", "Lobby").apply(survey)
        keep_model(survey, "selfloc", settings=QUICK["selfloc"])
        edits.discard(mistake).apply(survey)
        floor_edits.set_zones("", []).apply(survey)
    assert found(path) == list(PRIVATE)
    return path


@pytest.mark.parametrize(
    "command",
    [
        "export out.model --model 1",
        "export out.onnx --model 1",
        "export out.csv",
        "export out.csv.gz --long",
        "export out.parquet",
        "export out.parquet --long",
        "export out.geojson",
        "report out.html",
        "map out.png --layer rssi",
        "share out.survey",
    ],
)
def test_nothing_private_leaves_the_survey(planted, tmp_path, small_pictures, command):
    name, out, *options = command.split()
    selfloc(name, planted, tmp_path / out, *options)
    secrets = (*PRIVATE, SURVEYED_S) if out.endswith((".model", ".onnx")) else PRIVATE
    secrets += (CLOSED_ZONE, TRACKED_AX) if name == "report" else (CLOSED_ZONE, TRACKED_AX, CLIENT)
    assert (tmp_path / out).exists()
    assert [secret for written in tmp_path.iterdir() for secret in found(written, secrets)] == []


@pytest.mark.parametrize(
    ("command", "out", "read"), [("export", "t.csv", "t.csv.json"), ("report", "r.html", "r.html")]
)
def test_only_the_sites_own_networks_are_named_unless_all_are_asked_for(
    planted, tmp_path, monkeypatch, command, out, read
):
    monkeypatch.setattr("selfloc_core.reporting.report._MAPS", {})  # they are slow to draw, and hold no text

    def named(*options):
        selfloc(command, path, tmp_path / out, *options)
        return found(tmp_path / read, ("Client", "Client guests", STRANGER))

    path = shutil.copy(planted, tmp_path)
    assert named() == ["Client"]
    selfloc("aps", path, "--own", "Client guests")
    assert named() == ["Client", "Client guests"]
    if command == "export":
        assert named("--all-networks") == ["Client", "Client guests", STRANGER]
        selfloc("aps", path, "--not-own", "Client guests")
        assert named() == ["Client"]


@pytest.mark.parametrize("asking", ["--tracks", "--role=unlabelled"])
def test_tracks_are_exported_when_asked_for(planted, tmp_path, asking):
    selfloc("export", planted, tmp_path / "out.csv", asking)
    assert found(tmp_path / "out.csv") == [PERSON, HOME_AP, TRACKED_S, TRACKED_M]
    assert found(tmp_path / "out.motion.csv", [TRACKED_AX])


def test_a_shared_survey_has_the_points_the_plan_and_the_model(planted, tmp_path):
    before = planted.read_bytes()
    selfloc("share", planted, tmp_path / "out.survey")
    with Survey(planted) as survey, Survey(tmp_path / "out.survey") as shared:
        columns = ["name", "device", "role", "x", "y", "scans"]
        assert shared.recordings()[columns].equals(survey.recordings()[columns][: len(GRID)])
        assert (shared.pins(), shared.floors()) == (survey.pins(), [replace(survey.floors()[0], notes=())])
        assert not shared.database.execute("SELECT 1 FROM motion")
        ours, theirs = survey.plan(""), shared.plan("")
        assert (theirs.overview(200), theirs.walls_px) == (ours.overview(200), ours.walls_px)
    assert "Older than the data: 4 scans changed or removed" in selfloc("evaluate", tmp_path / "out.survey")
    assert (planted.read_bytes(), found(tmp_path / "out.survey", ["Client"])) == (before, ["Client"])


def test_a_model_of_format_1_leaves_without_its_tracks(tmp_path):
    arrays = safetensors.numpy.load_file(FORMAT_1 / "radio-map.model")
    del arrays["crc32"]
    arrays["replay.time"][:] = SURVEYED_S
    for name, value in (("time", TRACKED_S), ("x", np.nan), ("y", np.nan)):
        arrays[f"replay.{name}"][-1] = value
    texts = re.sub(rb'("device":\[[^]]*)"[^"]*"]', rb'\1"Ada Byron"]', arrays["replay.texts"].tobytes())
    arrays["replay.texts"] = np.frombuffer(texts, np.uint8)
    path, secrets = shutil.copy(FORMAT_1 / "hall.survey", tmp_path / "hall.survey"), [PERSON, TRACKED_S, SURVEYED_S]
    with Survey(path) as survey:
        add_model(survey, safetensors.numpy.save(arrays), Inventory.of(survey))
    assert found(path, secrets) == secrets

    selfloc("export", path, tmp_path / "out.model")
    assert found(tmp_path / "out.model", secrets) == []
    assert load_model(tmp_path / "out.model").replay.labelled.sum() > 0
    selfloc("models", path, "--delete", "1")
    assert found(path, secrets) == []


def test_a_command_that_deletes_erases_all_that_was_deleted(planted, tmp_path):
    path = shutil.copy(planted, tmp_path / "site.survey")
    with Survey(path) as survey:
        add_model(survey, model_to_bytes(trained(stops(GRID))), Inventory.of(survey))
        size = len(file_in_use(survey))
        edits.discard(survey.recordings().query("role == 'unlabelled'").index).apply(survey)
    before = path.stat().st_size
    selfloc("models", path, "--delete", "2")
    assert found(path, (MISTAKE, DELETED_M, TRACKED_M, TRACKED_S + 0.4)) == []
    assert path.stat().st_size < before - size
    assert "mean" in selfloc("evaluate", path)


@pytest.mark.parametrize("method", ["knn", "winar"])
def test_a_model_that_memorises_points_leaves_without_the_deleted_ones(survey, tmp_path, method):
    [deleted, *others] = add(survey, stops(GRID))
    fingerprints = keep_model(survey, method).method.fingerprints
    edits.discard([deleted]).apply(survey)
    selfloc("export", survey.path, tmp_path / "out.model", "--model", 1)
    np.testing.assert_array_equal(load_model(tmp_path / "out.model").method.fingerprints, fingerprints[1:])
    edits.discard(others).apply(survey)
    with pytest.raises(InputError, match="have all been deleted"):
        selfloc("export", survey.path, tmp_path / "out.model", "--model", 1)

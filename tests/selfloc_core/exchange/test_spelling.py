import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from selfloc_core.errors import InputError
from selfloc_core.exchange.importing import import_scans, read_incoming
from selfloc_core.exchange.merging import merge_survey
from selfloc_core.positioning.file import model_to_bytes
from selfloc_core.survey.access_points import Beacon, note_beacons
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.survey import Survey
from survey_app.cli.main import app
from tests.kept_models import add
from tests.sites import APS, BETWEEN, GRID, stops, trained

KNOWN = "CC-16-7E-00-00-0{}"
OTHERS = ["cc:16:7e:00:00:0{}", "cc16.7e00.000{}", "CC167E00000{}"]


def spelled(pattern):
    return {pattern.format(number): xy_m for number, xy_m in enumerate(APS.values())}


def selfloc(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def model():
    return trained(stops(GRID, scans=2, aps=spelled(KNOWN)), "knn")


@pytest.mark.parametrize("pattern", OTHERS)
def test_a_model_knows_a_bssid_in_any_spelling(model, pattern):
    known, other = (stops(BETWEEN[:2], scans=2, aps=spelled(each)) for each in (KNOWN, pattern))
    pd.testing.assert_frame_equal(model.locate(other), model.locate(known))
    pd.testing.assert_frame_equal(model.locate(pd.concat([known[:2], other[2:]])), model.locate(known))
    first, second = (model.tracker().update(rtt=dict.fromkeys(spelled(each), 5.0)) for each in (KNOWN, pattern))
    assert first
    assert first == second


@pytest.mark.parametrize("pattern", OTHERS)
def test_a_survey_keeps_one_spelling_through_imports_merges_captures_and_pins(survey, tmp_path, pattern):
    known, other = (stops(GRID[:2], scans=1, aps=spelled(each)) for each in (KNOWN, pattern))
    pd.concat([known[:1], other[1:]]).to_csv(tmp_path / "both.csv", index=False)
    other.to_csv(tmp_path / "other.csv", index=False)
    for name in ("both.csv", "other.csv"):
        import_scans(survey, [read_incoming(tmp_path / name)])
    with Survey.create(tmp_path / "other.survey") as theirs:
        add(theirs, stops(GRID[2:4], scans=1, aps=spelled(pattern)))
    merge_survey(survey, tmp_path / "other.survey")
    assert merge_survey(survey, tmp_path / "other.survey").summaries[0][1][0] == "scans 0, recordings 0"
    add(survey, other)  # stored as a capture is, with no check
    note_beacons(survey, [Beacon(pattern.format(1), "Office")])
    selfloc("pin", survey.path, pattern.format(0), "--at", 1, 2)
    assert (survey.access_points(), list(survey.pins())) == (list(spelled(KNOWN)), [KNOWN.format(0)])
    scans = load_scans(survey)
    assert np.array_equal(scans.times_heard, [len(scans)] * len(APS))


def test_a_table_of_other_aps_is_named_as_such(model, tmp_path):
    (site := tmp_path / "site.model").write_bytes(model_to_bytes(model))
    table, fixes, foreign = tmp_path / "scans.csv", tmp_path / "fixes.csv", stops(BETWEEN[:2], scans=1)
    foreign.to_csv(table, index=False)
    for command, out in (("predict", fixes), ("update", tmp_path / "new.model")):
        with pytest.raises(InputError, match="share no AP"):
            selfloc(command, site, table, "--out", out)
    with pytest.warns(UserWarning, match="share no AP"):
        assert model.locate(foreign)["x"].isna().all()

    stops(BETWEEN[:2], aps=APS | {KNOWN.format(0): (0, 0)}).to_csv(table, index=False)
    assert "knows only 1 of the 7 APs" in selfloc("predict", site, table, "--out", fixes)
    neighbours = {f"neighbour {number}": (20, 20) for number in range(20)}
    stops(BETWEEN[:2], aps=neighbours | spelled(KNOWN)).to_csv(table, index=False)
    assert "only" not in selfloc("predict", site, table, "--out", fixes)

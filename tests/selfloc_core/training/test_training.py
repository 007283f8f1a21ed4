from contextlib import closing

import numpy as np
import pytest

from floorplans.job import Job
from selfloc_core.errors import InputError
from selfloc_core.evaluation.candidate import train_file
from selfloc_core.positioning.file import model_from_bytes, model_to_bytes
from selfloc_core.scans.places import place_numbers
from selfloc_core.survey.storing import add_scans
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.options import TrainingOptions, read_settings
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData
from tests.sites import APS, BETWEEN, GRID, QUICK, shifted, stops, trained, unlabelled, walk


def add(survey, table):
    return add_scans(survey, from_table(table).scans)


@pytest.mark.parametrize("method", ["selfloc", "selfloc-paper", "knn"])
def test_test_recordings_cannot_influence_a_model(survey, method):
    def model_file():
        return model_to_bytes(train(TrainingData.of(survey), TrainingOptions(method, settings=QUICK.get(method, {}))))

    add(survey, stops(GRID))
    before = model_file()
    strange = shifted(stops(BETWEEN, aps=APS | {"0 new": (3, 3)}, role="test", device="new", floor="roof"), 30, 20)
    add(survey, strange)
    add(survey, unlabelled(strange))
    assert model_file() == before
    add(survey, stops(BETWEEN[:1], name="one more"))
    assert model_file() != before


def test_the_places_of_a_walk_are_squares():
    places = place_numbers(from_table(walk([(0.1, 0), (8.1, 0)])).scans)
    assert np.bincount(places).tolist() == [3, 5, 5, 5, 2]


@pytest.mark.parametrize(
    ("table", "cause"), [(unlabelled(stops(GRID)), "no labelled"), (stops(GRID[:2]), "needs 3 labelled points")]
)
def test_too_few_labels_are_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        trained(table)


@pytest.mark.parametrize("method", ["selfloc", "knn", "ranging", "supervised", "wideep"])
def test_three_points_of_one_scan_are_enough(method):
    table = stops(GRID[[0, 10, 23]], scans=1)
    assert trained(table, method, area=None).locate(table)[["x", "y", "radius"]].notna().all(axis=None)


def test_options_override_the_settings_file(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text("window = 6\n[network]\nwidth = 32\nepochs = 7\n")
    settings = TrainingOptions(settings=read_settings(path, ["network.epochs=9"])).method_settings()
    assert (settings.window, settings.network.width, settings.network.epochs) == (6, 32, 9)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("depth=3", "no setting 'depth'"),
        ("width=0", "width"),
        ("horizon=8", "less than `window`"),
        ('without=["blur"]', "blur"),
        ("width", "Cannot read"),
    ],
)
def test_a_wrong_setting_is_named(assignment, cause):
    with pytest.raises(InputError, match=cause):
        TrainingOptions("selfloc-paper", settings=read_settings(None, [assignment])).method_settings()


def test_a_job_passes_on_errors_progress_and_the_model_and_cancelling_it_changes_nothing(survey):
    with closing(Job("Training", "try again")) as job:
        with pytest.raises(InputError, match="no labelled"):
            job.run(train_file, survey.path, TrainingOptions("knn"))
        add(survey, stops(GRID))
        before, progress = survey.path.read_bytes(), []
        candidate = job.run(train_file, survey.path, TrainingOptions("knn"), report=progress.append)
        assert [step.done for step in progress] == list(range(1, 9))
        assert model_from_bytes(candidate.model_file).provenance.method == "knn"
        with pytest.raises(InputError, match="Training was cancelled"):
            job.run(train_file, survey.path, TrainingOptions("selfloc-paper"), report=lambda _: job.close())
    assert survey.path.read_bytes() == before


def test_progress_runs_once_from_start_to_end():
    progress = []
    train(TrainingData(from_table(stops(GRID)).scans), TrainingOptions(settings=QUICK["selfloc"]), progress.append)
    shares = [step.share for step in progress if "Compiling" not in step.phase]
    assert shares == sorted(shares)
    assert shares[0] < 0.2
    assert shares[-1] == pytest.approx(1)

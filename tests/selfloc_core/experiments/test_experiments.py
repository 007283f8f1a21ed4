import numpy as np
import pandas as pd
import pytest
from PIL import Image

from selfloc_core.errors import InputError
from selfloc_core.experiments.catalogue import STUDIES, Preset
from selfloc_core.experiments.conditions import LabelUnit, Perturbation, Recipe
from selfloc_core.experiments.model_store import ModelStore
from selfloc_core.experiments.runner import Experiment, run_experiment
from selfloc_core.experiments.studies import StudyDesigns
from selfloc_core.survey.storing import add_scans
from selfloc_core.tables.scan_table import from_table, to_table
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.training_data import TrainingData
from tests.sites import GRID, QUICK, stops

SCANS = from_table(pd.concat([stops(GRID, device=phone, name=phone) for phone in "AB"])).scans


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize("preset", Preset)
def test_each_study_has_distinct_conditions_with_valid_settings(name, preset):
    conditions = list(getattr(StudyDesigns(SCANS, SCANS, preset, {}), name)())
    assert len({(condition.series, condition.value) for condition in conditions}) == len(conditions) > 2
    trials = {(c.series, str(c.recipe.options.method_settings()), str(c.recipe), c.perturbation) for c in conditions}
    assert len(trials) == len(conditions)


def test_labels_are_withheld_by_whole_points_or_by_scans():
    by_points, by_scans = (Recipe(TrainingOptions(), 0.25, unit).training_scans(SCANS) for unit in LabelUnit)
    assert len(by_points) == len(by_scans) == len(SCANS)
    assert by_points.labelled.mean() == by_scans.labelled.mean() == 0.25
    assert len(by_points.rows[["x", "y"]].dropna().drop_duplicates()) == 6
    assert len(by_scans.rows[["x", "y"]].dropna().drop_duplicates()) > 20


def test_coarse_cells_move_labels_to_their_centres():
    assert set(Recipe(TrainingOptions(), cell_m=4).training_scans(SCANS).rows["x"]) == {2, 6, 10}


def test_a_perturbation_removes_aps_per_recording_and_injects_offsets():
    plain, probed = to_table(SCANS), to_table(Perturbation(aps=2, range_offset_m=3).test_scans(SCANS, 0))
    ranges = probed.filter(like="rtt")
    assert set(ranges.notna().groupby(probed["recording"]).any().sum(axis=1)) == {2}
    assert np.nanmax(np.abs(ranges - plain.filter(like="rtt") - 3)) < 1e-9


def test_a_study_writes_its_table_and_figure_and_resumes(survey, tmp_path, forked_jobs):
    add_scans(survey, SCANS)
    tiny = QUICK["selfloc-paper"] | {"epochs": 2}
    experiment = Experiment("modality", tmp_path / "out", seeds=2, workers=2, settings=tiny)
    summary = run_experiment(survey, experiment)
    results = pd.read_csv(tmp_path / "out/modality.csv")
    assert results.groupby("value")["seed"].apply(list).to_dict() == {name: [0, 1] for name in ("both", "rssi", "rtt")}
    assert set(results["labelled_places"]) == {19}
    assert (summary["deviation"] > 0).all()
    assert Image.open(tmp_path / "out/modality.png").width > 600

    lost, *kept = sorted((tmp_path / "out/models").iterdir())
    lost.unlink()
    written = [path.stat().st_mtime_ns for path in kept]
    pd.testing.assert_frame_equal(run_experiment(survey, experiment), summary)
    assert [path.stat().st_mtime_ns for path in kept] == written


def test_the_phone_study_needs_two_phones(survey, tmp_path):
    add_scans(survey, from_table(stops(GRID)).scans)
    with pytest.raises(InputError, match="two phones"):
        run_experiment(survey, Experiment("phones", tmp_path))


def test_an_interruption_ends_the_workers_in_the_middle_of_their_models(tmp_path):
    endless = TrainingOptions("dual-modality", settings={"epochs": 100_000, "patience": 100_000})
    recipes = [Recipe(TrainingOptions("knn")), Recipe(endless)]
    store = ModelStore(tmp_path, TrainingData(SCANS))

    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.train_missing(recipes, 1, interrupt)
    assert list(tmp_path.iterdir()) == [store.path(recipes[0])]

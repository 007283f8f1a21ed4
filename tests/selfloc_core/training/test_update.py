import numpy as np
import pytest

from selfloc_core.errors import InputError
from selfloc_core.positioning.file import model_from_bytes, model_to_bytes
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.drift import ApChanges, detect_changes
from selfloc_core.training.update import update_model
from tests.sites import APS, BETWEEN, GRID, errors_m, shifted, stops, trained, unlabelled

EVERYWHERE = np.random.default_rng(0).uniform(0.5, (11.5, 7.5), (40, 2))
REARRANGED = {ap: xy for ap, xy in APS.items() if ap != "f"} | {"e": (2, 12), "g": (9, 9)}


@pytest.fixture(scope="module")
def model():
    return model_from_bytes(model_to_bytes(trained(stops(GRID))))


def new_scans(aps=APS, **options):
    return from_table(shifted(unlabelled(stops(EVERYWHERE, scans=3, seed=2, aps=aps)), **options)).scans


@pytest.mark.parametrize("offsets", [{}, {"range_m": 3, "level_db": -8}], ids=["same phone", "another phone"])
def test_nothing_is_reported_when_nothing_has_changed(model, offsets):
    assert detect_changes(model, new_scans(**offsets)) == ApChanges((), (), ())


def test_an_update_reports_what_changed_and_learns_it(model):
    update = update_model(model, new_scans(REARRANGED))
    assert update.changes == ApChanges(moved=("e",), vanished=("f",), appeared=("g",))
    only_the_changed = ["recording", "x", "y", "a rtt (m)", "e rtt (m)", "g rtt (m)"]
    test = stops(BETWEEN, seed=1, aps=REARRANGED)[only_the_changed]
    assert errors_m(update.model, test).mean() < 0.7
    assert np.mean(errors_m(model, test) < 0.7) < 0.5
    assert detect_changes(update.model, new_scans(REARRANGED)) == ApChanges((), (), ())


def test_an_ap_has_appeared_even_if_the_survey_had_an_empty_column_for_it():
    model = trained(stops(GRID).assign(**{"g rtt (m)": np.nan, "g rssi (dBm)": np.nan}))
    assert detect_changes(model, new_scans(APS | {"g": (9, 9)})).appeared == ("g",)


def test_an_update_that_scores_worse_is_refused(model):
    noisy = from_table(unlabelled(stops(EVERYWHERE, scans=1, noise_m=0.35))).scans
    update = update_model(model, noisy)
    assert update.error_after_m > update.error_before_m
    assert update.model is None


def test_scans_from_another_site_are_refused(model):
    muddled = dict(zip(APS, [(30, 2), (3, 3), (-15, 9), (4, 25), (20, 20), (1, 0)], strict=True))
    with pytest.raises(InputError, match="do not fit"):
        update_model(model, new_scans(muddled))


def test_a_method_with_no_map_cannot_be_updated():
    with pytest.raises(InputError, match="knn model cannot be updated"):
        update_model(trained(stops(GRID), "knn"), new_scans())


def test_a_second_update_keeps_what_the_first_learned_but_none_of_its_scans(model):
    first = new_scans(REARRANGED).assign(device="Ada's phone", time=1.7e9 + np.arange(120) // 3 * 60)
    model_file = model_to_bytes(update_model(model, first).model)
    kept = model_from_bytes(model_file).replay
    assert b"Ada" not in model_file
    assert kept.rows["time"].isna().all()
    assert not np.isin(kept.readings["range_m"], first.readings["range_m"]).any()

    in_one_corner = from_table(unlabelled(stops(GRID[:3], scans=3, seed=3, aps=REARRANGED))).scans
    second = update_model(model_from_bytes(model_file), in_one_corner).model
    test = stops(BETWEEN, seed=1, aps=REARRANGED)[["recording", "x", "y", "a rtt (m)", "e rtt (m)", "g rtt (m)"]]
    assert errors_m(second, test).mean() < 0.7

import numpy as np
import pandas as pd
import pytest

from selfloc_core.errors import InputError
from selfloc_core.evaluation.evaluate import Basis, evaluate
from selfloc_core.positioning.features.site import PinnedAp
from selfloc_core.positioning.file import model_from_bytes, model_to_bytes
from selfloc_core.positioning.radio_map.range_model import fit_checked
from selfloc_core.survey.survey import Pin
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.update import update_model
from tests.sites import APS, BETWEEN, GRID, HALL, errors_m, stops, trained, unlabelled, walk

PINS = {ap: Pin("", xy) for ap, xy in APS.items()}
OFFSETS_M = dict(zip(APS, [2.0, 3.1, 1.2, 2.6, 1.5, 3.4], strict=True))
LAP = [(1, 1), (11, 1), (11, 7), (1, 7), (1, 3), (9, 4)]


def with_offsets(table):
    return table.assign(**{f"{ap} rtt (m)": table[f"{ap} rtt (m)"] + offset for ap, offset in OFFSETS_M.items()})


WALK, TEST = with_offsets(unlabelled(walk(LAP, noise_m=0.4))), with_offsets(stops(BETWEEN, seed=1, noise_m=0.4))


@pytest.mark.parametrize(("method", "area"), [("selfloc", HALL), ("radio-map", None)])
def test_pins_and_one_walk_give_a_model_whose_error_is_said_to_be_predicted(survey, method, area):
    model = model_from_bytes(model_to_bytes(trained(WALK, method, area, PINS)))
    errors = errors_m(model, TEST)
    assert errors.mean() < (0.5 if area else 0.8)
    assert np.mean(errors <= model.locate(TEST)["radius"]) > 0.85
    evaluation = evaluate(model, survey)
    assert (evaluation.basis, evaluation.misplaced_pins) == (Basis.PREDICTED, {})
    assert np.isfinite(model.held_out.radius_m).all()  # every made-up scan counts toward the prediction
    assert not evaluation.other_phones
    assert len(model.replay) == 0  # the walk is somebody's track


@pytest.mark.parametrize("table", [WALK, with_offsets(stops(GRID, noise_m=0.4))], ids=["no labels", "labels"])
def test_a_misplaced_pin_is_named_and_bends_nothing(table):
    model = trained(table, pins=PINS | {"c": Pin("", (4, 9))})
    assert model.method.misplaced_pins() == {"c": pytest.approx(8, abs=1.5)}
    assert errors_m(model, TEST).mean() < 0.5


@pytest.mark.parametrize("points", [1, 4])
def test_labels_join_the_same_model(points):
    labelled = with_offsets(stops(GRID[::6][:points], noise_m=0.4))
    model = trained(pd.concat([WALK, labelled], ignore_index=True), pins=PINS)
    assert model.provenance.measured == (points >= 3)
    assert errors_m(model, TEST).mean() < 0.5


def test_a_pinned_floor_stays_when_another_gets_labels():
    upstairs = {f"up {ap}": xy for ap, xy in APS.items()}
    table = pd.concat([stops(GRID[::3], floor="1"), unlabelled(walk(LAP, aps=upstairs))], ignore_index=True)
    model = trained(table, area=None, pins={ap: Pin("2", xy) for ap, xy in upstairs.items()})
    test = stops(BETWEEN, aps=upstairs)
    assert set(model.locate(test)["floor"]) == {"2"}
    assert errors_m(model, test).mean() < 1
    assert set(model.held_out.true_floor) == {0}


def test_a_model_from_pins_can_be_updated():
    result = update_model(trained(WALK, pins=PINS), from_table(WALK.drop(columns=["f rtt (m)", "f rssi (dBm)"])).scans)
    assert result.changes.vanished == ("f",)


def test_too_short_a_walk_is_refused_without_asking_for_labels():
    with pytest.raises(InputError, match="walk the whole floor"):
        trained(with_offsets(unlabelled(walk([(4.5, 3), (5.5, 3)], period_s=0.1))), pins=PINS)


def test_two_pins_are_not_enough():
    with pytest.raises(InputError, match="or pin 3 APs"):
        trained(WALK, pins={ap: PINS[ap] for ap in "ab"})


def test_a_pin_on_the_wrong_side_of_a_short_walk_is_not_explained_by_a_negative_slope():
    xy_m = np.random.default_rng(0).uniform((4, -1), (9, 1), (200, 2))
    ranges_m = 1.1 * np.hypot(np.linalg.norm(xy_m, axis=1), 1.3)
    assert not fit_checked(xy_m, ranges_m, PinnedAp(0, (13.0, 0.0), None)).pinned
    assert fit_checked(xy_m, ranges_m, PinnedAp(0, (0.0, 0.0), None)).pinned

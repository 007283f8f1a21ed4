import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern

from selfloc_core.positioning.radio_map.gaussian_process import ChannelResiduals, Kernel, predict
from selfloc_core.survey.survey import Pin
from tests.sites import APS, BETWEEN, GRID, errors_m, shifted, stops, trained, unlabelled

TEST = stops(BETWEEN, seed=1)


def fitted_positions(model):
    range_models = model.method.filter.map.range_models
    return {
        ap: np.add((range_model.x_m, range_model.y_m), model.site.origin_of(0))
        for (_, ap), range_model in range_models.items()
    }


def test_aps_are_found_despite_a_blocked_path():
    survey = stops(GRID)
    survey.loc[survey["x"] == 11, "a rtt (m)"] += 6
    for ap, position in fitted_positions(trained(survey)).items():
        assert position == pytest.approx(APS[ap], abs=1.0), ap


def test_a_pinned_ap_stays_where_it_is():
    assert fitted_positions(trained(stops(GRID), pins={"e": Pin("", (7.25, 4.5))}))["e"].tolist() == [7.25, 4.5]


def test_the_field_is_a_gaussian_process():
    known, asked = np.linspace(0, 9, 10)[:, None], np.array([[2.5], [30.0]])
    values, kernel = 0.3 * np.sin(known[:, 0]), Kernel(0.6, 2.0, 0.4)
    residuals = ChannelResiduals(values, known, known, np.ones(10))
    mean, variance = predict(residuals, kernel, kernel.covariance(np.abs(known - asked.T)), asked)
    same_kernel = ConstantKernel(0.36) * Matern(2.0, nu=1.5) + DotProduct(0, "fixed")
    reference = GaussianProcessRegressor(same_kernel, alpha=0.16, optimizer=None)
    expected, deviation = reference.fit(known, values).predict(asked, return_std=True)
    assert mean == pytest.approx(expected, abs=1e-6)
    assert variance[1] / variance[0] == pytest.approx((deviation[1] ** 2 + 0.16) / (deviation[0] ** 2 + 0.16))


def test_residuals_learn_what_geometry_cannot():
    def behind_a_wall(table):
        return table.assign(
            **{f"{ap} rtt (m)": table[f"{ap} rtt (m)"] + 1.5 * np.sin(table["x"] / 1.5) for ap in "ade"}
        )

    with_them, without = (trained(behind_a_wall(stops(GRID)), settings={"residuals": on}) for on in (True, False))
    assert errors_m(with_them, behind_a_wall(TEST)).mean() < 0.6 * errors_m(without, behind_a_wall(TEST)).mean()


def test_unlabelled_scans_improve_a_map_of_four_points():
    labelled = stops(GRID[[0, 7, 14, 21]], scans=1, noise_m=0.8)
    survey = pd.concat([labelled, unlabelled(stops(GRID, name="free"))], ignore_index=True)
    with_them, without = (trained(survey, settings={"unlabelled": on}) for on in (True, False))
    assert errors_m(with_them, TEST).mean() < errors_m(without, TEST).mean()


@pytest.mark.parametrize("offset_m", [-7, 15, 2400])
def test_any_constant_offset_of_the_ranges_is_learned(offset_m):
    assert errors_m(trained(shifted(stops(GRID), offset_m)), shifted(TEST, offset_m)).mean() < 0.4


@pytest.mark.parametrize("long_ones_points", [GRID, GRID[12:]], ids=["together", "each in its own half"])
def test_each_phones_offsets_are_learned(long_ones_points):
    plain = stops(GRID if len(long_ones_points) == len(GRID) else GRID[:12], device="plain")
    long = shifted(stops(long_ones_points, name="other", device="long"), 2, -6)
    model = trained(pd.concat([plain, long], ignore_index=True))
    offsets = dict(zip(model.site.phones, model.method.phone_offsets, strict=False))
    assert offsets["long"][0] - offsets["plain"][0] == pytest.approx(2, abs=0.6)
    assert offsets["long"][1] - offsets["plain"][1] == pytest.approx(-6, abs=2)
    assert errors_m(model, shifted(TEST, 2, -6).assign(device="long")).mean() < 0.4


def test_aps_whose_values_never_change_do_no_harm():
    def with_stuck_aps(table):
        return table[["recording", "x", "y", *(f"{ap} rtt (m)" for ap in APS)]].assign(**{"stuck rssi (dBm)": -70.0})

    survey = with_stuck_aps(stops(np.random.default_rng(0).uniform(0, (12, 8), (90, 2)), scans=1))
    assert errors_m(trained(survey), with_stuck_aps(TEST)).mean() < 0.4

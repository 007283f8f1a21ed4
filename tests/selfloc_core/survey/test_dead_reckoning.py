import numpy as np
import pytest

from selfloc_core.survey.dead_reckoning import dead_reckon
from tests.motion import walking

# Round three sides of a block, with a pause at the first corner.
ROUTE = np.array([(0, 0, 0), (8, 10, 0), (14, 10, 0), (24, 10, 12), (32, 0, 12)], float)
TIMES_S = np.arange(33.0)


def errors_m(motions, route=ROUTE, tapped=(0, -1), times_s=TIMES_S):
    taps = route[list(tapped)]
    true_m = np.column_stack([np.interp(times_s, route[:, 0], axis) for axis in route.T[1:]])
    return np.linalg.norm(dead_reckon(taps[:, 0], taps[:, 1:], motions, times_s) - true_m, axis=1)


@pytest.mark.parametrize("north_deg", [0, 77, -160])
@pytest.mark.parametrize("rate_hz", [20, 200])
def test_turns_and_pauses_need_no_waypoint(north_deg, rate_hz):
    assert errors_m([]).max() > 10
    assert errors_m([walking(ROUTE, north_deg, rate_hz)]).max() < 1.5


def test_a_leg_goes_by_the_first_phone_whose_samples_cover_it():
    samples = walking(ROUTE)
    np.testing.assert_array_equal(errors_m([samples[:800]]), errors_m([]))
    np.testing.assert_array_equal(errors_m([samples[:800], samples]), errors_m([samples]))


def test_with_a_useless_heading_a_straight_leg_still_has_its_pause():
    route = np.array([(0, 0, 0), (8, 10, 0), (24, 10, 0), (32, 20, 0)], float)
    samples = walking(route)
    samples["qz"] = np.sin(np.random.default_rng(0).uniform(-np.pi, np.pi, len(samples)) / 2)
    assert errors_m([samples], route).max() < 1 < 4 < errors_m([], route).max()


@pytest.mark.parametrize("shaking", [0, 3])
def test_a_trolley_goes_by_time_whether_it_rattles_or_not(shaking):
    route = np.array([(0, 0, 0), (32, 4, 0)], float)
    samples = walking(route)
    samples["az"] = 9.81 + shaking * np.sin(15 * samples["time"]) * (samples["time"] < 20)
    assert errors_m([samples], route).max() < 1e-9


def test_a_loop_is_unlabelled_until_another_leg_tells_where_north_is():
    route = np.array([(0, 0, 0), (12, 15, 0), (24, 0, 0), (32, 0, 10)], float)
    samples = walking(route, 40)
    assert np.isnan(errors_m([samples], route, (0, 2))[1:24]).all()
    assert errors_m([samples], route, (0, 2, 3)).max() < 2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfloc_core.positioning.features.steps import Odometer, detect_steps, odometry
from tests.motion import STRIDE_M, turned, walking

ROUTE = [(0, 0, 0), (10, 14, 0), (20, 14, 14)]
SAMPLES = walking(ROUTE)


@pytest.mark.parametrize("rate_hz", [20, 50, 200])
def test_each_step_is_found_at_any_rate_and_points_the_way(rate_hz):
    steps = detect_steps(walking(ROUTE, rate_hz=rate_hz))
    assert len(steps) == pytest.approx(28 / STRIDE_M, abs=1)
    assert steps["direction"][[5, -5]] == pytest.approx([1, 1j], abs=1e-3)


def test_steps_of_one_swing_are_shorter_when_quick_or_in_a_turn():
    def typical_length(route):
        return np.median(detect_steps(walking(route))["length"])

    angles = np.linspace(0, 14, 200)  # round a circle of 1 m
    turning = np.column_stack([angles / 1.4, np.cos(angles), np.sin(angles)])
    straight = typical_length([(0, 0, 0), (10, 14, 0)])
    assert typical_length([(0, 0, 0), (13, 14, 0)]) > 1.2 * straight > 2 * typical_length(turning)


def test_odometry_uses_nothing_later_than_its_own_time():
    for time_s in np.random.default_rng(0).uniform(0, 20, 30):
        so_far, whole = (
            odometry(detect_steps(part), np.array([time_s])) for part in (SAMPLES[SAMPLES["time"] <= time_s], SAMPLES)
        )
        np.testing.assert_allclose(so_far, whole)


@given(st.lists(st.integers(0, len(SAMPLES)), max_size=30))
def test_samples_in_any_pieces_and_with_repeats_give_the_same_odometry(cuts):
    odometer = Odometer()
    for piece in np.split(SAMPLES, sorted(cuts)):
        odometer.add(piece)
        odometer.add(piece)
    np.testing.assert_allclose(odometer.at(20), odometry(detect_steps(SAMPLES), np.array([20]))[0], atol=1e-9)


def test_steps_tell_nothing_on_wheels_in_a_pocket_or_with_a_wild_heading():
    on_wheels, in_a_pocket, wild = SAMPLES.copy(), SAMPLES.copy(), SAMPLES.copy()
    on_wheels["az"][200:] = 9.81
    in_a_pocket["qx"], in_a_pocket["qz"] = np.sin(np.pi / 4), 0
    wild["qz"] = np.sin(np.random.default_rng(0).uniform(-np.pi, np.pi, len(wild)) / 2)
    times_s = np.array([9.0, 15, 19])
    assert np.isfinite(odometry(detect_steps(SAMPLES), times_s)).all()
    for samples in (on_wheels, in_a_pocket, wild):
        assert np.isnan(odometry(detect_steps(samples), times_s)).all()


def test_steps_tell_nothing_while_the_heading_wanders_and_count_again_once_it_settles():
    samples = walking([(0, 0, 0), (80, 112, 0)])
    wandering = np.cumsum(np.random.default_rng(0).normal(0, 0.2, len(samples)) * (samples["time"] < 50))
    assert np.isnan(odometry(detect_steps(turned(samples, wandering)), np.arange(25.0, 50))).all()
    assert np.isfinite(odometry(detect_steps(turned(samples, wandering)), np.arange(72.0, 80))).all()


def test_steps_count_with_a_swaying_hand_and_a_corner_every_ten_metres():
    samples = walking([(7 * n, 10 * ((n + 1) // 2), 10 * (n // 2)) for n in range(10)])
    sway = np.radians(25) * np.sin(np.pi * samples["time"] * 10 / 7 / STRIDE_M)
    assert np.isfinite(odometry(detect_steps(turned(samples, sway)), np.arange(3.0, 60))).all()


def test_a_gap_in_the_samples_is_not_taken_for_standing_still():
    samples, times_s = SAMPLES[(SAMPLES["time"] < 5) | (SAMPLES["time"] > 12)], np.array([4.0, 15, 17, 19])
    recorded = odometry(detect_steps(samples), times_s)
    assert np.isnan(recorded[:, 2]).tolist() == [False, True, False, False]

    odometer, live = Odometer(), []
    for time_s, last_scan_s in zip(times_s, [np.nan, *times_s], strict=False):
        odometer.add(samples[samples["time"] <= time_s])
        live.append(odometer.at(time_s, last_scan_s))
    np.testing.assert_allclose(live, recorded, atol=1e-9)

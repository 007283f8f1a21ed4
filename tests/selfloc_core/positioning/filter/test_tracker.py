from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely

from selfloc_core.positioning.features.estimates import TrackState
from selfloc_core.positioning.features.stream import Stream
from selfloc_core.positioning.filter.belief import Posterior
from selfloc_core.positioning.filter.compiling import compiled
from selfloc_core.positioning.filter.motion_model import Control, anywhere, marginals, motion_model_on, propagate
from selfloc_core.positioning.filter.parameters import Parameters, Weights
from selfloc_core.positioning.filter.trend import no_trend
from selfloc_core.positioning.methods.fusion_weights import ValidationSample, choose_weights
from selfloc_core.positioning.methods.neural.folding import folded
from selfloc_core.positioning.methods.neural.student import StudentNetwork, StudentSettings
from selfloc_core.tables.scan_table import from_table
from tests.sites import APS, BETWEEN, GRID, HALL, errors_m, scans_at, shifted, stops, trained, walk

LAP = [(1, 1), (11, 1), (11, 7), (1, 7), (1, 1)]
WALL = shapely.box(5.95, 0, 6.05, 8)
compiled_propagate = compiled(propagate)


@pytest.fixture(scope="module")
def model():
    return trained(stops(GRID, scans=1, noise_m=0.6))


def test_following_a_walk_beats_fixing_each_scan_alone(model):
    table = walk(LAP, noise_m=0.8)
    alone = trained(stops(GRID, scans=1, noise_m=0.6), settings={"tracking": False})
    assert errors_m(model, table).mean() < 0.8 * errors_m(alone, table).mean()


def test_the_radius_holds_about_nine_in_ten(model):
    table = stops(np.random.default_rng(0).uniform(0.5, (11.5, 7.5), (300, 2)), scans=1, noise_m=0.6)
    assert 0.8 < np.mean(errors_m(model, table) <= model.locate(table)["radius"]) < 0.98


def test_the_radius_grows_when_fewer_aps_answer(model):
    table = stops(BETWEEN, scans=1)
    assert (model.locate(table[["recording", "e rtt (m)"]])["radius"] > 2 * model.locate(table)["radius"]).mean() > 0.8


@pytest.mark.parametrize(("pause_s", "scans_needed"), [(0.4, 3), (60, 1)])
def test_it_recovers_from_a_jump_or_a_gap(model, pause_s, scans_needed):
    times = np.r_[np.arange(20) * 0.4, 7.6 + pause_s + np.arange(scans_needed) * 0.4]
    table = scans_at([(1, 1)] * 20 + [(11, 7)] * scans_needed, recording="jump", time=times)
    assert errors_m(model, table)[-1] < 1


def test_a_standing_phone_does_not_grow_ever_surer(model):
    radius = model.locate(scans_at([(4, 4)] * 200, recording="still", time=np.arange(200) * 0.2))["radius"]
    assert radius.iloc[-1] > 0.7 * radius.iloc[0]


def test_a_new_phones_offsets_are_learned_on_the_way(model):
    table = walk(LAP, noise_m=0.4)
    assert errors_m(model, shifted(table, 3, -8))[20:].mean() < 1.25 * errors_m(model, table)[20:].mean()


def test_scans_from_somewhere_else_get_no_confident_fix(model):
    off_site = dict(zip(APS, [(30, 2), (3, 3), (-15, 9), (4, 25), (20, 20), (1, 0)], strict=True))
    fixes = model.locate(stops(BETWEEN, aps=off_site))
    assert set(fixes["status"]) == {"off_site"}
    assert fixes[["x", "y", "radius", "floor"]].isna().all(axis=None)
    assert (model.locate(stops(BETWEEN))["radius"] < 2).all()


def test_no_fix_lies_inside_a_wall():
    area = HALL.difference(shapely.box(5, 2, 7, 6))
    fixes = trained(stops(GRID), area=area).locate(pd.concat([walk([(1, 4), (11, 4)]), stops([(6, 4)])]))
    located = fixes[fixes["status"] == "ok"]
    assert len(located) > len(fixes) / 2
    assert shapely.distance(area, shapely.points(located[["x", "y"]])).max() < 1e-6


def spread_after(area, *seconds):
    """The chance beyond x = 6 m, and the mean distance walked."""
    model = trained(stops(GRID, scans=1), area=area)
    grid_filter = model.method.filter
    pyramid, motion = (
        grid_filter.pyramid,
        motion_model_on(grid_filter.map.grid, model.site.areas, grid_filter.step_factors, Parameters()),
    )
    cells = pyramid.cells.xy_m.T + model.site.origin_of(0)
    away_m = np.hypot(*(cells - (5.5, 4.1)).T)
    start = Posterior(np.argsort(away_m)[:1].astype(np.uint32), np.ones(1, np.float32))
    for elapsed_s in seconds:
        belief = marginals(
            pyramid,
            compiled_propagate(
                pyramid, motion, anywhere(), start, Control(elapsed_s, 0j, 0j, np.nan, no_trend(), 1.0), Parameters()
            ),
        )[0]
        assert belief.sum() == pytest.approx(1, abs=0.01)
        yield belief[cells[:, 0] > 6].sum(), belief @ away_m


def test_belief_spreads_with_time_but_not_through_a_thin_wall():
    (_, after_one_m), (beyond, _), (_, after_three_m) = spread_after(HALL, 1.0, 2.0, 3.0)
    assert 0.5 < after_one_m < 1.2 < after_three_m < 3.5
    assert beyond > 0.1
    [(beyond_wall, _)] = spread_after(HALL.difference(WALL), 2.0)
    assert beyond_wall < 0.002


def test_steps_that_graze_the_wall_of_a_corridor_carry_the_belief_along_it():
    model = trained(stops([(x, 4.1) for x in range(1, 12)], scans=1), area=shapely.box(0, 3.9, 12, 4.3))
    grid_filter = model.method.filter
    motion, pyramid = grid_filter.moving.motion._replace(step_factors=np.ones(1, complex)), grid_filter.pyramid
    along_m = pyramid.cells.xy_m[0] + model.site.origin_of(0)[0]
    start = Posterior(np.argsort(np.abs(along_m - 4))[:1].astype(np.uint32), np.ones(1, np.float32))
    control = Control(2.0, 0j, 3 + 1.5j, 3.4, no_trend(), 1.0)
    belief = marginals(pyramid, compiled_propagate(pyramid, motion, anywhere(), start, control, Parameters()))[0]
    assert belief @ along_m - 4 == pytest.approx(3, abs=0.3)


def test_many_steps_shorter_than_a_cell_add_up_and_do_not_blur_the_belief(model):
    parameters = Parameters(steps_m2_per_m=0.0, resting_m2_per_s=0.0, heading_bias_sd_deg=0.0, stride_sd=0.0)
    parameters = parameters._replace(wrong_heading_odds=1e-9, useless_steps_odds=1e-9, jump_per_s=1e-9)
    grid_filter, pyramid = model.method.filter, model.method.filter.pyramid
    motion = motion_model_on(grid_filter.map.grid, model.site.areas, np.ones(1), parameters)
    cells_m, step_m = (1, 1j) @ pyramid.cells.xy_m, pyramid.cells.pitch_m * (0.4 + 0.3j)
    start = np.argsort(np.abs(cells_m))[:1].astype(np.uint32)
    prediction, posterior = anywhere(), Posterior(start, np.ones(1, np.float32))
    for step in range(30):
        control = Control(0.1, step * step_m, (step + 1) * step_m, abs(step_m), no_trend(), 1.0)
        prediction = compiled_propagate(pyramid, motion, prediction, posterior, control, parameters)
        totals = prediction.probabilities.sum(axis=0)
        posterior = Posterior(prediction.cells[totals > 1e-4], totals[totals > 1e-4])
    missed_m = np.abs(cells_m[posterior.cells] - cells_m[start] - 30 * step_m)
    assert posterior.probabilities @ missed_m < pyramid.cells.pitch_m


def test_a_measurement_model_that_misleads_at_held_out_places_loses_weight():
    rng, cells = np.random.default_rng(0), np.arange(30)
    silent = np.zeros(30)
    samples = [
        ValidationSample(np.array([-cells, silent, silent, -abs(cells - rng.integers(30)), silent], float), silent)
        for _ in range(100)
    ]
    chosen = choose_weights(samples, Weights())
    assert chosen.ranges > 2 * Weights().ranges
    assert chosen.network < Weights().network
    assert chosen.rssi == pytest.approx(Weights().rssi)


def test_ruling_out_blocks_leaves_the_fixes_as_they_were():
    model, path = trained(stops(GRID, noise_m=0.5)), walk([(1, 1), (11, 1), (11, 7), (2, 6)], noise_m=0.5)
    path = pd.concat([path, shifted(path, range_m=2).assign(recording="with an offset")], ignore_index=True)
    quick = model.locate(path)
    model.method.filter = replace(model.method.filter, parameters=Parameters(min_block_log_odds=-np.inf))
    thorough = model.locate(path)
    assert not quick.equals(thorough)
    assert np.hypot(quick["x"] - thorough["x"], quick["y"] - thorough["y"]).max() < 0.05


def located_with_a_network_that_says(model, table, xy_m, per_m):
    network = StudentNetwork(model.site, StudentSettings()).network
    network.regressor[-1].fit(model.site.targets_at("", np.array([xy_m])))  # with no spread, it always says this
    stream = Stream.of(from_table(table).scans, model.site)[0]
    estimates = model.method.filter.locate(stream, np.arange(len(stream)), TrackState(), folded(network, per_m))
    return estimates.targets[:, :2] + model.site.origin_of(0)


def test_a_network_counts_at_rest_but_not_on_a_ranged_walk_or_without_the_ranges_that_it_learned_from(model):
    def moved_m(table):
        with_it, without = (located_with_a_network_that_says(model, table, (6, 8), per_m) for per_m in (2.0, 0.0))
        return np.median(np.hypot(*(with_it - without).T))

    path = walk([(1, 1), (11, 7)])
    assert moved_m(path) < 0.006
    assert moved_m(path.drop(columns=path.filter(like="rtt").columns)) == 0
    assert moved_m(stops([(4, 4)], time=np.arange(8) * 0.3, noise_m=0.02)) > 0.04


def test_a_network_that_an_offset_has_misled_does_not_hide_that_offset():
    fixes_m = located_with_a_network_that_says(trained(stops(GRID)), shifted(stops([(4, 4)]), range_m=3), (9, 7), 10.0)
    assert np.hypot(*(fixes_m[-1] - (4, 4))) < 0.5

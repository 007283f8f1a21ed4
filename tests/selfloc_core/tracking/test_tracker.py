import numpy as np
import pandas as pd
import pytest
import shapely

from floorplans.grid import Grid
from selfloc_core.methods.method import Memory
from selfloc_core.model.stream import Stream
from selfloc_core.radio.ground import Ground
from selfloc_core.radio.likelihood import Weights
from selfloc_core.tables.scan_table import from_table
from selfloc_core.tracking.motion import Motion
from selfloc_core.tracking.weighing import Trial, choose_weights
from tests.sites import APS, BETWEEN, GRID, HALL, errors_m, scans_at, shifted, stops, trained, walk

LAP = [(1, 1), (11, 1), (11, 7), (1, 7), (1, 1)]
WALL = shapely.box(5.95, 0, 6.05, 8)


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
    elsewhere = dict(zip(APS, [(30, 2), (3, 3), (-15, 9), (4, 25), (20, 20), (1, 0)], strict=True))
    assert (model.locate(stops(BETWEEN, aps=elsewhere))["radius"] > 10).all()
    assert (model.locate(stops(BETWEEN))["radius"] < 2).all()


def test_no_fix_lies_inside_a_wall():
    area = HALL.difference(shapely.box(5, 2, 7, 6))
    fixes = trained(stops(GRID), area=area).locate(pd.concat([walk([(1, 4), (11, 4)]), stops([(6, 4)])]))
    assert shapely.distance(area, shapely.points(fixes[["x", "y"]])).max() < 1e-6


def spread_after(area, seconds):
    cells = Grid(0.2, (0.1, 0.1)).cells(area).xy_m.astype(np.float32)
    motion = Motion(Ground(cells, np.zeros(len(cells), int), np.zeros(len(cells)), 0.2), [area])
    at_first = motion.narrowed(motion.start, np.flatnonzero(np.hypot(*(cells - (5.5, 4.1)).T) < 0.05), np.ones(1))
    belief = motion.by_cell(motion.advance(at_first, seconds))
    return belief[cells[:, 0] > 6].sum(), belief @ np.hypot(*(cells - (5.5, 4.1)).T)


def test_belief_spreads_with_time_but_not_through_a_thin_wall():
    assert 0.5 < spread_after(HALL, 1)[1] < 1.2 < spread_after(HALL, 3)[1] < 3.5
    assert spread_after(HALL, 2)[0] > 0.1
    assert spread_after(HALL.difference(WALL), 2)[0] < 0.002


def test_evidence_that_misleads_at_held_out_places_loses_weight():
    rng, cells = np.random.default_rng(0), np.arange(30)
    truths = rng.integers(30, size=100)
    evidence = [[-abs(cells - true), 0 * cells, 0 * cells, -abs(cells - rng.integers(30))] for true in truths]
    trials = [Trial(np.array(kinds, float), np.zeros(30), true) for kinds, true in zip(evidence, truths, strict=True)]
    chosen = choose_weights(trials, Weights())
    assert chosen.ranges > 2 * Weights().ranges
    assert chosen.network < Weights().network
    assert chosen.levels == pytest.approx(Weights().levels)


def test_ruling_out_blocks_leaves_the_fixes_as_they_were(monkeypatch):
    model, path = trained(stops(GRID, noise_m=0.5)), walk([(1, 1), (11, 1), (11, 7), (2, 6)], noise_m=0.5)
    path = pd.concat([path, shifted(path, range_m=2).assign(recording="with an offset")], ignore_index=True)
    quick = model.locate(path)
    monkeypatch.setattr("selfloc_core.tracking.follower._LEAST_BLOCK_LOG_ODDS", -np.inf)
    thorough = model.locate(path)
    assert not quick.equals(thorough)
    assert np.hypot(quick["x"] - thorough["x"], quick["y"] - thorough["y"]).max() < 0.05


def test_a_network_is_heeded_at_rest_but_not_on_a_ranged_walk():
    model = trained(stops(GRID))

    def heeded(table):
        stream, asked = Stream.of(from_table(table).scans, model.site)[0], set()

        def hints(stream, rows):
            return [lambda ground, cells, row=row: asked.add(row) or np.zeros(len(cells)) for row in rows]

        model.method.locator.follow(stream, np.arange(len(stream)), Memory(), hints)
        return len(asked) / len(stream)

    path = walk([(1, 1), (11, 7)])
    assert heeded(path) < 0.2
    assert heeded(path.drop(columns=path.filter(like="rtt").columns)) == 1
    assert heeded(stops([(4, 4)], time=np.arange(8) * 0.3, noise_m=0.02)) == 1


def test_a_network_that_an_offset_has_misled_does_not_hide_that_offset():
    model, truth_m = trained(stops(GRID)), np.array([4.0, 4.0])
    stream = Stream.of(from_table(shifted(stops([truth_m]), range_m=3)).scans, model.site)[0]

    def misled(ground, cells):
        return -10 * ground.distances_m(cells, np.array([9.0, 7.0]) - model.site.origin_m)

    estimates = model.method.locator.follow(stream, np.arange(len(stream)), Memory(), lambda _, rows: [misled] * 8)
    assert np.hypot(*(estimates.targets[-1, :2] + model.site.origin_m - truth_m)) < 0.5

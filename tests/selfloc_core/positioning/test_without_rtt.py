"""A made-up mall: many BSSIDs, no RTT, a survey of walks, and a plan that is not drawn with north up."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
import torch
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from selfloc_core.common.progress import Run
from selfloc_core.errors import InputError
from selfloc_core.exchange.onnx_model.running import OnnxModel
from selfloc_core.live.recorder import ReceivedMotion, ReceivedScan
from selfloc_core.live.service import LiveService, Trackers
from selfloc_core.planning.advice import expected_errors_m
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.stream import Lacking
from selfloc_core.positioning.file import model_from_bytes, model_to_bytes
from selfloc_core.positioning.filter.compiling import compiled
from selfloc_core.positioning.filter.parameters import Parameters
from selfloc_core.positioning.filter.rescoring import MAX_WITH_TIES, corrections_for, features_of
from selfloc_core.positioning.filter.rssi_match import Heard, WifiScans, match_knots
from selfloc_core.positioning.filter.trend import Trend, trend_of, weigh_by_trend
from selfloc_core.positioning.methods.radio_map import MapSettings, RadioMapMethod
from selfloc_core.positioning.radio_map.phone_offsets import levelled_strengths
from selfloc_core.positioning.radio_map.radio_positions import fit_positions, peaks
from selfloc_core.positioning.radio_map.stride import fit_step_factors
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.drift import detect_changes
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData
from tests.benchmarks import rescorer
from tests.motion import scrambled, turned, walking
from tests.selfloc_core.exchange.test_onnx import assert_same_fixes, exported

AREA, NORTH_DEG, RADIOS = shapely.box(0, 0, 80, 50), 70, 60
APS = np.random.default_rng(0).uniform(0, (80, 50), (RADIOS, 2))


def walks(count, seed):
    """A scan every 2 s. Each radio has two BSSIDs, and each walk has errors of its own that last a while."""
    rng, tables, motion = np.random.default_rng(seed), [], {}
    for number in range(count):
        corners = rng.uniform(2, (78, 48), (3, 2))
        passed_s = np.r_[0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T))] / 1.3
        times_s = np.arange(1, passed_s[-1], 2)
        xy = np.column_stack([np.interp(times_s, passed_s, axis) for axis in corners.T])
        noise = pd.DataFrame(rng.normal(0, 14, (len(xy) + 8, RADIOS))).ewm(alpha=0.3).mean().to_numpy()[8:]
        rssi = np.round(-40 - 30 * np.log10(1 + np.linalg.norm(xy[:, None] - APS, axis=2)) + noise)
        columns = {f"r{radio}{twin} rssi (dBm)": rssi[:, radio] for radio in range(RADIOS) for twin in "ab"}
        table = pd.DataFrame(columns).where(lambda heard: heard > -85)
        labels = {"recording": f"{seed}-{number}", "time": times_s, "x": xy[:, 0], "y": xy[:, 1]}
        tables.append(pd.concat([pd.DataFrame(labels), table], axis=1))
        motion[f"{seed}-{number}", ""] = walking(np.column_stack([passed_s, corners]), NORTH_DEG)
    return pd.concat(tables, ignore_index=True), motion


TEST, MOTION = walks(8, seed=2)


def scans_of(table, motion):
    return replace(from_table(table).scans, motion=motion)


@pytest.fixture(scope="module")
def model():
    table, motion = walks(14, seed=1)
    table = table.copy()
    table.loc[5, "passer-by rssi (dBm)"] = -50
    trained = train(TrainingData(scans_of(table, motion), {"": AREA}), TrainingOptions())
    return model_from_bytes(model_to_bytes(trained))


def errors_m(model, motion, **options):
    fixes = model.locate_scans(scans_of(TEST, motion), **options)
    return np.hypot(fixes["x"] - TEST["x"], fixes["y"] - TEST["y"])


def test_the_bssids_of_a_radio_share_a_column_and_a_passer_by_has_none(model):
    assert sorted(model.site.radios.bssids) == sorted((f"r{radio}a", f"r{radio}b") for radio in range(RADIOS))
    assert len(model.site.channels) == 0


def test_north_is_learned_from_the_walks(model):
    assert np.degrees(np.angle(model.method.filter.step_factors[0])) == pytest.approx(NORTH_DEG, abs=2)


def test_steps_help_and_hindsight_helps_more(model):
    without_m, with_m = errors_m(model, {}).mean(), errors_m(model, MOTION).mean()
    assert with_m < 0.85 * without_m < 5
    assert errors_m(model, MOTION, smooth=True).mean() < 0.9 * with_m


@pytest.mark.parametrize(("lacking", "motion"), [(Lacking.NOTHING, MOTION), (Lacking.MOTION, {})])
def test_the_reported_error_and_radius_hold_on_other_walks(model, lacking, motion):
    errors = errors_m(model, motion)
    assert 0.8 < model.validation[lacking].errors_m.mean() / errors.mean() < 1.6
    assert np.mean(errors <= model.locate_scans(scans_of(TEST, motion))["radius"]) > 0.8


@pytest.mark.parametrize(("every_s", "tolerance"), [(0.02, 1.01), (1, 1.03), (10, 1.06), (np.inf, 0.75)])
def test_scrambled_headings_do_no_harm(model, every_s, tolerance):
    assert errors_m(model, scrambled(MOTION, every_s)).mean() <= tolerance * errors_m(model, {}).mean()


@pytest.mark.parametrize(
    "scans",
    [scans_of(TEST, scrambled(MOTION, 10)), scans_of(TEST.assign(time=TEST["time"] / 2.7), {})],
    ids=["a heading that jumps", "running without motion"],
)
def test_hindsight_helps_even_where_the_motion_model_is_poor(model, scans):
    live_m, smoothed_m = (
        np.linalg.norm(model.locate_scans(scans, smooth=smooth)[["x", "y"]] - scans.xy_m, axis=1).mean()
        for smooth in (False, True)
    )
    assert smoothed_m < live_m


def test_a_phone_that_is_held_sideways_is_still_found(model):
    sideways = {key: turned(samples, np.pi / 2) for key, samples in MOTION.items()}
    assert errors_m(model, sideways).mean() < errors_m(model, {}).mean()


def test_a_live_phone_gets_the_fixes_of_its_recording_and_moves_between_scans(model):
    table, samples, tracker = TEST[TEST["recording"] == "2-0"], MOTION["2-0", ""], model.tracker()
    at_scans, between = [], []
    for scan in from_table(table).scans:
        between.append(tracker.move(samples[samples["time"] <= scan.time_s]))
        at_scans.append(tracker.observe(scan))
    recorded = model.locate_scans(scans_of(table, MOTION))[["x", "y", "radius"]]
    np.testing.assert_allclose([(fix.x, fix.y, fix.radius) for fix in at_scans], recorded, atol=1e-3)
    moved_m = [
        np.hypot(after.x - before.x, after.y - before.y) for before, after in zip(at_scans, between[1:], strict=False)
    ]
    assert np.median(moved_m) == pytest.approx(2.6, abs=0.6)


def test_the_first_step_after_a_scan_moves_the_fix_by_no_more_than_a_step(model):
    samples, tracker, moved_m = MOTION["2-0", ""], model.tracker(), []
    for scan in from_table(TEST[TEST["recording"] == "2-0"]).scans:
        tracker.add_motion(samples[samples["time"] <= scan.time_s])
        at_scan, after = tracker.observe(scan), tracker.move(samples[samples["time"] <= scan.time_s + 0.5])
        moved_m.append(np.hypot(after.x - at_scan.x, after.y - at_scan.y))
    assert 0.4 < np.median(moved_m) <= max(moved_m) < 1


def test_a_carried_fix_stays_where_it_is_when_the_samples_break_off(model):
    samples, tracker = MOTION["2-0", ""], model.tracker()
    tracker.add_motion(samples[samples["time"] <= 5])
    at_scan = tracker.observe(list(from_table(TEST[TEST["recording"] == "2-0"]).scans)[2])
    carried = tracker.move(samples[samples["time"] <= 8])
    assert carried != at_scan
    assert (
        tracker.move(samples[:0]) == tracker.move(samples[(samples["time"] > 10) & (samples["time"] < 11)]) == carried
    )


def test_a_tracker_says_what_motion_it_takes(model):
    with pytest.raises(InputError, match="MOTION_SAMPLE"):
        model.tracker().move(pd.DataFrame(MOTION["2-0", ""]))


def test_steps_bridge_throttled_scans(model):
    throttled = TEST[TEST.groupby("recording").cumcount() % 10 == 0].reset_index(drop=True)
    with_m, without_m = (
        np.hypot(*(model.locate_scans(scans_of(throttled, motion))[["x", "y"]] - throttled[["x", "y"]]).to_numpy().T)
        for motion in (MOTION, {})
    )
    assert with_m.mean() < without_m.mean()


def test_unknown_bssids_give_no_fix_and_an_impossible_mix_no_confident_one(model):
    far_apart = np.argsort(APS[:, 0])[[0, -1]]
    assert model.tracker().update(rssi={"elsewhere": -50}).status == "no_signal"
    assert (
        model.tracker().update(rssi={f"r{radio}a": -98 for radio in far_apart}).radius
        > 2 * model.held_out.errors_m.mean()
    )


def test_the_expected_error_is_on_the_scale_of_the_validated_one(model):
    expected_m = expected_errors_m(model, "", TEST[["x", "y"]].to_numpy())
    assert 0.8 < expected_m.mean() / model.held_out.errors_m.mean() < 1.6


def test_a_radio_that_has_gone_is_named(model):
    changes = detect_changes(model, scans_of(TEST.drop(columns=["r3a rssi (dBm)", "r3b rssi (dBm)"]), MOTION))
    assert changes.vanished == ("r3a", "r3b")


def test_scans_from_where_the_walks_did_not_go_are_placed_there_and_accuse_no_radio():
    def is_missed(table):
        return table["x"] > 58

    table = walks(20, seed=1)[0]
    model = train(TrainingData(scans_of(table[~is_missed(table)], {}), {"": AREA}), TrainingOptions())
    changes = detect_changes(model, scans_of(TEST, {}))
    assert changes.moved == changes.vanished == ()

    missed_m, fitted = errors_m(model, {})[is_missed(TEST)].mean(), model.method.filter
    blind = replace(fitted.map.rssi, rescorer=fitted.map.rssi.rescorer[:0])
    model.method.filter = replace(fitted, map=replace(fitted.map, rssi=blind))
    assert missed_m < 0.95 * errors_m(model, {})[is_missed(TEST)].mean()


def test_path_loss_finds_the_radios_that_lie_beyond_the_survey():
    places_m = np.random.default_rng(0).uniform(0, (60, 50), (300, 2))
    strengths = csr_array(np.maximum(60 - 30 * np.log10(np.hypot(cdist(places_m, APS), 4)), 0))
    peaks_m, beyond = peaks(strengths, places_m)[0], (APS[:, 0] > 60) & (APS[:, 0] < 70)
    peak_m, fitted_m = (np.hypot(*(xy_m - APS).T) for xy_m in (peaks_m, fit_positions(strengths, places_m)))
    assert np.median(fitted_m) < 1
    assert fitted_m[beyond].mean() < peak_m[beyond].mean() / 2


def test_the_trend_alone_tells_where_a_walk_is_and_which_way_it_heads(model):
    pyramid, here_m, moved_m = model.method.filter.pyramid, 10 - 5j, 6 + 3j
    radios_m, cells_m = model.method.filter.map.rssi.radio_xy_m[0] @ (1, 1j), (1, 1j) @ pyramid.cells.xy_m
    before_db, now_db = (-30 * np.log10(np.hypot(np.abs(at_m - radios_m), 3)) for at_m in (here_m - moved_m, here_m))
    trend = Trend(
        np.arange(RADIOS, dtype=np.uint32), (now_db - before_db).astype(np.float32), moved_m, pyramid.rssi.radio_xy_m[0]
    )
    by_gait, turns = np.ones((4, len(cells_m)), np.float32), 1j ** np.arange(4)
    compiled(weigh_by_trend)(
        pyramid, np.arange(len(cells_m), dtype=np.uint32), by_gait, turns, trend, 2.0, Parameters()
    )
    turn, cell = np.unravel_index(by_gait.argmax(), by_gait.shape)
    assert turn == 0
    assert abs(cells_m[cell] - here_m) < 1.5


def test_a_trend_passes_over_rounds_of_ranging_and_stops_at_a_break_in_the_steps():
    strengths = csr_array(np.array([[90, 90], [50, 50], [10, 40], [0, 0], [20, 0], [30, 5]], np.float32))
    scans, east = WifiScans(strengths.indptr, strengths.indices, strengths.data), np.array([0, np.nan, 2, 3, 4, 5])
    trend = trend_of(np.zeros((2, 2)), scans, np.column_stack([east, 0 * east, east]), 2j, 0, 5)
    assert trend.change_db.tolist() == [15, -15]
    assert trend.displacement_m == 4j


def test_the_trend_improves_the_live_fixes(model):
    without = model_from_bytes(model_to_bytes(model))
    without.method.filter = replace(model.method.filter, parameters=Parameters(trend_per_m=0.0))
    assert errors_m(model, MOTION).mean() < 0.97 * errors_m(without, MOTION).mean()


def test_radios_that_tie_do_not_all_reach_the_rescorer(model):
    tables = model.method.filter.pyramid.rssi
    heard = Heard(np.arange(3 * RADIOS, dtype=np.uint32) % RADIOS, np.full(3 * RADIOS, 30, np.float32))
    match = match_knots(tables, Heard(heard.radio[:RADIOS], heard.strength[:RADIOS]), Parameters())
    features = features_of(tables, heard, match, np.arange(3))
    assert len(features.shares) == MAX_WITH_TIES


def test_the_rescorer_runs_in_the_filter_as_it_does_in_training(model):
    tables, scan = model.method.filter.pyramid.rssi, Dataset.of(scans_of(TEST, {}), model.site).stream.strengths[[0]]
    heard, knots = Heard(scan.indices.astype(np.uint32), scan.data), np.arange(0, len(tables.norm), 40)
    features = features_of(tables, heard, match_knots(tables, heard, Parameters()), knots)
    batch = [torch.from_numpy(part)[None] for part in rescorer.features_last(features)]
    in_training = rescorer.corrections_for(batch, torch.from_numpy(tables.rescorer))[0]
    assert in_training.std() > 0.1
    np.testing.assert_allclose(corrections_for(features, tables.rescorer), in_training, atol=1e-3)


def test_a_radio_that_only_held_out_walks_heard_pulls_no_fix_to_the_origin(model):
    data = Dataset.of(scans_of(walks(14, seed=1)[0], {}).without_aps({"r3a", "r3b"}), model.site)
    method = RadioMapMethod(model.site, MapSettings())
    method.fit(data, data.nothing(), Run())

    def from_origin_m(rssi_dbm):
        asked = Dataset.of(scans_of(TEST.copy().assign(**{"r3a rssi (dBm)": rssi_dbm}), {}), model.site)
        return np.hypot(*method.locate(asked.stream, np.arange(len(asked))).targets[:, :2].T).mean()

    assert from_origin_m(-35.0) > from_origin_m(-84.0) - 0.3


def test_a_gap_in_the_motion_samples_does_not_lengthen_the_stride(model):
    table, motion = walks(14, seed=1)
    broken = {key: samples[samples["time"] % 24 < 14] for key, samples in motion.items()}
    [factor] = fit_step_factors(Dataset.of(scans_of(table, broken), model.site))
    assert abs(factor) == pytest.approx(abs(model.method.filter.step_factors[0]), rel=0.05)


def test_a_survey_phone_that_reads_high_is_levelled(model):
    plain = walks(14, seed=1)[0].copy().assign(device="plain")
    west = plain[plain["x"] < 40]
    loud = pd.concat(
        [west[["recording", "time", "x", "y"]].assign(device="loud"), west.filter(like="rssi") + 12], axis=1
    )
    scans = scans_of(pd.concat([plain, loud], ignore_index=True), {})
    data = Dataset.of(scans, replace(model.site, phones=("loud", "plain")))
    gains_db = (data.stream.strengths - levelled_strengths(data)).sum(axis=1) / np.diff(data.stream.strengths.indptr)
    assert np.ptp(pd.Series(gains_db).groupby(data.stream.phone).mean()) == pytest.approx(12, abs=0.5)


def live_arrivals(scan_age_s):
    """Of the first test walk: motion five times a second, and each scan so long after it was taken."""
    scans, samples = from_table(TEST[TEST["recording"] == "2-0"]).scans, MOTION["2-0", ""]
    chunks = np.array_split(samples, len(samples) // 10)
    arrivals = [ReceivedMotion("id", "A", chunk, chunk["time"][-1]) for chunk in chunks]
    arrivals += [ReceivedScan("id", "A", scan, scan.time_s + scan_age_s) for scan in scans]
    return sorted(arrivals, key=lambda received: received.time_s)


def test_steps_carry_a_live_dot_between_scans_and_a_late_scan_does_not_pull_it_back(model):
    service, dots = LiveService(np.inf, Trackers(model)), []
    for received in live_arrivals(scan_age_s=3):
        service.submit(received)
        if service.locate(0):
            dots.append(((dot := service.latest["A"]).time_s, dot.fix.x, dot.fix.y))
    times_s, *xy = np.array(dots).T
    assert np.percentile(np.diff(times_s), 90) < 0.3
    walk = TEST[TEST["recording"] == "2-0"]
    scanned = model.locate_scans(scans_of(walk, MOTION))
    ahead = [np.interp(times_s, walk["time"], scanned[axis]) for axis in "xy"]
    assert np.median(np.hypot(*np.subtract(xy, ahead))) < 2.5  # three seconds of walking are 3.9 m


def test_a_backlog_loses_scans_but_no_steps(model):
    service, tracker, arrivals = LiveService(0, Trackers(model)), model.tracker("A"), live_arrivals(scan_age_s=0)
    first, *_, last = (at for at, received in enumerate(arrivals[:100]) if isinstance(received, ReceivedScan))
    for batch in (arrivals[: first + 1], arrivals[first + 1 : last + 1]):
        for received in batch:
            service.submit(received)
            if isinstance(received, ReceivedMotion):
                tracker.move(received.samples)
        located = [each for each in service.locate(0) if isinstance(each.received, ReceivedScan)]
        expected = tracker.observe(batch[-1].scan)
        assert [(fix.x, fix.y) for _, fix, _ in located] == [(expected.x, expected.y)]


def on_floor(table, floor):
    """Half of the radios are on the other floor, and 6 dB weaker."""
    rssi = table.filter(like="rssi") - 6 * (np.arange(2 * RADIOS) // 2 % 2 == int(floor))
    labels = table.drop(columns=rssi.columns).assign(floor=floor)
    return pd.concat([labels, rssi.where(rssi > -85)], axis=1)


def test_a_corridor_that_only_the_floor_above_surveyed_is_on_its_own_floor(tmp_path):
    survey = pd.concat([on_floor(walks(14, seed=3)[0].query("x < 50"), "0"), on_floor(walks(14, seed=4)[0], "1")])
    model = train(TrainingData(from_table(survey).scans, {"0": AREA, "1": AREA}), TrainingOptions())
    missed = on_floor(TEST.query("x > 60"), "0")
    fixes = assert_same_fixes(OnnxModel(exported(model, tmp_path / "mall.onnx")), model, missed)
    model.method.filter = replace(model.method.filter, parameters=Parameters(floor_margin=100.0))
    by_map = model.locate_scans(from_table(missed).scans)
    assert (fixes["floor"] != "0").mean() < (by_map["floor"] != "0").mean() / 3

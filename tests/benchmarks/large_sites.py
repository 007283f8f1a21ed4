"""Sites with no RTT and thousands of BSSIDs: python -m tests.benchmarks.large_sites MALL_FOLDER"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesRegressor

from selfloc_core.evaluation.evaluate import Basis, Evaluation, score
from selfloc_core.positioning.file import model_to_bytes
from selfloc_core.scans.batch import ROW_DEFAULTS, Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.training.training_data import TrainingData
from tests.benchmarks.mall import read_mall
from tests.benchmarks.models import peak_gb, report, timed, timed_training
from tests.motion import scrambled


def live_fixes_ms(model, scans):
    """The medians of a fix, and of finding the steps in the motion that came since the last."""
    fixes_s, steps_s = [], []
    for name in scans.rows["recording"].unique()[::3]:
        tracker, samples, last_s = model.tracker(), scans.motion.get((name, "")), -np.inf
        for scan in scans.where(scans.rows["recording"] == name):
            if samples is not None:
                new = samples[(last_s < samples["time"]) & (samples["time"] <= scan.time_s)]
                steps_s.append(timed(tracker.add_motion, new)[1])
            fixes_s.append(timed(tracker.observe, scan)[1])
            last_s = scan.time_s
    return 1000 * np.median(fixes_s), 1000 * np.median(steps_s or 0)


def phones(test):
    yield "Wi-Fi alone", replace(test, motion={})
    if not test.motion:
        return
    yield "Wi-Fi alone, 2.7 times as fast", replace(test, motion={}).assign(time=test.rows["time"] / 2.7)
    yield "with motion", test
    for every_s in (0.02, 1, 5, 10, np.inf):
        yield f"headings scrambled every {every_s:g} s", replace(test, motion=scrambled(test.motion, every_s))
    for gain_db in (-8, 8):
        readings = test.readings.copy()
        readings["rssi_dbm"] += gain_db
        yield f"with motion, {gain_db:+} dB", replace(test, readings=readings)


def measure(name, survey, test):
    model, train_s = timed_training(TrainingData(survey), "selfloc")
    yield f"{name}: training", train_s, "s"
    yield f"{name}: peak memory", peak_gb(), "GB"
    yield f"{name}: the model", len(model_to_bytes(model)) / 1e6, "MB"
    for kind, asked in {"Wi-Fi alone": replace(test, motion={}), "with motion": test}.items():
        fix_ms, steps_ms = live_fixes_ms(model, asked)
        yield f"{name}, {kind}: one live fix", fix_ms, "ms"
        if asked.motion:
            yield f"{name}, {kind}: finding the steps before it", steps_ms, "ms"
        if not test.motion:
            break
    yield f"{name}: the error that training reports", model.held_out.errors_m.mean(), "m"
    for kind, asked in phones(test):
        for smooth in (False, True):
            result, way = Evaluation(Basis.TEST, score(model, asked, smooth=smooth)), "smoothed" if smooth else "live"
            yield f"{name}, {kind}, {way}: mean error", result.overall.mean_m, "m"
            yield f"{name}, {kind}, {way}: inside the radius", 100 * result.covered, "%"
            yield f"{name}, {kind}, {way}: right floor", 100 * result.right_floor, "%"


def mall(folder):
    yield from measure("Mall", *read_mall(folder))


def trees(folder):
    survey = read_mall(folder)[0]
    signals = np.nan_to_num(Channels.heard_in(survey).measure(survey)[0], nan=-105)
    forest = ExtraTreesRegressor(100, max_features=0.5, random_state=0, n_jobs=-1)
    yield (
        f"Mall: 100 extra trees on {signals.shape[0]:,} × {signals.shape[1]:,}",
        timed(forest.fit, signals, survey.xy_m)[1],
        "s",
    )


def made_up_scans(walks, seed, floors=20, aps_per_floor=500, heard=80, length=100):
    """Walks over floors of 200 × 100 m, where each scan hears the nearest APs of its own floor and the next."""
    rng, count = np.random.default_rng(seed), walks * length
    heights_m = np.repeat(8.0 * np.arange(floors), aps_per_floor)
    aps = np.column_stack([np.random.default_rng(0).uniform(0, (200, 100), (len(heights_m), 2)), heights_m])
    heading = np.cumsum(rng.normal(0, 0.3, (walks, length)), axis=1) + rng.uniform(0, 7, (walks, 1))
    path = rng.uniform(0, 400, (walks, 1)) * (1 + 1j) + np.cumsum(2.4 * np.exp(1j * heading), axis=1)
    x, y = (np.abs(part.ravel() % (2 * size) - size) for part, size in ((path.real, 200), (path.imag, 100)))
    walk = np.repeat(np.arange(walks), length)
    distances_m, nearest = KDTree(aps).query(np.column_stack([x, y, 8.0 * (walk % floors)]), heard)
    readings = np.zeros(count * heard, PACKED_READING)
    readings["ap"], readings["range_m"], readings["range_sd_m"] = nearest.ravel(), np.nan, np.nan
    readings["rssi_dbm"] = np.round(-40 - 30 * np.log10(1 + distances_m.ravel()) + rng.normal(0, 5, len(readings)))
    columns = {
        "recording": walk.astype(str),
        "floor": (walk % floors).astype(str),
        "time": 2.0 * np.arange(count),
        "x": x,
        "y": y,
    }
    return Scans(
        pd.DataFrame(ROW_DEFAULTS | columns), tuple(map(str, range(len(aps)))), readings, np.full(count, heard)
    )


def made_up():
    yield from measure("Made up, 10,000 BSSIDs and 200,000 scans", made_up_scans(2000, 1), made_up_scans(6, 2))


def main(mall_folder: Path, only: str = "") -> None:
    """Each measurement gets a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for job in ((mall, mall_folder), (trees, mall_folder), (made_up,)):
            if only in job[0].__name__:
                pool.submit(report, *job).result()


if __name__ == "__main__":
    typer.run(main)

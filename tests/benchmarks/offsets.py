"""What a phone's offsets cost on real test scans: python -m tests.benchmarks.offsets FENG_FOLDER"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from selfloc_core.experiments.conditions import Perturbation
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData
from tests.benchmarks.feng import SITES, first_scans, read_site

SCANS_PER_STOP = 8
SCAN_PERIOD_S = 0.3
PAUSE_S = 30


def mean_error_m(model, test, one_tracker, seed=0):
    """Of the last fix at each test point, with the points visited in a random order."""
    names = np.random.default_rng(seed).permutation(test.rows["recording"].unique())
    tracker, errors_m = model.tracker("new phone"), []
    for number, name in enumerate(names):
        stop = test.where(test.rows["recording"] == name)
        tracker = tracker if one_tracker else model.tracker("new phone")
        for index, scan in enumerate(stop):
            fix = tracker.observe(replace(scan, time_s=number * PAUSE_S + index * SCAN_PERIOD_S))
        errors_m.append(np.hypot(*(stop.xy_m[0] - (fix.x, fix.y))))
    return np.mean(errors_m)


def main(folder):
    rows = []
    for site in SITES:
        scans, test = read_site(folder, site)
        model, test = train(TrainingData(scans), TrainingOptions()), first_scans(test, SCANS_PER_STOP)
        shifted = Perturbation(range_offset_m=3, rssi_offset_db=-8).test_scans(test, 0)
        for use, one_tracker in (("one tracker for the whole visit", True), ("a new tracker at each point", False)):
            plain_m, shifted_m = (
                np.mean([mean_error_m(model, part, one_tracker, seed) for seed in range(5)]) for part in (test, shifted)
            )
            rows.append((use, site, plain_m, shifted_m, 100 * (shifted_m / plain_m - 1)))
    table = pd.DataFrame(rows, columns=["use", "site", "plain_m", "with_offsets_m", "cost_percent"])
    print(table.sort_values("use", kind="stable").round(2).to_string(index=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

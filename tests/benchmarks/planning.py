"""Predicted against measured error, for each subset of three or more APs: python -m tests.benchmarks.planning FENG

The prediction is a mean over the area. The test points are a quarter of it, so the error is also measured on the
other three quarters: at the training points, each while validation holds it out.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from selfloc_core.evaluation.evaluate import Basis, Evaluation, held_out_scans
from selfloc_core.planning.prediction import Predictor
from selfloc_core.simulation.own_site import site_of
from selfloc_core.survey.survey import Pin
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData
from tests.benchmarks.feng import SITES, first_scans, mean_error_m, read_site

CELL_M, SURVEY_SCANS, TEST_SCANS = 0.6, 15, 8
AP_CELLS = {
    "lecture_theatre": {"AP1": (3, 9), "AP2": (10, 9), "AP3": (18.8, 9), "AP4": (3, 21), "AP5": (19, 21)},
    "office": {"AP1": (1, 5), "AP2": (11, -1), "AP3": (15, 6), "AP4": (20, -1), "AP5": (25, 5)},
    "corridor": {"AP2": (2, 7.5), "AP3": (17, 6.8), "AP4": (38, 9), "AP5": (48, 5)},
}


def compare(folder, site):
    scans, test = map(first_scans, read_site(folder, site), (SURVEY_SCANS, TEST_SCANS))
    area = shapely.MultiPoint(np.unique(np.vstack([scans.xy_m, test.xy_m]), axis=0)).buffer(0.45).simplify(0.02)
    points = [len(np.unique(part.xy_m, axis=0)) for part in (test, scans)]
    predictor = Predictor(site_of(area, None))
    for count in range(3, len(AP_CELLS[site]) + 1):
        for subset in combinations(AP_CELLS[site].items(), count):
            pins = {ap: Pin("", (x * CELL_M, y * CELL_M)) for ap, (x, y) in subset}
            others = set(scans.aps) - set(pins)
            model = train(TrainingData(scans.without_aps(others), {"": area}, pins), TrainingOptions("radio-map"))
            assert len(model.site.channels.rtt) == count
            predicted_m = predictor.predict([pin.xy_m for pin in pins.values()]).mean_m
            held_out_m = Evaluation(Basis.HELD_OUT, held_out_scans(model)).overall.mean_m
            test_m = mean_error_m(model, test.without_aps(others))
            row = (
                site,
                " ".join(pins),
                predicted_m,
                test_m,
                held_out_m,
                np.average([test_m, held_out_m], weights=points),
            )
            print(*row, flush=True)
            yield row


def summarize(table, measured):
    for name, part in [*table.groupby("site"), ("all", table)]:
        ratio = part[measured] / part["predicted_m"]
        correlation = part["predicted_m"].corr(part[measured], "spearman")
        print(
            f"{name}: {len(part)} subsets, rank correlation {correlation:.2f}, "
            f"{ratio.between(1 / 1.5, 1.5).sum()} within a factor of 1.5; measured / predicted has median "
            f"{ratio.median():.2f}, from {ratio.min():.2f} to {ratio.max():.2f}"
        )


def main(folder):
    rows = [row for site in SITES for row in compare(folder, site)]
    table = pd.DataFrame(rows, columns=["site", "aps", "predicted_m", "test_m", "held_out_m", "all_m"])
    for points, measured in (("test", "test_m"), ("held-out training", "held_out_m"), ("all", "all_m")):
        print(f"\nAt {points} points")
        summarize(table, measured)
    print(f"\nThe two measurements have a rank correlation of {table.test_m.corr(table.held_out_m, 'spearman'):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

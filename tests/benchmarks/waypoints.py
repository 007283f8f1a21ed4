"""What fewer taps cost: python -m tests.benchmarks.waypoints MALL_FOLDER [FLOOR...]

The label error is at the waypoints that were dropped. On the floors that are named, a radio map is also trained on
three walks in four, and measured on the others against all of their waypoints.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from selfloc_core.scans.motion import ACCELERATION, ROTATION
from selfloc_core.survey.dead_reckoning import dead_reckon
from selfloc_core.tables.motion_table import with_motion
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData

WAYS = [(1, "time"), (1, "steps"), (4, "time"), (4, "steps")]
UNTUNED = ("F1", "F3", "F5", "F7", "F8")  # the constants of dead_reckoning.py were chosen on the other floors


def read_floor(folder):
    def named(rows):
        return rows.assign(recording=rows["walk"].astype(int).astype(str), time=rows["ms"] / 1000)

    wifi = named(pd.read_parquet(folder / "wifi.parquet")).rename(columns={"bssid": "ap", "rssi": "rssi (dBm)"})
    scans = from_table(wifi[["recording", "time", "ap", "rssi (dBm)"]]).scans
    motion = named(pd.read_parquet(folder / "motion.parquet").astype(float))
    motion[list(ACCELERATION)] /= 100
    motion[list(ROTATION)] /= 10_000
    return with_motion(scans, motion), dict(list(named(pd.read_csv(folder / "waypoints.csv")).groupby("recording")))


def kept(marks, every):
    """A walk's ends are always tapped."""
    return (np.arange(len(marks)) % every == 0) | (np.arange(len(marks)) == len(marks) - 1)


def place(scans, marks, every, by, times_s):
    key, taps = (marks["recording"].iloc[0], ""), marks[kept(marks, every)]
    motions = [scans.motion[key]] if by == "steps" and key in scans.motion else []
    return dead_reckon(taps["time"].to_numpy(), taps[["x", "y"]].to_numpy(), motions, times_s.to_numpy())


def label_errors(scans, walks):
    for marks in walks.values():
        dropped = marks[~kept(marks, 4)]
        yield pd.DataFrame(
            {
                by: np.linalg.norm(place(scans, marks, 4, by, dropped["time"]) - dropped[["x", "y"]], axis=1)
                for by in ("time", "steps")
            }
        )


def labelled(scans, walks, every, by):
    xy_m = np.full((len(scans), 2), np.nan)
    for name, rows in scans.rows.groupby("recording"):
        xy_m[rows.index] = place(scans, walks[name], every, by, rows["time"])
    return scans.assign(x=xy_m[:, 0], y=xy_m[:, 1], role="train").where(~np.isnan(xy_m[:, 0]))


def positioning_errors_m(folder):
    scans, walks = read_floor(folder)
    tested = scans.rows["recording"].isin(np.random.default_rng(0).permutation(sorted(walks))[::4])
    test = labelled(scans.where(tested), walks, 1, "time")
    areas = {"": shapely.from_geojson((folder / "area.geojson").read_text())}
    for way in WAYS:
        model = train(TrainingData(labelled(scans.where(~tested), walks, *way), areas), TrainingOptions("radio-map"))
        errors_m = (
            np.linalg.norm(model.locate_scans(asked)[["x", "y"]] - test.xy_m, axis=1)
            for asked in (replace(test, motion={}), test)
        )
        yield folder.name, *way, *map(np.nanmean, errors_m)


def main(mall, floors):
    errors_m = pd.concat(errors for floor in UNTUNED for errors in label_errors(*read_floor(mall / floor)))
    print(f"Dropped waypoints: {len(errors_m)}, of which steps place {errors_m['steps'].count()}. The errors at those:")
    print(errors_m.dropna().describe(percentiles=[0.5, 0.9]).round(2))
    if floors:
        rows = [row for floor in floors for row in positioning_errors_m(mall / floor)]
        table = pd.DataFrame(rows, columns=["floor", "every", "by", "Wi-Fi alone", "with motion"])
        print(table.pivot_table(index=["every", "by"], columns="floor", margins=True).round(2).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

import numpy as np
import pandas as pd
import pytest
import shapely

from selfloc_core.errors import InputError
from selfloc_core.positioning.features import limits
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.methods.knn import NearestNeighbours
from selfloc_core.positioning.radio_map import fingerprints
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.training_data import TrainingData
from tests.sites import GRID, HALL, errors_m, scans_at, stops, trained

FEW = GRID[::5]
SURVEY = stops(FEW, scans=3)
UPSTAIRS = stops(FEW, scans=3, name="up", floor="2")
DAYS_APART = SURVEY.assign(time=np.repeat(1e7 * np.arange(len(FEW)), 3) + np.tile([0, 1, 2], len(FEW)))
DAYS_APART.loc[::3, DAYS_APART.filter(regex="rtt|rssi").columns] = np.nan
ODD = {
    "points in a line": (stops([(1, 1), (3, 1), (5, 1)], scans=2), None),
    "a floor with one point": (pd.concat([SURVEY.assign(floor="1"), UPSTAIRS[:3]]), None),
    "a floor with no RTT": (pd.concat([SURVEY.assign(floor="1"), UPSTAIRS.filter(regex="^(?!.*rtt)")]), None),
    "an empty area": (SURVEY, shapely.Polygon()),
    "an area thinner than a cell": (stops([(1, 4.03), (3, 4.03), (5, 4.03)]), shapely.box(0, 4.01, 12, 4.05)),
    "buildings far apart": (SURVEY, shapely.union(HALL, shapely.box(900, 900, 902, 902))),
    "visits months apart that begin with a lost scan": (
        pd.concat(
            [DAYS_APART, DAYS_APART.assign(recording=SURVEY["recording"] + " again", time=DAYS_APART["time"] + 1e8)]
        ),
        HALL,
    ),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_survey_still_gives_its_points_back(name):
    table, area = ODD[name]
    assert np.nanmedian(errors_m(trained(table.reset_index(drop=True), area=area), table[:9])) < 1


def test_an_area_that_misses_the_points_is_refused():
    with pytest.raises(InputError, match="No labelled point is on or near the walkable area"):
        trained(SURVEY, area=shapely.box(100, 100, 110, 110))


def test_points_in_two_frames_are_refused():
    with pytest.raises(InputError, match="4,800 km apart"):
        trained(pd.concat([SURVEY, UPSTAIRS.assign(y=UPSTAIRS["y"] + 4.8e6)]), "knn")


@pytest.mark.parametrize(
    ("owner", "limit", "most", "cause"),
    [
        (limits, "MAX_CHANNELS", 11, "12 channels of RTT and RSSI, and training takes 11"),
        (limits, "_MAX_VALUES", 120, "15 scans, and with its 12 channels training takes 10"),
        (limits, "MAX_FLOORS", 0, "floors, and training takes 0"),
        (NearestNeighbours, "max_fingerprints", 4, "5 labelled positions, and knn takes 4"),
    ],
)
def test_a_survey_past_a_limit_is_refused_before_any_fit(monkeypatch, owner, limit, most, cause):
    monkeypatch.setattr(owner, limit, most)
    monkeypatch.delattr(NearestNeighbours, "_distances")
    with pytest.raises(InputError, match=cause):
        trained(SURVEY, "knn")


def test_a_forest_that_would_not_fit_in_memory_is_refused():
    with pytest.raises(InputError, match="a forest of 2,000 trees takes 5,000"):
        trained(stops(FEW, scans=1001), "forest", settings={"trees": 2000})


def test_too_many_spots_on_a_floor_are_merged_into_wider_ones():
    xy_m = np.random.default_rng(0).uniform(0, 40, (6000, 2))
    training_data = TrainingData(from_table(scans_at(xy_m)).scans)
    site = training_data.site(TrainingOptions())
    data = Dataset.of(training_data.scans, site)
    merged = fingerprints.Fingerprints.surveyed(data.stream, data.labelled_rows, data.targets)
    assert (
        fingerprints.MAX_FINGERPRINTS_PER_FLOOR / 2
        < len(merged)
        <= fingerprints.MAX_FINGERPRINTS_PER_FLOOR
        < len(data.fingerprint_targets())
    )
    assert merged.heard[:, 0].sum() == len(xy_m)
    expected_m = scans_at(merged.targets[:, :2] + site.origin_of(0), noise_m=0)["a rtt (m)"]
    assert np.abs(merged.values[:, 0] - expected_m).max() < 1

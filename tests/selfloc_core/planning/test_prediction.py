from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax

from floorplans.zones import Zone
from selfloc_core.errors import InputError
from selfloc_core.planning.prediction import Predictor
from selfloc_core.positioning.radio_map.range_model import RISE_M, SLOPE
from selfloc_core.simulation.own_site import site_of
from selfloc_core.simulation.scanner import Walls
from selfloc_core.simulation.site import CONCRETE, DRYWALL, SimulatedSite, Wall
from selfloc_core.survey.preferences import Goal

HALL = shapely.box(0, 0, 30, 16)
HALVES = (Zone("West", shapely.box(0, 0, 15, 16)), Zone("East", shapely.box(15, 0, 30, 16)))
CORNERS = [(1, 1), (29, 1), (29, 15), (1, 15)]


@pytest.fixture(scope="module")
def hall():
    return Predictor(site_of(HALL, None), HALVES)


def test_paths_cross_the_walls_that_shapely_says():
    rng = np.random.default_rng(0)
    ends_m, xy_m, ap_m = np.split(rng.uniform(0, 20, (81, 2)) + 5e5, [40, 80])
    walls = [shapely.LineString(ends) for ends in ends_m.reshape(-1, 2, 2)]
    site = SimulatedSite(HALL, (), tuple(Wall(CONCRETE, tuple(wall.coords)) for wall in walls))
    expected = [shapely.intersects(shapely.LineString([xy, ap_m[0]]), walls) for xy in xy_m]
    assert (Walls(site).crossed(xy_m, ap_m[0]) == expected).all()


def test_a_prediction_does_not_depend_on_those_before_it(hall):
    first = hall.predict(CORNERS)
    for aps_m in np.random.default_rng(0).uniform(0, 16, (5, 3, 2)).tolist():
        hall.predict([*CORNERS[:2], *map(tuple, aps_m)])
    assert hall.predict(CORNERS * 2).errors_m == pytest.approx(first.errors_m)


def test_aps_in_a_line_leave_a_mirror_image_unless_it_is_off_the_floor(hall):
    middle, edge = (hall.predict([(x, y) for x in (1, 10, 20, 29)]).mean_m for y in (8, 0))
    assert middle > 4 * edge


@pytest.mark.parametrize(
    ("size_m", "aps_m"),
    [((30, 16), CORNERS), ((30, 16), [(1, 8), (15, 8), (29, 8)]), ((30, 1), [(1, 0.5), (15, 0.5), (29, 0.5)])],
    ids=["corners", "mirror image", "corridor"],
)
def test_the_prediction_is_the_error_of_a_bayes_estimator_on_noisy_ranges(size_m, aps_m):
    rng, cells_m = np.random.default_rng(0), np.mgrid[0.125 : size_m[0] : 0.25, 0.125 : size_m[1] : 0.25]
    cells_m = cells_m.reshape(2, -1).T
    expected_m = SLOPE * np.hypot(cdist(cells_m, aps_m), RISE_M)
    sd_m, true = 0.6 * np.sqrt((expected_m + 5) / 15), rng.integers(len(cells_m), size=500)
    z = (rng.normal(expected_m[true], sd_m[true])[:, None] - expected_m) / sd_m
    fixes_m = softmax(-np.sum(z**2 / 2 + np.log(sd_m), axis=2), axis=1) @ cells_m
    simulated_m = np.hypot(np.linalg.norm(fixes_m - cells_m[true], axis=1), 0.25).mean()
    predictor = Predictor(site_of(shapely.box(0, 0, *size_m), None))
    assert predictor.predict(aps_m).mean_m == pytest.approx(simulated_m, rel=0.12)


def test_aps_side_by_side_count_once(hall):
    alone, doubled = hall.predict(CORNERS), hall.predict([*((x + 0.1, y) for x, y in CORNERS), *CORNERS])
    assert (doubled.aps, doubled.mean_m) == (4, pytest.approx(alone.mean_m))


def test_no_ap_is_suggested_beside_another():
    room = Predictor(site_of(shapely.box(0, 0, 3, 3), None))
    assert pdist([(0, 0), *room.suggest([(0, 0)], Goal(0.42))]).min() >= 1
    with pytest.raises(InputError, match=r"Even \d\d? more APs"):
        room.suggest([], Goal(0.2))


def test_rooms_are_confused_only_near_their_border(hall):
    right, from_border_m = hall.predict(CORNERS).right_room, abs(hall.xy_m[:, 0] - 15)
    assert right[from_border_m > 2].min() > 0.99
    assert right[from_border_m < 0.3].mean() < 0.8


def test_walls_raise_the_error(hall):
    walls = tuple(Wall(DRYWALL, ((x, 0), (x, 16))) for x in (10, 20))
    walled = Predictor(replace(site_of(HALL, None), walls=walls))
    assert walled.predict(CORNERS).mean_m > 1.15 * hall.predict(CORNERS).mean_m
    assert walled.predict(CORNERS).zone_right is None


@pytest.mark.parametrize("goal", [Goal(0.6), Goal(5, zone_right=0.985)])
def test_suggested_aps_reach_the_goal_with_none_to_spare(hall, goal):
    added = hall.suggest(CORNERS[:1], goal)
    assert hall.predict([CORNERS[0], *added]).reaches(goal)
    assert not any(hall.predict({CORNERS[0], *added} - {spare}).reaches(goal) for spare in added)


def test_an_impossible_goal_is_refused(hall, monkeypatch):
    monkeypatch.setattr("selfloc_core.planning.prediction.MAX_SUGGESTED", 3)
    with pytest.raises(InputError, match="easier goal"):
        hall.suggest([], Goal(0.2))

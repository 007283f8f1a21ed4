from itertools import islice

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsRegressor

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role
from selfloc_core.scans.channels import Channels
from selfloc_core.simulation.demo import create_demo_survey
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.routes import Routes
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.survey import Survey

CELLS_M = OFFICE.grid.cells(OFFICE.area).xy_m


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.survey"
    create_demo_survey(path)
    with Survey(path) as survey:
        yield survey


@pytest.fixture(scope="module")
def routes():
    return Routes(OFFICE)


def test_every_room_but_the_stairs_is_reached_and_cells_keep_clear_of_walls():
    assert [name for name, xy_m in OFFICE.room_names if not shapely.contains_xy(OFFICE.area, *xy_m)] == ["Stairs"]
    assert shapely.distance(OFFICE.area.boundary, shapely.points(CELLS_M)).min() > 0.8


@given(st.sampled_from(CELLS_M.tolist()), st.integers(0, 2**32))
def test_walkers_never_pass_through_a_wall(routes, start_m, seed):
    steps_m = list(islice(routes.wander(start_m, 0.22, np.random.default_rng(seed)), 400))
    assert OFFICE.area.contains(shapely.LineString([start_m, *steps_m]))


def test_the_plan_is_dark_on_walls_and_light_where_people_stand(demo):
    image, frame = demo.plan("").overview(2000)

    def brightness(xy_m):
        columns, rows = frame.to_pixels(xy_m).astype(int).T
        return np.asarray(image)[rows, columns].mean(axis=1)

    assert brightness([(0, 0), (30, 16), (10, 4), (12, 13), (28, 4)]).max() < 140
    assert brightness(CELLS_M).min() > 160


def test_the_demo_is_simulated_and_partly_done(demo):
    [floor] = demo.floors()
    recordings = demo.recordings()
    points = recordings.groupby("role")["point"].nunique()
    assert demo.simulated
    assert 0.5 < points[Role.TRAIN] / len(floor.grid.cells(floor.area)) < 0.6
    assert (points[Role.TEST], points[Role.UNLABELLED]) == (12, 1)
    assert set(recordings.groupby("point")["device"].nunique()) == {3}
    assert set(recordings.loc[~recordings["walk"], "scans"]) == {20}


def test_the_demos_points_cover_the_floor_and_test_points_are_new_places(demo):
    training_m, test_m = (load_scans(demo, [role]).xy_m for role in (Role.TRAIN, Role.TEST))
    assert KDTree(training_m).query(CELLS_M)[0].max() <= 2
    assert KDTree(CELLS_M).query(test_m)[0].min() > 0.5
    assert shapely.contains_xy(OFFICE.area, test_m).all()


def test_a_plain_model_of_the_demo_finds_its_test_points(demo):
    training, test = (load_scans(demo, [role]) for role in (Role.TRAIN, Role.TEST))
    ranges = Channels(Channels.asked_in(training).rtt, ())
    known, asked = (np.nan_to_num(ranges.measure(scans)[0], nan=30) for scans in (training, test))
    found_m = KNeighborsRegressor(20, p=1).fit(known, training.xy_m).predict(asked)
    assert np.linalg.norm(found_m - test.xy_m, axis=1).mean() < 2.5


def test_the_demo_never_overwrites_a_file(tmp_path):
    (path := tmp_path / "mine.survey").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        create_demo_survey(path)
    assert path.read_text() == "mine"

import numpy as np
import pandas as pd
import pytest
import shapely

from selfloc_core.evaluation.evaluate import Basis, Evaluation
from selfloc_core.evaluation.heatmap import MOST_REACH_M, error_heatmaps


def evaluation(*points):
    """From (floor, x, y, error) at each point."""
    scans = pd.DataFrame(points, columns=["floor", "x", "y", "error"]).reset_index(names="place")
    return Evaluation(Basis.TEST, scans.assign(fix_x=scans["x"] + scans["error"], fix_y=scans["y"]))


@pytest.mark.parametrize("north_m", [0, 4.8e6])
def test_each_point_shows_its_own_error_and_the_ground_between_a_blend(north_m):
    heatmap = error_heatmaps(evaluation(("", 0, north_m, 1), ("", 0, north_m + 3, 3)), {})[""]
    along = [heatmap.error_at((0, north_m + y)) for y in (0, 1.5, 3)]
    assert along == pytest.approx([1, 2, 3], abs=0.1)


def test_it_stays_inside_the_area_and_near_its_points():
    area = shapely.box(-1, -1, 101, 1).difference(shapely.box(1, -2, 2, 2))
    heatmap = error_heatmaps(evaluation(("", 0, 0, 1), ("", 100, 0, 2)), {"": area})[""]
    assert heatmap.error_at((3, 0)) == pytest.approx(1)
    assert [heatmap.error_at(xy_m) for xy_m in ((1.5, 0), (0, 2), (MOST_REACH_M + 1, 0), (-50, 0))] == [None] * 4
    assert np.array_equal(heatmap.opacity == 0, np.isnan(heatmap.errors_m))


def test_floors_share_one_scale_and_a_point_with_no_fix_is_left_out():
    heatmaps = error_heatmaps(evaluation(("1", 0, 0, 0.5), ("2", 0, 0, 1.3), ("3", 0, 0, np.nan)), {})
    assert {floor: heatmap.top_m for floor, heatmap in heatmaps.items()} == {"1": 2, "2": 2}
    assert heatmaps["2"].error_at((0, 0)) == pytest.approx(1.3)
    assert error_heatmaps(evaluation(("", 0, 0, np.nan)), {}) == {}

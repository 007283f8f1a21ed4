import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from floorplans.area import nearest_inside, read_area
from floorplans.errors import PlanError
from floorplans.frame import Frame
from floorplans.grid import Grid

metres = st.floats(-5e6, 5e6)


def test_rows_run_down_while_y_runs_up():
    assert Frame(0.5, (10, 20)).to_metres([(4, 6)]).tolist() == [[12, 17]]
    assert Frame(1, (0, 0), 90).to_metres([(1, 0)]) == pytest.approx(np.array([[0, 1]]))


@given(st.floats(0.001, 1), st.tuples(metres, metres), st.floats(-360, 360), st.tuples(*[st.floats(0, 1e4)] * 2))
def test_a_pixel_comes_back_from_metres(scale, corner, angle, pixel):
    frame = Frame(scale, corner, angle)
    assert frame.to_pixels(frame.to_metres(pixel)) == pytest.approx(pixel, abs=1e-4)


def test_cells_are_named_from_the_top_left_and_skip_holes():
    area = shapely.box(-0.5, -0.5, 2.5, 1.5).difference(shapely.box(0.6, 0.6, 1.4, 1.4))
    cells = Grid(1).cells(area)
    named = dict(zip(cells.names, map(tuple, cells.xy_m), strict=True))
    assert named == {"A1": (0, 1), "C1": (2, 1), "A2": (0, 0), "B2": (1, 0), "C2": (2, 0)}


def test_names_go_on_past_z():
    assert Grid(1).cells(shapely.box(-0.5, -0.5, 27.5, 0.5)).names[-3:] == ["Z1", "AA1", "AB1"]


def test_a_grid_of_billions_is_refused():
    with pytest.raises(PlanError, match="too fine"):
        Grid(0.01).cells(shapely.box(0, 0, 1e4, 1e4))


def test_an_area_unites_its_polygons_and_passes_over_the_rest(tmp_path):
    shapes = [shapely.box(0, 0, 2, 2), shapely.box(5, 0, 6, 1), shapely.Point(9, 9), shapely.box(0, 0, 9, 9).exterior]
    features = [{"type": "Feature", "properties": {}, "geometry": json.loads(shapely.to_geojson(s))} for s in shapes]
    path = tmp_path / "area.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8-sig")
    assert read_area(path).area == 5


def test_an_outline_that_crosses_itself_keeps_both_halves(tmp_path):
    path = tmp_path / "area.geojson"
    path.write_text(shapely.to_geojson(shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])))
    assert read_area(path).area == 2


@pytest.mark.parametrize("text", ["", "x,y", '{"type": "Point", "coordinates": [1, 2]}'])
def test_a_file_with_no_polygon_is_refused(tmp_path, text):
    (tmp_path / "area.geojson").write_text(text)
    with pytest.raises(PlanError, match="polygon" if text else "is empty"):
        read_area(tmp_path / "area.geojson")


def test_an_area_in_degrees_is_refused(tmp_path):
    (tmp_path / "area.geojson").write_text(shapely.to_geojson(shapely.box(10.7, 59.9, 10.701, 59.901)))
    with pytest.raises(PlanError, match="in degrees"):
        read_area(tmp_path / "area.geojson")


def test_only_positions_outside_are_moved():
    assert nearest_inside(shapely.box(0, 0, 2, 2), np.array([(1.0, 1), (5, 1)])).tolist() == [[1, 1], [2, 1]]

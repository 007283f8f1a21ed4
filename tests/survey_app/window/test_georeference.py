import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from floorplans.georeference import Georeference
from floorplans.transform import SimilarityTransform
from selfloc_core.editing import floor_layout
from selfloc_core.survey import floor_edits
from tests.survey_app.window.surveyor import LEFT
from tests.survey_app.window.test_plan import PLAN, choose, commands, floor_map, undo

SYDNEY = Georeference.north_up(-33.86, 151.21)


def give_point(dialog, xy_m, degrees):
    view = dialog.preview.view
    QTest.mouseClick(view.canvas.viewport(), LEFT, pos=view.pixel_at(xy_m))
    QTest.keyClicks(dialog.rows[-1].degrees, "{:.7f}, {:.7f}".format(*degrees))


def test_clicked_points_are_checked_applied_undone_and_removed(surveyor, survey):
    floor_layout.start_floor("", PLAN).apply(survey)
    surveyor.open(survey.path)
    choose(surveyor, commands(surveyor).georeferencing.georeference)
    dialog = surveyor.dialog()
    for xy_m in ((2, 2), (22, 2)):
        assert not dialog.ok.isEnabled()
        give_point(dialog, xy_m, SYDNEY.degrees_at(*xy_m))
    assert "33.85998° S" in dialog.fit.text()
    give_point(dialog, (22, 12), SYDNEY.degrees_at(22, -8))
    assert "mirror image" in dialog.fit.text()
    assert not dialog.ok.isEnabled()
    surveyor.click(dialog.rows[-1].remove)
    give_point(dialog, (22, 12), SYDNEY.degrees_at(22, 12))
    assert dialog.rows[0].misfit.text().startswith("0.0")
    surveyor.answer("Ok")
    on_plan_m = floor_map(surveyor).floor.georeference.to_metres(SYDNEY.degrees_at(9, 9))
    assert on_plan_m == pytest.approx(np.array([(9, 9)]), abs=0.1)

    choose(surveyor, commands(surveyor).georeferencing.georeference)
    for row in list(surveyor.dialog().rows):
        surveyor.click(row.remove)
    surveyor.answer("Ok")
    assert floor_map(surveyor).floor.georeference is None
    undo(surveyor)
    assert len(floor_map(surveyor).floor.georeference.points) == 3


def test_a_floor_is_turned_and_dragged_over_another_and_takes_its_georeference(surveyor, survey):
    astray = SimilarityTransform.about((12, 7), angle_deg=-90).frame(PLAN.frame)
    floor_layout.start_floor("1", PLAN.with_frame(SimilarityTransform(1, 5 + 3j).frame(astray))).apply(survey)
    floor_layout.start_floor("2", PLAN).apply(survey)
    floor_edits.set_georeference("2", SYDNEY).apply(survey)
    surveyor.open(survey.path)
    choose(surveyor, commands(surveyor).georeferencing.align_floor)
    dialog = surveyor.dialog()
    view = dialog.preview.view
    dialog.angle.setValue(90)
    QTest.mousePress(view.canvas.viewport(), LEFT, pos=view.pixel_at((17, 10)))
    QTest.mouseRelease(view.canvas.viewport(), LEFT, pos=view.pixel_at((12, 7)))
    before_m = dialog.transform.shift
    QTest.keyClick(view.canvas, Qt.Key.Key_Left)
    assert dialog.transform.shift - before_m == pytest.approx(-1 / view.pixels_per_m)
    surveyor.answer("Ok")
    assert floor_map(surveyor).plan.outline().hausdorff_distance(PLAN.outline()) < 0.2
    assert floor_map(surveyor).floor.georeference == SYDNEY

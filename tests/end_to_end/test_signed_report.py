import pypdfium2
from PySide6.QtTest import QTest

from floorplans.plan import Plan
from selfloc_core.editing import floor_layout
from tests.kept_models import add
from tests.plan_files import encoded, picture, with_width
from tests.sites import stops
from tests.survey_app.window.test_georeference import SYDNEY, give_point
from tests.survey_app.window.test_plan import choose

APS = {"a": (2, 2), "b": (22, 2), "c": (22, 12), "d": (2, 12)}
TRAINING_M = [(x, y) for x in range(3, 22, 2) for y in range(3, 12, 2)]


def test_rooms_a_georeference_and_training_lead_to_a_report_that_passes(surveyor, survey, tmp_path, small_pictures):
    floor_layout.start_floor("", with_width(Plan("plan.png", encoded(picture())), 24)).apply(survey)
    add(survey, stops(TRAINING_M, scans=3, aps=APS))
    add(survey, stops([(6, 6), (10, 10), (18, 8)], scans=3, seed=1, aps=APS, role="test", name="test"))
    surveyor.open(survey.path)
    commands = surveyor.workspace.commands

    surveyor.press(commands.plan.draw_zones)
    for xy_m, name in (((7, 6), "Ward"), ((18, 6), "Pharmacy")):
        surveyor.click_map(xy_m)
        surveyor.settle()
        QTest.keyClicks(surveyor.map.tools.current.name, name)
    surveyor.type("Return")
    surveyor.press(commands.plan.draw_zones)

    choose(surveyor, commands.plan.georeferencing.georeference)
    for corner_m in ((2, 2), (22, 12)):
        give_point(surveyor.dialog(), corner_m, SYDNEY.degrees_at(*corner_m))
    surveyor.answer("Ok")

    surveyor.train("knn")

    surveyor.press(commands.results.export_report)
    dialog = surveyor.dialog()
    QTest.keyClicks(dialog.client, "Example Hospital")
    dialog.goal.setValue(2)
    dialog.zone_goal.setValue(95)
    surveyor.answer("Ok")
    surveyor.choose_file(tmp_path / "report")
    surveyor.wait_for_notice("report.pdf")
    with pypdfium2.PdfDocument(tmp_path / "report.pdf") as pdf:
        first, *rest = (" ".join(page.get_textpage().get_text_range().split()) for page in pdf)
    for words in ("Example Hospital", "PASS The goal", "right room 95 times in 100", "Rooms: 2 passed."):
        assert words in first
    for words in ("Pharmacy Pass", "Ward Pass", "33.85994° S"):
        assert words in " ".join([first, *rest])

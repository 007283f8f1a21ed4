from collections import Counter

import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMenu, QToolButton, QTreeWidget

from survey_app.window.features.plan.placement import PlanDialog
from survey_app.window.shell.help import with_shortcuts
from survey_app.window.shell.manual import Manual
from survey_app.window.widgets.settings import recent_surveys, set_recent_surveys
from survey_app.window.widgets.theme import Theme, choose_theme
from tests.sites import GRID, stops
from tests.survey_app.window.surveyor import LEFT


def drop(surveyor, *paths):
    """On the middle of the window, whichever widget is there."""
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(path) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(680, 350), Qt.DropAction.CopyAction, files, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(surveyor.window.windowHandle(), event)
    surveyor.qtbot.wait(20)


def test_dropped_tables_start_a_survey_and_a_dropped_survey_opens(surveyor, survey, tmp_path):
    stops(GRID[:3], 2).to_csv(table := tmp_path / "lab.csv", index=False)
    drop(surveyor, table, survey.path)
    surveyor.wait_for_notice("one survey or one plan at a time")
    drop(surveyor, table)
    surveyor.dialog().accept()
    surveyor.wait(lambda: len(surveyor.points) == 3)
    drop(surveyor, survey.path)
    assert surveyor.session.document.path == survey.path
    assert recent_surveys()[:2] == [survey.path, tmp_path / "lab.survey"]


@pytest.mark.parametrize("dropped", [False, True])
def test_a_plan_starts_a_survey_beside_it(surveyor, tmp_path, dropped):
    Image.new("RGB", (300, 200), "white").save(plan := tmp_path / "Level 2.png")
    if dropped:
        drop(surveyor, plan)
    else:
        surveyor.click(surveyor.window.centralWidget().from_plan)
        surveyor.choose_file(plan)
    surveyor.dialog().accept()
    assert surveyor.session.document.path == tmp_path / "Level 2.survey"
    assert isinstance(surveyor.dialog(), PlanDialog)


def test_a_dwg_is_refused_before_a_survey_is_made(surveyor, tmp_path):
    (plan := tmp_path / "client.dwg").write_bytes(b"AC1032")
    drop(surveyor, plan)
    surveyor.wait_for_notice("save it as DXF or PDF")
    assert QApplication.activeModalWidget() is None


def test_the_welcome_screen_forgets_a_lost_survey_and_offers_the_demo(surveyor, tmp_path):
    set_recent_surveys([])
    surveyor.window.files.add_recent(tmp_path / "gone.survey")
    surveyor.qtbot.wait(20)
    surveyor.click(surveyor.window.centralWidget().recent[0])
    surveyor.wait_for_notice("was not found")
    surveyor.click(surveyor.window.centralWidget().demo)
    assert surveyor.notice == "Opening Demo office…"
    surveyor.wait(lambda: len(surveyor.session.link.connected) == 3)
    assert recent_surveys() == []
    path = surveyor.session.document.path
    surveyor.window.close()
    assert not path.exists()


def test_the_theme_follows_the_system_until_one_is_chosen_icons_included(surveyor):
    def lightness():
        glyph = surveyor.window.files.open.icon().pixmap(64).toImage()
        ink = next(colour for x in range(64) if (colour := glyph.pixelColor(x, 32)).alpha() == 255)
        return surveyor.window.grab().toImage().pixelColor(5, 300).lightness(), ink.lightness()

    entries = {entry.text(): entry for menu in surveyor.window.findChildren(QMenu) for entry in menu.actions()}
    try:
        QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
        ground, ink = lightness()
        assert ground < 128 < ink
        entries["Light"].trigger()
        QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
        ground, ink = lightness()
        assert ink < 128 < ground
    finally:
        choose_theme(Theme.SYSTEM)


def test_keys_are_unique_and_listed_and_every_panel_fits_a_small_screen(in_demo):
    window, drawer = in_demo.window, in_demo.workspace.drawer
    keys = Counter(key.toString() for entry in window.findChildren(QAction) for key in entry.shortcuts())
    keys.update(f"Alt+{menu.text().split('&')[1][0].upper()}" for menu in window.menuBar().actions())
    assert [key for key, uses in keys.items() if key and uses > 1] == []
    assert [button for button in window.findChildren(QToolButton) if button.isVisible() and not button.toolTip()] == []

    in_demo.type("F9")
    for number in range(drawer.count()):
        drawer.setCurrentIndex(number)
        in_demo.settle()
        assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
        assert window.size().toTuple() == (1360, 700)
    assert in_demo.cards.widget().minimumSizeHint().width() <= in_demo.cards.viewport().width()

    in_demo.type("F1")
    tree = in_demo.dialog().findChild(QTreeWidget)
    listed = {row.text(1) for row in tree.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)}
    assert {"Ctrl+Z", "Ctrl+Shift+A", "Ctrl+I"} <= listed
    assert len(listed) > len(list(with_shortcuts(window.menuBar().actions())))


def test_on_a_small_screen_a_panel_takes_the_place_of_the_steps(surveyor, demo):
    surveyor.open(demo)
    surveyor.type("F9")
    surveyor.settle()
    assert surveyor.map.width() > 0.6 * surveyor.window.width()
    surveyor.click(surveyor.workspace.header.steps)
    assert surveyor.cards.isVisible()
    assert not surveyor.workspace.drawer.showing


def test_the_manual_opens_offline_and_follows_a_link_to_its_section(surveyor):
    (manual := Manual(surveyor.window)).show()
    assert "For surveyors" in manual.pages.toPlainText()
    manual.pages.anchorClicked.emit(QUrl("results.md#map-layers"))
    assert manual.pages.cursorForPosition(QPoint(20, 5)).block().text() == "Map layers"


def test_the_advice_leads_to_a_button_that_a_panel_hides(surveyor, demo):
    surveyor.open(demo)
    header = surveyor.workspace.header
    surveyor.type("G")
    assert header.advice.text() == "Press Steps, then Train to make a model."
    surveyor.click(header.steps)
    assert header.advice.text() == "Press Train to make a model."
    assert surveyor.cards.train.train.isVisible()

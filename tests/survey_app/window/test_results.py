import multiprocessing
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from android_bridge.virtual.demo import demo_phones
from android_bridge.virtual.replay import replay_phones
from selfloc_core.common.progress import Progress
from selfloc_core.evaluation.assessment import Assessor
from selfloc_core.live.status import DeviceStatus, TrackPoint
from selfloc_core.positioning.tracker import Fix
from selfloc_core.reporting.kinds import LayerKind
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.models import delete_model
from selfloc_core.survey.points import State
from selfloc_core.survey.survey import Survey
from survey_app.window.features.results.full_screen import FullScreenMap
from survey_app.window.features.results.live_layer import LiveLayer
from survey_app.window.widgets.theme import phone_colour
from tests.kept_models import CORNERS, add, keep_model
from tests.sites import BETWEEN, GRID, stops, trained, walk
from tests.survey_app.window.surveyor import LEFT


def pick(box, text):
    """With the keyboard."""
    while box.currentText() != text:
        QTest.keyClick(box, Qt.Key.Key_Down if box.findText(text) > box.currentIndex() else Qt.Key.Key_Up)


def colour_at(surveyor, xy_m):
    return surveyor.map.view.canvas.grab().toImage().pixelColor(surveyor.map.view.pixel_at(xy_m))


def test_each_layer_has_its_legend_and_a_value_under_the_cursor_and_saves_as_png(surveyor, survey, tmp_path):
    add(survey, table := stops(GRID))
    surveyor.open(survey.path)
    legend = surveyor.map.results.legend
    assert legend.kind.currentText() == "No layer"
    surveyor.session.results.layers.show_draft(trained(stops(CORNERS)))
    surveyor.wait(lambda: "Expected error of a quick model" in legend.caption.text())

    def read(caption):
        surveyor.wait(lambda: caption in legend.caption.text())
        surveyor.point_at((3, 3))
        surveyor.point_at((5, 5))
        return surveyor.map.cursor_label.text().partition("   ")[0], legend.bar.scale.ticks[1]

    pick(legend.kind, LayerKind.ERROR.label)
    read("Nothing to show: train a model")
    pick(legend.kind, LayerKind.RANGE.label)
    read("the nearest AP")
    pick(legend.ap, "b")
    range_m = table.query("x == 5 and y == 5")["b rtt (m)"].median()
    reading, top = read("range to b")
    assert (float(reading.split()[2]), top) == (pytest.approx(range_m, abs=0.15), "≥20 m")
    pick(legend.kind, LayerKind.RSSI.label)
    assert read("RSSI of b")[1] == "≥−30 dBm"
    surveyor.workspace.drawer.show()
    surveyor.wait(lambda: surveyor.window.minimumSizeHint().width() <= 1360)
    pick(legend.kind, LayerKind.APS.label)
    assert read("APs heard") == ("about 6 APs", "≥6 APs")
    pick(legend.kind, LayerKind.SCANS.label)
    assert read("Scans at each point") == ("about 8 scans", "≥8 scans")

    solid = colour_at(surveyor, (8.3, 2.3))
    QTest.keyClick(legend.opacity, Qt.Key.Key_Home)
    assert colour_at(surveyor, (8.3, 2.3)).lightness() > solid.lightness() + 20
    QTest.keyClick(legend.opacity, Qt.Key.Key_End)
    surveyor.workspace.commands.results.save_map.trigger()
    surveyor.choose_file(tmp_path / "map")
    surveyor.wait_for_notice("map.png")
    colours = sorted(Image.open(tmp_path / "map.png").convert("RGB").getcolors(10**6))
    assert {rgb for _, rgb in colours[-2:]} == {solid.getRgb()[:3], (255, 255, 255)}


def test_models_are_compared_named_chosen_and_deleted_and_the_report_follows(
    surveyor, small_pictures, survey, tmp_path
):
    add(survey, stops(GRID))
    add(survey, stops(BETWEEN[:5], seed=1, role="test", name="test"))
    keep_model(survey, "winar")
    add(survey, stops(BETWEEN[9:10], name="more"))
    keep_model(survey, "knn")
    surveyor.open(survey.path)
    card, panel = surveyor.cards.results, surveyor.workspace.commands.results.models
    surveyor.wait(lambda: len(surveyor.map.results.arrows.getData()[0]) == 5 * 7)
    surveyor.click(card.compare)
    table = panel.table

    def facts(caption):
        lines = [line for line in range(table.rowCount()) if table.verticalHeaderItem(line).text() == caption]
        return [table.item(line, column).text() for line in lines for column in range(table.columnCount())]

    surveyor.wait(lambda: facts("Method") == ["knn", "winar"])
    assert (facts("In use"), facts("Data"), facts("Mean")[0]) == (["✓", ""], ["current", "older"], card.mean.text())
    assert [curve.getData()[1].max() for curve in panel.chart.listDataItems()] == [1, 1]

    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(table.item(1, 1)).center())
    assert "Older than the data: 8 scans added." in panel.note.text()
    surveyor.click(panel.rename)
    surveyor.enter_texts("<b>Old</b>")
    surveyor.click(panel.use)
    surveyor.wait(lambda: card.note.text().startswith("<b>Old</b>, measured at 5 test points. Phones without RTT: "))
    assert (card.mean.text(), card.outdated.isHidden()) == (facts("Mean")[1], False)

    surveyor.workspace.commands.results.export_report.trigger()
    surveyor.answer("Ok")
    surveyor.choose_file(tmp_path / "report.html")
    surveyor.wait_for_notice("report.html")
    assert "&lt;b&gt;Old&lt;/b&gt;, trained" in (tmp_path / "report.html").read_text(encoding="utf-8")

    surveyor.click(panel.delete)
    surveyor.wait(lambda: facts("Method") == ["knn"] and card.note.text().startswith("knn"))
    surveyor.press(surveyor.workspace.commands.undo)
    surveyor.wait(lambda: facts("In use") == ["", "✓"])


def test_a_walk_plays_back_and_the_slider_moves_through_it(surveyor, survey):
    add(survey, stops(GRID))
    model = keep_model(survey)
    add(survey, lap := walk([(1, 1), (11, 1), (11, 7)], role="test", device="Walker"))
    surveyor.open(survey.path)
    play = surveyor.workspace.commands.results.play_walk
    surveyor.wait(play.isEnabled)
    play.trigger()
    tool = surveyor.map.tools.current
    surveyor.wait(lambda: tool.slider.value() > 0)
    QTest.keyClick(tool.slider, Qt.Key.Key_End)
    dot = tool.layer.dots["Walker"]
    assert dot.pos().toTuple() == pytest.approx(tuple(model.locate(lap).iloc[-1][["x", "y"]]))
    assert np.ravel(tool.truth.getData()) == pytest.approx(lap.iloc[-1][["x", "y"]].to_numpy(float))
    assert tool.clock.text() == "0:15 / 0:15"
    QTest.keyClick(tool.slider, Qt.Key.Key_Home)
    assert dot.pos().toTuple() == pytest.approx(tuple(model.locate(lap).iloc[0][["x", "y"]]))
    surveyor.click(surveyor.map.tools.close_button)
    assert dot.scene() is None


def test_live_phones_are_followed_tested_kept_shown_full_screen_and_missed(surveyor, demo):
    with Survey(demo) as survey:
        keep_model(survey)
    plugged_in = ExitStack()

    @contextmanager
    def phones(endpoint, token):
        with plugged_in:
            yield plugged_in.enter_context(demo_phones(endpoint, token, scans_per_s=25, seed=0))

    surveyor.open(demo, phones)
    surveyor.cards.capture.scans.setValue(4)
    commands, overlay = surveyor.workspace.commands.results, surveyor.map.results
    dots = overlay.live.dots
    surveyor.wait(commands.show_live.isEnabled)
    surveyor.click(surveyor.cards.results.live)
    surveyor.wait(lambda: len(dots) == 3 and all(dot.trail.path().length() > 0 for dot in dots.values()))
    assert {dot.tag.text() for dot in dots.values()} == {"Virtual A", "Virtual B", "Virtual C"}

    def recordings():
        return surveyor.session.document.map.recordings

    before = len(recordings())
    assert not commands.keep.isChecked()
    surveyor.press(commands.keep)
    pressed_s = time.time()
    surveyor.wait(lambda: max(dot.track_point.time_s for dot in dots.values()) > pressed_s)
    surveyor.settle()
    surveyor.press(commands.keep)
    surveyor.wait_for_notice("as unlabelled data")
    assert set(recordings()["role"].iloc[before:]) == {"unlabelled"}
    surveyor.press(surveyor.workspace.commands.undo)
    surveyor.wait(lambda: len(recordings()) == before)

    surveyor.press(commands.keep)
    surveyor.press(commands.here)
    assert not dots
    pick(surveyor.map.tools.current.phones, "Virtual B")
    surveyor.click_map((20.4, 3.6))
    surveyor.wait(lambda: len(surveyor.drawn(State.TEST)) == 13 and not surveyor.session.capturing.target)
    surveyor.press(commands.keep)
    surveyor.wait_for_notice("No scan was kept")
    [(device, role, *xy_m)] = recordings()[["device", "role", "x", "y"]].iloc[before:].to_numpy()
    assert (device, role, xy_m) == ("Virtual B", "test", pytest.approx([20.4, 3.6], abs=0.1))

    [locating] = multiprocessing.active_children()
    locating.kill()
    surveyor.wait_for_notice("Live positions stopped unexpectedly")
    assert not dots

    commands.display.trigger()
    display = surveyor.window.findChild(FullScreenMap)
    assert display.isFullScreen()
    surveyor.wait(lambda: len(display.live.dots) == 3)
    plugged_in.close()
    surveyor.wait(lambda: all(dot.stale for dot in dots.values()) and "disconnected" in overlay.live_note.text())
    assert len(dots) == 3
    assert display.note.text() == overlay.live_note.text()
    QTest.keyClick(display.view.canvas, Qt.Key.Key_Escape)
    surveyor.wait(lambda: surveyor.window.findChild(FullScreenMap) is None)


def test_names_keep_off_each_other_and_a_throng_gets_all_of_its_own_once_zoomed_in(surveyor, survey):
    add(survey, stops(GRID))
    surveyor.open(survey.path)
    view, layer = surveyor.map.view, LiveLayer(surveyor.map.view)
    spots_m = {f"Phone {n}": (6 + n % 6 / 6, 4 + n // 6 / 6) for n in range(30)}
    layer.show_phones({name: DeviceStatus(TrackPoint(Fix(*xy_m, 1, status="ok"), 0)) for name, xy_m in spots_m.items()})

    def named():
        tags = [dot.tag for dot in layer.dots.values() if dot.tag.isVisible()]
        boxes = [tag.deviceTransform(view.canvas.viewportTransform()).mapRect(tag.boundingRect()) for tag in tags]
        assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
        return len(tags)

    assert 4 <= named() < 30
    view.zoom(15)
    surveyor.wait(lambda: view.canvas.grab() and named() == 30)


def test_a_dot_keeps_the_colour_of_its_row_when_a_phone_joins_above_it(in_blank):
    layer, seen = LiveLayer(in_blank.map.view), DeviceStatus(TrackPoint(Fix(1, 1, 1, status="ok"), 0))
    layer.show_phones({"Pixel": seen})
    layer.show_phones({"Moto": seen, "Pixel": seen})
    assert [layer.dots[name].circle.pen().color() for name in ("Moto", "Pixel")] == [phone_colour(0), phone_colour(1)]


def test_replayed_scans_are_never_kept_since_test_scans_are_among_them(surveyor, survey):
    add(survey, stops(CORNERS))
    keep_model(survey)
    surveyor.open(survey.path, partial(replay_phones, load_scans(survey)))
    commands = surveyor.workspace.commands.results
    surveyor.wait(commands.show_live.isEnabled)
    surveyor.press(commands.show_live)
    surveyor.press(commands.keep)
    surveyor.wait_for_notice("Replayed scans are not kept")
    assert not commands.keep.isChecked()


def test_a_model_is_said_to_be_measured_only_while_it_is(surveyor, survey, monkeypatch):
    add(survey, stops(GRID))
    keep_model(survey)
    go, in_use = threading.Event(), Assessor.in_use
    monkeypatch.setattr(Assessor, "in_use", lambda *arguments: go.wait(60) and in_use(*arguments))
    surveyor.open(survey.path)
    advice, results = surveyor.workspace.header.advice, surveyor.session.results
    try:
        surveyor.wait(lambda: "Measuring" in advice.text())
        assert "Measuring" in surveyor.cards.results.note.text()
    finally:
        go.set()
    surveyor.wait(lambda: results.assessment)

    surveyor.session.training.progress = [Progress("Validating", 1, 1)]  # as a training leaves it
    surveyor.session.document.do(delete_model(results.assessment.stored))
    surveyor.wait(lambda: not results.assessment)
    assert "Press Train" in advice.text()
    assert "Train to see" in surveyor.cards.results.note.text()

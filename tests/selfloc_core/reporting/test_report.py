import base64
import io
from html.parser import HTMLParser

import numpy as np
import pypdfium2
import pytest
import shapely
from PIL import Image, PngImagePlugin

from floorplans.zones import Zone
from selfloc_core.errors import InputError
from selfloc_core.evaluation.assessment import Assessor
from selfloc_core.reporting import figures
from selfloc_core.reporting.details import ReportDetails, read_logo
from selfloc_core.reporting.kinds import LayerChoice, LayerKind
from selfloc_core.reporting.layers import LayerCache
from selfloc_core.reporting.report import write_report
from selfloc_core.survey import edits, floor_edits, models
from selfloc_core.survey.access_points import Beacon, note_beacons
from selfloc_core.survey.floor_map import read_floor_map
from selfloc_core.survey.preferences import GOAL, Goal, write_preference
from selfloc_core.survey.recording import mark_simulated
from selfloc_core.survey.survey import Pin
from tests.kept_models import CORNERS, add, keep_model
from tests.plan_files import png_header
from tests.sites import APS, BETWEEN, GRID, stops, unlabelled, walk

MARKUP = '<script src="x">$\\x$</script>'
pytestmark = pytest.mark.usefixtures("small_pictures")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data} "


def report_html(survey, title, **options):
    write_report(survey, path := survey.path.with_suffix(".html"), title, **options)
    return path.read_text(encoding="utf-8")


def pdf_text(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return " ".join(" ".join(page.get_textpage().get_text_range() for page in pdf).split())


def test_the_report_stands_alone_gives_the_test_error_and_keeps_names_as_text(survey, tmp_path):
    add(survey, stops(GRID, device=MARKUP))
    add(survey, stops(BETWEEN, seed=1, role="test", name="test", device=MARKUP))
    edits.rename_access_point("a", MARKUP).apply(survey)
    edits.pin_access_point("a", Pin("", (0, 0))).apply(survey)
    note_beacons(survey, [Beacon("a", MARKUP, 5180)])
    keep_model(survey)
    models.rename_model(models.model_in_use(survey), MARKUP).apply(survey)
    write_report(survey, tmp_path / "report.html", MARKUP)

    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert page.text.count(MARKUP) == len(["tab", "heading", "AP", "network", "phone", "model"])
    assert len(page.addresses) == len(["plan", "APs", "RSSI", "scans", "CDF", "error"])
    for address in page.addresses:
        Image.open(io.BytesIO(base64.b64decode(address.removeprefix("data:image/png;base64,")))).verify()
    assert f"{Assessor().in_use(survey).evaluation.overall.mean_m:.2f} m mean error" in page.text
    for words in ("at 15 test points", "5 GHz", "0.00 m 0.00 m given", "Maps", "Accuracy", "Phones", "Method"):
        assert words in page.text
    assert "simulated" not in page.text


def test_it_says_what_is_simulated_cross_validated_or_older_than_the_data(survey):
    add(survey, stops(CORNERS))
    keep_model(survey)
    add(survey, stops(BETWEEN[:1], name="later"))
    mark_simulated(survey)
    text = Page(report_html(survey, "Hall")).text
    for words in ("This site is simulated", "is cross-validated", "at 6 points. ", "8 scans added"):
        assert words in text


def test_it_says_what_a_phone_without_rtt_can_expect(survey):
    add(survey, stops(GRID, scans=3))
    keep_model(survey, "radio-map")
    mean_m = Assessor().in_use(survey).evaluation.other_phones["without RTT"].overall.mean_m
    assert f"Without RTT {mean_m:.2f} m" in Page(report_html(survey, "Hall")).text


def test_an_error_that_is_only_predicted_passes_nothing_and_is_not_mapped_as_measured(survey):
    add(survey, unlabelled(walk([(1, 1), (11, 1), (11, 7)])))
    for ap, xy_m in APS.items():
        edits.pin_access_point(ap, Pin("", xy_m)).apply(survey)
    keep_model(survey, "radio-map")
    text = Page(report_html(survey, "Hall", goal=Goal(5))).text
    assert "NOT MEASURED The model expects a mean error of" in text
    for words in ("PASS", "cross-validated", "The measured error"):
        assert words not in text


def test_with_no_model_it_has_no_accuracy_and_with_no_scans_it_is_refused(survey, tmp_path):
    with pytest.raises(InputError, match="no scans to report on"):
        write_report(survey, tmp_path / "report.html")
    add(survey, stops(CORNERS).assign(x=np.nan, y=np.nan))
    with pytest.raises(InputError, match=r"end the name in \.html"):
        write_report(survey, tmp_path / "scans.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["site.survey"]
    text = Page(report_html(survey, "Hall")).text
    assert "No model has been trained" in text
    assert "mean error" not in text


@pytest.mark.filterwarnings("error:Glyph")
def test_the_pdf_opens_with_the_verdict_and_has_names_in_any_script_as_text(survey, tmp_path):
    rooms = ["会议室 회의실", "Кабинет غرفة", "#panic() $x$ *b*"]
    floor_edits.set_zones(
        "", [Zone(name, shapely.box(4 * at, 0, 4 * at + 4, 8)) for at, name in enumerate(rooms)]
    ).apply(survey)
    add(survey, stops(GRID, time=1_700_000_000 + 1000.0 * np.arange(8 * len(GRID))))
    add(survey, stops([(2, 2), (6, 6)], seed=1, role="test", name="test"))
    keep_model(survey)
    Image.new("P", (30, 900)).save(tmp_path / "logo.gif")
    details = ReportDetails('Ünal & Söhne "]#x', "東京", "Example Surveys", read_logo(tmp_path / "logo.gif"))
    write_preference(survey, GOAL, Goal(5))
    write_report(survey, tmp_path / "report.pdf", details=details)

    text = pdf_text(tmp_path / "report.pdf")
    opening = text[: text.index("Accuracy")]
    for words in (
        "東京",
        details.client,
        "2023-11-1",
        " to 2023-11-1",
        "PASS IN PART",
        "2 passed, 1 not measured",
        rooms[2],
    ):
        assert words in opening
    assert all(word in text for word in ("会议室", "회의실", "Кабинет", *"غرفة"))
    failed = Page(report_html(survey, "Hall", goal=Goal(0.1))).text
    assert "FAIL The goal is a mean error of at most 0.10 m" in failed
    assert "What to do" in failed


def test_a_logo_is_redrawn_without_its_metadata_or_else_refused(survey, tmp_path):
    (notes := PngImagePlugin.PngInfo()).add_text("Author", "private")
    Image.new("RGBA", (3000, 1000), "teal").save(path := tmp_path / "logo.png", pnginfo=notes)
    assert b"private" not in read_logo(path)
    assert Image.open(io.BytesIO(read_logo(path))).size == (800, 267)
    for content, cause in (
        (path.read_bytes()[:200], "damaged"),
        (b"<svg onload='alert(1)'/>", "not a picture"),
        (png_header(9000, 9000), "million pixels"),
        (png_header(90_000, 90_000), "million pixels"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            read_logo(path)
    add(survey, stops(CORNERS))
    with pytest.raises(InputError, match="The survey's logo is damaged"):
        report_html(survey, "Hall", details=ReportDetails(logo=b"<svg/>"))


def test_a_saved_map_has_the_colours_of_its_layer_the_right_way_up(survey):
    add(survey, stops(GRID))
    keep_model(survey)
    add(survey, stops([(3, 1), (3, 1), (9, 1)], seed=1, role="test", name="test").assign(y=[7] * 8 + [1] * 16))
    layer = LayerCache().layer(survey, LayerChoice(LayerKind.ERROR), "", Assessor().in_use(survey))
    picture = np.asarray(Image.open(io.BytesIO(figures.map_png(read_floor_map(survey), layer))).convert("RGB"))
    colour = layer.scale.rgb(np.array(layer.heatmap.value_at((3, 7))))
    worst = np.argwhere((picture[:, :-60] == colour).all(axis=-1))
    assert (worst.mean(axis=0) < np.divide(picture.shape[:2], 2)).all()


def test_only_a_goal_that_was_chosen_passes_or_fails_anything(survey):
    add(survey, stops(GRID))
    add(survey, stops([(2, 2)], seed=1, role="test", name="test").assign(x=9))
    keep_model(survey)
    write_preference(survey, GOAL, Goal(guided=False))
    floor_edits.set_zones("", [Zone("Hall", shapely.box(0, 0, 12, 8))]).apply(survey)
    text = Page(report_html(survey, "Hall")).text
    assert "NO GOAL" in text
    assert not {"pass", "passed", "fail", "failed"} & set(text.lower().replace(",", " ").split())
    text = Page(report_html(survey, "Hall", goal=Goal(zone_right=0.95))).text
    assert "PASS The goal is the right room 95 times in 100." in text

import base64
import json

import ezdxf
import numpy as np
import pyproj
import pytest
import shapely
from PIL import Image

from floorplans import limits, reading
from floorplans.area import read_area
from floorplans.drawing import printed_scale
from floorplans.errors import PlanError
from floorplans.plan import View
from floorplans.proposal import propose_area
from floorplans.readers import dxf, esx, geojson, pdf, svg
from floorplans.reading import draw, read_drawing
from floorplans.zones import read_zones
from tests import plan_files as files
from tests.plan_files import encoded, picture, png_header


def grey_at(plan, *spots_m):
    image, frame = plan.overview(600)
    return [image.convert("L").getpixel(tuple(frame.to_pixels(xy).astype(int).tolist())) for xy in spots_m]


def assert_is_the_building(plan, corner_m=(0, 0)):
    """Upright and unmirrored, with two rooms that a doorway joins."""
    wall, doorway, mirrored_wall = grey_at(plan, *np.add([(12, 5.6), (12, 4.3), (8, 7)], corner_m))
    assert wall < 200 < min(doorway, mirrored_wall)
    area = shapely.transform(propose_area(plan), lambda xy: xy - corner_m)
    assert area.bounds == pytest.approx((0.2, 0.2, 19.8, 9.8), abs=0.2)
    assert area.contains(shapely.LineString([(1, 4.6), (19, 4.6)]))
    assert not area.intersects(shapely.Point(12, 7))


def as_ink_on_nothing(image):
    ink = Image.new("RGBA", image.size, "black")
    ink.putalpha(image.convert("L").point(lambda grey: 255 - grey))
    return ink


def tagged(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(picture().rotate(90, expand=True), kind, exif=exif)


PICTURES = {
    "transparent.png": lambda: encoded(as_ink_on_nothing(picture())),
    "palette.PNG": lambda: encoded(picture().convert("P")),
    "deep.png": lambda: encoded(Image.fromarray(np.asarray(picture().convert("L"), np.uint16) * 200 + 9000)),
    "turned.jpg": lambda: tagged("JPEG"),
    "turned.tif": lambda: tagged("TIFF"),
    "cmyk.jpeg": lambda: encoded(picture().convert("CMYK"), "JPEG"),
    "web.webp": lambda: encoded(picture(), "WEBP"),
    "web.avif": lambda: encoded(picture(), "AVIF", speed=10),
    "web.jfif": lambda: encoded(picture(), "JPEG"),
    "paint.bmp": lambda: encoded(picture(), "BMP"),
    "old.gif": lambda: encoded(picture(), "GIF"),
    "fax.tiff": lambda: encoded(picture().convert("1"), "TIFF", compression="group4"),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_is_upright_on_white_paper_and_has_no_scale(name):
    drawing = draw(name, PICTURES[name]())
    assert drawing.trusted_m_per_unit is None
    assert_is_the_building(files.with_width(drawing.plan, 24), (2, 2))


def test_a_tiff_has_pages():
    data = encoded(Image.new("L", (30, 30)), "TIFF", save_all=True, append_images=[picture()])
    assert draw("two.tif", data, View(page=1)).plan.size_px == picture().size
    with pytest.raises(PlanError, match="no page 3: it has 2"):
        draw("two.tif", data, View(page=2))


def test_pages_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 1)
    with pytest.raises(PlanError, match="over 1 pages"):
        draw("two.tif", encoded(picture(1), "TIFF", save_all=True, append_images=[picture(1)]))
    with pytest.raises(PlanError, match="over 1 pages"):
        pdf.read("a.pdf", files.pdf("Cover", "Plan"), View())


def test_a_pdf_page_is_scaled_as_its_title_block_says():
    data = files.pdf("Cover", "Scale 1:200")
    assert pdf.read("a.pdf", data, View()).trusted_m_per_unit is None
    drawing = pdf.read("a.pdf", data, View(page=1))
    assert drawing.size_m(drawing.trusted_m_per_unit) == pytest.approx((24, 14), abs=0.02)
    assert_is_the_building(drawing.at(200), (2, 2))


@pytest.mark.parametrize("unit", [b"2.5", b"9 0 R"])
def test_a_pdf_page_counts_in_its_own_user_unit(unit):
    data = files.pdf("Scale 1:200", "Scale 1:200").replace(b"/MediaBox", b"/UserUnit %b/MediaBox" % unit, 1)
    data = data.replace(b"trailer", b"9 0 obj\n2.5\nendobj\ntrailer")
    widths_m = [pdf.read("a.pdf", data, View(page)).size_m(200)[0] for page in (0, 1)]
    assert widths_m == pytest.approx([60, 24])


def test_a_pdf_page_of_any_size_makes_a_picture_of_bounded_size():
    assert max(pdf.read("a.pdf", files.pdf("", size_pt=(1_000_000, 10_000)), View()).plan.size_px) <= 7001


@pytest.mark.parametrize(
    ("text", "ratio"),
    [
        ("SCALE: 1:100 @ A1", 100),
        ("Maßstab 1 : 50, ramp 1:20", 50),
        ("Ground floor 1:200", 200),
        ('SCALE: 1/8" = 1\'-0"', 96),
        ("Scale 3/16\"=1'", 64),
        ("1\" = 20'", 240),
        ('1 1/2" = 1\'-0"', 8),
        ("1/4 inch to 1 ft scale\n1/48th scale", 48),
        ("Plan, scale 1:100. Detail, scale 1:20", None),
        ("Printed at 11:50 and 1:50, ramp 1:12", None),
    ],
)
def test_only_one_clear_printed_scale_is_taken(text, ratio):
    assert printed_scale(text)[0] == ratio


def test_an_svg_has_a_scale_only_with_a_size_on_paper():
    drawing = svg.read("a.svg", files.svg("<text>Scale <tspan>1:100</tspan></text>"), View())
    assert drawing.size_m(drawing.trusted_m_per_unit) == pytest.approx((24, 2.4), abs=0.01)
    assert svg.read("a.svg", files.svg("<text>Scale 1:100</text>", size=""), View()).trusted_m_per_unit is None


def test_an_svg_is_drawn_in_its_light_theme():
    fills = ["light-dark(rgb(200, 200, 200), var(--dark, rgb(9, 9, 9)))", "var(--paper)", "var(--a, var(--b, #646464))"]
    squares = [f'<rect x="{20 * n}" width="10" height="10" style="fill: {fill}"/>' for n, fill in enumerate(fills, 1)]
    data = files.svg("<style>svg { --paper: light-dark(#969696, #000) }</style>" + "".join(squares))
    plan = files.with_width(svg.read("a.svg", data, View()).plan, 100)
    assert grey_at(plan, (25, 5), (45, 5), (65, 5)) == [200, 150, 100]


def test_an_svg_colour_may_have_an_opacity_after_a_slash_or_a_fallback():
    paints = [
        'stroke="rgb(0 0 0 / .2)"',
        'style="stroke: rgb(0 0 0/60%)"',
        'stroke="hsl(90deg 0% 40%)"',
        'style="stroke:#333333;stroke:color(display-p3 0.2 0.2 0.2);stroke-opacity:1"',
    ]
    data = files.svg("".join(f'<path d="M{20 * n} 5h10" stroke-width="4" {p}/>' for n, p in enumerate(paints, 1)))
    plan = files.with_width(svg.read("a.svg", data, View()).plan, 100)
    assert grey_at(plan, (25, 5), (45, 5), (65, 5), (85, 5)) == [204, 102, 102, 51]


@pytest.mark.parametrize(
    "wall",
    ['<path stroke="oklch(20% 0 0)"/>', "<style>svg { --ink: oklch(20% 0 0) } path { fill: var(--ink) }</style>"],
)
def test_an_svg_colour_that_cannot_be_drawn_is_named(wall):
    with pytest.raises(PlanError, match=r"written as oklch\(\)"):
        svg.read("a.svg", files.svg(wall), View())


def test_an_svg_shows_a_text_whose_font_is_not_installed():
    data = files.svg('<text x="20" y="9" font-size="12" font-family="No Such Font">█</text>')
    assert grey_at(files.with_width(svg.read("a.svg", data, View()).plan, 100), (24, 5)) == [0]


def test_an_svg_shows_the_pictures_in_it_and_none_from_outside(tmp_path, monkeypatch):
    black = encoded(Image.new("RGB", (4, 4)))
    for name in ("private.png", "#private.png"):
        (tmp_path / name).write_bytes(black)
    monkeypatch.chdir(tmp_path)
    inner = base64.b64encode(files.svg('<image href="private.png" width="100" height="10"/>')).decode()
    targets = [
        f'href="data:image/png;base64,{base64.b64encode(black).decode()}"',
        f'xlink:href="{tmp_path / "private.png"}"',
        'href="#private.png"',
        f'href="data:image/svg+xml;base64,{inner}"',
    ]
    images = "".join(f'<image {t} x="{20 * n}" width="10" height="10"/>' for n, t in enumerate(targets, 1))
    plan = files.with_width(svg.read("a.svg", files.svg(images), View()).plan, 100)
    assert grey_at(plan, (25, 5), (45, 5), (65, 5), (85, 5)) == [0, 255, 255, 255]


@pytest.mark.parametrize("fmt", ["asc", "bin"])
def test_a_dxf_keeps_its_coordinates_and_starts_with_the_layers_that_are_on(tmp_path, fmt):
    drawing = dxf.read("a.dxf", files.dxf(tmp_path / "a.dxf", fmt=fmt).read_bytes(), View())
    assert (drawing.layers, drawing.plan.view.layers) == (("A-WALL", "Notes", "Old"), ("A-WALL", "Notes"))
    plan = drawing.at(drawing.trusted_m_per_unit)
    assert plan.outline().bounds == pytest.approx((-5, 0, 20, 10))
    assert_is_the_building(plan)


def test_a_dxf_layer_that_is_frozen_can_be_chosen_and_one_that_is_missing_cannot(tmp_path):
    data = files.dxf(tmp_path / "a.dxf").read_bytes()
    assert dxf.read("a.dxf", data, View(layers=("a-wall", "Old"))).size_m(0.001) == pytest.approx((30, 10), abs=0.01)
    with pytest.raises(PlanError, match="no layer Roof: choose among A-WALL, Notes, Old"):
        dxf.read("a.dxf", data, View(layers=("Roof",)))


def test_a_dxf_layer_in_another_code_page_gets_a_name_that_can_be_stored_and_chosen(tmp_path):
    data = files.dxf(tmp_path / "a.dxf").read_bytes().replace(b"Notes", b"N\xf6tes")
    assert dxf.read("a.dxf", data, View(layers=("A-WALL", "N?tes"))).plan.view.layers == ("A-WALL", "N?tes")


@pytest.mark.parametrize(("last", "complaint"), [("none", "entities, and 500,000 is the most"), ("b0", "itself")])
def test_dxf_blocks_that_multiply_are_refused(tmp_path, last, complaint):
    document = ezdxf.new()
    for depth in range(12):
        block = document.blocks.new(f"b{depth}")
        for _ in range(10):
            block.add_blockref(f"b{depth + 1}" if depth < 11 else last, (0, 0))
    document.blocks.new("none")
    document.modelspace().add_blockref("b0", (0, 0))
    document.saveas(tmp_path / "a.dxf")
    with pytest.raises(PlanError, match=complaint):
        dxf.read("a.dxf", (tmp_path / "a.dxf").read_bytes(), View())


def read_dxf(document, folder):
    document.saveas(folder / "a.dxf")
    return dxf.read("a.dxf", (folder / "a.dxf").read_bytes(), View())


@pytest.mark.parametrize(
    ("lines", "width_m", "note"),
    [
        ([[(-900, 0), (-899, 0)], [(5, 4000), (6, 4000)]], 25, "left out: 2."),
        ([[(3, 3), (-5000, -7000)]], 25, "left out: 1."),
        ([[(45, 0), (46, 0)]], 51, ""),
        ([np.add(wall, (500, 0)).tolist() for wall in files.WALLS_M], 525, ""),
    ],
    ids=["specks", "a line to the origin", "a shed", "a second building"],
)
def test_only_stray_lines_far_from_a_dxfs_building_are_left_out(tmp_path, lines, width_m, note):
    document = ezdxf.readfile(files.dxf(tmp_path / "a.dxf", units_per_m=1))
    for line in lines:
        document.modelspace().add_lwpolyline(line)
    drawing = read_dxf(document, tmp_path)
    assert drawing.size_m(1)[0] == pytest.approx(width_m)
    assert drawing.left_out.endswith(note) if note else not drawing.left_out


def test_a_long_note_far_from_a_dxfs_building_is_left_out(tmp_path):
    document = ezdxf.new()
    document.modelspace().add_lwpolyline([(0, 0), (30, 0), (30, 15), (0, 15)], close=True)
    document.modelspace().add_text("Do not scale from this drawing. " * 3, height=0.5).set_placement((3000, 0))
    assert read_dxf(document, tmp_path).size_m(1)[0] == pytest.approx(30)


def test_a_dxf_says_what_it_cannot_show(tmp_path):
    document = ezdxf.new()
    document.paperspace().add_line((0, 0), (9, 9))
    with pytest.raises(PlanError, match="only paper space has lines"):
        read_dxf(document, tmp_path)
    document.add_xref_def(r"C:\Jobs\core.dwg", "core")
    document.modelspace().add_blockref("core", (0, 0))
    document.modelspace().add_image(document.add_image_def("scans/level.png", (9, 9)), (0, 0), (9, 9))
    with pytest.raises(PlanError, match=r"no lines of its own.*core\.dwg"):
        read_dxf(document, tmp_path)
    document.modelspace().add_line((0, 0), (9, 9))
    assert "left out: core.dwg, level.png." in read_dxf(document, tmp_path).left_out


def in_degrees(x, y):
    earth = pyproj.Geod(ellps="WGS84")
    return earth.fwd(*earth.fwd(10.7, 59.9, 0, y)[:2], 90, x)[:2]


def in_web_mercator(x, y):
    return pyproj.Proj("EPSG:3857")(*in_degrees(x, y))


@pytest.mark.parametrize(
    ("place", "system", "corner_m"),
    [
        (lambda x, y: (x + 3, y - 4), "urn:ogc:def:crs:OGC:1.3:CRS84", (3, -4)),
        (in_degrees, None, (0, 0)),
        (in_web_mercator, "urn:ogc:def:crs:EPSG::3857", (0, 0)),
        (lambda x, y: (x + 500_000, y + 4_800_000), "EPSG:32631", (500_000, 4_800_000)),
    ],
)
def test_geojson_comes_out_in_true_metres(place, system, corner_m):
    data = files.geojson(place, crs=system and {"type": "name", "properties": {"name": system}})
    drawing = geojson.read("a.geojson", data, View())
    assert drawing.size_m(drawing.trusted_m_per_unit) == pytest.approx((20, 10), abs=0.01)
    assert_is_the_building(drawing.at(1), corner_m)


@pytest.mark.parametrize("key", ["level", "LEVEL_ID", "levelId", "floor", "floor_id"])
def test_geojson_levels_are_pages(key):
    document = json.loads(files.geojson())
    for feature, level in zip(document["features"], (0, "1", "0;1"), strict=True):
        feature["properties"] = {key: level}
    drawing = geojson.read("a.geojson", json.dumps(document).encode(), View(page=1))
    assert drawing.pages == ("Level 0", "Level 1")
    assert shapely.get_num_geometries(drawing.plan.walls_px) == 2


def test_a_geojson_level_is_the_same_however_its_number_is_written(tmp_path):
    room = {"type": "Feature", "geometry": shapely.box(0, 0, 9, 9).__geo_interface__}
    features = [room | {"properties": {"level": level, "name": "Hall"}} for level in (1, 1.0, "1", "1.0", 1.5, 10)]
    features[3] |= {"geometry": shapely.box(9, 0, 18, 9).__geo_interface__}
    (path := tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert geojson.read(path.name, path.read_bytes(), View()).pages == ("Level 1", "Level 10", "Level 1.5")
    assert [zone.shape.area for floor in ("1", "1.0") for zone in read_zones(path, floor)] == [162, 162]


def test_an_ekahau_project_gives_its_scale_its_walls_and_its_access_points():
    drawing = draw("a.esx", files.esx())
    plan = drawing.at(drawing.trusted_m_per_unit)
    assert plan.size_m == pytest.approx((24, 14))
    assert plan.walls_px.length / 20 == pytest.approx(60 + 8.8)
    marks = {ap.name: (*plan.frame.to_metres(ap.xy_px).round(6), ap.height_m) for ap in drawing.access_points}
    assert marks == {"Hall": (5, 9, 2.4), "02:00:00:00:00:0a": (17, 4, None)}
    assert_is_the_building(plan, (2, 2))


def test_an_ekahau_wall_may_list_any_number_of_points():
    listed = [["(12, 0)", "(12, 4)"], ["(0, 0)", "(20, 0)", "(20, 10)"], ["(0, 10)"], []]
    walls = json.dumps({"wallSegments": [{"wallPoints": points} for points in listed]})
    assert draw("a.esx", files.esx(**{"wallSegments.json": walls})).plan.walls_px.length / 20 == pytest.approx(34)


@pytest.mark.parametrize(("kind", "orientation"), [("JPEG", 6), ("JPEG", 3), ("PNG", 8)])
def test_an_ekahau_photograph_is_not_turned(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    drawing = draw("a.esx", files.esx(**{"image-i": encoded(picture(), kind, exif=exif)}))
    assert drawing.floor_name == "Ground"
    assert_is_the_building(drawing.at(1), (2, 2))


@pytest.mark.parametrize(("orientation", "compression"), [(3, None), (5, "jpeg"), (6, "tiff_lzw"), (8, None)])
def test_an_ekahau_tiff_is_not_turned(orientation, compression):
    tiff = encoded(picture(), "TIFF", tiffinfo={0x0112: orientation}, compression=compression)
    assert_is_the_building(draw("a.esx", files.esx(**{"image-i": tiff})).at(1), (2, 2))


def test_a_zip_bomb_is_refused_unopened():
    with pytest.raises(PlanError, match="unpacks to 51 MB"):
        draw("a.esx", files.esx(**{"wallPoints.json": bytes(esx.MAX_LIST_BYTES + 10**6)}))


def test_a_ros_map_lies_at_its_origin_and_its_unknown_space_is_not_walkable(tmp_path):
    assert_is_the_building(read_drawing(files.ros(tmp_path)).at(1))
    turned = read_drawing(files.ros(tmp_path, origin=f"[1, 2, {np.pi / 2}]")).at(1)
    assert turned.outline().bounds == pytest.approx((1 - 14, 2, 1, 2 + 24))


def test_a_ros_maps_picture_comes_only_from_beside_it(tmp_path):
    (tmp_path / "maps").mkdir()
    picture().save(tmp_path / "private.png")
    for elsewhere in ("../private.png", tmp_path / "private.png"):
        with pytest.raises(PlanError, match="same folder"):
            read_drawing(files.ros(tmp_path / "maps", image=elsewhere))
    assert read_drawing(files.ros(tmp_path / "maps", image="/home/robot/map.pgm")).size_m(1) == (24, 14)


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("a.dwg", b"AC1032", "save it as DXF or PDF"),
        ("a.docx", b"PK", "not a floor plan"),
        ("a.png", b"", "is empty"),
        ("a.png", encoded(picture())[:300], "damaged, or is not a PNG"),
        ("a.png", png_header(20_000, 20_000), "300 megapixels is the most"),
        ("a.esx", files.esx()[:500], "damaged, or is not an Ekahau"),
        ("a.esx", files.esx(**{"floorPlans.json": '{"floorPlans": [{}]}'}), "damaged, or is not an Ekahau"),
        ("a.yaml", b"image: !!python/object/apply:os.getcwd []", "not a ROS map"),
        ("a.pdf", b"%PDF-1.4 and no more", "damaged, or is not a PDF"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, data, complaint):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(PlanError, match=complaint):
        read_drawing(tmp_path / name)


@pytest.mark.parametrize("reader", [svg, dxf, geojson])
@pytest.mark.parametrize(
    "data", [b"hello", b"[1]", b"<html/>", b"\xff\xfe\x00", b"0\nSECTION\n2\nENTITIES\n0\nLINE\n10\nx"]
)
def test_rubbish_is_refused_by_every_text_reader(reader, data):
    with pytest.raises(PlanError):
        reader.read("plan", data, View())


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.dxf").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 10**6)
    for read in (read_drawing, read_area):
        with pytest.raises(PlanError, match="is 101 MB, and 100 MB is the most"):
            read(tmp_path / "a.dxf")


@pytest.mark.parametrize(("limit", "cause"), [("TIMEOUT_S", "over 0 s"), ("MAX_MEMORY_BYTES", "over 0 GB")])
def test_a_drawing_that_takes_too_much_is_given_up(monkeypatch, limit, cause):
    monkeypatch.setattr(reading, limit, 0)
    with pytest.raises(PlanError, match=cause):
        draw("a.svg", files.svg())


@pytest.mark.parametrize(
    ("file", "size_m"),
    [("plans/mall.geojson", (236.7, 219.7)), ("plans/ekahau.esx", (83.97, 59.31)), ("esp32c3/map.yaml", (16.75, 27.7))],
)
def test_public_plans_have_their_published_sizes(public_data, file, size_m):
    drawing = read_drawing(public_data / file)
    assert drawing.size_m(drawing.trusted_m_per_unit) == pytest.approx(size_m, rel=0.005)

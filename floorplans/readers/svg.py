"""SVG, drawn without anything that lies outside the file."""

import base64
import binascii
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import resvg_py

from floorplans.drawing import Drawing, NativeUnit, check_page, printed_scale, sheet_frame
from floorplans.errors import PlanError
from floorplans.formats import METRES_PER_UNIT
from floorplans.plan import Plan, View
from floorplans.raster import open_picture

_MAX_SIDE_PX = 5000
_DOTS_PER_INCH = 96  # as CSS has it
_MAX_PAPER_M = 3
_MAX_VARIABLE_DEPTH = 3
_FALLBACK_FONT = "DejaVu Sans"  # resvg leaves out a text whose font is not installed, unless it has a serif family
_FONT_FOLDER = str(Path(matplotlib.get_data_path(), "fonts", "ttf"))
_METRES = METRES_PER_UNIT | {"pt": METRES_PER_UNIT["in"] / 72, "pc": METRES_PER_UNIT["in"] / 6}
_LENGTH = re.compile(r"\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*(mm|cm|in|pt|pc)\s*")
_EMBEDDED = re.compile(r"data:image/(?:png|jpe?g|gif);base64,(.*)", re.DOTALL)
_ARGUMENT = r"(?:[^(),<>]|\((?:[^()<>]|\([^()<>]*+\))*+\))*+"
_LIGHT_DARK = re.compile(rf"light-dark\(\s*+({_ARGUMENT}),{_ARGUMENT}\)", re.IGNORECASE)
_VARIABLE = re.compile(rf"var\(\s*+(--[\w-]++)\s*+(?:,\s*+({_ARGUMENT}))?\)")
_DEFINITION = re.compile(r'(?<![\w-])(--[\w-]++)\s*+:\s*+([^;}"<]{1,100})')
_RGB_OR_HSL = re.compile(
    r"\b(rgb|hsl)a?\(\s*+([-\d.%]++)(?:deg)?[\s,]++([\d.%]++)[\s,]++([\d.%]++)\s*+(?:[,/]\s*+([\d.]++)(%)?\s*+)?\)"
)
_NEWER_COLOUR = r"((?:ok)?l(?:ab|ch)|hwb|color(?:-mix)?)\("
_WITH_FALLBACK = re.compile(
    rf'((fill|stroke|stop-color)\s*+:[^;}}"<]{{1,100}});\s*+\2\s*+:\s*+{_NEWER_COLOUR}[^;}}"<]*+'
)
_NEWER_PAINT = re.compile(rf'(?:fill|stroke|stop-color)\s*+(?::|=")\s*+{_NEWER_COLOUR}', re.IGNORECASE)


def read(name: str, data: bytes, view: View) -> Drawing:
    check_page(name, view.page, 1)
    try:
        root = ElementTree.fromstring(data)  # expat loads no outside entity, and refuses one that multiplies
        _drop_links(name, root)
        text = _with_plain_colours(ElementTree.tostring(root, encoding="unicode"))
        if paint := _NEWER_PAINT.search(text):
            raise PlanError(
                f"{name} has colours written as {paint[1]}(), which cannot be drawn: "
                "export it with sRGB colours, or as a PDF."
            )
        picture = resvg_py.svg_to_bytes(
            text,
            width=_MAX_SIDE_PX,
            height=_MAX_SIDE_PX,
            dpi=_DOTS_PER_INCH,
            font_dirs=[_FONT_FOLDER],
            serif_family=_FALLBACK_FONT,
        )
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError, binascii.Error) as error:
        raise PlanError(f"{name} cannot be drawn as an SVG ({error}): export it again, or as a PDF.") from None
    with open_picture(name, picture) as image:
        width_px, height_px = image.size
    plan = Plan(name, data, view=view, picture=picture)
    if not (width := _LENGTH.fullmatch(root.get("width", ""))):
        return Drawing(plan, sheet_frame(1, height_px), NativeUnit.PIXELS)
    width_m = float(width[1]) * _METRES[width[2]]
    native = sheet_frame(width_m / width_px, height_px)
    if width_m > _MAX_PAPER_M:
        return Drawing(plan, native, NativeUnit.PAPER, 1, "The file says that it is drawn at full size.")
    words = " ".join("".join(part.itertext()) for part in root.findall(".//{*}text"))
    return Drawing(plan, native, NativeUnit.PAPER, *printed_scale(words))


def _with_plain_colours(text: str) -> str:
    """Given a colour in newer CSS, resvg fills with black and strokes with nothing.

    Of `light-dark()`, which draw.io writes, the light theme is taken.
    """
    text = _LIGHT_DARK.sub(r"\1", text)
    defined = dict(reversed(_DEFINITION.findall(text)))  # a dark theme's definitions come second
    for _ in range(_MAX_VARIABLE_DEPTH):
        text = _VARIABLE.sub(lambda use: defined.get(use[1]) or use[2] or use[0], text)
    return _RGB_OR_HSL.sub(_with_commas, _WITH_FALLBACK.sub(r"\1", text))


def _with_commas(colour: re.Match[str]) -> str:
    function, *components, alpha, percent = colour.groups()
    return f"{function}a({','.join(components)},{float(alpha or 1) / (100 if percent else 1)})"


def _drop_links(name: str, root: ElementTree.Element) -> None:
    """resvg takes any target of an image for a file's name, even one that starts with #."""
    for element in root.iter():
        is_image = element.tag.rpartition("}")[2] in ("image", "feImage")
        for attribute, target in element.items():
            if attribute.rpartition("}")[2] != "href" or (target.startswith("#") and not is_image):
                continue
            if embedded := _EMBEDDED.fullmatch(target):
                with open_picture(f"A picture in {name}", base64.b64decode(embedded[1])):
                    continue
            element.set(attribute, "data:,")

"""A sheet of paper on which shapes are drawn in metres."""

import io

import shapely
from PIL import Image, ImageDraw, ImageFont

from floorplans.frame import Frame
from floorplans.plan import Plan
from selfloc_core.simulation.site import Point

_PIXELS_PER_M = 60
_SUPERSAMPLING = 2  # Pillow does not smooth the edges of shapes


class Sheet:
    def __init__(self, left_m: float, bottom_m: float, right_m: float, top_m: float) -> None:
        self._scale = _PIXELS_PER_M * _SUPERSAMPLING
        self._frame = Frame(1 / self._scale, (left_m, top_m))
        width, height = self._frame.to_pixels((right_m, bottom_m)).round().astype(int).tolist()
        self._image = Image.new("RGB", (width, height), "white")
        self._pen = ImageDraw.Draw(self._image)

    def draw(self, shape: shapely.Geometry, ink: str, fill: str | None = None, line_m: float = 0.025) -> None:
        """Draws lines, and polygons without their holes."""
        for part in shapely.get_parts(shape):
            closed = isinstance(part, shapely.Polygon)
            pixels = self._frame.to_pixels(shapely.get_coordinates(part.exterior if closed else part)).ravel().tolist()
            if closed and fill:
                self._pen.polygon(pixels, fill)
            self._pen.line(pixels, ink, round(line_m * self._scale))

    def write(self, text: str, xy_m: Point, ink: str, height_m: float, anchor: str = "mm") -> None:
        font = ImageFont.load_default(height_m * self._scale)
        self._pen.text(self._frame.to_pixels(xy_m).tolist(), text, ink, font, anchor)

    def to_plan(self, file_name: str) -> Plan:
        png = io.BytesIO()
        self._image.reduce(_SUPERSAMPLING).save(png, "PNG")
        return Plan(file_name, png.getvalue(), Frame(1 / _PIXELS_PER_M, self._frame.top_left_m))

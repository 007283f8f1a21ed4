"""A floor's picture, kept as the bytes that the user gave."""

import io
import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageOps

from floorplans.errors import PlanError
from floorplans.frame import Frame

FORMATS = ("PNG", "JPEG")
MOST_PIXELS = 80_000_000


@dataclass(frozen=True)
class Plan:
    file_name: str
    data: bytes = field(repr=False)
    frame: Frame | None = None  # None until the scale is known

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """(rows, columns, 4) RGBA, turned upright as a photo's EXIF tag asks."""
        too_large = PlanError(f"{self.file_name} has over {MOST_PIXELS // 10**6} megapixels: save a smaller copy.")
        try:
            image = Image.open(io.BytesIO(self.data), formats=FORMATS)
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            return np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, SyntaxError, ValueError):
            raise PlanError(f"{self.file_name} is not a whole PNG or JPEG picture: save the plan as one.") from None

    @property
    def size_px(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def with_width(self, width_m: float) -> Self:
        """Scales the plan, with its bottom-left corner at the site's origin."""
        if not 0 < width_m < math.inf:
            raise PlanError(f"A plan cannot be {width_m} m wide: give its width as a positive number of metres.")
        width_px, height_px = self.size_px
        metres_per_pixel = width_m / width_px
        return replace(self, frame=Frame(metres_per_pixel, (0.0, height_px * metres_per_pixel)))

    def outline(self) -> shapely.Polygon | None:
        """The picture's edge in metres."""
        if self.frame is None:
            return None
        width, height = self.size_px
        return shapely.Polygon(self.frame.to_metres([(0, 0), (width, 0), (width, height), (0, height)]))


def read_plan(path: Path) -> Plan:
    plan = Plan(path.name, path.read_bytes())
    plan.pixels  # noqa: B018  (decodes now, so that a broken picture never reaches a survey)
    return plan

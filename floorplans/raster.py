"""A picture of any size, from which a screenful is quick to get at any zoom."""

import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import product

from PIL import Image, ImageOps

from floorplans.errors import PlanError

MAX_PIXELS = 300_000_000
TILE_PX = 512
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "AVIF", "BMP", "GIF", "PPM")  # the last is for ROS maps
_MAX_UNCOMPRESSED_PIXELS = 16_000_000  # a larger level is kept compressed
Box = tuple[int, int, int, int]  # left, top, right, bottom

Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is below ours, which `open_picture` holds
# glibc would hold on to smaller blocks after they are freed, which is a gigabyte for a large plan.
Image.core.set_block_size(64 * 2**20)  # type: ignore[attr-defined]


@contextmanager
def open_picture(name: str, data: bytes, page: int = 0) -> Iterator[Image.Image]:
    """Reads only the header. Damage that shows within the block is explained too."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            image.seek(page)
            if image.width * image.height > MAX_PIXELS:
                raise PlanError(
                    f"{name} has {image.width:,} × {image.height:,} pixels, and {MAX_PIXELS // 10**6} megapixels "
                    "is the most: save a smaller copy."
                )
            yield image
    except (OSError, SyntaxError, ValueError, EOFError, TypeError):
        raise PlanError(
            f"{name} is damaged, or is not a PNG, JPEG or TIFF picture: save the plan again as one."
        ) from None


def as_png(image: Image.Image) -> bytes:
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=2)
    return png.getvalue()


class Raster:
    """Tiles of the picture on white paper, and of each halving of it. Level n is 2ⁿ times smaller."""

    def __init__(self, name: str, data: bytes, page: int = 0) -> None:
        self._tiles: dict[tuple[int, int, int], bytes] = {}
        self._sizes: list[tuple[int, int]] = []
        with open_picture(name, data, page) as image:
            ImageOps.exif_transpose(image, in_place=True)
            self._mode = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
            half = self._add_level(image)
            image.close()
        while max(self._sizes[-1]) > TILE_PX:
            half = self._add_level(half)

    @property
    def size_px(self) -> tuple[int, int]:
        return self._sizes[0]

    def level_for(self, reduction: float) -> int:
        """The smallest level that has the detail of the picture made `reduction` times smaller."""
        return min(max(0, math.floor(math.log2(reduction))), len(self._sizes) - 1)

    def covering(self, level: int, box: tuple[float, float, float, float]) -> Box:
        """The whole tiles of a level, in its pixels, that cover a box given in the pixels of level 0."""
        left, top, right, bottom = (edge / 2**level / TILE_PX for edge in box)
        tiles = (math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))
        left, top, right, bottom = (
            min(max(0, tile * TILE_PX), side) for tile, side in zip(tiles, self._sizes[level] * 2, strict=True)
        )
        return left, top, right, bottom

    def region(self, level: int, box: Box) -> Image.Image:
        """Greyscale or RGB. `box` comes from `covering`."""
        left, top, right, bottom = box
        region = Image.new(self._mode, (right - left, bottom - top))
        for x, y in product(range(left, right, TILE_PX), range(top, bottom, TILE_PX)):
            size = min(TILE_PX, right - x), min(TILE_PX, bottom - y)
            region.paste(_unpacked(self._mode, size, self._tiles[level, x, y]), (x - left, y - top))
        return region

    def _add_level(self, image: Image.Image) -> Image.Image:
        """Returns the next level. Working by tiles, it never makes a second copy of a huge picture."""
        width, height = image.size
        compression = int(width * height > _MAX_UNCOMPRESSED_PIXELS)
        half = Image.new(self._mode, (math.ceil(width / 2), math.ceil(height / 2)))
        for y, x in product(range(0, height, TILE_PX), range(0, width, TILE_PX)):
            tile = _on_white(image.crop((x, y, min(x + TILE_PX, width), min(y + TILE_PX, height))), self._mode)
            self._tiles[len(self._sizes), x, y] = zlib.compress(tile.tobytes(), compression)
            half.paste(tile.reduce(2), (x // 2, y // 2))
        self._sizes.append(image.size)
        return half


def _on_white(tile: Image.Image, mode: str) -> Image.Image:
    if tile.mode.startswith("I;16"):
        return tile.convert("I").point(lambda value: value / 257).convert(mode)  # a plain conversion would clip
    if tile.has_transparency_data:
        tile = Image.alpha_composite(Image.new("RGBA", tile.size, "white"), tile.convert("RGBA"))
    return tile.convert(mode)


@lru_cache(maxsize=64)
def _unpacked(mode: str, size: tuple[int, int], packed: bytes) -> Image.Image:
    return Image.frombytes(mode, size, zlib.decompress(packed))

"""Reads a plan from any kind of file."""

import logging
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from pathlib import Path

from floorplans.drawing import Drawing, check_page
from floorplans.errors import PlanError
from floorplans.formats import GEOJSON_SUFFIXES, IMDF_SUFFIXES, PICTURE_SUFFIXES, PLAN_SUFFIXES, ROS_SUFFIXES
from floorplans.job import Job
from floorplans.limits import MAX_BYTES, MAX_TEXT_BYTES, read_bytes
from floorplans.plan import View

TIMEOUT_S = 60
MAX_MEMORY_BYTES = 3 * 10**9
_WHOLE_FILE = View()
_READERS = {
    ".esx": "esx",
    ".pdf": "pdf",
    ".svg": "svg",
    ".dxf": "dxf",
    **dict.fromkeys(GEOJSON_SUFFIXES, "geojson"),
    **dict.fromkeys(IMDF_SUFFIXES, "imdf"),
    **dict.fromkeys(PICTURE_SUFFIXES, "pictures"),
}
# These hold the GIL for seconds, and a bad file can hang or crash them.
_RUN_IN_CHILD = {"pdf", "svg", "dxf", "geojson", "imdf"}
_TEXT_FORMATS = {"svg", "dxf", "geojson"}


def read_drawing(path: Path, view: View = _WHOLE_FILE) -> Drawing:
    if path.suffix.lower() in ROS_SUFFIXES:
        from floorplans.readers import ros

        check_page(path.name, view.page, 1)
        return _decoded(ros.read(path))
    max_bytes = MAX_TEXT_BYTES if _reader_for(path.name) in _TEXT_FORMATS else MAX_BYTES
    return draw(path.name, read_bytes(path, max_bytes), view)


def draw(name: str, data: bytes, view: View = _WHOLE_FILE) -> Drawing:
    """Also reads a file that a survey has kept, for another page or other layers."""
    reader = _reader_for(name)
    return _decoded((_read_in_child if reader in _RUN_IN_CHILD else _read)(reader, name, data, view))


def check_format(name: str) -> None:
    suffix = Path(name).suffix.lower()
    if suffix == ".dwg":
        raise PlanError(
            f"{name} is in AutoCAD's closed DWG format: save it as DXF or PDF from your CAD program, "
            "or convert it with the free ODA File Converter or LibreDWG's dwg2dxf."
        )
    if suffix not in PLAN_SUFFIXES:
        raise PlanError(
            f"{name} is not a floor plan: give a PDF, PNG, JPEG, TIFF, WebP, AVIF, BMP, GIF, SVG, DXF, GeoJSON, "
            "IMDF, Ekahau .esx or ROS .yaml file."
        )


def _reader_for(name: str) -> str:
    check_format(name)
    return _READERS[Path(name).suffix.lower()]


def _decoded(drawing: Drawing) -> Drawing:
    drawing.plan.raster  # noqa: B018  (so that a broken picture never reaches a survey)
    return drawing


def _read(reader: str, name: str, data: bytes, view: View) -> Drawing:
    read: Callable[[str, bytes, View], Drawing] = import_module(f"floorplans.readers.{reader}").read
    return read(name, data, view)


def _read_in_child(reader: str, name: str, data: bytes, view: View) -> Drawing:
    remedy = "export a simpler copy, or a PNG picture"
    try:
        with closing(Job(name, remedy, max_s=TIMEOUT_S, max_bytes=MAX_MEMORY_BYTES)) as job:
            return job.run(_read_quietly, reader, name, data, view)
    except PlanError:
        raise
    except TimeoutError:
        raise PlanError(f"{name} takes over {TIMEOUT_S} s to draw: {remedy}.") from None
    except MemoryError:
        raise PlanError(f"{name} takes over {MAX_MEMORY_BYTES / 1e9:g} GB of memory to draw: {remedy}.") from None
    except Exception as error:  # the libraries fail on a damaged file in more ways than can be listed
        raise PlanError(f"{name} could not be drawn: {remedy}.") from error


def _read_quietly(reader: str, name: str, data: bytes, view: View) -> Drawing:
    logging.disable()  # ezdxf logs every irregularity that it skips
    return _read(reader, name, data, view)

"""Reads a plan from any kind of file."""

import logging
from collections.abc import Callable
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from floorplans.child import Child
from floorplans.drawing import Drawing, check_page
from floorplans.errors import PlanError
from floorplans.formats import GEOJSON_SUFFIXES, PICTURE_SUFFIXES, ROS_SUFFIXES
from floorplans.plan import View

MOST_BYTES, MOST_TEXT_BYTES = 400_000_000, 100_000_000
PATIENCE_S = 60
_WHOLE_FILE = View()
_READERS = {
    ".esx": "esx",
    ".pdf": "pdf",
    ".svg": "svg",
    ".dxf": "dxf",
    **dict.fromkeys(GEOJSON_SUFFIXES, "geojson"),
    **dict.fromkeys(PICTURE_SUFFIXES, "pictures"),
}
# These hold Python's lock for seconds on end, and a bad file can hang or crash them.
_RUN_APART = {"pdf", "svg", "dxf", "geojson"}
_TEXTS = {"svg", "dxf", "geojson"}


def read_drawing(path: Path, view: View = _WHOLE_FILE) -> Drawing:
    if path.suffix.lower() in ROS_SUFFIXES:
        from floorplans.readers import ros

        check_page(path.name, view.page, 1)
        return _decoded(ros.read(path, read_bytes))
    most_bytes = MOST_TEXT_BYTES if _reader_for(path.name) in _TEXTS else MOST_BYTES
    return draw(path.name, read_bytes(path, most_bytes), view)


def draw(name: str, data: bytes, view: View = _WHOLE_FILE) -> Drawing:
    """Also reads a file that a survey has kept, for another page or other layers."""
    reader = _reader_for(name)
    return _decoded((_read_apart if reader in _RUN_APART else _read)(reader, name, data, view))


def read_bytes(path: Path, most_bytes: int = MOST_BYTES) -> bytes:
    if (size := path.stat().st_size) > most_bytes:
        raise PlanError(
            f"{path.name} is {size / 1e6:,.0f} MB, and {most_bytes // 10**6} MB is the most: save a smaller copy."
        )
    if size == 0:
        raise PlanError(f"{path.name} is empty: get the file again.")
    return path.read_bytes()


def _reader_for(name: str) -> str:
    suffix = Path(name).suffix.lower()
    if suffix == ".dwg":
        raise PlanError(
            f"{name} is in AutoCAD's closed DWG format: save it as DXF or PDF from your CAD program, "
            "or convert it with the free ODA File Converter or LibreDWG's dwg2dxf."
        )
    if suffix not in _READERS:
        raise PlanError(
            f"{name} is not a floor plan: give a PDF, PNG, JPEG, TIFF, SVG, DXF, GeoJSON, Ekahau .esx "
            "or ROS .yaml file."
        )
    return _READERS[suffix]


def _decoded(drawing: Drawing) -> Drawing:
    drawing.plan.raster  # noqa: B018  (so that a broken picture never reaches a survey)
    return drawing


def _read(reader: str, name: str, data: bytes, view: View) -> Drawing:
    read: Callable[[str, bytes, View], Drawing] = import_module(f"floorplans.readers.{reader}").read
    return read(name, data, view)


def _read_apart(reader: str, name: str, data: bytes, view: View) -> Drawing:
    child = Child(_answer, reader, name, view)
    remedy = "export a simpler copy, or a PNG picture"
    try:
        child.pipe.send_bytes(data)
        if not child.pipe.poll(PATIENCE_S):
            raise PlanError(f"{name} takes over {PATIENCE_S} s to draw: {remedy}.")
        answer = child.pipe.recv()
    except (EOFError, ConnectionError):
        raise PlanError(f"{name} broke the program that draws it: {remedy}.") from None
    finally:
        child.kill()
        child.pipe.close()
    if isinstance(answer, PlanError):
        raise answer
    return answer


def _answer(pipe: Connection, reader: str, name: str, view: View) -> None:
    logging.disable()  # ezdxf remarks on every oddity that it passes over
    try:
        pipe.send(_read(reader, name, pipe.recv_bytes(), view))
    except PlanError as error:
        pipe.send(error)

"""One floor of an Ekahau project, which is a zip of JSON lists and pictures."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec
import shapely
from msgspec import Meta, Struct
from PIL import ExifTags

from floorplans.area import repaired
from floorplans.drawing import Drawing, MarkedAccessPoint, NativeUnit, check_page, sheet_frame
from floorplans.errors import PlanError
from floorplans.limits import MAX_BYTES, open_member
from floorplans.plan import Plan, View
from floorplans.raster import open_picture
from floorplans.zones import Zone, zone_name

MAX_LIST_BYTES = 50_000_000
_Length = Annotated[float, Meta(gt=-1e9, lt=1e9)]

_Position = tuple[float, float]
_WHOLE_FLOOR_SHARE = 0.75  # of the walls
_MALFORMED = (zipfile.BadZipFile, zlib.error, msgspec.DecodeError, EOFError, RuntimeError, LookupError, ValueError)


class _Entry(Struct, rename="camel", kw_only=True, gc=False):
    kind: ClassVar[str]  # the name of its list
    status: str | None = None


class FloorPlan(_Entry):
    kind = "floorPlans"
    id: str
    name: str | None = None
    width: Annotated[float, Meta(gt=1e-9, lt=1e9)] | None = None
    image_id: str | None = None
    bitmap_image_id: str | None = None  # beside the SVG of a floor that was drawn from CAD
    meters_per_unit: Annotated[float, Meta(ge=0)] | None = None
    crop_min_x: _Length = 0
    crop_min_y: _Length = 0
    crop_max_x: _Length = 0
    crop_max_y: _Length = 0


class _Coord(Struct, gc=False):
    x: _Length
    y: _Length


class _Location(Struct, rename="camel", gc=False):
    floor_plan_id: str | None = None
    coord: _Coord | None = None


class Placed(_Entry):
    id: str
    name: str | None = None
    location: _Location | None = None


class PlacedAccessPoint(Placed):
    kind = "accessPoints"


class WallPoint(Placed):
    kind = "wallPoints"


class WallType(_Entry):
    kind = "wallTypes"
    id: str
    name: str | None = None


class WallSegment(_Entry):
    kind = "wallSegments"
    wall_points: tuple[str, ...] | None = None  # some versions list the points, and others name each end
    point1_id: str = ""
    point2_id: str = ""
    wall_type_id: str | None = None

    @property
    def points(self) -> tuple[str, ...]:
        if self.wall_points is None and not (self.point1_id and self.point2_id):
            raise ValueError("a wall has no ends")
        return self.wall_points or (self.point1_id, self.point2_id)


class Area(_Entry):
    kind = "areas"
    floor_plan_id: str | None = None
    name: str | None = None
    area: tuple[_Coord, ...] = ()


class PlannedRadio(_Entry):
    kind = "simulatedRadios"
    access_point_id: str | None = None
    antenna_height: _Length | None = None


class MeasuredRadio(_Entry):
    kind = "measuredRadios"
    access_point_id: str
    access_point_measurement_ids: tuple[str, ...] = ()


class Measurement(_Entry):
    kind = "accessPointMeasurements"
    id: str
    mac: str | None = None


E = TypeVar("E", bound=_Entry)


class Project:
    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self.name, self._archive = name, archive

    def picture(self, floor: FloorPlan) -> bytes:
        """Ekahau places everything on the pixels as they are stored, so a photograph loses its EXIF orientation."""
        data = self._member(f"image-{floor.bitmap_image_id or floor.image_id}", MAX_BYTES)
        with open_picture(self.name, data) as image:
            if (orientation := image.getexif().get(ExifTags.Base.Orientation, 1)) == 1:
                return data
            image.info.pop("xmp", None)  # which may repeat it
            saved = io.BytesIO()
            if image.format == "TIFF":  # Pillow always turns one as it loads, so the opposite tag must turn it back
                opposite = {ExifTags.Base.Orientation: {6: 8, 8: 6}.get(orientation, orientation)}
                image.save(saved, "TIFF", compression="tiff_lzw", tiffinfo=opposite)
            else:
                image.save(saved, image.format, quality=95, exif=b"")
        return saved.getvalue()

    def entries(self, entry: type[E]) -> list[E]:
        if f"{entry.kind}.json" not in self._archive.namelist():
            return []
        lists: Any = dict[str, list[entry]]  # type: ignore[valid-type]
        listed = msgspec.json.decode(self._member(f"{entry.kind}.json", MAX_LIST_BYTES), type=lists)[entry.kind]
        return [each for each in listed if each.status != "DELETED"]

    def _member(self, member: str, max_bytes: int) -> bytes:
        info = self._archive.getinfo(member)
        if info.file_size > max_bytes:
            raise PlanError(
                f"{member} in {self.name} unpacks to {info.file_size / 1e6:,.0f} MB, and {max_bytes // 10**6} MB "
                "is the most: export the floor as a picture."
            )
        with open_member(self._archive, info) as packed:
            return packed.read(info.file_size)


def read(name: str, data: bytes, view: View) -> Drawing:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read(Project(name, archive), data, view)
    except _MALFORMED as error:
        raise PlanError(f"{name} is damaged, or is not an Ekahau project: save it again in Ekahau.") from error


def _read(project: Project, data: bytes, view: View) -> Drawing:
    floors = project.entries(FloorPlan)
    if not floors:
        raise PlanError(f"{project.name} has no floor plan that can be read: save it in a current version of Ekahau.")
    check_page(project.name, view.page, len(floors), "floor")
    floor = floors[view.page]
    if floor.width is None:
        raise ValueError("the floor has no width")
    plan = Plan(project.name, data, view=view, picture=project.picture(floor))
    raster = plan.raster
    px_per_unit = raster.size_px[0] / floor.width

    def placed(kind: type[Placed]) -> Iterator[tuple[Placed, _Position]]:
        for entry in project.entries(kind):
            if (location := entry.location) and location.floor_plan_id == floor.id and location.coord:
                yield entry, (location.coord.x * px_per_unit, location.coord.y * px_per_unit)

    walls_px = _walls(project, {point.id: xy_px for point, xy_px in placed(WallPoint)})
    zones_px = tuple(
        Zone(zone_name(each.name), shapely.Polygon([(c.x * px_per_unit, c.y * px_per_unit) for c in each.area]))
        for each in project.entries(Area)
        if each.floor_plan_id == floor.id and len(each.area) > 2
    )
    zones_px = tuple(zone for zone in zones_px if not _is_whole_floor(zone.shape, walls_px))
    view = replace(view, crop_px=_crop(floor, px_per_unit, raster.size_px))
    plan = replace(plan, walls_px=walls_px, zones_px=zones_px, view=view)
    plan.raster  # noqa: B018  (takes over the decoded picture)
    marks = _access_points(project, placed(PlacedAccessPoint))
    pages = tuple((each.name or "").strip() for each in floors)
    drawing = Drawing(plan, sheet_frame(1, raster.size_px[1]), NativeUnit.PIXELS, pages=pages, access_points=marks)
    drawing = replace(drawing, floor_name=pages[view.page])
    if not floor.meters_per_unit:
        return drawing
    native = sheet_frame(floor.meters_per_unit / px_per_unit, raster.size_px[1])
    claim = "The scale is the one that was set in Ekahau."
    return replace(drawing, native=native, native_unit=NativeUnit.METRES, claimed_m_per_unit=1, claim=claim)


def _is_whole_floor(shape: shapely.Geometry, walls: shapely.Geometry | None) -> bool:
    """Such an area says where coverage is required. As a zone, it would make nearly every fix name the right room."""
    held = shapely.intersects(repaired(shape), shapely.centroid(shapely.get_parts(walls)))
    return bool(len(held) and held.mean() > _WHOLE_FLOOR_SHARE)


def _crop(floor: FloorPlan, px_per_unit: float, size_px: tuple[int, int]) -> tuple[_Position, ...] | None:
    whole = shapely.box(0, 0, *size_px)
    edges = floor.crop_min_x, floor.crop_min_y, floor.crop_max_x, floor.crop_max_y
    left, top, right, bottom = (edge * px_per_unit for edge in edges)
    kept = shapely.box(left, top, right, bottom).intersection(whole) if right > left and bottom > top else whole
    if not 0 < kept.area < 0.999 * whole.area:
        return None
    return tuple((x, y) for x, y in shapely.get_coordinates(kept)[:-1].tolist())


def _walls(project: Project, points_px: dict[str, _Position]) -> shapely.Geometry | None:
    """People walk through doors, so those are left out."""
    doors = {kind.id for kind in project.entries(WallType) if "door" in (kind.name or "").lower()}
    walls = [
        [points_px[start], points_px[end]]
        for wall in project.entries(WallSegment)
        for start, end in pairwise(wall.points)
        if wall.wall_type_id not in doors and {start, end} <= points_px.keys()
    ]
    return shapely.MultiLineString(walls) if walls else None


def _access_points(project: Project, placed: Iterator[tuple[Placed, _Position]]) -> tuple[MarkedAccessPoint, ...]:
    """An AP that was measured goes by its BSSIDs, as phones report it. A planned one has only its name."""
    heights_m = {radio.access_point_id: radio.antenna_height for radio in project.entries(PlannedRadio)}
    macs = {each.id: each.mac.lower() for each in project.entries(Measurement) if each.mac}
    bssids: dict[str, list[str]] = {}
    for radio in project.entries(MeasuredRadio):
        measured = [macs[each] for each in radio.access_point_measurement_ids if each in macs]
        bssids.setdefault(radio.access_point_id, []).extend(measured)
    return tuple(
        MarkedAccessPoint(name, xy_px, heights_m.get(ap.id))
        for ap, xy_px in placed
        for name in bssids.get(ap.id) or [ap.name or ap.id]
    )

"""One floor of an Ekahau project, which is a zip of JSON lists and pictures."""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import msgspec
import shapely

from floorplans.drawing import Drawing, MarkedAccessPoint, Ruler, check_page, sheet_frame
from floorplans.errors import PlanError
from floorplans.plan import Plan, View

MOST_LIST_BYTES, MOST_PICTURE_BYTES = 50_000_000, 400_000_000
_Entry = dict[str, Any]


def read(name: str, data: bytes, view: View) -> Drawing:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read(_Project(name, archive), data, view)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, TypeError, ValueError) as error:
        raise PlanError(f"{name} is not a whole Ekahau project: save it again in Ekahau.") from error


class _Project:
    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self.name, self._archive = name, archive

    def member(self, member: str, most_bytes: int) -> bytes:
        info = self._archive.getinfo(member)
        if info.file_size > most_bytes:
            raise PlanError(
                f"{member} in {self.name} unpacks to {info.file_size / 1e6:,.0f} MB, and {most_bytes // 10**6} MB "
                "is the most: export the floor as a picture."
            )
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile  # zipfile unpacks the other kinds without a bound
        with self._archive.open(info) as packed:
            return packed.read(info.file_size)

    def entries(self, kind: str) -> list[_Entry]:
        if f"{kind}.json" not in self._archive.namelist():
            return []
        listed = msgspec.json.decode(self.member(f"{kind}.json", MOST_LIST_BYTES), type=dict[str, list[_Entry]])[kind]
        return [entry for entry in listed if entry.get("status") != "DELETED"]


def _read(project: _Project, data: bytes, view: View) -> Drawing:
    floors = project.entries("floorPlans")
    if not floors:
        raise PlanError(f"{project.name} has no floor plan that can be read: save it in a current version of Ekahau.")
    check_page(project.name, view.page, len(floors), "floor")
    floor = floors[view.page]
    # A floor that was drawn from CAD is an SVG, with a bitmap beside it.
    picture = project.member(f"image-{floor.get('bitmapImageId') or floor['imageId']}", MOST_PICTURE_BYTES)
    plan = Plan(project.name, data, view=view, picture=picture)
    raster = plan.raster
    px_per_unit = raster.size_px[0] / _positive(floor["width"])

    def placed(kind: str) -> list[tuple[_Entry, tuple[float, float]]]:
        here = (entry for entry in project.entries(kind) if entry.get("location", {}).get("floorPlanId") == floor["id"])
        return [
            (e, (e["location"]["coord"]["x"] * px_per_unit, e["location"]["coord"]["y"] * px_per_unit)) for e in here
        ]

    walls_px = _walls(project, {point["id"]: xy_px for point, xy_px in placed("wallPoints")})
    plan = replace(plan, walls_px=walls_px, view=replace(view, crop_px=_crop(floor, px_per_unit, raster.size_px)))
    plan.raster  # noqa: B018  (takes over the decoded picture)
    marks = _access_points(project, placed("accessPoints"))
    pages = tuple(str(each.get("name", "")) for each in floors)
    if not floor.get("metersPerUnit"):
        return Drawing(plan, sheet_frame(1, raster.size_px[1]), Ruler.PIXELS, pages=pages, access_points=marks)
    native = sheet_frame(_positive(floor["metersPerUnit"]) / px_per_unit, raster.size_px[1])
    return Drawing(plan, native, Ruler.GROUND, 1, "The scale is the one that was set in Ekahau.", pages, (), marks)


def _positive(value: Any) -> float:
    if not 0 < float(value) < float("inf"):
        raise ValueError(value)
    return float(value)


def _crop(floor: _Entry, px_per_unit: float, size_px: tuple[int, int]) -> tuple[tuple[float, float], ...] | None:
    whole = shapely.box(0, 0, *size_px)
    left, top, right, bottom = (floor.get(f"crop{e}", 0) * px_per_unit for e in ("MinX", "MinY", "MaxX", "MaxY"))
    kept = shapely.box(left, top, right, bottom).intersection(whole) if right > left and bottom > top else whole
    if not 0 < kept.area < 0.999 * whole.area:
        return None
    return tuple((x, y) for x, y in shapely.get_coordinates(kept)[:-1].tolist())


def _walls(project: _Project, points_px: dict[str, tuple[float, float]]) -> shapely.Geometry | None:
    """People walk through doors, so those are left out."""
    doors = {kind["id"] for kind in project.entries("wallTypes") if "door" in str(kind.get("name")).lower()}
    walls = [
        [points_px[wall["point1Id"]], points_px[wall["point2Id"]]]
        for wall in project.entries("wallSegments")
        if wall.get("wallTypeId") not in doors and {wall["point1Id"], wall["point2Id"]} <= points_px.keys()
    ]
    return shapely.MultiLineString(walls) if walls else None


def _access_points(
    project: _Project, placed: list[tuple[_Entry, tuple[float, float]]]
) -> tuple[MarkedAccessPoint, ...]:
    """An AP that was measured goes by its BSSIDs, as phones report it. A planned one has only its name."""
    heights_m = {radio.get("accessPointId"): radio.get("antennaHeight") for radio in project.entries("simulatedRadios")}
    macs = {
        each["id"]: str(each["mac"]).lower() for each in project.entries("accessPointMeasurements") if "mac" in each
    }
    bssids: dict[str, list[str]] = {}
    for radio in project.entries("measuredRadios"):
        measured = [macs[each] for each in radio.get("accessPointMeasurementIds", ()) if each in macs]
        bssids.setdefault(radio["accessPointId"], []).extend(measured)
    return tuple(
        MarkedAccessPoint(name, xy_px, heights_m.get(ap["id"]))
        for ap, xy_px in placed
        for name in bssids.get(ap["id"]) or [str(ap.get("name") or ap["id"])]
    )

"""What the live map draws under the dots."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import shapely
from msgspec import Meta, Struct

from floorplans.raster import as_png
from selfloc_core.positioning.model import Model
from selfloc_core.survey.floors import floor_title
from selfloc_core.survey.survey import Survey

_PLAN_PX = 4096
Point = tuple[float, float]
Rings = Annotated[list[list[Point]], Meta(description="In metres, to be filled by the even-odd rule.")]


class ZoneShape(Struct):
    name: str
    rings: Rings
    label_at: Point


class FloorShapes(Struct):
    name: str | None
    title: str
    area: Rings
    zones: list[ZoneShape]
    plan_corners: Annotated[
        list[Point] | None, Meta(description="The top left, top right and bottom left of the plan's picture.")
    ]


class SiteShapes(Struct):
    simulated: bool
    floors: list[FloorShapes]


@dataclass(frozen=True)
class SiteMap:
    shapes: SiteShapes
    plans_png: dict[int, bytes]  # by the floor's place in `shapes`

    @classmethod
    def of(cls, model: Model, survey_path: Path) -> Self:
        """The model's floors, with the plans that the survey has of them."""
        site, floors, plans_png = model.site, list[FloorShapes](), {}
        with Survey(survey_path) as survey:
            place = {floor.name: number for number, floor in enumerate(survey.floors())}
            for name in sorted(site.floors, key=lambda name: place.get(name, 0)):
                corners = None
                if (plan := survey.plan(name)) and plan.frame:
                    image, frame = plan.overview(_PLAN_PX)
                    plans_png[len(floors)] = as_png(image)
                    corners = frame.to_metres([(0, 0), (image.width, 0), (0, image.height)]).tolist()
                zones = [
                    ZoneShape(zone.name, _rings(zone.shape), _middle(zone.shape))
                    for zone in model.atlas.zones.get(name, ())
                ]
                number = site.floors.index(name)
                area = _rings(site.areas[number], site.origins_m[number])
                floors.append(FloorShapes(name or None, floor_title(name), area, zones, corners))
        return cls(SiteShapes(model.provenance.simulated, floors), plans_png)


def _rings(shape: shapely.Geometry | None, origin_m: Point = (0, 0)) -> Rings:
    rings = shapely.get_rings(shapely.get_parts(shape))
    return [(shapely.get_coordinates(ring) + origin_m).round(3).tolist() for ring in rings]


def _middle(shape: shapely.Geometry) -> Point:
    centroid = shapely.centroid(shape)
    middle = centroid if shapely.contains(shape, centroid) else shapely.point_on_surface(shape)
    return shapely.get_coordinates(middle)[0].tolist()

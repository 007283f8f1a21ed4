"""The user's own floor as a simulated site, to plan APs on and to rehearse in."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from floorplans.frame import Frame
from floorplans.plan import Plan
from floorplans.proposal import has_radio_walls, propose_area
from floorplans.transform import SimilarityTransform
from selfloc_core.errors import InputError
from selfloc_core.simulation.drawing import into_office
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.site import DRYWALL, Material, SimulatedAccessPoint, SimulatedSite, Wall
from selfloc_core.survey import edits, floor_edits
from selfloc_core.survey.access_points import display_names
from selfloc_core.survey.floors import Floor
from selfloc_core.survey.preferences import GOAL, Goal, Preferences, write_preference
from selfloc_core.survey.survey import Pin, Survey

# A plan does not say what its walls are made of. They take no room here, since the area already leaves them out.
_WALL = Material(0, DRYWALL.loss_db, DRYWALL.detour_m)
_FACE = Material(0, DRYWALL.loss_db / 2, DRYWALL.detour_m / 2)
_DETAIL_M = 0.1
_CLEARANCE_M = 0.15  # less than in the office, since a proposed area keeps clear of the walls already
_RANGE_OFFSET_SD_M = 0.5
_REHEARSAL = "rehearsal"  # the name under which a survey stores it


@lru_cache(maxsize=2)
def site_of(area: shapely.Geometry | None, plan: Plan | None) -> SimulatedSite | None:
    """With no APs. Its walls are an Ekahau file's, or else the edges of the area, which are two to a wall.

    A floor with no area gets the one that its plan proposes, which is slow. None if it has no scaled plan either.
    """
    plan = plan if plan and plan.frame else None
    if plan and not area:
        area = propose_area(plan) or plan.outline()
    if not area:
        return None
    material, lines = _FACE, shapely.boundary(shapely.simplify(area, _DETAIL_M))
    if plan and plan.walls_px and has_radio_walls(plan):
        material, lines = _WALL, shapely.transform(plan.walls_px, plan.scaled_frame.to_metres)
    corners_m = (shapely.get_coordinates(line).tolist() for line in shapely.get_parts(lines))
    outline = shapely.MultiPolygon(list(shapely.get_parts(area)))
    walls = tuple(Wall(material, tuple(map(tuple, corners))) for corners in corners_m)
    return SimulatedSite(outline, (), walls, clearance_m=_CLEARANCE_M)


@dataclass(frozen=True)
class Rehearsal:
    """The site that a simulated survey's phones are in, as it was when the survey was made. With no APs, the office.

    Moving a pin or redrawing the area afterwards changes the survey, and not the site.
    """

    access_points: tuple[SimulatedAccessPoint, ...] = ()
    area_wkb: bytes = b""
    plan_name: str = ""
    frame: Frame | None = None

    @staticmethod
    def of(survey: Survey) -> "Rehearsal":
        return Preferences(survey).get(_REHEARSAL, Rehearsal())

    def site(self, survey: Survey) -> SimulatedSite:
        if not self.access_points:
            return OFFICE
        plans = (survey.plan(floor.name) for floor in survey.floors())
        plan = next((plan.with_frame(self.frame) for plan in plans if plan and plan.file_name == self.plan_name), None)
        with survey.database.decoding():
            site = site_of(shapely.from_wkb(self.area_wkb), plan)
        return replace(site, access_points=self.access_points) if site else OFFICE

    def into_site(self, plan: Plan | None) -> SimilarityTransform:
        """From a floor's metres to the site's, however its plan has been scaled or turned since."""
        if not self.access_points:
            return into_office(plan)
        if not (self.frame and plan and plan.frame and plan.file_name == self.plan_name):
            return SimilarityTransform()
        return SimilarityTransform.between(plan.frame, self.frame)


def create_rehearsal(source: Survey, floor: Floor, pins: dict[str, Pin], path: Path) -> None:
    """A simulated copy of one floor, with no scans, in which an AP with RTT hangs at each of the pins."""
    plan, names, rng = source.plan(floor.name), display_names(source), np.random.default_rng(0)
    if not (pins and (site := site_of(floor.area, plan))):
        raise InputError("A rehearsal needs a plan with a scale, and APs on it: plan or pin some first.")
    keys = {pin.xy_m: key for key, pin in pins.items()}  # the BSSIDs of one box are one AP
    aps = tuple(SimulatedAccessPoint(key, xy_m, True, rng.normal(0, _RANGE_OFFSET_SD_M)) for xy_m, key in keys.items())
    area = floor.area or site.outline
    with Survey.create(path, simulated=True) as copy, copy.database.transaction():
        if plan:
            floor_edits.set_plan(floor.name, plan).apply(copy)
        floor_edits.set_area(floor.name, area).apply(copy)
        floor_edits.set_grid(floor.name, floor.grid).apply(copy)
        floor_edits.set_markings(floor).apply(copy)
        for key in keys.values():
            edits.pin_access_point(key, pins[key]).apply(copy)
            edits.rename_access_point(key, "" if names[key] == key else names[key]).apply(copy)
        write_preference(copy, GOAL, replace(Preferences(source).get(GOAL, Goal()), trusted=frozenset()))
        placed = (plan.file_name, plan.frame) if plan else ("", None)
        write_preference(copy, _REHEARSAL, Rehearsal(aps, shapely.to_wkb(area), *placed))

"""The edits that tie floors to the Earth, and to each other.

Each floor has a georeference of its own, since each plan comes with its own origin. Floors share one only once they
are known to share their coordinates.
"""

from collections.abc import Sequence

from floorplans.georeference import Georeference
from floorplans.transform import SimilarityTransform
from selfloc_core.editing.floor_layout import move_floor
from selfloc_core.errors import InputError
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.floor_edits import set_georeference
from selfloc_core.survey.floors import floor_title
from selfloc_core.survey.survey import Survey


def georeference_floors(floors: Sequence[str], georeference: Georeference | None) -> Edit:
    label = "set the georeference" if georeference else "remove the georeference"
    return together(label, *(set_georeference(floor, georeference) for floor in floors))


def share_coordinates(survey: Survey) -> bool:
    """Whether the floors evidently do: they have no plans, or their plans are sheets of one size in one place."""
    plans = (survey.plan(floor.name) for floor in survey.floors())
    return len({(plan.frame, plan.raster.size_px) for plan in plans if plan}) <= 1


def align_floor(survey: Survey, name: str, reference: str, transform: SimilarityTransform) -> Edit:
    """Moves all that a floor has into the coordinates of `reference`. The two then share a georeference."""
    if (plan := survey.plan(name)) is None:
        raise InputError(f"{floor_title(name)} has no plan to align: open one first.")
    own, theirs = (survey.floor(floor).georeference for floor in (name, reference))
    shared = georeference_floors([name, reference], theirs or (own and own.moved(transform.points)))
    if transform == SimilarityTransform():  # nothing moves, so the models still hold
        return together("align the floor", shared)
    return together("align the floor", move_floor(survey, name, plan, transform), shared)

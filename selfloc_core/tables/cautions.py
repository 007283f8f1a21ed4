"""Signs that tables do not fit the survey that they go into. They earn a line each, not a refusal."""

from collections.abc import Sequence

import numpy as np
import shapely

from selfloc_core.scans.batch import Scans
from selfloc_core.scans.digests import recording_digests
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.survey import Survey

_NEAR_AREA_M = 1.0


def repeated_recordings(survey: Survey, arrivals: Sequence[Scans]) -> list[str]:
    """Ask before `arrivals` are stored."""
    known = recording_digests(load_scans(survey))
    known = np.unique(known[known != 0])  # all recordings that heard nothing are alike
    count = sum(np.isin(recording_digests(scans), known).sum() for scans in arrivals) if len(known) else 0
    return [f"Scans that the survey already had, and now has twice: {count:,}"] if count else []


def points_off_the_area(survey: Survey) -> list[str]:
    """Fixes are kept inside the area, so one in another frame or unit would spoil every model."""
    stops = survey.recordings()[["floor", "x", "y"]].dropna().drop_duplicates()
    count = 0
    for floor in survey.floors():
        spots = shapely.points(stops.loc[stops["floor"] == floor.name, ["x", "y"]].to_numpy())
        count += int(np.sum(shapely.distance(floor.area, spots) > _NEAR_AREA_M))  # NaN where there is no area
    return [f"Points outside the walkable area, where no fix can be: {count:,}"] if count else []

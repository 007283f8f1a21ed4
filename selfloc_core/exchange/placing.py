"""Gives scans their positions in a survey, from a log's waypoints or from latitudes and longitudes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from floorplans.georeference import Georeference
from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Scans
from selfloc_core.survey import floor_edits
from selfloc_core.survey.change import Edit
from selfloc_core.survey.dead_reckoning import dead_reckon
from selfloc_core.survey.floors import floor_title
from selfloc_core.survey.survey import Survey
from selfloc_core.survey.walks import labelled_recordings


def placed(scans: Scans, waypoints: pd.DataFrame) -> Scans:
    """`waypoints` has `time`, `floor`, `x` and `y`. A scan on the way between two floors has no position."""
    times_s, xy_m = scans.rows["time"].to_numpy(), np.full((len(scans), 2), np.nan)
    for _, run in waypoints.groupby((waypoints["floor"] != waypoints["floor"].shift()).cumsum()):
        passed_s = run["time"].to_numpy()
        inside = (times_s >= passed_s[0]) & (times_s <= passed_s[-1])
        xy_m[inside] = dead_reckon(passed_s, run[["x", "y"]].to_numpy(), list(scans.motion.values()), times_s[inside])
    nearest = pd.merge_asof(scans.rows[["time"]], waypoints, on="time", direction="nearest")
    return scans.assign(x=xy_m[:, 0], y=xy_m[:, 1], floor=nearest["floor"])


def in_metres(survey: Survey, positions: pd.DataFrame, source: str) -> tuple[pd.DataFrame, list[Edit], list[str]]:
    """Adds `x` and `y` to `latitude` and `longitude`, by the georeference of each row's `floor`.

    An empty floor that has none is given one. Also returns the edits that undo that, and a line about each.
    """
    positions, undos, notes = positions.assign(x=np.nan, y=np.nan), [], []
    for name, rows in positions.dropna(subset="latitude").groupby("floor", sort=False):
        degrees = rows[["latitude", "longitude"]].to_numpy()
        georeferences = {floor.name: floor.georeference for floor in survey.floors() if floor.georeference}
        if (georeference := georeferences.get(floor := str(name))) is None:
            if unreferenced := sorted(_floors_in_use(survey) - georeferences.keys(), key=lambda other: other != floor):
                raise InputError(
                    f"The positions in {source} are in degrees, and nothing ties the survey's metres to those on "
                    f"{floor_title(unreferenced[0])}: add a georeference first, or import into a new survey."
                )
            georeference = next(iter(georeferences.values()), None) or Georeference.north_up(*degrees[0])
            georeference = replace(georeference, from_scans=True)
            undos.append(floor_edits.set_georeference(floor, georeference).apply(survey))
            latitude, longitude = georeference.degrees_at(0, 0)
            notes.append(
                f"{floor_title(floor)} is now georeferenced, with its origin at {latitude:.6f}, {longitude:.6f} "
                f"and y toward the bearing {georeference.bearing_deg:g}°"
            )
        positions.loc[rows.index, ["x", "y"]] = georeference.to_metres(degrees)
    return positions, undos, notes


def _floors_in_use(survey: Survey) -> set[str]:
    """Those on which something has a position. All floors share one frame."""
    recordings = survey.recordings()
    labelled = recordings.loc[recordings.index.isin(labelled_recordings(survey.database)), "floor"]
    drawn = (floor.name for floor in survey.floors() if floor.area or floor.zones or survey.plan(floor.name))
    return {*labelled, *drawn, *(pin.floor for pin in survey.pins().values())}

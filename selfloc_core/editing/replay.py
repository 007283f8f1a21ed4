"""Surveying a recorded site again, with phones that replay its scans."""

from pathlib import Path

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role
from selfloc_core.survey import floor_edits
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.points import recorded_points
from selfloc_core.survey.recording import Target
from selfloc_core.survey.storing import add_scans
from selfloc_core.survey.survey import Survey
from selfloc_core.survey.walks import labelled_recordings


def recorded_targets(source: Survey) -> list[Target]:
    """The points where `source` has scans to replay, each with its role."""
    recordings = source.recordings()
    recordings = recordings[recordings["enabled"]]
    targets = [
        point.target(str(floor), Role.TRAIN)
        for floor, on_floor in recordings.groupby("floor", sort=False)
        for point in recorded_points(on_floor)
    ]
    if not (targets or recordings.index.isin(labelled_recordings(source.database)).any()):
        raise InputError(f"{source.path} has no points to replay: give a survey with scans taken at known positions.")
    return targets


def create_replay(source: Survey, path: Path) -> None:
    """Copies the floors, but not their grids, since only `recorded_targets` can be captured.

    Walks cannot be captured again, so the training and test ones are copied too.
    """
    with Survey.create(path, simulated=source.simulated) as replay, replay.database.transaction():
        for floor in source.floors():
            floor_edits.change_floor(replay, floor.name, floor.name, floor.elevation_m).apply(replay)
            floor_edits.set_area(floor.name, floor.area).apply(replay)
            if plan := source.plan(floor.name):
                floor_edits.set_plan(floor.name, plan).apply(replay)
        recordings = source.recordings()
        walks = recordings.index[recordings["x"].isna()].tolist()
        if len(scans := load_scans(source, [Role.TRAIN, Role.TEST], recording_ids=walks)):
            add_scans(replay, scans)

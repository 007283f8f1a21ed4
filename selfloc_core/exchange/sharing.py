"""Makes a copy of a survey that is safe to hand over.

The copy is a new survey into which the chosen recordings are merged. So nothing reaches it that a merge does not ask
for, and whatever a merge learns to copy is shared too.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from floorplans.job import remove_if_killed
from selfloc_core.common.files import replacing
from selfloc_core.common.progress import Report, ignore
from selfloc_core.errors import InputError
from selfloc_core.exchange.merging import copy_from
from selfloc_core.scans.batch import Role
from selfloc_core.survey import floor_edits
from selfloc_core.survey.access_points import forget_networks, own_networks
from selfloc_core.survey.copying import FloorMatch, copy_model
from selfloc_core.survey.erasing import cleaned_model_file
from selfloc_core.survey.models import model_in_use
from selfloc_core.survey.survey import Survey, check_survey_name
from selfloc_core.survey.walks import labelled_recordings


def share_survey(survey: Survey, path: Path, report: Report = ignore) -> str:
    """Says what it wrote."""
    check_survey_name(path)
    if path.exists():
        raise InputError(f"{path} already exists: choose another name for the copy.")
    survey.database.check_pages()
    with (
        replacing(path) as scratch,
        TemporaryDirectory() as private,  # the folder of `path` may be one that others can see
        Survey.create(Path(private) / path.name, simulated=survey.simulated) as copy,
    ):
        remove_if_killed(Path(private))
        with survey.database.transaction(writing=False), copy.database.transaction():
            notes = _fill(copy, survey, report)
        copy.database.write_compact_copy(scratch)
    return f"{path.name} ({path.stat().st_size / 1e6:,.1f} MB), {'; '.join(notes)}"


def _fill(copy: Survey, survey: Survey, report: Report) -> list[str]:
    recordings = survey.recordings()
    wanted = recordings.index.isin(labelled_recordings(survey.database)) & (recordings["role"] != Role.UNLABELLED)
    wanted &= recordings["own_switch"]  # what a colleague deleted is only switched off here
    floors = {floor.name: FloorMatch(floor.name) for floor in survey.floors()}
    copied = copy_from(copy, survey, floors, recordings[wanted], report).copied
    for floor in survey.floors():
        floor_edits.change_floor(copy, floor.name, floor.name, floor.elevation_m).apply(copy)
        floor_edits.set_notes(floor.name, ()).apply(copy)  # the surveyor wrote them for nobody else
        if plan := copy.plan(floor.name):
            floor_edits.set_plan(floor.name, plan.flattened()).apply(copy)
    forget_networks(copy, keeping=own_networks(survey))

    notes = [f"with {copied.scans:,} scans"]
    if left_out := recordings.loc[~wanted, "scans"].sum():
        notes.append(f"{left_out:,} scans that are unlabelled or switched off are left out")
    if stored := model_in_use(survey):
        try:
            changes = copy_model(copy, survey, stored, cleaned_model_file(survey, stored), copied)
            notes.append(f"it has {stored.title}" + (f", which is older than the data: {changes}" if changes else ""))
        except InputError as error:
            notes.append(f"it has no model. {str(error).rstrip('.')}")
    return notes

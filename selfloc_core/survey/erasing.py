"""Removes from the file what was deleted, once nobody can undo that."""

from collections.abc import Callable
from contextlib import suppress

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.survey.database import Database
from selfloc_core.survey.identities import deleted_scans
from selfloc_core.survey.loading import load_recordings
from selfloc_core.survey.models import StoredModel, model_file, stored_models
from selfloc_core.survey.motion import erase_motion
from selfloc_core.survey.schema import in_live_recording
from selfloc_core.survey.survey import SCANS_OF_RECORDING, Survey, survey_lock

_PATIENCE_S = 1.0  # with another program's lock
_MAX_FREE_SHARE = 0.25
_DEAD_CAPTURES = "SELECT capture_id FROM recordings GROUP BY capture_id HAVING min(discarded) > 0"


def _deleted_rows(table: str) -> str:
    """For a table whose rows have a `recording_id` and a `sequence`."""
    return f"""SELECT s.recording_id, s.sequence FROM recordings r CROSS JOIN {table} s ON {SCANS_OF_RECORDING}
               WHERE r.discarded AND NOT {in_live_recording("s")}"""


# For every table, the statement or function that erases, or None if nothing of it is ever deleted. A recording, a
# capture and a model keep an empty row: a late scan names its recording and its capture's start, and numbers must
# not be reused.
ERASURES: dict[str, str | Callable[[Database], int] | None] = {
    "motion": erase_motion,
    **{
        table: f"DELETE FROM {table} WHERE (recording_id, sequence) IN ({_deleted_rows(table)})"
        for table in ("scans", "walk_labels")
    },
    "waypoints": f"DELETE FROM waypoints WHERE capture_id IN ({_DEAD_CAPTURES})",
    "captures": f"UPDATE captures SET point = '' WHERE point != '' AND id IN ({_DEAD_CAPTURES})",
    "recordings": """UPDATE recordings SET name = '', x = NULL, y = NULL, point = NULL
                     WHERE discarded AND (name != '' OR x NOT NULL OR point NOT NULL)
                       AND id NOT IN (SELECT source_id FROM recordings WHERE source_id NOT NULL AND NOT discarded)""",
    "models": "UPDATE models SET name = '', inventory = '{}', file = x'' WHERE discarded AND length(file)",
    **dict.fromkeys(("site", "floors", "access_points", "phones", "preferences", "erased_scans")),
}


def erase_deleted(survey: Survey) -> None:
    """Leaves it for a later call if a window can still undo, or if the file is locked or cannot be written."""
    database = survey.database
    with suppress(InputError, TimeoutError), database.waiting_at_most(_PATIENCE_S):
        with database.transaction():
            with survey_lock(survey.path, "editing").acquire(timeout=0):
                pass  # a window that opens from now on can delete nothing until this is committed
            _erase(survey)
        # Pages that were rearranged, or that an earlier release freed, may hold old copies of rows.
        if not database.value("SELECT erased FROM site") or database.free_share > _MAX_FREE_SHARE:
            database.execute("VACUUM")
            database.execute("UPDATE site SET erased = TRUE")


def cleaned_model_file(survey: Survey, stored: StoredModel) -> bytes:
    """The form in which a model may leave: it holds no scan that is not a labelled one of the survey now."""
    from selfloc_core.positioning.file import without_other_scans

    return without_other_scans(model_file(survey, stored), _labelled_scans(survey), stored.title)


def _erase(survey: Survey) -> None:
    database = survey.database
    if any_scans := bool(database.value(f"{_deleted_rows('scans')} LIMIT 1")):
        database.execute_many("REPLACE INTO erased_scans VALUES (?, ?)", deleted_scans(survey).items())
    changed = sum(
        erase(database) if callable(erase) else database.execute_many(erase, [()])
        for erase in filter(None, ERASURES.values())
    )
    if any_scans or not database.value("SELECT erased FROM site"):
        _clean_stored_models(survey)
    if changed:
        database.execute("UPDATE site SET erased = FALSE")


def _clean_stored_models(survey: Survey) -> None:
    if not (models := stored_models(survey)):
        return
    from selfloc_core.positioning.file import without_other_scans

    scans = _labelled_scans(survey)
    for stored in models:
        with suppress(InputError):  # a damaged model is reported where it is used
            cleaned = without_other_scans(model_file(survey, stored), scans, keep_fixes=True)
            survey.database.execute("UPDATE models SET file = ?1 WHERE id = ?2 AND file != ?1", cleaned, stored.number)


def _labelled_scans(survey: Survey) -> Scans:
    recordings = survey.recordings()
    return load_recordings(survey, recordings[recordings["role"] != Role.UNLABELLED])

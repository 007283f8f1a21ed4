"""Keeps simulated scans and real ones apart, as files come into a survey."""

from selfloc_core.errors import InputError
from selfloc_core.survey.recording import mark_simulated
from selfloc_core.survey.survey import Survey


def admit(survey: Survey, source: str, *, simulated: bool) -> None:
    """The first scans of a survey decide which it holds."""
    if simulated and survey.recordings().empty:
        mark_simulated(survey)
    elif simulated != survey.simulated:
        made_up, real = (source, survey.path) if simulated else (survey.path, source)
        raise InputError(f"{made_up} holds simulated scans, and {real} real ones: keep them apart.")

"""Choices that travel with a survey, such as the dwell time. They are no part of its history."""

from typing import TypeVar

import msgspec

from selfloc_core.survey.change import as_json
from selfloc_core.survey.survey import Survey

T = TypeVar("T")


def read_preference(survey: Survey, name: str, default: T) -> T:
    """A stored value that does not fit the type of `default` gives way to it."""
    try:
        stored = survey.database.value("SELECT value FROM preferences WHERE name = ?", name)
        return msgspec.json.decode(stored or "", type=type(default))
    except msgspec.DecodeError:
        return default


def write_preference(survey: Survey, name: str, value: object) -> None:
    survey.database.execute("REPLACE INTO preferences VALUES (?, ?)", name, as_json(value))

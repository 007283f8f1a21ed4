"""Choices that travel with a survey, such as the dwell time. They are no part of its history."""

from typing import TypeVar

import msgspec

from selfloc_core.survey.change import as_json
from selfloc_core.survey.survey import Survey

T = TypeVar("T")


class Preferences:
    """A survey's preferences as they were read, and as they have been set since."""

    def __init__(self, survey: Survey) -> None:
        self._stored: dict[str, str | None] = dict(survey.database.execute("SELECT name, value FROM preferences"))

    def get(self, name: str, default: T) -> T:
        """A stored value that does not fit the type of `default` gives way to it."""
        try:
            return msgspec.json.decode(self._stored.get(name) or "", type=type(default))
        except msgspec.DecodeError:
            return default

    def set(self, name: str, value: object) -> bool:
        """Returns whether that is a change, for `write_preference` to keep."""
        before, self._stored[name] = self._stored.get(name), as_json(value)
        return before != self._stored[name]


def write_preference(survey: Survey, name: str, value: object) -> None:
    survey.database.execute("REPLACE INTO preferences VALUES (?, ?)", name, as_json(value))

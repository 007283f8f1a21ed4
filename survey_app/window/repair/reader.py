"""Slow looks into the survey, for panels that may well be closed."""

from collections.abc import Callable
from typing import TypeVar

from selfloc_core.survey.survey import Survey
from survey_app.window.session.document import Document
from survey_app.window.session.worker import Worker

T = TypeVar("T")


class Reader:
    """Has a thread of its own, so that edits do not wait for it. A new look replaces those that have not begun."""

    def __init__(self, name: str, document: Document) -> None:
        self.worker = Worker(name, document.notices)
        self.closing = False
        self._path = document.path

    def read(self, look: Callable[[Survey], T], then: Callable[[T], object]) -> None:
        def open_and_look() -> T:
            with Survey(self._path) as survey:
                return look(survey)

        self.worker.drop_waiting()
        self.worker.run(open_and_look, then)

    def close(self) -> None:
        self.closing = True
        self.worker.drop_waiting()
        self.worker.close()

"""The open survey file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from floorplans.plan import Plan
from selfloc_core.planning.floor_map import FloorMap, read_floor_map
from selfloc_core.survey.change import Edit
from selfloc_core.survey.history import History
from selfloc_core.survey.recording import Target
from selfloc_core.survey.survey import Survey
from survey_app.window.session.notices import Notices
from survey_app.window.session.worker import Worker


@dataclass(frozen=True)
class Snapshot:
    map: FloorMap
    undo_label: str | None
    redo_label: str | None


class Document(QObject):
    """The file is read and written on a thread of its own, since it may be locked. Widgets see only `snapshot`."""

    changed = Signal()  # there is a new snapshot
    edited = Signal()  # and the file changed too

    def __init__(self, path: Path, suggested: Sequence[Target], notices: Notices) -> None:
        super().__init__()
        self.path = path
        self.worker = Worker("survey", notices)
        self._suggested = suggested
        self._floor_name: str | None = None
        self._decoded_plan: Plan | None = None
        try:
            self.snapshot = self.worker.wait_for(self._open)
        except BaseException:
            self.worker.close()
            raise

    @property
    def map(self) -> FloorMap:
        return self.snapshot.map

    def show_floor(self, name: str) -> None:
        self._floor_name = name
        self.worker.run(self._read, self._show)

    def do(self, edit: Edit) -> None:
        self.record(edit.apply)

    def record(self, act: Callable[[Survey], Edit], then: Callable[[], object] | None = None) -> None:
        """Runs `act`, which returns the edit that takes it back, as one step of the history."""
        self.change(lambda survey: self._history.remember(act(survey)), then)

    def undo(self) -> None:
        self.change(lambda _: self._history.undo())

    def redo(self) -> None:
        self.change(lambda _: self._history.redo())

    def change(self, act: Callable[[Survey], object], then: Callable[[], object] | None = None) -> None:
        def act_and_read() -> Snapshot:
            act(self._survey)
            return self._read()

        self.worker.run(act_and_read, partial(self._show_edited, then))

    def close(self) -> None:
        self.worker.wait_for(self._survey.close)
        self.worker.close()

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.changed.emit()

    def _show_edited(self, then: Callable[[], object] | None, snapshot: Snapshot) -> None:
        self._show(snapshot)
        self.edited.emit()
        if then:
            then()

    def _open(self) -> Snapshot:
        self._survey = Survey(self.path)
        self._history = History(self._survey)
        try:
            self.simulated = self._survey.simulated
            return self._read()
        except BaseException:
            self._survey.close()
            raise

    def _read(self) -> Snapshot:
        floor_map = read_floor_map(self._survey, self._floor_name, self._suggested, self._decoded_plan)
        self._decoded_plan = floor_map.plan
        return Snapshot(floor_map, self._history.undo_label, self._history.redo_label)

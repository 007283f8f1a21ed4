"""The open survey file, its lock, and the settings stored in it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from floorplans.plan import Plan
from selfloc_core.common.files import check_writable
from selfloc_core.errors import InputError
from selfloc_core.survey.change import Edit, History
from selfloc_core.survey.erasing import erase_deleted
from selfloc_core.survey.floor_map import FloorMap, read_floor_map
from selfloc_core.survey.preferences import CAPTURE_SETTINGS, GOAL, CaptureSettings, Goal, Preferences, write_preference
from selfloc_core.survey.recording import Target
from selfloc_core.survey.survey import Survey, call_with_survey, survey_lock
from survey_app.window.session.notices import Notices
from survey_app.window.session.worker import Worker

T = TypeVar("T")
_LOCK_PATIENCE_S = 0.1  # a command may be testing the lock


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
        self.notices = notices
        self._suggested = suggested
        self.offered: Sequence[Target] = ()
        self._decoded_plan: Plan | None = None
        self._resources = ExitStack()

    def open(
        self,
        create: Callable[[Path], object] | None,
        then: Callable[[], object],
        on_error: Callable[[BaseException], object],
    ) -> None:
        """Nothing but `close` may be used before `then` is called."""
        self.worker.run(partial(self._open, create), lambda _: then(), on_error)

    @property
    def map(self) -> FloorMap:
        return self.snapshot.map

    def show_floor(self, name: str) -> None:
        self._floor_name = name
        self.set_preference("floor", name)
        self.worker.run(self._read, self._show)

    def offer(self, targets: Sequence[Target]) -> None:
        """Points to capture, beside the grid's. They replace those offered before, and are not stored."""
        if list(targets) != list(self.offered):
            self.offered = targets
            self.worker.run(self._read, self._show)

    def allow_change(self) -> bool:
        """If the survey is open for viewing only, it tells the user why."""
        if self.view_only:
            self.notices.problem.emit(self.view_only)
        return not self.view_only

    def do(self, edit: Edit) -> None:
        self.record(edit.apply)

    def record(self, act: Callable[[Survey], Edit], then: Callable[[], object] | None = None) -> None:
        """Runs `act`, which returns its own undo edit, as one step of the history."""
        self.change(lambda survey: self._history.remember(act(survey)), then)

    def undo(self) -> None:
        self.change(lambda _: self._history.undo())

    def redo(self) -> None:
        self.change(lambda _: self._history.redo())

    def change(self, act: Callable[[Survey], object], then: Callable[[], object] | None = None) -> None:
        def act_and_read() -> Snapshot:
            if self.view_only:
                raise InputError(self.view_only)
            act(self._survey)
            return self._read()

        self.worker.run(act_and_read, partial(self._show_edited, then))

    @property
    def export_stem(self) -> Path:
        """Exports are offered beside the survey, under its name."""
        return self.path.with_suffix("")

    def reload_if_changed(self) -> None:
        """Shows what other programs have done to the file since it was last read."""

        def read_if_changed() -> Snapshot | None:
            return self._read() if self._survey.database.others_version != self._others_version else None

        self.worker.run(read_if_changed, lambda snapshot: self._show_edited(None, snapshot) if snapshot else None)

    def read(self, query: Callable[[Survey], T], then: Callable[[T], object]) -> None:
        """For quick queries only: edits queue behind it."""
        self.worker.run(lambda: query(self._survey), then)

    def with_own_connection(self, query: Callable[[Survey], T]) -> Callable[[], T]:
        """Wraps a slow query so that another thread or process can run it."""
        return partial(call_with_survey, self.path, query)

    def preference(self, name: str, default: T) -> T:
        return self._preferences.get(name, default)

    def set_preference(self, name: str, value: object) -> None:
        def keep() -> None:
            with suppress(InputError):  # the next real edit reports the problem
                write_preference(self._survey, name, value)

        if self._preferences.set(name, value) and not self.view_only:
            self.worker.run_untracked(keep)

    def close(self) -> None:
        self.worker.wait_for(self._resources.close)
        self.worker.close()

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.changed.emit()

    def _show_edited(self, then: Callable[[], object] | None, snapshot: Snapshot) -> None:
        self._show(snapshot)
        self.edited.emit()
        if then:
            then()

    def _open(self, create: Callable[[Path], object] | None) -> None:
        if create:
            create(self.path)
        self._survey = self._resources.enter_context(Survey(self.path))
        self._survey.database.check_pages()
        self.view_only = self._acquire_lock()
        self.simulated = self._survey.simulated
        self._history = History(self._survey)
        self._preferences = Preferences(self._survey)
        self._floor_name = self.preference("floor", "")
        self.snapshot = self._read()

    def _acquire_lock(self) -> str:
        """Takes the lock, or says why this window may only view the survey. Closing ends the history, so it erases."""
        path, lock = self.path.resolve(), survey_lock(self.path, "editing")
        try:
            check_writable(path)
            lock.acquire(timeout=_LOCK_PATIENCE_S)
        except InputError:
            return f"{path.name} or its folder is read-only, so it is open for viewing: allow writing and reopen."
        except TimeoutError:
            return f"{path.name} is open in another window, so this one only views it: make changes there."
        self._resources.callback(erase_deleted, self._survey)
        self._resources.callback(lock.release)
        return ""

    def _read(self) -> Snapshot:
        self._others_version = self._survey.database.others_version
        floor_map = read_floor_map(
            self._survey, self._floor_name, [*self._suggested, *self.offered], self._decoded_plan
        )
        self._decoded_plan = floor_map.plan
        return Snapshot(floor_map, self._history.undo_label, self._history.redo_label)


class Choices(QObject):
    """The capture settings and the goal, which are stored in the survey."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.capture_settings = document.preference(CAPTURE_SETTINGS, CaptureSettings())
        self.goal = document.preference(GOAL, Goal())
        self._document = document

    def set_capture_settings(self, **changes: object) -> None:
        if (settings := replace(self.capture_settings, **changes)) != self.capture_settings:  # type: ignore[arg-type]
            self.capture_settings = settings
            self._keep(CAPTURE_SETTINGS, settings)

    def set_goal(self, **changes: object) -> None:
        if (goal := replace(self.goal, **changes)) != self.goal:  # type: ignore[arg-type]
            self.goal = goal
            self._keep(GOAL, goal)

    def _keep(self, name: str, value: object) -> None:
        self._document.set_preference(name, value)
        self.changed.emit()

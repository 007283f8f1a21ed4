"""Files in and out of the survey."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from floorplans.job import Job, JobCancelled
from selfloc_core.errors import InputError
from selfloc_core.exchange.dataset import ExportFilter, selected_recordings
from selfloc_core.exchange.exporting import export_dataset, export_model
from selfloc_core.exchange.importing import ImportResult, import_tables
from selfloc_core.exchange.merging import merge_survey
from selfloc_core.exchange.sharing import share_survey
from selfloc_core.scans.batch import Role
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.layouts import Layout
from survey_app.window.session.document import Document
from survey_app.window.session.worker import Worker

T = TypeVar("T")
# Below these, the work is over before a process could start. A compressed table may hold thirty times its size.
_LIGHT_BYTES = 500_000
_LIGHT_SCANS = 20_000


class Transfer(QObject):
    """Large imports and exports run in a child process, since pandas can hold Python's lock for longer than a frame.

    Cancelling kills that process: SQLite then rolls an import back, and an export has written only a scratch file.
    """

    arrived = Signal(object)  # an `ImportResult`, once the window shows it
    cancellable = Signal(bool)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.worker = Worker("transfer", document.notices)
        self.notices = document.notices
        self._document = document
        self._job: Job | None = None

    def import_tables(
        self,
        layouts: Mapping[Path, Layout | None],
        role: Role | None,
        cell_m: float | None,
        on_error: Callable[[BaseException], object],
    ) -> None:
        """Rows that name no floor go to the one on the map."""
        floor = self._document.map.floor.name
        self._import(
            partial(import_tables, layouts=layouts, floor=floor, role=role, cell_m=cell_m), list(layouts), on_error
        )

    def merge(self, path: Path, floors: Mapping[str, str]) -> None:
        self._import(partial(merge_survey, path=path, floors=floors), [path])

    def export_dataset(self, path: Path, selection: ExportFilter, *, long: bool) -> None:
        scans = selected_recordings(self._document.map.recordings, selection)["scans"].sum()
        self._export(
            partial(export_dataset, path=path, selection=selection, long=long), path, heavy=scans > _LIGHT_SCANS
        )

    def export_model(self, path: Path, number: str | None = None, *, int8: bool = False) -> None:
        write = partial(export_model, path=path, number_or_name=number, int8=int8)
        self._export(write, path, heavy=path.suffix.lower() == ".onnx")

    def share(self, path: Path) -> None:
        heavy = self._document.map.recordings["scans"].sum() > _LIGHT_SCANS
        self._export(partial(share_survey, path=path), path, heavy=heavy)

    def export(self, path: Path, write: Callable[[Survey], str]) -> None:
        """`write` says what it wrote."""
        self._export(lambda survey: f"{write(survey)} to {path.name}", path, heavy=False)

    def cancel(self) -> None:
        if self._job:
            self._job.close()

    def close(self) -> None:
        self.worker.close()

    def _import(
        self,
        add: Callable[[Survey], ImportResult],
        paths: Sequence[Path],
        on_error: Callable[[BaseException], object] | None = None,
    ) -> None:
        stored_scans = self._document.map.recordings["scans"].sum()

        def work() -> ImportResult:
            size_bytes = sum(path.stat().st_size for path in paths)
            return self._run(add, heavy=stored_scans > _LIGHT_SCANS or size_bytes > _LIGHT_BYTES)

        def remember(result: ImportResult) -> None:
            self._document.record(lambda _: result.undo, then=lambda: self.arrived.emit(result))

        if self._document.allow_change():
            self.worker.run(work, remember, partial(self._fail, on_error or self.notices.explain))

    def _export(self, write: Callable[[Survey], str], path: Path, *, heavy: bool) -> None:
        def work() -> str:
            # The writers refuse a survey too, but by reading it, and closing a file drops SQLite's locks on it.
            if path.exists() and path.samefile(self._document.path):
                raise InputError(f"{path.name} is the open survey: export under another name.")
            return f"Exported {self._run(write, heavy=heavy)}."

        self.worker.run(work, self.notices.info.emit, partial(self._fail, self.notices.explain))

    def _fail(self, on_error: Callable[[BaseException], object], error: BaseException) -> None:
        if isinstance(error, JobCancelled):
            self.notices.info.emit("Cancelled.")
            self._document.reload_if_changed()  # an import may have been committed just before
        else:
            on_error(error)

    def _run(self, function: Callable[[Survey], T], *, heavy: bool) -> T:
        work = self._document.with_own_connection(function)
        if not heavy:
            return work()
        self._job = job = Job("The import or export", "try a smaller part")
        self.cancellable.emit(True)
        try:
            with closing(job):
                return job.run(work)
        finally:
            self.cancellable.emit(False)

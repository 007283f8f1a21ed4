"""Files in and out of the survey."""

from collections.abc import Callable, Sequence
from pathlib import Path

from selfloc_core.errors import InputError
from selfloc_core.model.file import write_model
from selfloc_core.scans.batch import Role
from selfloc_core.survey.change import Edit
from selfloc_core.survey.models import latest_model_file
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.transfer import CellSizeNeeded, Incoming, export_scans, import_scans, read_incoming
from survey_app.window.session.document import Document
from survey_app.window.session.notices import Notices
from survey_app.window.session.worker import Worker


class Transfer:
    def __init__(self, document: Document, notices: Notices) -> None:
        self.worker = Worker("transfer", notices)
        self._document, self._notices = document, notices

    def import_tables(
        self, paths: Sequence[Path], role: Role | None, ask_cell_m: Callable[[Callable[[float], None]], None]
    ) -> None:
        """Rows that name no floor go to the one on the map. `ask_cell_m` is called if a table counts grid cells."""
        floor = self._document.map.floor.name

        def read(cell_m: float | None = None) -> None:
            self.worker.run(lambda: [read_incoming(p, role=role, cell_m=cell_m) for p in paths], store, ask_or_explain)

        def ask_or_explain(error: BaseException) -> None:
            if isinstance(error, CellSizeNeeded):
                ask_cell_m(read)
            else:
                self._notices.explain(error)

        def store(tables: list[Incoming]) -> None:
            lines = [f"Imported {p.name}: {'. '.join(t.summary)}." for p, t in zip(paths, tables, strict=True)]

            def add(survey: Survey) -> Edit:
                imported = import_scans(survey, tables, floor=floor)
                lines.extend(f"{caution}." for caution in imported.cautions)
                return imported.undo

            self._document.record(add, then=lambda: self._notices.news.emit("\n".join(lines)))

        read()

    def export_dataset(self, path: Path) -> None:
        self._export(path, lambda survey: f"{export_scans(survey, path):,} scans")

    def export_model(self, path: Path) -> None:
        def write(survey: Survey) -> str:
            if (model_file := latest_model_file(survey)) is None:
                raise InputError("The survey has no model to export: train one first.")
            write_model(model_file, path)
            return "the model"

        self._export(path, write)

    def close(self) -> None:
        self.worker.close()

    def _export(self, path: Path, write: Callable[[Survey], str]) -> None:
        """`write` says what it wrote."""

        def work() -> str:
            # The writers refuse a survey too, but by reading it, and closing a file drops SQLite's locks on it.
            if path.exists() and path.samefile(self._document.path):
                raise InputError(f"{path.name} is the open survey: export under another name.")
            with Survey(self._document.path) as survey:
                return f"Exported {write(survey)} to {path.name}."

        self.worker.run(work, self._notices.news.emit)

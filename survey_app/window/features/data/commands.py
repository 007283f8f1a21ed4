"""What the user can bring into a survey, and take out of it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from selfloc_core.exchange.importing import ImportResult
from selfloc_core.exchange.merging import match_floors, open_other
from selfloc_core.scans.batch import Role
from selfloc_core.survey.survey import Survey
from survey_app.window.features.data.exporting import DatasetDialog, ModelDialog
from survey_app.window.features.data.importing import Importing, MergeDialog, show_import_result
from survey_app.window.session.session import Session
from survey_app.window.widgets.dialogs import ask_file_to_save, ask_files_to_open
from survey_app.window.widgets.factories import Menus, action

_TABLES = "Tables and logs (*.csv *.tsv *.txt *.gz *.xlsx *.parquet)"
_KINDS_OF_POINT = {Role.TRAIN: "training points", Role.TEST: "test points"}


class DataCommands(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        make = partial(action, self)
        self._document, self._transfer, self._parent = session.document, session.transfer, parent
        self._results = session.results
        self.import_tables = make("Import tables…", "import", self._import_tables, "Ctrl+I", short_text="Import")
        self.import_tables.setToolTip("Import tables. One with test in its name gives test points (Ctrl+I)")
        self.import_training, self.import_tests = (
            make(f"Import tables as {kind}…", "import", partial(self._import_tables, role))
            for role, kind in _KINDS_OF_POINT.items()
        )
        self.import_mapped = make(
            "Import tables, choosing columns…", "table-edit", partial(self._import_tables, ask=True)
        )
        self.merge = make("Merge another survey…", "call-merge", self._merge)
        self.export_dataset = make("Export dataset…", "table", self._export_dataset, "Ctrl+E", short_text="Dataset")
        self.export_model = make("Export model…", "cube-outline", self._export_model, short_text="Model")
        self.share = make("Share a copy…", "share-variant-outline", self._share)
        imports = [self.import_tables, self.import_training, self.import_tests, self.import_mapped, self.merge]
        self.menus: Menus = {"&File": [imports, [self.export_dataset, self.export_model, self.share]]}
        self._transfer.arrived.connect(self._show_import_result)
        for signal in (session.document.changed, session.results.changed):
            signal.connect(self._refresh)
        self._refresh()

    def import_files(self, paths: list[Path], role: Role | None = None, *, ask: bool = False) -> None:
        """Asks how to read a table only where that is unclear, unless `ask` is set."""
        if self._document.allow_change():
            importing = Importing(self._transfer, paths, role, self._parent)
            if ask:
                importing.ask_layout(paths[0])
            else:
                importing.start()

    def merge_file(self, path: Path) -> None:
        def match(survey: Survey) -> tuple[dict[str, str], list[str]]:
            with open_other(survey, path) as other:
                return match_floors(survey, other), [floor.name for floor in survey.floors()]

        def ask_if_unsure(found: tuple[dict[str, str], list[str]]) -> None:
            matches, ours = found
            if ours and set(matches.values()) - set(ours):
                MergeDialog(path.name, matches, ours, partial(self._transfer.merge, path), self._parent).open()
            else:
                self._transfer.merge(path, matches)

        if self._document.allow_change():
            self._document.read(match, ask_if_unsure)

    def _refresh(self) -> None:
        self.export_dataset.setEnabled(
            not self._document.map.recordings.empty or self._document.map.floor.area is not None
        )
        self.export_model.setEnabled(self._results.assessment is not None)

    def _import_tables(self, role: Role | None = None, *, ask: bool = False) -> None:
        title = "Import scans and their motion" + (f" as {_KINDS_OF_POINT[role]}" if role else "")
        ask_files_to_open(self._parent, title, _TABLES, partial(self.import_files, role=role, ask=ask), several=True)

    def _merge(self) -> None:
        title, kind = "Merge another survey of this site", "Surveys (*.survey)"
        ask_files_to_open(self._parent, title, kind, lambda paths: self.merge_file(paths[0]))

    def _export_dataset(self) -> None:
        DatasetDialog(self._document, self._transfer, self._parent).open()

    def _export_model(self) -> None:
        ModelDialog(self._document, self._transfer, self._results.assessment, self._parent).open()

    def _share(self) -> None:
        title, stem = "Share a copy, without tracks or anything deleted", f"{self._document.export_stem} shared"
        ask_file_to_save(self._parent, title, stem, {"Survey": "survey"}, self._transfer.share, may_replace=False)

    def _show_import_result(self, result: ImportResult) -> None:
        show_import_result(result, self._transfer.notices, self._document.undo, self._parent)

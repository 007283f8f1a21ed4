"""What the user can bring into a survey, and take out of it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from selfloc_core.scans.batch import Role
from survey_app.window.dialogs import ask_file_to_save, ask_files_to_open, ask_lengths
from survey_app.window.drawer import Drawer
from survey_app.window.look.widgets import Menus, action
from survey_app.window.map.pane import MapPane
from survey_app.window.session.session import Session


class DataCommands(QObject):
    def __init__(self, session: Session, pane: MapPane, drawer: Drawer, parent: QWidget) -> None:
        super().__init__(parent)
        make = partial(action, self)
        self._document, self._transfer, self._parent = session.document, session.transfer, parent
        self._results = session.results
        self.import_tables = make("Import tables…", "import", self._import_tables, "Ctrl+I", short_text="Import")
        self.import_tests = make("Import tables as test points…", "import", partial(self._import_tables, Role.TEST))
        self.export_dataset = make("Export dataset…", "table", self._export_dataset, "Ctrl+E", short_text="Dataset")
        self.export_model = make("Export model…", "cube-outline", self._export_model, short_text="Model")
        self.menus: Menus = {
            "&File": [[self.import_tables, self.import_tests], [self.export_dataset, self.export_model]]
        }
        for signal in (session.document.changed, session.results.changed):
            signal.connect(self._refresh)
        self._refresh()

    def import_files(self, paths: list[Path]) -> None:
        self._transfer.import_tables(paths, None, self._ask_cell_m)

    def _refresh(self) -> None:
        self.export_dataset.setEnabled(self._document.map.tally.scans > 0)
        self.export_model.setEnabled(self._results.assessment is not None)

    def _import_tables(self, role: Role | None = None) -> None:
        def read(paths: list[Path]) -> None:
            self._transfer.import_tables(paths, role, self._ask_cell_m)

        title = "Import scan tables" + (" as test points" if role == Role.TEST else "")
        ask_files_to_open(self._parent, title, "Tables (*.csv *.tsv *.txt *.gz *.parquet)", read, several=True)

    def _export_dataset(self) -> None:
        kinds, stem = {"CSV": "csv", "Parquet": "parquet"}, self._document.path.stem
        ask_file_to_save(self._parent, "Export the dataset", stem, kinds, self._transfer.export_dataset)

    def _export_model(self) -> None:
        kinds, stem = {"SelfLoc model": "model"}, self._document.path.stem
        ask_file_to_save(self._parent, "Export the model", stem, kinds, self._transfer.export_model)

    def _ask_cell_m(self, then: Callable[[float], None]) -> None:
        explanation = "X and Y in this table count grid cells, and the file does not say how large those are."
        ask_lengths(self._parent, "Cell size", explanation, {"One cell": None}, then)

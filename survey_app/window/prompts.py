"""The commands that must ask something first: for a file, a width or a cell size."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from floorplans.plan import Plan, read_plan
from selfloc_core.planning.layout import DEFAULT_PITCH_M, lay_grid, lay_plan
from selfloc_core.scans.batch import Role
from survey_app.window.dialogs import ask_file_to_save, ask_files_to_open, ask_lengths
from survey_app.window.session.session import Session

_PITCH = "Distance between cells"


class Prompts:
    def __init__(self, session: Session, parent: QWidget) -> None:
        self._document, self._transfer, self._parent = session.document, session.transfer, parent

    def open_plan(self) -> None:
        def read(paths: list[Path]) -> None:
            self._transfer.worker.run(partial(read_plan, paths[0]), self._ask_scale)

        ask_files_to_open(self._parent, "Open a floor plan", "Pictures (*.png *.jpg *.jpeg)", read)

    def set_grid(self) -> None:
        floor, plan = self._document.map.floor, self._document.map.plan

        def lay(pitch_m: float) -> None:
            self._document.record(lambda survey: lay_grid(floor, plan, pitch_m).apply(survey))

        if plan and plan.frame is None:
            self._ask_scale(plan)
        else:
            explanation = "A finer grid gives a better model and a longer survey. Captured points stay where they are."
            ask_lengths(self._parent, "Grid", explanation, {_PITCH: self._pitch_m()}, lay)

    def import_tables(self, role: Role | None = None) -> None:
        def read(paths: list[Path]) -> None:
            self._transfer.import_tables(paths, role, self._ask_cell_m)

        title = "Import scan tables" + (" as test points" if role == Role.TEST else "")
        ask_files_to_open(self._parent, title, "Tables (*.csv *.tsv *.txt *.gz *.parquet)", read, several=True)

    def export_dataset(self) -> None:
        kinds, stem = {"CSV": "csv", "Parquet": "parquet"}, self._document.path.stem
        ask_file_to_save(self._parent, "Export the dataset", stem, kinds, self._transfer.export_dataset)

    def export_model(self) -> None:
        kinds, stem = {"SelfLoc model": "model"}, self._document.path.stem
        ask_file_to_save(self._parent, "Export the model", stem, kinds, self._transfer.export_model)

    def _pitch_m(self) -> float:
        grid = self._document.map.floor.grid
        return grid.pitch_m if grid else DEFAULT_PITCH_M

    def _ask_scale(self, plan: Plan) -> None:
        floor = self._document.map.floor

        def lay(width_m: float, pitch_m: float) -> None:
            self._document.record(lambda survey: lay_plan(floor, plan, width_m, pitch_m).apply(survey))

        explanation = (
            f"How wide is {plan.file_name} on the ground, from the left edge of the picture to the right? "
            "Positions count from its bottom-left corner."
        )
        ask_lengths(self._parent, "Scale the plan", explanation, {"Width": None, _PITCH: self._pitch_m()}, lay)

    def _ask_cell_m(self, then: Callable[[float], None]) -> None:
        explanation = "X and Y in this table count grid cells, and the file does not say how large those are."
        ask_lengths(self._parent, "Cell size", explanation, {"One cell": None}, then)

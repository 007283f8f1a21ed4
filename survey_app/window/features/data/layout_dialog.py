"""Shows a table, and lets the user say how to read it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec.structs import replace
from PySide6.QtCore import QRegularExpression, QTimer
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QDialogButtonBox, QGridLayout, QLineEdit, QWidget

from selfloc_core.tables.guessing import TablePreview, guess_layout, preview, with_meanings
from selfloc_core.tables.layouts import Layout, Recordings, find_layout, presets, write_layout
from selfloc_core.tables.meanings import UNUSED
from selfloc_core.tables.sheets.sheet import Head
from survey_app.window.features.data.columns import Columns
from survey_app.window.session.transfer import Transfer
from survey_app.window.widgets.dialogs import FormDialog, ask_file_to_save, ask_files_to_open
from survey_app.window.widgets.factories import STRETCH, choice, fill_table, label, read_only_table, restyle, row

_GUESS, _FROM_FILE = "A guess from the header", "A saved layout…"
_RECORDINGS: dict[str, Recordings] = {
    "Rows in a run at one position": "runs",
    "All rows at one position": "positions",
    "The whole file, as one walk": "file",
}
_DATES = {"Automatic": None, "Day first: 31/03/2026": True, "Month first: 03/31/2026": False}
_NUMBERS = r"\s*(-?\d+(\.\d+)?(\s+|$))*"
_DEBOUNCE_MS = 150
_SHOWN_ROWS, _SHOWN_COLUMNS = 3, 30


class LayoutDialog(FormDialog):
    def __init__(
        self,
        path: Path,
        head: Head,
        layout: Layout | None,
        reason: str,
        transfer: Transfer,
        then: Callable[[Layout], object],
        parent: QWidget,
    ) -> None:
        super().__init__(parent, f"Import {path.name}", "Import")
        self._path, self._head, self._transfer = path, head, transfer
        self._base, self._has_warnings, self._open = Layout(), False, True
        self.start = choice("The layouts of published data sets, and your own", [_GUESS, *presets(), _FROM_FILE])
        self.columns = Columns(head)
        self.unheard_range, self.unheard_rssi = _numbers_box("100000"), _numbers_box("-100")
        self.recordings, self.dates = choice("Where no column names it", _RECORDINGS), choice("In 03/04/2026", _DATES)
        self.status = label(wrap=True)
        self.result_table = read_only_table()
        self.result_table.verticalHeader().setDefaultSectionSize(22)
        self.result_table.setFixedHeight(112)
        save = self.buttons.addButton("Save the layout…", QDialogButtonBox.ButtonRole.ResetRole)
        self._lay_out()

        self._reason = reason  # the whole table may raise a question that its first rows do not
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._update_preview)
        self.start.textActivated.connect(self._start_from)
        self.columns.changed.connect(self._edited)
        for box in (self.unheard_range, self.unheard_rssi):
            box.textEdited.connect(self._edited)
        for options in (self.recordings, self.dates):
            options.activated.connect(self._edited)
        save.setAutoDefault(False)
        save.clicked.connect(self._save)
        self.accepted.connect(lambda: then(replace(self.chosen, literal=self._has_warnings)))
        self.finished.connect(self._on_closed)
        self._show(layout or guess_layout(head))

    @property
    def chosen(self) -> Layout:
        return replace(
            with_meanings(self._base, self._head.names, self.columns.meanings),
            unheard_range=_numbers_in(self.unheard_range),
            unheard_rssi=_numbers_in(self.unheard_rssi),
            recordings=_RECORDINGS[self.recordings.currentText()],
            day_first=_DATES[self.dates.currentText()],
        )

    def _lay_out(self) -> None:
        options = QGridLayout()
        options.setHorizontalSpacing(10)
        fields = {
            "A range that means not heard": self.unheard_range,
            "An RSSI that means not heard": self.unheard_rssi,
            "One recording is": self.recordings,
            "Dates": self.dates,
        }
        for number, (caption, field) in enumerate(fields.items()):
            options.addWidget(label(caption), number % 2, number // 2 * 2)
            options.addWidget(field, number % 2, number // 2 * 2 + 1)
        self.form.addRow(row(label("Say what each column holds.", "heading"), STRETCH, label("Start from"), self.start))
        for part in (self.columns, options, self.status, self.result_table, self.buttons):
            self.form.addRow(part)
        self.resize(820, 620)

    def _start_from(self, name: str) -> None:
        def load(paths: list[Path]) -> None:
            self._transfer.worker.run(partial(find_layout, str(paths[0])), self._show)

        if name == _FROM_FILE:
            ask_files_to_open(self, "Open a layout", "Layouts (*.toml)", load)
        else:
            self._show(presets().get(name) or guess_layout(self._head))

    def _show(self, layout: Layout) -> None:
        if not self._open:
            return
        self._base = layout
        self.columns.show_meanings([meaning or UNUSED for meaning in layout.meanings(self._head.names)])
        for box, values in ((self.unheard_range, layout.unheard_range), (self.unheard_rssi, layout.unheard_rssi)):
            box.setText(" ".join(f"{value:.12g}" for value in values))
        self.recordings.setCurrentIndex(list(_RECORDINGS.values()).index(layout.recordings))
        self.dates.setCurrentIndex(list(_DATES.values()).index(layout.day_first))
        self._update_preview()

    def _edited(self) -> None:
        self._reason = ""
        self.ok.setEnabled(False)
        self._timer.start()

    def _update_preview(self) -> None:
        self.ok.setEnabled(False)
        layout = self.chosen
        self._transfer.worker.run(partial(preview, self._head, layout), partial(self._show_preview, layout))

    def _show_preview(self, layout: Layout, result: TablePreview) -> None:
        if not self._open or layout != self.chosen:
            return
        warnings = [_sentence(warning) for warning in result.warnings] or list(filter(None, [self._reason]))
        self._has_warnings = bool(warnings)
        self.status.setText(_sentence(result.problem) or " ".join(warnings) or "The first scans will be:")
        restyle(self.status, "level", "FAILED" if result.problem else "WARNING" if warnings else "")
        self.ok.setEnabled(not result.problem)
        self.ok.setAutoDefault(not warnings)
        self.ok.setDefault(not warnings)  # so that Enter in a box never overrides a warning
        self.ok.setText("Import anyway" if warnings else "Import")
        shown = result.table.loc[:, (result.table != "").any()].iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
        fill_table(self.result_table, list(shown.columns), shown.map(_cell_text).to_numpy().tolist())
        self.result_table.resizeColumnsToContents()

    def _save(self) -> None:
        layout, notices = self.chosen, self._transfer.notices

        def write(path: Path) -> None:
            message = f"Saved {path.name}, which selfloc import takes as --layout."
            self._transfer.worker.run(partial(write_layout, layout, path), lambda _: notices.info.emit(message))

        ask_file_to_save(self, "Save the layout", self._path.with_suffix(""), {"Layout": "toml"}, write)

    def _on_closed(self) -> None:
        self._open = False


def _cell_text(value: Any) -> str:
    return "" if pd.isna(value) else f"{round(value, 3):.14g}" if isinstance(value, float) else str(value)


def _numbers_box(example: str) -> QLineEdit:
    box = QLineEdit(placeholderText=f"none, or as in {example}")
    box.setValidator(QRegularExpressionValidator(QRegularExpression(_NUMBERS), box))
    return box


def _numbers_in(box: QLineEdit) -> tuple[float, ...]:
    return tuple(float(word) for word in box.text().split() if word != "-")


def _sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:].rstrip('.')}."

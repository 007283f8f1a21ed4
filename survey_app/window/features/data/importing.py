"""Imports and merges: the questions that they raise, and their result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox, QPlainTextEdit, QWidget

from selfloc_core.errors import USER_ERRORS
from selfloc_core.exchange.importing import CellSizeNeeded, ImportResult
from selfloc_core.scans.batch import Role
from selfloc_core.survey.floors import floor_title
from selfloc_core.tables.header import UnclearHeader
from selfloc_core.tables.layouts import Layout, LayoutNeeded
from selfloc_core.tables.reading import read_head
from selfloc_core.tables.sheets.sheet import Head
from survey_app.window.features.data.layout_dialog import LayoutDialog
from survey_app.window.session.notices import Notices
from survey_app.window.session.transfer import Transfer
from survey_app.window.widgets.dialogs import Button, FormDialog, ask_length
from survey_app.window.widgets.factories import choice, label

_DONE = {"import": "Imported", "merge": "Merged"}
_MAX_TOAST_CHARACTERS = 400
_MAX_CAUTIONS_SHOWN = 4


@dataclass(frozen=True)
class _TableHeader:
    head: Head
    same_header: list[Path]  # the import's tables that have the same header, so that one answer serves them all


class Importing:
    def __init__(self, transfer: Transfer, paths: Sequence[Path], role: Role | None, parent: QWidget) -> None:
        self._transfer, self._role, self._parent = transfer, role, parent
        self._layouts: dict[Path, Layout | None] = dict.fromkeys(paths)
        self._cell_m: float | None = None

    def start(self) -> None:
        self._transfer.import_tables(dict(self._layouts), self._role, self._cell_m, self._ask_or_explain)

    def ask_layout(self, path: Path, question: LayoutNeeded | None = None) -> None:
        def read() -> _TableHeader:
            head = read_head(path, self._layouts[path])
            return _TableHeader(
                head, [other for other in self._layouts if other == path or _names(other) == head.names]
            )

        def show(found: _TableHeader) -> None:
            if question and not found.head.has_numbers:  # no layout could read scans from it
                self._transfer.notices.explain(question)
                return
            then = partial(self._use_layout, found.same_header)
            # A question about the header is answered by the dialog's first guess, or asked again by its preview.
            reason = "" if isinstance(question, UnclearHeader) else str(question or "").replace(str(path), path.name)
            LayoutDialog(path, found.head, self._layouts[path], reason, self._transfer, then, self._parent).open()

        self._transfer.worker.run(read, show)

    def _ask_or_explain(self, error: BaseException) -> None:
        if isinstance(error, CellSizeNeeded):
            explanation = "X and Y in this table count grid cells, and the file does not say how large those are."
            ask_length(self._parent, "Cell size", explanation, "One cell", self._use_cell_m)
        elif isinstance(error, LayoutNeeded) and error.path:
            self.ask_layout(error.path, error)
        else:
            self._transfer.notices.explain(error)

    def _use_cell_m(self, cell_m: float) -> None:
        self._cell_m = cell_m
        self.start()

    def _use_layout(self, paths: Sequence[Path], layout: Layout) -> None:
        self._layouts |= dict.fromkeys(paths, layout)
        self.start()


def _names(path: Path) -> list[str]:
    try:
        return read_head(path).names
    except USER_ERRORS:
        return []  # the import itself will say what is wrong with it


class MergeDialog(FormDialog):
    """Asks which floor here each of the other survey's floors is."""

    def __init__(
        self,
        file_name: str,
        matches: Mapping[str, str],
        ours: Sequence[str],
        then: Callable[[dict[str, str]], object],
        parent: QWidget,
    ) -> None:
        super().__init__(parent, "Merge", "Merge")
        self.form.addRow(label(f"{file_name} has floors with other names. Where does each one go?", wrap=True))
        self.floors = {theirs: choice("The floor here") for theirs in matches}
        for theirs, box in self.floors.items():
            if theirs not in ours:
                box.addItem("A new floor", theirs)
            for name in ours:
                box.addItem(floor_title(name), name)
            box.setCurrentIndex(box.findData(matches[theirs]))
            self.form.addRow(label(floor_title(theirs)), box)
        self.form.addRow(self.buttons)
        self.accepted.connect(lambda: then({theirs: box.currentData() for theirs, box in self.floors.items()}))


def show_import_result(result: ImportResult, notices: Notices, undo: Callable[[], object], parent: QWidget) -> None:
    """Shows a toast or, if the summary is long or has warnings, a dialog."""
    done = _DONE[result.undo.label]
    message = "\n".join(f"{done} {name}: {'. '.join(lines)}." for name, lines in result.summaries)
    if not result.cautions and len(message) <= _MAX_TOAST_CHARACTERS:
        notices.info.emit(message)
        return
    dialog = FormDialog(parent, done, "Keep")
    dialog.setMinimumWidth(620)
    for caution in result.cautions[:_MAX_CAUTIONS_SHOWN]:
        dialog.form.addRow(label(f"{caution}.", wrap=True, level="WARNING"))
    paragraphs = [f"{name}: " + "\n    ".join(lines) for name, lines in result.summaries]
    details = QPlainTextEdit(readOnly=True)
    details.setPlainText("\n\n".join(result.cautions[_MAX_CAUTIONS_SHOWN:] + paragraphs))
    dialog.form.addRow(details)
    dialog.buttons.setStandardButtons(Button.Ok)  # Esc must not undo
    dialog.buttons.button(Button.Ok).setText("Keep")
    undo_button = dialog.buttons.addButton(f"Undo the {result.undo.label}", QDialogButtonBox.ButtonRole.DestructiveRole)
    undo_button.clicked.connect(lambda: undo())
    undo_button.clicked.connect(dialog.reject)
    dialog.form.addRow(dialog.buttons)
    dialog.open()
    dialog.buttons.button(Button.Ok).setFocus()

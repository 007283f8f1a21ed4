"""Questions to the user. Each returns at once and calls back with the answer, so no event loop is nested."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from survey_app.window.widgets.factories import label

_MAX_LENGTH_M = 100_000
_MAX_NAME_LENGTH = 100
Button = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    """Has Cancel and an OK button labelled `verb`. The subclass lays out `buttons`."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.ok = self.buttons.button(Button.Ok)
        self.ok.setText(verb)

    def show_for(self, on_accept: Callable[[], object]) -> None:
        self.accepted.connect(on_accept)
        self.open()


class FormDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent, title, verb)
        self.setMinimumWidth(440)
        self.form = QFormLayout(self)
        self.form.setContentsMargins(18, 16, 18, 16)
        self.form.setSpacing(10)


def ask_files_to_open(
    parent: QWidget, title: str, kind: str, then: Callable[[list[Path]], object], *, several: bool = False
) -> None:
    dialog = QFileDialog(parent, title, filter=f"{kind};;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
    _ask_files(dialog, then)


def ask_file_to_save(
    parent: QWidget,
    title: str,
    stem: Path | str,
    suffixes: Mapping[str, str],
    then: Callable[[Path], object],
    *,
    may_replace: bool = True,
) -> None:
    """`stem` may name the folder too. `suffixes` maps each kind of file to its suffix, without the dot."""
    by_filter = {f"{kind} (*.{suffix})": suffix for kind, suffix in suffixes.items()}
    dialog = QFileDialog(parent, title)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not may_replace)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(by_filter))
    dialog.setDefaultSuffix(next(iter(suffixes.values())))
    dialog.selectFile(f"{stem}.{dialog.defaultSuffix()}")
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(by_filter[chosen]))
    _ask_files(dialog, lambda paths: then(paths[0]))


def ask_length(parent: QWidget, title: str, explanation: str, caption: str, then: Callable[[float], object]) -> None:
    """In metres. It suggests none."""
    box = QDoubleSpinBox(suffix=" m", decimals=3, maximum=_MAX_LENGTH_M)
    dialog = _form(parent, title, explanation, [(caption, box)])
    dialog.ok.setEnabled(False)
    box.valueChanged.connect(lambda length_m: dialog.ok.setEnabled(length_m > 0))
    box.setFocus()
    box.selectAll()
    dialog.show_for(lambda: then(box.value()))


def ask_fields(
    parent: QWidget, title: str, explanation: str, fields: Mapping[str, QWidget], then: Callable[[], object]
) -> None:
    """`then` reads the fields itself."""
    _form(parent, title, explanation, list(fields.items())).show_for(then)


def ask_texts(
    parent: QWidget, title: str, explanation: str, fields: Mapping[str, Sequence[str]], then: Callable[..., object]
) -> None:
    """Calls `then` with the text of each field. `fields` maps captions to suggestions, of which there may be none."""
    boxes = [_text_box(suggestions) for suggestions in fields.values()]
    captioned = dict(zip(fields, boxes, strict=True))
    ask_fields(parent, title, explanation, captioned, lambda: then(*(_text_in(box).strip() for box in boxes)))


def ask_name(parent: QWidget, title: str, explanation: str, name: str, then: Callable[[str], object]) -> None:
    box = QLineEdit(name, maxLength=_MAX_NAME_LENGTH)
    box.selectAll()
    ask_fields(parent, title, explanation, {"Name": box}, lambda: then(box.text().strip()))


def ask_to_confirm(parent: QWidget, title: str, question: str, verb: str, then: Callable[[], object]) -> None:
    """Enter declines, since the question may come up while the user is typing."""
    dialog = _form(parent, title, question, [], verb)
    dialog.buttons.button(Button.Cancel).setDefault(True)
    dialog.buttons.button(Button.Cancel).setFocus()
    dialog.show_for(then)


def show_info(parent: QWidget, title: str, heading: str, fields: Sequence[tuple[str, QWidget]]) -> None:
    dialog = _form(parent, title, heading, fields)
    dialog.buttons.setStandardButtons(Button.Close)
    dialog.open()


def _text_box(suggestions: Sequence[str]) -> QComboBox | QLineEdit:
    if not suggestions:
        return QLineEdit()
    box = QComboBox(editable=True)
    box.addItems(suggestions)
    return box


def _text_in(box: QComboBox | QLineEdit) -> str:
    return box.currentText() if isinstance(box, QComboBox) else box.text()


def _form(
    parent: QWidget, title: str, explanation: str, fields: Sequence[tuple[str, QWidget]], verb: str = "OK"
) -> FormDialog:
    dialog = FormDialog(parent, title, verb)
    dialog.form.addRow(label(explanation, wrap=True))
    for caption, field in fields:
        if caption:
            dialog.form.addRow(caption, field)
        else:
            dialog.form.addRow(field)
    dialog.form.addRow(dialog.buttons)
    return dialog


def _ask_files(dialog: QFileDialog, then: Callable[[list[Path]], object]) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(lambda: then([Path(name) for name in dialog.selectedFiles()]))
    dialog.open()

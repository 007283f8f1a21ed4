from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

Button = QDialogButtonBox.StandardButton


class FormDialog(QDialog):
    """A form that ends in Cancel and one button that names what will happen."""

    def __init__(self, title: str, verb: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self.form = QFormLayout(self)
        self.form.setContentsMargins(18, 16, 18, 16)
        self.form.setSpacing(10)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.ok = self.buttons.button(Button.Ok)
        self.ok.setText(verb)

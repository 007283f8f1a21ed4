from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from android_bridge.events import CaptureProgress, PhoneStatus
from survey_app.window.look.theme import COLOURS, icon, phone_colour
from survey_app.window.look.widgets import column, label, progress_bar, row

_NAME_PX = 104


class PhoneRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._icon, self.name, self.bar, self.status = label(), label(), progress_bar(), label(kind="note")
        self.name.setFixedWidth(_NAME_PX)
        self.status.setMinimumWidth(48)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row(self._icon, self.name, self.bar, self.status))

    def show_phone(self, phone: PhoneStatus, number: int, progress: CaptureProgress | None) -> None:
        colour = phone_colour(number).name() if phone.connected else COLOURS.faint
        self._icon.setPixmap(icon("cellphone", colour).pixmap(16))
        self.name.setText(self.name.fontMetrics().elidedText(phone.name, Qt.TextElideMode.ElideMiddle, _NAME_PX))
        self.bar.setRange(0, progress.wanted if progress else 1)
        self.bar.setValue(progress.stored if progress else 0)
        count = f"{progress.stored} / {progress.wanted}" if progress else "ready"
        self.status.setText(count if phone.connected else "gone")


class PhoneList(QWidget):
    """A row for each phone, with its share of the latest capture."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[PhoneRow] = []
        self._layout = column(spacing=3)
        self.setLayout(self._layout)

    def show_phones(self, phones: Sequence[PhoneStatus], progress: Mapping[str, CaptureProgress]) -> None:
        """The hub lists phones that have left as well, so the list never shrinks."""
        while len(self.rows) < len(phones):
            self.rows.append(PhoneRow())
            self._layout.addWidget(self.rows[-1])
        for number, phone in enumerate(phones):
            self.rows[number].show_phone(phone, number, progress.get(phone.id))
        self.setVisible(bool(phones))

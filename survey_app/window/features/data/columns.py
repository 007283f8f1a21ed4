"""A table's columns, and what each is to be read as."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from selfloc_core.tables.guessing import ap_in
from selfloc_core.tables.meanings import SIGNALS, UNITS, UNUSED, Meaning, standard_unit
from selfloc_core.tables.sheets.sheet import Head
from survey_app.window.widgets.factories import choice, column, label, row

HOLDS = {
    "unused": "Unused",
    "rtt": "Range",
    "rssi": "RSSI",
    "rtt sd": "A range's deviation",
    "x": "x",
    "y": "y",
    "x and y": "x and y, as in [1.5, 2]",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "time": "Time",
    "recording": "Recording",
    "device": "Phone",
    "floor": "Floor",
    "role": "Role",
    "wifi scan": "Has a Wi-Fi scan",
    "ranges asked": "APs asked for a range",
    "simulated": "Is simulated",
    "scan": "Scan number",
    "ap": "AP of the row",
    "kind": "Kind of reading",
    "status": "Status of the reading",
}
_MEANING_COLUMN = 2


class Columns(QWidget):
    """Several can be selected, and changed at once."""

    changed = Signal()

    def __init__(self, head: Head) -> None:
        super().__init__()
        self._captions = [head.caption(position) for position in range(len(head.names))]
        self.meanings = [UNUSED] * len(head.names)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setHeaderLabels(["Column", "First values", "Read as"])
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._items = [
            QTreeWidgetItem(self.list, texts) for texts in map(list, zip(self._captions, head.samples, strict=True))
        ]
        self.holds, self.unit = choice("What the selected columns hold", HOLDS.values()), choice("Their unit")
        self.ap = QLineEdit(placeholderText="AP")
        self.setLayout(column(self.list, row(label("Selected columns hold"), self.holds, self.unit, self.ap)))
        self.list.itemSelectionChanged.connect(self._show_selected)
        self.holds.activated.connect(self._change_holds)
        self.unit.activated.connect(self._change_unit)
        self.ap.textEdited.connect(self._change_ap)

    def show_meanings(self, meanings: list[Meaning]) -> None:
        self.meanings = meanings
        for item, meaning in zip(self._items, meanings, strict=True):
            item.setText(_MEANING_COLUMN, "" if meaning == UNUSED else str(meaning))
        if not self._selected:
            self.list.setCurrentItem(self._items[0])
        self._show_selected()

    @property
    def _selected(self) -> list[int]:
        return sorted(index.row() for index in self.list.selectionModel().selectedRows())

    def _show_selected(self) -> None:
        selected = self._selected
        meaning = self.meanings[selected[0]] if selected else UNUSED
        self.holds.setEnabled(bool(selected))
        self.holds.setCurrentText(HOLDS[meaning.holds])
        self.unit.clear()
        self.unit.addItems(list(UNITS[meaning.holds]) or ["no unit"])
        self.unit.setCurrentText(meaning.unit)
        self.unit.setEnabled(len(UNITS[meaning.holds]) > 1)
        self.ap.setEnabled(len(selected) == 1 and meaning.holds in SIGNALS)
        if not self.ap.hasFocus():
            self.ap.setText(meaning.ap if self.ap.isEnabled() else "")

    def _change_holds(self) -> None:
        holds = list(HOLDS)[self.holds.currentIndex()]
        by_row = any(meaning.holds == "ap" for meaning in self.meanings)

        def ap(at: int) -> str:
            return "" if by_row or holds not in SIGNALS else self.meanings[at].ap or ap_in(self._captions[at])

        self._change({at: Meaning(holds, ap(at), standard_unit(holds)) for at in self._selected})

    def _change_unit(self) -> None:
        unit, old = self.unit.currentText(), self.meanings
        self._change(
            {at: Meaning(old[at].holds, old[at].ap, unit) for at in self._selected if unit in UNITS[old[at].holds]}
        )

    def _change_ap(self) -> None:
        old = self.meanings
        self._change({at: Meaning(old[at].holds, self.ap.text().strip(), old[at].unit) for at in self._selected})

    def _change(self, changes: dict[int, Meaning]) -> None:
        self.show_meanings([changes.get(at, meaning) for at, meaning in enumerate(self.meanings)])
        self.changed.emit()

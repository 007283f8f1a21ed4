"""Recordings as the rows of a table. A survey may have 100,000, so a cell is made only when it is drawn."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
from PySide6.QtCore import QAbstractTableModel, QDateTime, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QApplication

from survey_app.window.features.editing.menus import ROLE_NAMES
from survey_app.window.widgets.factories import plain_tooltip

COLUMNS = {"place": "Point", "device": "Phone", "role": "Role", "scans": "Scans", "start_s": "Time"}
EARLIEST_DATE_S = 1e8  # a smaller time was counted from the start of a recording
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole


def time_text(time_s: float) -> str:
    if math.isnan(time_s):
        return ""
    if EARLIEST_DATE_S <= time_s < 1000 * EARLIEST_DATE_S:
        return QDateTime.fromSecsSinceEpoch(int(time_s)).toString("d MMM HH:mm:ss")
    return f"{time_s:,.1f} s"


_TEXTS: dict[str, Callable[[Any], str]] = {"role": ROLE_NAMES.__getitem__, "scans": "{:,}".format, "start_s": time_text}


class RecordingTable(QAbstractTableModel):
    switched = Signal(int, bool)  # a recording's id

    def __init__(self) -> None:
        super().__init__()
        self.rows = pd.DataFrame(columns=list(COLUMNS))

    def show_rows(self, rows: pd.DataFrame) -> None:
        self.beginResetModel()
        self.rows, self._cells = rows, {name: rows[name].array for name in rows}
        self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == _Role.DisplayRole:
            return list(COLUMNS.values())[section]
        return None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        def cell(name: str) -> Any:
            return self._cells[name][index.row()]

        name = list(COLUMNS)[index.column()]
        match role:
            case _Role.DisplayRole:
                return _TEXTS.get(name, str)(cell(name))
            case _Role.CheckStateRole if name == "place":
                return Qt.CheckState.Checked if cell("own_switch") else Qt.CheckState.Unchecked
            case _Role.ForegroundRole if not cell("enabled"):
                return QApplication.palette().placeholderText()
            case _Role.TextAlignmentRole if name == "scans":
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            case _Role.ToolTipRole:
                floor = cell("floor") and f" on floor {cell('floor')}"
                off = ", whose phone is switched off" if cell("own_switch") and not cell("enabled") else ""
                return plain_tooltip(f"{cell('name')}: a {'walk' if cell('walk') else 'point'}{floor}{off}")
        return None

    def setData(self, index: _Index, value: Any, role: int = _Role.EditRole) -> bool:
        """The tick changes when the survey does."""
        self.switched.emit(int(self.rows.index[index.row()]), Qt.CheckState(value) == Qt.CheckState.Checked)
        return False

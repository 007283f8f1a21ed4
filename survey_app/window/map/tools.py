"""Tools take the map's mouse for a while. With none in hand, a click captures."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame, QWidget

from survey_app.window.look.widgets import button, frame, label, row


class Tool(QObject):
    """Positions are (x, y) in metres."""

    changed = Signal()  # the instruction did
    finished = Signal()

    def instruction(self) -> str:
        raise NotImplementedError

    def controls(self) -> Sequence[QWidget]:
        """Widgets to show beside the instruction. They are deleted when the tool is put away."""
        return ()

    def click(self, xy_m: tuple[float, float]) -> None:
        pass

    def hover(self, xy_m: tuple[float, float] | None) -> None:
        pass

    def end(self) -> None:
        """Takes its drawings off the map, however it was put away."""


class Toolbox(QFrame):
    """The bar over the map that says what the tool in hand expects."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.current: Tool | None = None
        self.instruction = label(kind="advice", wrap=True)
        self.close_button = button("Close", self.put_away)
        self._controls = frame(row())
        self._row = row(self.instruction, self._controls, self.close_button)
        self._row.setStretch(0, 1)
        self._row.setContentsMargins(14, 6, 10, 6)
        self.setLayout(self._row)
        self.setProperty("kind", "ruled")
        self.hide()

    def use(self, tool: Tool) -> None:
        self.put_away()
        self.current = tool
        controls = frame(row(*tool.controls()))
        self._row.replaceWidget(self._controls, controls)
        self._controls.deleteLater()
        self._controls = controls
        tool.changed.connect(self._instruct)
        tool.finished.connect(self.put_away)
        self._instruct()
        self.show()
        self.changed.emit()

    def put_away(self) -> None:
        if tool := self.current:
            self.current = None
            tool.changed.disconnect(self._instruct)
            tool.finished.disconnect(self.put_away)
            tool.end()
            self.hide()
            self.changed.emit()

    def _instruct(self) -> None:
        if self.current:
            self.instruction.setText(self.current.instruction())

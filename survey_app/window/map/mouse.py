"""Tells clicks from drags, and hands both to whatever holds the map."""

from collections.abc import Callable, Mapping
from typing import Protocol

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QGraphicsView

_SLIP_PX = 5  # as far as a hand moves while it clicks
_Button, _Type = Qt.MouseButton, QEvent.Type
Spot = tuple[float, float]


class Holder(Protocol):
    """Has the first say on drags, right clicks and keys. `Tool` describes each."""

    def grab(self, xy_m: Spot) -> bool: ...
    def drag(self, xy_m: Spot) -> None: ...
    def drop(self, xy_m: Spot) -> None: ...
    def right_click(self, xy_m: Spot) -> bool: ...
    def double_click(self, xy_m: Spot) -> None: ...
    def keys(self) -> Mapping[Qt.Key, Callable[[], object]]: ...


class Mouse(QObject):
    """Takes every button from the canvas, so no item on it sees one. Signals carry the viewport's pixels."""

    clicked = Signal(QPointF)
    right_clicked = Signal(QPointF)
    moved = Signal(QPointF)
    panned = Signal(QPointF, QPointF)

    def __init__(self, canvas: QGraphicsView, to_metres: Callable[[QPointF], Spot]) -> None:
        super().__init__(canvas)
        self.holder: Holder | None = None
        self._to_metres = to_metres
        self._button = _Button.NoButton
        self._last = QPointF()  # of the press, until a drag begins
        self._dragging = self._double = False
        self._grabber: Holder | None = None
        canvas.installEventFilter(self)
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            return self._key(event)
        if not isinstance(event, QMouseEvent):
            return False
        if event.type() == _Type.MouseMove:
            self._move(event)
        elif event.type() == _Type.MouseButtonRelease:
            self._release(event)
        elif event.buttons() == event.button():  # a second button changes nothing
            self._button, self._last, self._dragging = event.button(), event.position(), False
            self._double, self._grabber = event.type() == _Type.MouseButtonDblClick, None
        return True

    def _key(self, event: QKeyEvent) -> bool:
        run = self.holder.keys().get(Qt.Key(event.key())) if self.holder else None
        if run is None:
            return False
        event.accept()  # which keeps the key from a shortcut
        if event.type() == _Type.KeyPress:
            run()
        return True

    def _move(self, event: QMouseEvent) -> None:
        if not event.buttons():
            self._button = _Button.NoButton  # a menu or a dialog may have taken the release
        if self._button == _Button.NoButton:
            self.moved.emit(event.position())
        else:
            self._follow(event.position())

    def _follow(self, position: QPointF) -> None:
        if not self._dragging:
            if (position - self._last).manhattanLength() <= _SLIP_PX:
                return
            self._dragging = True
            if self._button == _Button.LeftButton and self.holder and self.holder.grab(self._to_metres(self._last)):
                self._grabber = self.holder
        if self._grabber is None:
            self.panned.emit(self._last, position)
        elif self._grabber is self.holder:
            self._grabber.drag(self._to_metres(position))
        self._last = position

    def _release(self, event: QMouseEvent) -> None:
        if event.button() != self._button:
            return
        self._follow(event.position())  # a quick drag may come with no move at all
        self._button, holder, xy_m = _Button.NoButton, self.holder, self._to_metres(self._last)
        if self._dragging:
            if holder and holder is self._grabber:
                holder.drop(xy_m)
        elif event.button() == _Button.RightButton:
            if not (holder and holder.right_click(xy_m)):
                self.right_clicked.emit(self._last)
        elif event.button() == _Button.LeftButton:
            if not self._double:
                self.clicked.emit(self._last)
            elif holder:
                holder.double_click(xy_m)

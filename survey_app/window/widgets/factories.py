"""Factories for the window's widgets. A `kind` selects a style from the style sheet."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QWidget,
)

from survey_app.window.widgets.theme import COLOURS, icon

STRETCH = None
_MAX_OPTIONS_SHOWN = 20
Menus = dict[str, list[list[QAction]]]  # by title, each menu's actions in groups
_Margins = tuple[int, int, int, int]  # left, top, right, bottom
_Part = QWidget | QLayout | None


def label(text: str = "", kind: str = "", *, wrap: bool = False, level: str = "") -> QLabel:
    """Always plain text: Qt would otherwise render a phone or file name that looks like HTML."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("kind", kind)
    widget.setProperty("level", level)
    return widget


def button(text: str, on_click: Callable[[], object], kind: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("kind", kind)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or a button that hides when clicked hands the focus to the next
    widget.clicked.connect(lambda: on_click())
    return widget


def action(
    parent: QObject | None,
    text: str,
    icon_name: str,
    run: Callable[[], object],
    shortcut: QKeySequence.StandardKey | str = "",
    *,
    short_text: str = "",
) -> QAction:
    """`short_text` is for a button, where the menu's text would be too long."""
    command = QAction(icon(icon_name), text, parent)
    command.setShortcuts([QKeySequence(shortcut)] if isinstance(shortcut, str) else QKeySequence.keyBindings(shortcut))
    command.setIconText(short_text)
    if shortcut:
        command.setToolTip(f"{command.toolTip()} ({keys_of(command)})")
    command.triggered.connect(lambda: run())
    return command


def keys_of(command: QAction) -> str:
    return command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def switch(parent: QObject, text: str, icon_name: str, run: Callable[[bool], object], shortcut: str = "") -> QAction:
    """An action that is on or off."""
    command: QAction = action(parent, text, icon_name, lambda: run(command.isChecked()), shortcut)
    command.setCheckable(True)
    command.setIconVisibleInMenu(False)  # or it would hide the tick
    return command


def action_button(for_action: QAction, *, icon_only: bool = False, text_only: bool = False) -> QToolButton:
    """`text_only` is for a row of three, whose icons would not fit the sidebar."""
    widget = QToolButton()
    widget.setDefaultAction(for_action)
    if icon_only:
        widget.setProperty("kind", "flat")
    elif text_only:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
    else:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


def menu_button(text: str, icon_name: str, make_menu: Callable[[], QMenu], *, icon_only: bool = False) -> QToolButton:
    """The menu is rebuilt on each click."""

    def drop_down() -> None:
        make_menu().popup(widget.mapToGlobal(widget.rect().bottomLeft()))

    widget = action_button(drop := action(None, text, icon_name, drop_down), icon_only=icon_only)
    drop.setParent(widget)
    return widget


def popup_menu(parent: QWidget) -> QMenu:
    """Deleted when it closes."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def add_item(menu: QMenu, text: str, icon_name: str, run: Callable[[], object]) -> None:
    menu.addAction(action(menu, plain_caption(text), icon_name, run))


def add_groups(menu: QMenu, groups: Iterable[list[QAction]]) -> QMenu:
    for group in groups:
        menu.addSeparator()  # Qt hides a leading one
        menu.addActions(group)
    return menu


def empty_state(icon_name: str, text: QLabel) -> QFrame:
    """The placeholder for an empty list."""
    picture = label()
    picture.setPixmap(icon(icon_name, COLOURS.faint).pixmap(44))
    for part in (picture, text):
        part.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return frame(column(STRETCH, picture, text, STRETCH, spacing=10), margins=(40, 0))


def choice(tooltip: str, options: Iterable[str] = ()) -> QComboBox:
    widget = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents, maxVisibleItems=_MAX_OPTIONS_SHOWN)
    widget.setToolTip(tooltip)
    widget.addItems(list(options))
    return widget


def read_only_table() -> QTableWidget:
    widget = QTableWidget()
    widget.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    widget.verticalHeader().hide()
    return widget


def fill_table(table: QTableWidget, headings: list[str], rows: list[list[str]]) -> None:
    table.setColumnCount(len(headings))
    table.setHorizontalHeaderLabels(headings)
    table.setRowCount(len(rows))
    for down, texts in enumerate(rows):
        for across, text in enumerate(texts):
            table.setItem(down, across, QTableWidgetItem(text))


def progress_bar(*, indeterminate: bool = False) -> QProgressBar:
    return QProgressBar(textVisible=False, maximum=0 if indeterminate else 100)


def row(*parts: _Part, spacing: int = 6, grow: int | None = None, margins: _Margins = (0, 0, 0, 0)) -> QBoxLayout:
    """`grow` is the index of the part that takes the spare room."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, grow, margins)


def column(*parts: _Part, spacing: int = 6, grow: int | None = None, margins: _Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing, grow, margins)


def frame(layout: QLayout, kind: str = "", margins: tuple[int, int] = (0, 0)) -> QFrame:
    """`margins` are the horizontal and the vertical one."""
    widget = QFrame()
    widget.setProperty("kind", kind)
    layout.setContentsMargins(*margins, *margins)
    widget.setLayout(layout)
    return widget


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the style sheet selects on, which Qt does not notice by itself."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_tooltip(text: str) -> str:
    """A tooltip has no plain-text mode, so the text is escaped and marked as rich text."""
    return f"<nobr>{html.escape(text)}</nobr>"


def plain_caption(text: str) -> str:
    """In a menu or on a button, one ampersand would underline the next letter."""
    return text.replace("&", "&&")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clock_text(time_s: float) -> str:
    return f"{time_s // 60:.0f}:{int(time_s % 60):02}"


def _box(
    direction: QBoxLayout.Direction, parts: tuple[_Part, ...], spacing: int, grow: int | None, margins: _Margins
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    for part in parts:
        if part is STRETCH:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    if grow is not None:
        box.setStretch(grow, 1)
    return box

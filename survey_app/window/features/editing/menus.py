"""The context menus of a selection and of a phone."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from selfloc_core.editing.selection import EditOf, Selection, is_cell
from selfloc_core.scans.batch import Role
from selfloc_core.survey import edits
from survey_app.window.session.document import Document
from survey_app.window.widgets.dialogs import ask_name
from survey_app.window.widgets.factories import add_item, popup_menu

ROLE_NAMES = {Role.TRAIN: "training", Role.TEST: "test", Role.UNLABELLED: "unlabelled"}
_ROLE_ICONS = {Role.TRAIN: "circle", Role.TEST: "rhombus", Role.UNLABELLED: "help-circle-outline"}


class EditMenus(QObject):
    move_asked = Signal(Selection)
    inspection_asked = Signal(Selection)

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._parent = document, parent

    def for_selection(self, selection: Selection) -> QMenu:
        menu, rows = popup_menu(self._parent), selection.recordings
        if selection.span is None:
            add_item(menu, "Inspect", "chart-scatter-plot", partial(self.inspection_asked.emit, selection))
        add_item(menu, "Move…", "cursor-move", partial(self.move_asked.emit, selection))
        if selection.point and not is_cell(self._document.map, selection.point):
            add_item(menu, "Rename…", "pencil-outline", partial(self._ask_point_name, selection))
        self._add_roles(menu, selection)
        if rows["own_switch"].any():
            add_item(
                menu, "Switch off", "eye-off-outline", self._edit_callback(selection, partial(edits.switch, on=False))
            )
        if not rows["own_switch"].all():
            add_item(menu, "Switch on", "eye-outline", self._edit_callback(selection, partial(edits.switch, on=True)))
        for phone in rows["device"][rows["own_switch"] & ~rows["enabled"]].unique():
            add_item(menu, f"Switch on the phone {phone}", "cellphone", self._switch_phone_callback(phone, on=True))
        add_item(menu, "Delete", "trash-can-outline", partial(self.delete, selection))
        return menu

    def for_phone(self, name: str, *, on: bool) -> QMenu:
        recordings = self._document.map.recordings
        menu = popup_menu(self._parent)
        selection = Selection(f"the scans of {name}", recordings[recordings["device"] == name])
        add_item(menu, "Rename…", "pencil-outline", partial(self._ask_phone_name, name))
        self._add_roles(menu, selection)
        text, icon_name = ("Switch off", "eye-off-outline") if on else ("Switch on", "eye-outline")
        add_item(menu, text, icon_name, self._switch_phone_callback(name, on=not on))
        add_item(menu, "Delete all its scans", "trash-can-outline", partial(self.delete, selection))
        return menu

    def delete(self, selection: Selection) -> None:
        discard = partial(edits.discard, label=f"delete {selection.name}")
        notify = partial(self._document.notices.info.emit, f"Deleted {selection.name}. Undo restores it.")
        self._document.record(partial(selection.apply, edit_of=discard), notify)

    def _add_roles(self, menu: QMenu, selection: Selection) -> None:
        menu.addSeparator()
        for role in selection.other_roles:
            relabel = self._edit_callback(selection.open_to(role), partial(edits.set_role, role=role))
            add_item(menu, f"Mark as {ROLE_NAMES[role]}", _ROLE_ICONS[role], relabel)
        menu.addSeparator()

    def _edit_callback(self, selection: Selection, edit_of: EditOf) -> Callable[[], None]:
        return partial(self._document.record, partial(selection.apply, edit_of=edit_of))

    def _switch_phone_callback(self, name: str, *, on: bool) -> Callable[[], None]:
        return partial(self._document.do, edits.switch_phone(name, on=on))

    def _ask_point_name(self, selection: Selection) -> None:
        def rename(name: str) -> None:
            self._edit_callback(selection, partial(edits.rename_point, name=name))()

        ask_name(self._parent, "Rename the point", "The map shows this name.", selection.name, rename)

    def _ask_phone_name(self, name: str) -> None:
        def rename(new_name: str) -> None:
            self._document.record(lambda survey: edits.rename_phone(name, new_name).apply(survey))

        explanation = "Exports carry this name. Models identify a phone by its name, so train again afterwards."
        ask_name(self._parent, "Rename the phone", explanation, name, rename)

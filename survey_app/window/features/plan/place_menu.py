"""The entries of the map's context menu that mark a place: a note, and where the surveyor cannot stand."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from selfloc_core.editing import markings
from selfloc_core.survey.change import Edit
from selfloc_core.survey.floors import Floor
from selfloc_core.survey.points import Point
from survey_app.window.features.plan.editor import FloorEditor
from survey_app.window.map.tool import Position
from survey_app.window.widgets.dialogs import ask_fields
from survey_app.window.widgets.factories import add_item


def add_place_items(menu: QMenu, parent: QWidget, editor: FloorEditor, xy_m: Position, point: Point | None) -> None:
    floor, spacing_m, at_m = editor.map.floor, editor.map.points.spacing_m, point.xy_m if point else xy_m

    def change(edit_of: Callable[[Floor], Edit]) -> None:
        editor.change(lambda floor, _: edit_of(floor))

    def ask_note() -> None:
        box = QLineEdit(note.text if note else "", maxLength=markings.MAX_NOTE_LENGTH)
        explanation = "The map shows it here. It stays out of exports and shared copies. Empty it to remove it."
        write = partial(markings.write_note, xy_m=note.xy_m if note else at_m)
        ask_fields(parent, "Note", explanation, {"Note": box}, lambda: change(partial(write, text=box.text())))

    menu.addSeparator()
    note = markings.note_near(floor, at_m, spacing_m / 2)
    add_item(menu, "Change the note…" if note else "Add a note…", "note-outline", ask_note)
    if floor.forbids(at_m):
        add_item(menu, "I can stand here", "check", partial(change, partial(markings.allow_standing, xy_m=at_m)))
        return
    if point and not point.scans:
        forbid = partial(markings.forbid_cell, xy_m=at_m, spacing_m=spacing_m)
        add_item(menu, "I can't stand here", "cancel", partial(change, forbid))
    if floor.zones or floor.area is not None:
        add_item(
            menu,
            "I can't enter this room",
            "door-closed-lock",
            partial(change, partial(markings.forbid_room, xy_m=xy_m)),
        )

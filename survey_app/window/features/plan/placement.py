"""Opens a plan file, and places the plan on a new or existing floor."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from floorplans.drawing import Drawing, NativeUnit
from floorplans.plan import Plan
from floorplans.reading import draw, read_drawing
from selfloc_core.common.arrays import Floats
from selfloc_core.editing import floor_layout
from selfloc_core.survey import floor_edits
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.floors import Floor, next_floor
from selfloc_core.survey.moving import has_positions, read_positions
from selfloc_core.survey.survey import Survey
from survey_app.window.features.plan.editor import FloorEditor, required
from survey_app.window.features.plan.match_dialog import MatchDialog, Side
from survey_app.window.features.plan.plan_dialog import IN_PIXELS, PlanDialog
from survey_app.window.map.view import MapView
from survey_app.window.session.document import Document
from survey_app.window.widgets.dialogs import ask_fields
from survey_app.window.widgets.factories import counted

_MAX_HEIGHT_M = 10_000
_Then = Callable[[str, float], object]


class Use(StrEnum):
    MATCH = "Match it to what is on this floor"
    KEEP_COORDINATES = "Use it with its own coordinates"
    RESTART = "Start this floor again with it"
    NEW_FLOOR = "Add it as another floor"


class PlanPlacement:
    def __init__(self, editor: FloorEditor, view: MapView, parent: QWidget) -> None:
        self._editor, self._view, self._parent = editor, view, parent
        self._document, self._worker = editor.document, editor.session.transfer.worker

    def open_file(self, path: Path) -> None:
        if self._document.allow_change():
            self._worker.run(partial(read_drawing, path), self._preview)

    def set_scale(self) -> None:
        plan = required(self._editor.map.plan)
        if plan.frame is None:
            self._worker.run(partial(draw, plan.file_name, plan.data, plan.view), self._preview)
            return
        note = "Points, pins and the area keep their places on the plan when its scale changes."
        dialog = PlanDialog(self._parent, Drawing(plan, plan.frame, NativeUnit.METRES, 1, note), self._worker)
        dialog.ok.setText("Use this scale")

        def rescale() -> None:
            if (metres_per_pixel := dialog.plan.scaled_frame.metres_per_pixel) != plan.scaled_frame.metres_per_pixel:
                self._editor.move(partial(floor_layout.rescale, metres_per_pixel=metres_per_pixel), self._view.fit)

        dialog.show_for(rescale)

    def choose_layers(self) -> None:
        placed, name = required(self._editor.map.plan), self._editor.map.floor.name

        def show_dialog(earlier: Drawing) -> None:
            scale = placed.scaled_frame.metres_per_pixel / earlier.native.metres_per_pixel
            dialog = PlanDialog(self._parent, earlier, self._worker)
            dialog.scale.lock(scale)

            def change() -> None:
                chosen = dialog.drawing
                self._editor.apply(
                    lambda survey: floor_layout.change_plan(survey, name, chosen.in_place_of(earlier, placed))
                )

            dialog.show_for(change)

        self._worker.run(partial(draw, placed.file_name, placed.data, replace(placed.view, crop_px=None)), show_dialog)

    def align_imported(self) -> None:
        floor_map = self._editor.map

        def show_dialog(points_m: Floats) -> None:
            if not len(points_m):
                self._editor.notices.problem.emit("No imported scan on this floor has a position: nothing to align.")
                return
            sides = Side("Imported points", points=points_m), Side("Plan", floor_map.plan, area=floor_map.floor.area)
            dialog = MatchDialog(self._parent, "Align the imported points", *sides)
            dialog.ask(
                lambda fit: self._editor.relabel(partial(floor_layout.align_imported, transform=fit), self._view.fit)
            )

        self._document.read(partial(read_positions, floor=floor_map.floor.name, imported_only=True), show_dialog)

    def show_floor(self, name: str) -> None:
        self._document.show_floor(name)
        self._view.fit()

    def _preview(self, drawing: Drawing) -> None:
        self._document.read(partial(has_positions, floor=self._editor.map.floor.name), partial(self._ask, drawing))

    def _ask(self, drawing: Drawing, has_points: bool) -> None:
        floor_map = self._editor.map
        if has_points:
            uses = [Use.MATCH, Use.KEEP_COORDINATES, Use.NEW_FLOOR]
        elif floor_map.floor.area is not None or (floor_map.plan and floor_map.plan.frame):
            uses = [Use.RESTART, Use.MATCH, Use.KEEP_COORDINATES, Use.NEW_FLOOR]
        else:
            uses = [Use.RESTART]
        dialog = PlanDialog(self._parent, drawing, self._worker, uses, Use.MATCH)
        handlers = {
            Use.MATCH: self._match,
            Use.KEEP_COORDINATES: self._place,
            Use.RESTART: self._start,
            Use.NEW_FLOOR: self._add,
        }
        dialog.show_for(lambda: handlers[Use(dialog.use.currentText())](dialog.drawing, dialog.plan))

    def _start(self, drawing: Drawing, plan: Plan) -> None:
        name = self._editor.map.floor.name

        def build(survey: Survey) -> Edit:
            nonlocal name
            name = name if survey.floors() else drawing.floor_name or name
            return floor_layout.start_floor(name, plan, drawing.access_points)

        self._editor.apply(build, lambda: self._show_started(name, drawing))

    def _add(self, drawing: Drawing, plan: Plan) -> None:
        def add(name: str, elevation_m: float) -> None:
            def build(survey: Survey) -> Edit:
                added = floor_edits.add_floor(survey, name, elevation_m)
                return together("add a floor", added, floor_layout.start_floor(name, plan, drawing.access_points))

            self._editor.apply(build, partial(self._show_started, name, drawing))

        ask_new_floor(self._parent, self._document, add, drawing.floor_name)

    def _show_started(self, name: str, drawing: Drawing) -> None:
        if name == self._editor.map.floor.name:
            self._announce(drawing)
        else:
            self.show_floor(name)
            self._document.read(lambda _: None, lambda _: self._announce(drawing))  # once that floor is read

    def _place(self, drawing: Drawing, plan: Plan) -> None:
        name = self._editor.map.floor.name
        self._editor.apply(
            lambda survey: floor_layout.change_plan(survey, name, plan, drawing.access_points), self._view.fit
        )

    def _match(self, drawing: Drawing, plan: Plan) -> None:
        floor_map, frame = self._editor.map, plan.frame or IN_PIXELS

        def show_dialog(points_m: Floats) -> None:
            new = Side(plan.file_name, plan.with_frame(frame), in_metres=plan.frame is not None)
            old = Side("This floor", floor_map.plan, points_m, floor_map.floor.area)
            dialog = MatchDialog(self._parent, "Match the new plan to this floor", new, old)
            dialog.ask(lambda fit: self._place(drawing, plan.with_frame(fit.frame(frame))))

        self._document.read(partial(read_positions, floor=floor_map.floor.name), show_dialog)

    def _announce(self, drawing: Drawing) -> None:
        self._view.fit()
        floor, aps = self._editor.map.floor, len(drawing.access_points)
        found = f"{counted(aps, 'AP')} pinned. " if aps else ""
        found += f"{counted(len(floor.zones), 'room')} named." if floor.zones else ""
        if floor.area is None:
            advice = "No walls were found, so the grid covers the whole plan. Press Area to draw where people can walk."
            self._editor.notices.info.emit(f"{advice} {found}".strip())
        else:
            success = "The grid covers the area within the walls, outlined in blue. Area and Grid change them."
            self._editor.announce_proposal(success, found)


def ask_floor(parent: QWidget, title: str, floor: Floor, then: _Then) -> None:
    name = QLineEdit(floor.name)
    elevation = QDoubleSpinBox(suffix=" m", minimum=-_MAX_HEIGHT_M, maximum=_MAX_HEIGHT_M, value=floor.elevation_m)
    explanation = "Tables and fixes name the floor exactly as it is written here. Floors are listed by elevation."
    fields = {"Name": name, "Elevation": elevation}
    ask_fields(parent, title, explanation, fields, lambda: then(name.text().strip(), elevation.value()))
    name.selectAll()


def ask_new_floor(parent: QWidget, document: Document, then: _Then, name: str = "") -> None:
    def suggest(survey: Survey) -> Floor:
        floor = next_floor(floors := survey.floors())
        return replace(floor, name=name) if name not in ("", *(each.name for each in floors)) else floor

    document.read(suggest, lambda floor: ask_floor(parent, "Add a floor", floor, then))

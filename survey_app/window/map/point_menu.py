"""What can be done to a point that has scans."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from selfloc_core.planning.points import Point
from selfloc_core.scans.batch import Role
from selfloc_core.survey import edits
from selfloc_core.survey.change import Edit
from survey_app.window.look.widgets import action
from survey_app.window.session.document import Document


class PointMenu(QMenu):
    def __init__(self, point: Point, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = document
        ids = point.recording_ids
        if point.role == Role.TEST:
            self._offer("Mark as training", "circle", edits.set_role(ids, Role.TRAIN))
        else:
            self._offer("Mark as test", "rhombus", edits.set_role(ids, Role.TEST))
        if point.enabled:
            self._offer("Switch off", "eye-off-outline", edits.switch(ids, on=False))
        else:
            self._offer("Switch on", "eye-outline", edits.switch(ids, on=True))
        self._offer("Delete", "trash-can-outline", edits.discard(ids, f"delete {point.name}"))

    def _offer(self, text: str, icon_name: str, edit: Edit) -> None:
        self.addAction(action(self, text, icon_name, lambda: self._document.do(edit)))

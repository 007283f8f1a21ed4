"""Asks who the report is for and from, and then where to write it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QSpinBox, QWidget

from selfloc_core.errors import USER_ERRORS, describe
from selfloc_core.reporting.details import DETAILS, MAX_TEXT_LENGTH, ReportDetails, read_logo, redrawn_logo
from selfloc_core.survey.preferences import MAX_GOAL_M
from selfloc_core.survey.survey import Survey
from survey_app.window.session.session import Session
from survey_app.window.widgets.dialogs import FormDialog, ask_file_to_save, ask_files_to_open
from survey_app.window.widgets.factories import STRETCH, button, label, row

_LOGO_FILES = "Pictures (*.png *.jpg *.jpeg *.webp *.gif *.bmp)"
_LOGO_SIZE_PX = 120, 36


class ReportDialog(FormDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Export the report", "Export…")
        self._session, self._parent, self._logo = session, parent, b""
        kept = session.document.preference(DETAILS, ReportDetails())
        self.client, self.site, self.surveyor = (
            QLineEdit(text, maxLength=MAX_TEXT_LENGTH) for text in (kept.client, kept.site, kept.surveyor)
        )
        self.site.setPlaceholderText(session.document.path.stem)
        self.logo, self.problem = label(), label(kind="note", wrap=True, level="WARNING")
        self.choose_logo = button("Choose…", partial(ask_files_to_open, self, "Logo", _LOGO_FILES, self._read_logo))
        self.remove_logo = button("Remove", partial(self._show_logo, b""))
        self.goal = QDoubleSpinBox(suffix=" m", decimals=1, singleStep=0.1, maximum=MAX_GOAL_M)
        self.goal.setValue(session.choices.goal.error_m or 0)
        self.zone_goal = QSpinBox(suffix=" times in 100", maximum=100, singleStep=5)
        for box in (self.goal, self.zone_goal):
            box.setSpecialValueText("No such goal")
        self.zone_goal.setValue(round(100 * session.choices.goal.zone_right))
        self.all_networks = QCheckBox("Name other people's networks too")
        self.form.addRow("Client", self.client)
        self.form.addRow("Site", self.site)
        self.form.addRow("Surveyor", self.surveyor)
        self.form.addRow("Logo", row(self.logo, self.choose_logo, self.remove_logo, STRETCH))
        self.form.addRow(self.problem)
        self.form.addRow("Goal", row(label("A mean error of at most"), self.goal, STRETCH))
        self.form.addRow("", row(label("and the right room"), self.zone_goal, STRETCH))
        self.form.addRow(self.all_networks)
        self.form.addRow(self.buttons)
        self.ok.setDefault(True)
        self._show_logo(b"")
        if kept.logo:  # another person's survey may hold anything there
            self._load_logo(partial(redrawn_logo, kept.logo, "The survey's logo"))
        self.accepted.connect(self._ask_file)

    def _read_logo(self, paths: list[Path]) -> None:
        self._load_logo(partial(read_logo, paths[0]))

    def _load_logo(self, read: "partial[bytes]") -> None:
        try:
            self._show_logo(read())
        except USER_ERRORS as error:
            self.problem.setText(describe(error))
            self.form.setRowVisible(self.problem, True)

    def _show_logo(self, png: bytes) -> None:
        self._logo, picture = png, QPixmap()
        if picture.loadFromData(png):
            smoothly = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            self.logo.setPixmap(picture.scaled(*_LOGO_SIZE_PX, *smoothly))
        for widget in (self.logo, self.remove_logo):
            widget.setVisible(bool(png))
        self.form.setRowVisible(self.problem, False)

    def _ask_file(self) -> None:
        session, all_networks = self._session, self.all_networks.isChecked()
        details = ReportDetails(self.client.text(), self.site.text(), self.surveyor.text(), self._logo)
        session.document.set_preference(DETAILS, details)
        session.choices.set_goal(error_m=self.goal.value() or None, zone_right=self.zone_goal.value() / 100)
        goal = session.choices.goal

        def save(path: Path) -> None:
            def write(survey: Survey) -> str:
                from selfloc_core.reporting.report import write_report

                write_report(survey, path, all_networks=all_networks, details=details, goal=goal)
                return "the report"

            session.transfer.export(path, write)

        kinds = {"PDF": "pdf", "Web page": "html"}
        ask_file_to_save(self._parent, "Export the report", session.document.export_stem, kinds, save)

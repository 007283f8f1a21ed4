"""How well the kept scans fit the model in use, and the update that follows from it."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from selfloc_core.evaluation.health import Verdict
from selfloc_core.evaluation.upkeep import UpdatedModel
from survey_app.window.session.session import Session
from survey_app.window.widgets.factories import (
    STRETCH,
    button,
    column,
    fill_table,
    label,
    read_only_table,
    restyle,
    row,
)

_LEVELS = {Verdict.UPDATE: "WARNING", Verdict.SURVEY_AGAIN: "FAILED"}
_CHANGES = ("moved", "vanished", "appeared")


class HealthPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._health_check, self._training, self._document = session.health_check, session.training, session.document
        self.advice, self.note = label(wrap=True), label(kind="note", wrap=True)
        self.table = read_only_table()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.update_model = button("Update the model", self._training.update, "primary")
        self.check = button("Check again", self._health_check.check)
        buttons = row(self.update_model, STRETCH, self.check)
        self.setLayout(column(self.advice, self.table, self.note, buttons, margins=(10, 8, 10, 8)))
        for signal in (self._health_check.changed, self._training.changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._health_check.check()

    def _refresh(self) -> None:
        health, updated, busy = self._health_check.health, self._health_check.updated, self._training.running
        self.advice.setText("The model is updated." if updated else health.advice if health else "Checking…")
        restyle(self.advice, "level", _LEVELS.get(health.verdict, "") if health else "")
        fits_site = health is not None and health.verdict in (Verdict.UPDATE, Verdict.GOOD)
        self.update_model.setEnabled(fits_site and not busy)
        self.check.setEnabled(not busy and bool(health or updated))
        if updated:
            fill_table(self.table, ["", "Before", "After"], _comparison(updated))
            note = "The error is at surveyed points, without the APs that changed: it only checks for harm."
        else:
            changes = [[ap, what.capitalize()] for what in _CHANGES for ap in getattr(health, what, ())]
            fill_table(self.table, ["AP", "Change"], changes)
            note = f"Judged by kept scans from {health.scans:,} places." if health and health.scans else ""
        self.note.setText(note + " The figures are simulated." * (self._document.simulated and bool(note)))


def _comparison(updated: UpdatedModel) -> list[list[str]]:
    both = updated.before, updated.after
    return [
        *([f"APs that {what}", *(str(len(getattr(health, what))) for health in both)] for what in _CHANGES),
        ["Held-out error", f"{updated.error_before_m:.2f} m", f"{updated.error_after_m:.2f} m"],
    ]

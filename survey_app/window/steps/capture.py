from PySide6.QtWidgets import QSpinBox

from selfloc_core.scans.batch import Role
from survey_app.window.commands import Commands
from survey_app.window.guidance import Step
from survey_app.window.look.widgets import action_button, choice, frame, label, row
from survey_app.window.session.session import Session
from survey_app.window.steps.card import Card
from survey_app.window.steps.phone_list import PhoneList

_ROLES = {"Training points": Role.TRAIN, "Test points": Role.TEST}
_MOST_SCANS = 1000
_NO_PHONES = (
    "No phones. Plug in an Android phone with USB debugging switched on, import scan tables, "
    "or run “selfloc demo” to capture with virtual ones."
)
_NO_ADB = "A demo or replay window leaves real phones alone. To use them, close it and run “selfloc”."


class CaptureCard(Card):
    def __init__(self, session: Session, commands: Commands) -> None:
        self._link, self._fleet, self._capturing = session.link, session.fleet, session.capturing
        self.role = choice("The model learns from training points, and is measured at test points", _ROLES)
        self.scans = QSpinBox(minimum=1, maximum=_MOST_SCANS, value=self._capturing.scans, suffix=" scans")
        self.scans.setToolTip("How many scans each phone takes at a point")
        self.cancel = action_button(commands.capture.cancel)
        self.phones = PhoneList(session)
        self.note = label(kind="note", wrap=True)
        self._import = action_button(commands.data.import_tables)
        self._choices = frame(row(self.role, self.scans))
        body = [self._choices, self.phones, self.note]
        super().__init__(Step.CAPTURE, beside_title=[self._import, self.cancel], body=body)

        self.role.currentIndexChanged.connect(self._choose)
        self.scans.valueChanged.connect(self._choose)
        for signal in (
            self._fleet.changed,
            session.leading.changed,
            self._capturing.changed,
            self._capturing.progressed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _choose(self) -> None:
        self._capturing.role, self._capturing.scans = _ROLES[self.role.currentText()], self.scans.value()

    def _refresh(self) -> None:
        self.phones.refresh()
        self._choices.setVisible(bool(self._fleet.rows))
        no_phones = _NO_PHONES if self._fleet.uses_adb else _NO_ADB
        waiting = "Waiting for the phones…" if self._link.expects_phones else no_phones
        self.note.setText(self._fleet.adb_problem or waiting)
        self.note.setVisible(not self._fleet.rows or self._fleet.adb_problem is not None)
        self._import.setVisible(self._capturing.target is None)
        self.cancel.setVisible(self._capturing.target is not None)

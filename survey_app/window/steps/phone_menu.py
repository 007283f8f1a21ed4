"""What can be done with one phone."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from android_bridge.readiness import Readiness
from survey_app.window.look.widgets import action, plain_caption
from survey_app.window.phone_prompts import ask_to_reinstall, show_checks
from survey_app.window.session.session import Session


class PhoneMenu(QMenu):
    def __init__(self, phone: Readiness, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        window = parent.window()
        self._offer("Show all checks…", "format-list-checks", partial(show_checks, window, phone))
        if phone.reinstall_question:
            ask = partial(ask_to_reinstall, window, session.capturing, phone)
            self._offer("Reinstall the collector…", "download", ask)
        if not (phone.connected and phone.phone_id):
            return
        self._offer("Flash its screen", "flash", partial(session.fleet.flash, phone.phone_id))
        if session.leading.phone_id == phone.phone_id:
            self._offer("Stop leading", "flag-off", partial(session.leading.appoint, None))
        else:
            self._offer("Lead from this phone", "flag", partial(session.leading.appoint, phone.phone_id))
        if (last := session.capturing.last_point_of(phone.phone_id)) and not session.capturing.target:
            text = plain_caption(f"Redo {last.point} with this phone")
            self._offer(text, "refresh", partial(session.capturing.redo, phone.phone_id))

    def _offer(self, text: str, icon_name: str, run: Callable[[], object]) -> None:
        self.addAction(action(self, text, icon_name, run))

"""Tells a surveyor who is not looking at the screen to move on."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from survey_app.window.session.capturing import Capturing
from survey_app.window.session.document import Choices
from survey_app.window.session.notices import Notices
from survey_app.window.session.worker import Worker


class Sounds(QObject):
    def __init__(self, capturing: Capturing, choices: Choices, notices: Notices) -> None:
        super().__init__()
        self._choices = choices
        self._worker = Worker("sound", notices)
        capturing.ended.connect(self._announce)

    def close(self) -> None:
        self._worker.abandon()

    def _announce(self, complete: bool) -> None:
        if self._choices.capture_settings.sound:
            self._worker.drop_waiting()
            self._worker.run(partial(play, "success" if complete else "error"), on_error=lambda _: QApplication.beep())


def play(name: str) -> None:
    import chime

    chime.notify(name, sync=True, raise_error=True)

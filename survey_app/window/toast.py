"""The latest notice, floating over the window."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from survey_app.window.look.theme import COLOURS, icon
from survey_app.window.look.widgets import action, action_button, label, restyle, row
from survey_app.window.session.notices import Notices

_SHORTEST_MS, _MS_PER_CHARACTER = 4000, 60
_WIDEST_TEXT_PX = 620


class Toast(QFrame):
    """News goes away by itself. A problem stays until it is dismissed, withdrawn or replaced by another."""

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self.setProperty("kind", "toast")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = action(self, "Dismiss", "close", self.hide)
        dismiss.setIcon(icon("close", COLOURS.paper))
        layout = row(self.text, action_button(dismiss, icon_only=True))
        layout.setContentsMargins(14, 8, 8, 8)
        self.setLayout(layout)
        self._waiting = ""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        notices.news.connect(self._show_news)
        notices.problem.connect(self._show_problem)
        notices.withdrawn.connect(self._withdraw)
        self.hide()

    def show_wait(self, sentence: str) -> None:
        self._show(sentence, problem=False)
        self._timer.stop()
        self._waiting = sentence

    def end_wait(self) -> None:
        self._withdraw(self._waiting)

    def _show_news(self, sentence: str) -> None:
        self._show(sentence, problem=False)
        self._timer.start(_SHORTEST_MS + _MS_PER_CHARACTER * len(sentence))

    def _show_problem(self, sentence: str) -> None:
        self._show(sentence, problem=True)
        self._timer.stop()

    def _withdraw(self, sentence: str) -> None:
        if self.text.text() == sentence:
            self.hide()

    def _show(self, sentence: str, *, problem: bool) -> None:
        restyle(self, "problem", problem)
        self.text.setText(sentence)
        self.text.ensurePolished()
        self.text.setFixedWidth(min(self.text.fontMetrics().size(0, sentence).width() + 4, _WIDEST_TEXT_PX))
        self.setFixedHeight(self.heightForWidth(self.sizeHint().width()))
        self.show()
        self.raise_()

"""The one window, which holds one survey at a time."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QGridLayout, QMainWindow, QMenuBar, QWidget

from selfloc_core.errors import USER_ERRORS
from selfloc_core.survey.recording import Target
from selfloc_core.survey.survey import Survey
from survey_app.window.dialogs import ask_file_to_save, ask_files_to_open
from survey_app.window.look.theme import COLOURS, icon
from survey_app.window.look.widgets import action, frame
from survey_app.window.session.link import Phones
from survey_app.window.session.notices import Notices
from survey_app.window.session.session import Session
from survey_app.window.steps.sidebar import SIDEBAR_PX
from survey_app.window.toast import Toast
from survey_app.window.welcome import Welcome
from survey_app.window.workspace import Workspace

_NAME = "SelfLoc Survey"
_SIZE = QSize(1360, 700)  # leaves room for a title bar and a task bar on a screen of 1366 × 768
_TOAST_LIFT_PX = 90  # clears the legends


class MainWindow(QMainWindow):
    def __init__(self, *, use_adb: bool = False) -> None:
        super().__init__()
        self._use_adb = use_adb
        self.workspace: Workspace | None = None
        self.opening = False
        self._notices = Notices(self)
        keys = QKeySequence.StandardKey
        self.new_survey = action(self, "New survey…", "file-plus-outline", self._ask_new, keys.New)
        self.open_survey = action(self, "Open survey…", "folder-open-outline", self._ask_open, keys.Open)
        self._quit = action(self, "Quit", "exit-to-app", self.close, "Ctrl+Q")
        self.toast = Toast(self._notices)
        self._content: QWidget = Welcome(self.new_survey, self.open_survey)

        self._layers = QGridLayout()  # the content fills all four cells, and the toast floats in the map's
        self._layers.setRowStretch(0, 1)
        self._layers.setRowMinimumHeight(1, _TOAST_LIFT_PX)
        self._layers.setColumnStretch(1, 1)
        self._layers.setColumnMinimumWidth(0, SIDEBAR_PX)
        self._layers.addWidget(self._content, 0, 0, 2, 2)
        self._layers.addWidget(self.toast, 0, 1, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter)
        self.setCentralWidget(frame(self._layers))
        self.setWindowTitle(_NAME)
        self.setWindowIcon(icon("map-marker-radius", COLOURS.accent))
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))
        self._build_menus()

    def show_survey(self, path: Path, phones: Phones | None = None, suggested: Sequence[Target] = ()) -> None:
        """Raises one of `USER_ERRORS`, and changes nothing, if the survey cannot be opened."""
        session = Session(path, self._notices, phones, suggested, use_adb=self._use_adb)
        self._close_survey()
        self.workspace = Workspace(session)
        self._layers.replaceWidget(self._content, self.workspace)
        self._content.deleteLater()
        self._content = self.workspace
        self.toast.hide()
        self.setWindowTitle(f"{path.stem}{' (simulated)' if session.document.simulated else ''} – {_NAME}")
        self._build_menus()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._close_survey()
        super().closeEvent(event)

    def _close_survey(self) -> None:
        if self.workspace:
            self.workspace.session.close()
        self.workspace = None

    def _build_menus(self) -> None:
        menus = self.workspace.commands.menus if self.workspace else {"&File": []}
        menus["&File"] = [[self.new_survey, self.open_survey], *menus["&File"], [self._quit]]
        bar = QMenuBar()
        for title, groups in menus.items():
            menu = bar.addMenu(title)
            for group in groups:
                menu.addSeparator()  # Qt hides a leading one
                menu.addActions(group)
        self.setMenuBar(bar)

    def _ask_new(self) -> None:
        ask_file_to_save(self, "New survey", "site", {"Survey": "survey"}, self._create, may_replace=False)

    def _ask_open(self) -> None:
        ask_files_to_open(self, "Open a survey", "Surveys (*.survey)", lambda paths: self._open(paths[0]))

    def _create(self, path: Path) -> None:
        try:
            Survey.create(path).close()
            self.show_survey(path)
        except USER_ERRORS as error:
            self._notices.explain(error)

    def _open(self, path: Path) -> None:
        if self.workspace and path.resolve() == self.workspace.session.document.path.resolve():
            return  # opening it afresh would only cost its phones and its undo history
        try:
            self.show_survey(path)
        except USER_ERRORS as error:
            self._notices.explain(error)

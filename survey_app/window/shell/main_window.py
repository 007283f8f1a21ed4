"""The main window, which holds one survey at a time."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenuBar, QWidget

from selfloc_core.errors import USER_ERRORS
from selfloc_core.survey.recording import Target
from survey_app.window.session.document import Document
from survey_app.window.session.link import Phones
from survey_app.window.session.notices import Notices
from survey_app.window.session.session import Session
from survey_app.window.shell.file_commands import FileCommands, Opener, Request, open_plan_action
from survey_app.window.shell.help import NAME, help_actions, theme_menu
from survey_app.window.shell.welcome import Welcome
from survey_app.window.shell.workspace import Workspace
from survey_app.window.widgets.factories import action, add_groups
from survey_app.window.widgets.theme import COLOURS, icon
from survey_app.window.widgets.toast import Toast

_SIZE = QSize(1360, 700)  # leaves room for a title bar and a task bar on a screen of 1366 × 768


class MainWindow(QMainWindow):
    def __init__(self, *, use_adb: bool = False) -> None:
        super().__init__()
        self._use_adb = use_adb
        self.workspace: Workspace | None = None
        self._notices = Notices(self)
        self._opener = Opener(self._notices, self)
        self.files = FileCommands(self._notices, self)
        self.close_survey = action(self, "Close survey", "close", self._show_welcome, "Ctrl+W")
        self.rehearse = action(self, "Rehearse on this plan", "school-outline", self._rehearse)
        self.rehearse.setToolTip("Virtual phones survey a simulated copy of this floor. Nothing is saved.")
        self._quit = action(self, "Quit", "exit-to-app", self.close, "Ctrl+Q")
        self._help, self._themes = help_actions(self), theme_menu(self)
        self.toast = Toast(self)
        self._notices.info.connect(self.toast.show_info)
        self._notices.problem.connect(self.toast.show_problem)
        self._notices.withdrawn.connect(self.toast.withdraw)
        self.setWindowIcon(icon("map-marker-radius", COLOURS.accent))
        self.setAcceptDrops(True)
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))
        self.files.requested.connect(self._open)
        self._opener.changed.connect(self._show_opening)
        self._opener.opened.connect(self._begin_session)
        self._show_welcome()

    @property
    def opening(self) -> bool:
        return self._opener.request is not None

    def show_survey(
        self,
        path: Path,
        phones: Phones | None = None,
        suggested: Sequence[Target] = (),
        plan_path: Path | None = None,
        *,
        resume: bool = False,
    ) -> None:
        """Returns at once. If the survey cannot be opened, a notice says why and the current one stays open."""
        if self._is_open(path):
            self._show_welcome()  # or it would be open twice
        then = open_plan_action(plan_path) if plan_path else None
        self._opener.open(Request(path, phones, suggested, then=then, resume=resume))

    def closeEvent(self, event: QCloseEvent) -> None:
        self._opener.cancel()
        self._end_session()
        self.files.close()
        super().closeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self.workspace:
            self.workspace.session.document.reload_if_changed()  # the user may be back from a terminal
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _files_in(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete them
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        # Deferred, since the source application waits for this to return.
        QTimer.singleShot(0, self, partial(self.files.open_dropped, _files_in(event.mimeData()), self.workspace))

    def _is_open(self, path: Path) -> bool:
        return self.workspace is not None and path.resolve() == self.workspace.session.document.path.resolve()

    def _open(self, request: Request) -> None:
        if request.create or not self._is_open(request.path):
            self._opener.open(request)
        elif self.workspace and self.workspace.session.document.view_only:
            self.show_survey(request.path, resume=True)  # or else reopening would only lose its phones and history

    def _rehearse(self) -> None:
        if self.workspace:
            self.files.start_rehearsal(self.workspace.session.document)

    def _show_opening(self) -> None:
        if request := self._opener.request:
            self.toast.show_wait(f"Opening {request.path.stem}…")
        else:
            self.toast.end_wait()

    def _begin_session(self, request: Request, document: Document) -> None:
        phones = request.phones_for(document)
        use_adb = self._use_adb and not (phones or document.view_only)
        try:
            session = Session(document, self._notices, phones, use_adb=use_adb)
        except USER_ERRORS as error:
            self._notices.explain(error)
            return
        self._end_session()
        try:
            self.workspace = Workspace(session, self)
        except BaseException:
            session.close()  # or its threads would keep the program from ending
            raise
        self._set_content(self.workspace)
        # Building and first painting are both slow, so the event loop gets a turn between them.
        self.workspace.hide()
        QTimer.singleShot(1, self.workspace, self.workspace.appear)
        if not request.phones:
            self.files.add_recent(request.path)
        if document.allow_change() and request.then:
            request.then(self.workspace)

    def _end_session(self) -> None:
        if self.workspace:
            self.workspace.end()
        self.workspace = None

    def _show_welcome(self) -> None:
        self._end_session()
        self._set_content(welcome := Welcome(self.files))
        welcome.show()

    def _set_content(self, content: QWidget) -> None:
        self.toast.float_over(self.workspace.map.view if self.workspace else content)
        self.setCentralWidget(content)  # which deletes the previous one
        self._update_title_and_menus()

    def _update_title_and_menus(self) -> None:
        self.setWindowTitle(f"{self.workspace.title} – {NAME}" if self.workspace else NAME)
        self.close_survey.setEnabled(self.workspace is not None)
        files, menus = self.files, self.workspace.commands.menus if self.workspace else {"&File": [], "&View": []}
        openers = [files.new, files.from_plan, files.open, files.recent.menuAction()]
        menus["&File"] = [openers, *menus["&File"], [self.close_survey, self._quit]]
        menus["&View"] = [*menus.pop("&View"), [self._themes.menuAction()]]
        if self.workspace:
            menus["&Plan"][-1] = [*menus["&Plan"][-1], self.rehearse]
        menus["&Help"] = [[files.demo, files.practise], self._help]
        bar = QMenuBar()
        for title, groups in menus.items():
            add_groups(bar.addMenu(title), groups)
        self.setMenuBar(bar)


def _files_in(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]

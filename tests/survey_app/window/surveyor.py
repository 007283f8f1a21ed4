"""Works the window as a person would: with the mouse, the keyboard and its dialogs."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QLineEdit,
    QListView,
    QToolButton,
)

PATIENCE_MS = 120_000
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class Surveyor:
    def __init__(self, qtbot, window, heard=()):
        self.qtbot, self.window, self.heard = qtbot, window, heard

    @property
    def workspace(self):
        if self.window.opening:
            self.wait(lambda: not self.window.opening)
        return self.window.workspace

    @property
    def session(self):
        return self.workspace.session

    @property
    def map(self):
        return self.workspace.map

    @property
    def cards(self):
        return self.workspace.sidebar

    @property
    def points(self):
        return {point.name: point for point in self.session.document.map.points}

    @property
    def notice(self):
        return self.window.toast.text.text() if self.window.toast.isVisible() else ""

    def drawn(self, state):
        """The positions of the markers of one state."""
        return list(zip(*self.map.points.scatters[state].getData(), strict=True))

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def wait_for_notice(self, words):
        """Another notice may come first."""
        self.wait(lambda: words in self.notice)
        self.window.toast.hide()

    def settle(self):
        """Waits until the survey has taken every change, and the window shows it."""
        workers = [part.worker for part in (self.session.document, self.session.link, self.session.transfer)]
        self.wait(lambda: not any(worker.busy for worker in workers))
        self.qtbot.wait(20)

    def open(self, path, phones=None, suggested=()):
        self.window.show_survey(path, phones, suggested)
        self.wait(lambda: self.map.isVisible() and len(self.session.link.connected) == (3 if phones else 0))
        self.settle()

    def click(self, button):
        assert button.isVisible()
        assert button.isEnabled()
        QTest.mouseClick(button, LEFT)

    def press(self, action):
        """Clicks the button that stands for an action."""
        [button] = [b for b in self.workspace.findChildren(QToolButton) if b.defaultAction() is action]
        self.click(button)

    def point_at(self, xy_m):
        QTest.mouseMove(self.map.view.canvas.viewport(), self.map.view.pixel_at(xy_m))

    def click_map(self, xy_m, button=LEFT):
        self.point_at(xy_m)
        QTest.mouseClick(self.map.view.canvas.viewport(), button, pos=self.map.view.pixel_at(xy_m))

    def drag_map(self, xy_m, by_px):
        viewport, start = self.map.view.canvas.viewport(), self.map.view.pixel_at(xy_m)
        self.point_at(xy_m)
        QTest.mousePress(viewport, LEFT, pos=start)
        QTest.mouseMove(viewport, start + QPoint(*by_px))
        QTest.mouseRelease(viewport, LEFT, pos=start + QPoint(*by_px))

    def type(self, *keys):
        """Each key, such as "Shift+Left", goes where the keyboard's focus is."""
        if not self.window.isActiveWindow():
            with self.qtbot.waitActive(self.window):
                self.window.activateWindow()
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def route(self):
        self.wait(lambda: not self.session.route_planner.worker.busy)
        return self.session.route_planner.route

    def await_capture(self):
        self.wait(lambda: self.session.capturing.target is None)
        self.settle()

    def capture(self, name):
        self.click_map(self.points[name].xy_m)
        assert self.session.capturing.target.point == name
        self.await_capture()

    def choose_from_menu(self, name, text):
        self.click_map(self.points[name].xy_m, RIGHT)
        self._pick(text)

    def choose_for_phone(self, number, text):
        self.click(self.cards.capture.phones.rows[number].more)
        self._pick(text)

    def _pick(self, text):
        menu = QApplication.activePopupWidget()
        [entry] = [action for action in menu.actions() if action.text() == text]
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
        self.settle()

    def train(self, method=None):
        if method:
            self.cards.train.options.setChecked(True)
            self.cards.train.method.setCurrentText(method)
        self.click(self.cards.train.train)
        self.wait(lambda: self.cards.results.mean.isVisible() or self.notice)
        assert not self.notice

    def dialog(self):
        def showing():
            return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

        self.wait(showing)
        return showing()[0]

    def choose_file(self, path):
        dialog = self.dialog()
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QListView, "listView").clearSelection()  # as typing does
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def enter_metres(self, *lengths_m):
        dialog = self.dialog()
        for box, length_m in zip(dialog.findChildren(QDoubleSpinBox), lengths_m, strict=True):
            box.selectAll()
            QTest.keyClicks(box, box.locale().toString(float(length_m)))
        self.answer("Ok")

    def enter_texts(self, *texts):
        for box, text in zip(self.dialog().findChildren(QLineEdit), texts, strict=True):
            box.selectAll()
            QTest.keyClicks(box, text)
        self.answer("Ok")

    def answer(self, button_name):
        self.click(self.dialog().findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton[button_name]))
        self.settle()

    def import_table(self, path):
        self.press(self.workspace.commands.data.import_tables)
        self.choose_file(path)

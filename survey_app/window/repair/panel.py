from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from survey_app.window.look.widgets import empty_state, frame, label
from survey_app.window.repair.reader import Reader
from survey_app.window.session.document import Document


class Panel(QWidget):
    """A tab of the drawer that follows the survey, but only while someone looks. It is built when first used."""

    def __init__(self, title: str, icon_name: str, document: Document) -> None:
        super().__init__()
        self.title, self.icon_name = title, icon_name
        self.reader = Reader(title, document)
        self.hint = label("Reading the survey…", "note", wrap=True)
        self._document = document
        self._pages = QStackedLayout(self)
        self._pages.addWidget(empty_state(icon_name, self.hint))
        document.changed.connect(self.refresh)

    @property
    def wanted(self) -> bool:
        return self.isVisible()

    def refresh(self) -> None:
        if self.wanted:
            self._ensure_built()
            self._read()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _build(self) -> QLayout:
        raise NotImplementedError

    def _read(self) -> None:
        raise NotImplementedError

    def _ensure_built(self) -> None:
        if self._pages.count() == 1:
            self._pages.addWidget(frame(self._build(), margins=(10, 10)))

    def _show_content(self, there_is_some: bool, hint: str) -> None:
        self.hint.setText(hint)
        self._pages.setCurrentIndex(there_is_some)

from selfloc_core.survey.change import Edit
from selfloc_core.survey.survey import Survey


class History:
    """Undo and redo for one open survey. Each step is in the file as soon as it is taken."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._undos: list[Edit] = []
        self._redos: list[Edit] = []

    @property
    def undo_label(self) -> str | None:
        return self._undos[-1].label if self._undos else None

    @property
    def redo_label(self) -> str | None:
        return self._redos[-1].label if self._redos else None

    def do(self, edit: Edit) -> None:
        self.remember(edit.apply(self._survey))

    def remember(self, undo: Edit) -> None:
        """Notes something already done, such as a capture or an import, by the edit that takes it back."""
        self._undos.append(undo)
        self._redos.clear()

    def undo(self) -> None:
        self._step(self._undos, self._redos)

    def redo(self) -> None:
        self._step(self._redos, self._undos)

    def _step(self, source: list[Edit], opposite: list[Edit]) -> None:
        if source:
            opposite.append(source[-1].apply(self._survey))
            source.pop()  # only now, so that a step that fails can be tried again

"""The layer that colours the map."""

from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, Signal

from selfloc_core.evaluation.assessment import Assessment
from selfloc_core.positioning.model import Model
from selfloc_core.reporting.kinds import LayerChoice, LayerKind
from selfloc_core.reporting.layers import Layer, LayerCache, NoLayerError
from selfloc_core.survey.survey import Survey
from survey_app.window.session.document import Document
from survey_app.window.session.worker import Worker


@dataclass(frozen=True)
class LayerResult:
    floor: str = ""
    layer: Layer | None = None
    problem: str = ""  # why there is none
    aps: dict[str, str] = field(default_factory=dict)  # names by key, of those that can be chosen


class Layers(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.drawn = LayerResult()
        self.worker = Worker("layers", document.notices)
        self._document, self._cache = document, LayerCache()
        self._chosen: LayerChoice | None = None
        self._on = True
        self._moved_m: dict[str, tuple[float, float]] = {}
        self._assessment: Assessment | None = None
        self._draft: Model | None = None
        document.changed.connect(self._refresh)

    @property
    def choice(self) -> LayerChoice | None:
        """Until the user chooses, it is the measured error or, while there is none, the expected one."""
        if not self._on or not (self._chosen or self._assessment or self._draft):
            return None
        measured = self._assessment and self._assessment.measured
        return self._chosen or LayerChoice(LayerKind.ERROR if measured else LayerKind.EXPECTED)

    @property
    def opacity(self) -> float:
        return min(max(self._document.preference("layer opacity", 1.0), 0), 1)

    def choose(self, choice: LayerChoice | None) -> None:
        self._on, self._chosen = choice is not None, choice or self._chosen
        self._refresh()

    def switch(self, on: bool) -> None:
        self._on = on
        if on and not self.choice:
            self._chosen = LayerChoice(LayerKind.APS if self._document.map.counts.scans else LayerKind.PLANNED)
        self._refresh()

    def move_aps(self, moved_m: dict[str, tuple[float, float]]) -> None:
        """The planned layers take these APs to be there, and not at their pins."""
        if moved_m != self._moved_m:
            self._moved_m = moved_m
            self._refresh()

    def leave_planning(self) -> None:
        """Once there are scans, what they show comes before a prediction."""
        if self._chosen and self._chosen.kind.planned and self._document.map.counts.scans:
            self._chosen = None
            self._refresh()

    def set_opacity(self, opacity: float) -> None:
        self._document.set_preference("layer opacity", opacity)
        self.changed.emit()

    def show_assessment(self, assessment: Assessment | None) -> None:
        if assessment and not self._assessment and self._chosen and self._chosen.kind.planned:
            self._chosen = None
        self._assessment = assessment
        self._refresh()

    def show_draft(self, draft: Model | None) -> None:
        """Takes the radio map that is fitted in the background."""
        if draft is not self._draft:
            self._draft = draft
            self._refresh()

    def close(self) -> None:
        self.worker.abandon()

    def _refresh(self) -> None:
        self.worker.drop_waiting()
        choice, floor = self.choice, self._document.map.floor.name
        if choice is None or floor != self.drawn.floor:
            self.drawn = LayerResult(floor)
        if choice:
            self.worker.run(
                partial(self._draw, choice, floor, self._assessment, self._draft), partial(self._show, choice)
            )
        self.changed.emit()

    def _draw(self, choice: LayerChoice, floor: str, assessment: Assessment | None, draft: Model | None) -> LayerResult:
        with Survey(self._document.path) as survey:
            aps = self._cache.aps(survey, choice.kind)
            try:
                layer = self._cache.layer(survey, choice, floor, assessment, draft, self._moved_m)
            except NoLayerError as problem:
                return LayerResult(floor, problem=str(problem), aps=aps)
        layer.pixels  # noqa: B018  (colours it now, so that the window's thread does not)
        return LayerResult(floor, layer, aps=aps)

    def _show(self, choice: LayerChoice, drawn: LayerResult) -> None:
        if (choice, drawn.floor) == (self.choice, self._document.map.floor.name):
            self.drawn = drawn
            self.changed.emit()

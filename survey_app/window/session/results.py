"""The survey's latest model, and how far it is off."""

from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QObject, Signal

from selfloc_core.evaluation.evaluate import Basis, evaluate
from selfloc_core.evaluation.heatmap import Heatmap, error_heatmaps
from selfloc_core.evaluation.statistics import Statistics
from selfloc_core.model.file import model_from_bytes
from selfloc_core.model.model import Model
from selfloc_core.survey.models import latest_model_file
from selfloc_core.survey.survey import Survey
from survey_app.window.session.document import Document
from survey_app.window.session.notices import Notices
from survey_app.window.session.worker import Worker


@dataclass(frozen=True)
class Assessment:
    model: Model
    basis: Basis
    points: int
    overall: Statistics
    seen_in_training: int
    heatmaps: dict[str, Heatmap]  # by floor


class Results(QObject):
    """Measured again after every edit, since an edit may add or remove a test point."""

    changed = Signal()

    def __init__(self, document: Document, notices: Notices) -> None:
        super().__init__()
        self.assessment: Assessment | None = None
        self.heatmap_wanted = True
        self.worker = Worker("evaluation", notices)
        self._document = document
        self._load_model = lru_cache(maxsize=1)(model_from_bytes)
        document.edited.connect(self._refresh)
        self._refresh()

    @property
    def heatmap(self) -> Heatmap | None:
        """The one to draw now."""
        if self.assessment and self.heatmap_wanted:
            return self.assessment.heatmaps.get(self._document.map.floor.name)
        return None

    def want_heatmap(self, wanted: bool) -> None:
        self.heatmap_wanted = wanted
        self.changed.emit()

    def close(self) -> None:
        self.worker.drop_waiting()
        self.worker.close()

    def _refresh(self) -> None:
        self.worker.drop_waiting()
        self.worker.run(self._assess, self._show)

    def _assess(self) -> Assessment | None:
        with Survey(self._document.path) as survey:
            if (model_file := latest_model_file(survey)) is None:
                return None
            model = self._load_model(model_file, "The survey's model")
            found = evaluate(model, survey)
            heatmaps = error_heatmaps(found, {floor.name: floor.area for floor in survey.floors()})
        return Assessment(model, found.basis, found.points, found.overall, found.seen_in_training, heatmaps)

    def _show(self, assessment: Assessment | None) -> None:
        self.assessment = assessment
        self.changed.emit()

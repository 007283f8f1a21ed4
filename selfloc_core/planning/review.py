"""Reviews a survey's progress with a quick model that is never stored."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Floats
from selfloc_core.evaluation.evaluate import Basis, Evaluation, held_out_scans, score
from selfloc_core.planning.advice import doubtful_labels
from selfloc_core.planning.progress import GoalProgress, survey_coverage
from selfloc_core.planning.suspect_labels import SuspectLabel
from selfloc_core.positioning.file import model_to_bytes
from selfloc_core.positioning.model import Model
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.survey.floor_map import grid_area
from selfloc_core.survey.loading import load_recordings, load_scans
from selfloc_core.survey.models import read_atlas
from selfloc_core.survey.points import recorded_points
from selfloc_core.survey.survey import Survey, call_with_survey
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.train import train
from selfloc_core.training.training_data import TrainingData

_QUICK = TrainingOptions("radio-map", settings={"unlabelled": False})  # learning from walks takes many times as long
_SCANS_PER_POINT = 20
_MIN_TEST_POINTS = 5  # the mean over fewer says less than that over the held-out points
_ROUNDING_M = 0.01
_MAX_TRAILS = 5
_MAX_TRAIL_SCANS = 1000
_TRAIL_SMOOTHING = 9


@dataclass(frozen=True, eq=False)
class Findings:
    progress: GoalProgress
    suspect_labels: tuple[SuspectLabel, ...]  # the worst first
    trails_m: dict[int, Floats]  # (n, 2): where the latest unlabelled walks seem to lead, by a recording of each


def review(survey: Survey) -> tuple[Model, Findings]:
    """Raises `InputError` if there is too little to learn from."""
    with survey.database.transaction(writing=False):
        floors, recordings = survey.floors(), survey.recordings().query("enabled and scans > 0")
        training, test = (
            load_scans(survey, [role], max_per_point=_SCANS_PER_POINT) for role in (Role.TRAIN, Role.TEST)
        )
        areas = {floor.name: floor.area for floor in floors if floor.area is not None}
        data = TrainingData(training, areas, survey.pins(), survey.simulated)
        extents = [(floor, floor.accessible or grid_area(floor, survey.plan(floor.name))) for floor in floors]
        walks, atlas = _unlabelled_walks(survey, recordings), read_atlas(survey)
    model = replace(train(data, _QUICK), atlas=atlas)
    covered, unvisited = survey_coverage(extents, training.rows[training.labelled])
    progress = replace(_progress(model, test, covered), unvisited=unvisited)
    trails_m = {recording_id: _trail_m(model, scans) for recording_id, scans in walks.items()}
    return model, Findings(progress, _suspect_labels(model, recordings), trails_m)


def _progress(model: Model, test: Scans, covered: float) -> GoalProgress:
    evaluation = Evaluation(Basis.TEST, score(model, test)) if test.labelled.any() else None
    if evaluation is None or evaluation.points < _MIN_TEST_POINTS or not evaluation.overall.fixes:
        evaluation = Evaluation(Basis.HELD_OUT, held_out_scans(model))
    return GoalProgress(
        evaluation.overall.mean_m,
        evaluation.points,
        covered,
        tested=evaluation.basis == Basis.TEST,
        zone_right=evaluation.zone_right,
        located=float(evaluation.located.mean()),
    )


def _suspect_labels(model: Model, recordings: pd.DataFrame) -> tuple[SuspectLabel, ...]:
    """Points only: a segment of a walk has no single label to correct."""
    suspect_labels = []
    for floor, x, y, estimated_floor, estimated_x, estimated_y, off_m in doubtful_labels(model).to_numpy().tolist():
        there = (np.hypot(recordings["x"] - x, recordings["y"] - y) < _ROUNDING_M) & (recordings["floor"] == floor)
        for point in recorded_points(recordings[there & (recordings["role"] == Role.TRAIN)]):
            suspect_labels.append(SuspectLabel(floor, point, estimated_floor, (estimated_x, estimated_y), off_m))
    return tuple(suspect_labels)


def _unlabelled_walks(survey: Survey, recordings: pd.DataFrame) -> dict[int, Scans]:
    walked = recordings[recordings["walk"] & (recordings["role"] == Role.UNLABELLED)]
    one_phone_each = walked[walked["capture_id"].isna() | ~walked["capture_id"].duplicated()]
    return {key: load_recordings(survey, walked.loc[[key]]) for key in one_phone_each.index[-_MAX_TRAILS:].tolist()}


def _trail_m(model: Model, walk: Scans) -> Floats:
    fixes = model.locate_scans(walk.thinned(_MAX_TRAIL_SCANS))[["x", "y"]].dropna()
    return fixes.rolling(_TRAIL_SMOOTHING, min_periods=1, center=True).mean().to_numpy()


def review_file(survey_path: Path) -> tuple[bytes, Findings]:
    """For a job: the model comes back as the bytes of its file."""
    model, findings = call_with_survey(survey_path, review)
    return model_to_bytes(model), findings

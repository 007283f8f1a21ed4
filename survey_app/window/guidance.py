"""What to do next, in one sentence."""

from dataclasses import dataclass
from enum import IntEnum

from selfloc_core.planning.points import State
from selfloc_core.training.validation import LEAST_PLACES
from survey_app.window.session.session import Session


class Step(IntEnum):
    PLAN = 1
    CAPTURE = 2
    TRAIN = 3
    RESULTS = 4
    EXPORT = 5


@dataclass(frozen=True)
class Advice:
    step: Step
    sentence: str


def advise(session: Session) -> Advice:
    floor_map, capturing = session.document.map, session.capturing
    states = [point.state for point in floor_map.points]
    can_capture = bool(session.link.connected or session.link.expects_phones) and bool(states)
    captured = states.count(State.CAPTURED)

    if capturing.target:
        return Advice(Step.CAPTURE, f"Hold still at {capturing.target.point} while the phones scan.")
    if session.training.running:
        return Advice(Step.TRAIN, "Training. You can go on capturing meanwhile.")
    if session.training.progress and not session.results.assessment:
        return Advice(Step.RESULTS, "Measuring the model's error…")
    if session.results.assessment:
        more = "Capture" if can_capture else "Add scans"
        return Advice(Step.RESULTS, f"{more} where the error is high and train again, or export.")
    if can_capture and not capturing.any_finished:
        return Advice(Step.CAPTURE, "Click a hollow cell on the map: every phone scans there.")
    if can_capture and captured < LEAST_PLACES:
        return Advice(Step.CAPTURE, f"Click more cells: training needs at least {LEAST_PLACES}.")
    if floor_map.tally.training_scans:
        return Advice(Step.TRAIN, f"{'Click more cells, or press' if can_capture else 'Press'} Train to make a model.")
    if states:
        remedy = "plug one in, or import" if session.fleet.uses_adb else "import"
        return Advice(Step.CAPTURE, f"No phone is connected: {remedy} scan tables.")
    return Advice(Step.PLAN, "Open a floor plan, or import scan tables.")

"""What to do next, in one sentence."""

import re
from dataclasses import dataclass

import shapely

from selfloc_core.planning.progress import ENOUGH_COVERED
from selfloc_core.positioning.features.site import MIN_PINS
from selfloc_core.scans.batch import Role
from selfloc_core.survey.points import State
from selfloc_core.training.validation import MIN_PLACES
from survey_app.window.features.card import Step
from survey_app.window.features.plan.editor import FloorTool
from survey_app.window.map.tool import Tool
from survey_app.window.session.session import Session

_STEPS_BUTTON = re.compile(r"(?<=ress |then )(Scale|Grid|Train)\b")


@dataclass(frozen=True)
class Advice:
    step: Step
    sentence: str


def advise(session: Session, tool: Tool | None, *, steps_hidden: bool) -> Advice:
    """An active tool shows its own instructions, so the advice then says only how to leave it."""
    advice = _next_step(session)
    if tool is None or session.capturing.running:
        by_way_of_steps = _STEPS_BUTTON.sub(r"Steps, then \g<0>", advice.sentence)
        return Advice(advice.step, by_way_of_steps) if steps_hidden else advice
    step = Step.PLAN if isinstance(tool, FloorTool) else advice.step
    return Advice(step, f"Press {tool.close_text} or Esc to go back to the survey.")


def _next_step(session: Session) -> Advice:
    floor_map = session.document.map
    can_capture = bool(session.link.connected or session.link.expects_phones) and bool(floor_map.points)

    if sentence := _in_progress(session):
        return Advice(Step.CAPTURE, sentence)
    if floor_map.plan and floor_map.plan.frame is None:
        return Advice(Step.PLAN, "Press Scale: the plan has none yet.")
    if session.training.running:
        return Advice(Step.TRAIN, "Training. You can keep capturing meanwhile.")
    if session.results.measuring:
        return Advice(Step.RESULTS, "Measuring the model's error…")
    if suspects := session.advisor.suspect_labels:
        return Advice(Step.CAPTURE, f"{suspects[0].point.name} may be mislabelled: press G to review it.")
    if assessment := session.results.assessment:
        if assessment.pin_note and not assessment.changes:
            return Advice(Step.RESULTS, f"{assessment.pin_note} Press Ctrl+Shift+A to pin again, then Train.")
        if not assessment.measured:
            return Advice(Step.RESULTS, "The error is only predicted. To measure it, capture the five test points.")
        if session.document.offered:
            return Advice(Step.RESULTS, f"The error rests on only {assessment.measured_at}: capture the others too.")
        testing = session.choices.capture_settings.role == Role.TEST
        walked = any(walk.enabled and walk.role == Role.TRAIN for walk in floor_map.walks)
        if session.walk_guide.active or (walked and not assessment.model.site.channels.rtt):
            more = f"Press {'T, then ' * testing}Shift+W to walk" if session.link.connected else "Add training walks"
            return Advice(Step.RESULTS, f"{more} where the error is high and train again, or export.")
        if can_capture and testing:
            return Advice(Step.RESULTS, "Test points only measure the model: press T to capture training points.")
        more = "Capture training points" if can_capture else "Add training scans"
        return Advice(Step.RESULTS, f"{more} where the error is high and train again, or export.")
    if session.walk_guide.active and (floor_map.plan or floor_map.floor.area):
        return _surveying_by_walks(session)
    if advice := _surveying_by_pins(session):
        return advice
    if can_capture:
        return _surveying(session)
    if floor_map.counts.training_scans:
        return Advice(Step.TRAIN, "Press Train to make a model.")
    if floor_map.points:
        remedy = "plug one in, or import" if session.devices.uses_adb else "import"
        return Advice(Step.CAPTURE, f"No phone is connected: {remedy} scan tables.")
    if floor_map.plan:
        return Advice(Step.PLAN, "Press Grid to lay out a survey, or Ctrl+Shift+L to plan APs and predict the error.")
    return Advice(Step.PLAN, "Open a floor plan, or import scan tables.")


def _in_progress(session: Session) -> str | None:
    capturing = session.capturing
    if capture := capturing.running:
        if capture.walk:
            return f"Recording {capture.name}."
        if capture.settling:
            return f"Get ready at {capture.name}: the phones are about to scan."
        return f"Hold still at {capture.name} while the phones scan."
    if capturing.placed and (phone := capturing.awaited):
        return f"Now click the cell where {phone.name} stands."
    return None


def _surveying(session: Session) -> Advice:
    floor_map, findings, goal_m = session.document.map, session.advisor.findings, session.choices.goal.guidance_m
    hint = _next_capture_hint(session)
    if session.capturing.last_target is None:
        return Advice(Step.CAPTURE, hint)
    if session.choices.capture_settings.role == Role.TEST:
        return Advice(Step.CAPTURE, f"Test points measure the model. {hint}")
    if len(floor_map.points.by_state[State.CAPTURED]) < MIN_PLACES:
        return Advice(Step.CAPTURE, f"A first model needs {MIN_PLACES} points. {hint}")
    if findings is None or not len(floor_map.points.by_state[State.TO_DO]):
        return Advice(Step.TRAIN, "Capture more cells, or press Train to make a model.")
    if not session.advisor.goal_reached:
        return Advice(Step.CAPTURE, hint)
    if not floor_map.walks:
        return Advice(Step.CAPTURE, f"The goal of {goal_m:.1f} m is reached. Now press W, and walk the floor once.")
    if not findings.progress.tested:
        return Advice(Step.CAPTURE, f"The goal of {goal_m:.1f} m is reached. Now press T, and capture test points.")
    return Advice(Step.TRAIN, f"The goal of {goal_m:.1f} m is reached: press Train.")


def _surveying_by_pins(session: Session) -> Advice | None:
    """With no point captured, a walk and the APs' positions make a model. A grid with no pins is left to be clicked."""
    floor_map = session.document.map
    if floor_map.counts.training_scans or not (floor_map.plan or floor_map.floor.area):
        return None
    if not any(walk.enabled and walk.role == Role.UNLABELLED for walk in floor_map.walks):
        if not session.link.connected or (floor_map.points and len(floor_map.pins) < MIN_PINS):
            return None
        other = "click the cells" if floor_map.points else "press Grid to capture points"
        return Advice(Step.CAPTURE, f"If you know where the APs hang, press W and walk the floor once. Or {other}.")
    if (missing := MIN_PINS - floor_map.ranging_pins) > 0:
        where = "its planned AP" if len(floor_map.pins) > floor_map.ranging_pins else "where it hangs"
        return Advice(Step.CAPTURE, f"Pin {missing} more with RTT: Ctrl+Shift+A, and drag each to {where}.")
    return Advice(Step.TRAIN, "Pin any other APs that you know, then press Train.")


def _surveying_by_walks(session: Session) -> Advice:
    floor_map, to_walk = session.document.map, session.walk_guide.to_walk
    walked = {walk.role for walk in floor_map.walks if walk.enabled and len(walk.path_m) > 1}
    area = floor_map.floor.area
    share_left = float(shapely.area(to_walk) / shapely.area(area)) if area and to_walk is not None else None
    if session.choices.capture_settings.role == Role.TEST and Role.TEST not in walked:
        return Advice(Step.CAPTURE, "A test walk measures the model: press Shift+W, and cross the floor.")
    if Role.TRAIN not in walked or (share_left or 0) > 1 - ENOUGH_COVERED:
        keys = "T, then Shift+W" if session.choices.capture_settings.role == Role.TEST else "Shift+W"
        if Role.TRAIN in walked:
            return Advice(Step.CAPTURE, f"{share_left:.0%} is still to walk: press {keys}, and walk the hatched part.")
        return Advice(Step.CAPTURE, f"The phones cannot range here, so press {keys}, and walk every corridor.")
    if share_left is None:
        return Advice(Step.CAPTURE, "Press Shift+W for each corridor that has no line yet, and then Train.")
    if Role.TEST not in walked:
        return Advice(Step.CAPTURE, "The floor is walked. Now press T, then Shift+W, for a test walk.")
    return Advice(Step.TRAIN, "The floor is walked: press Train.")


def _next_capture_hint(session: Session) -> str:
    point, phone = session.cursor.point, session.capturing.awaited
    if phone:
        return f"Click the cell where {phone.name} stands."
    if point and not point.scans:
        return f"Stand on {point.name} and press Space, or click any cell."
    return "Click a hollow cell, or press N for the next."

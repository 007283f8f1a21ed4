"""Planned APs: pins of APs that no phone has heard yet."""

from collections.abc import Sequence
from pathlib import Path

from selfloc_core.common.names import numbered_names
from selfloc_core.editing.ap_table import ApStatistics, ranging_pins
from selfloc_core.errors import InputError
from selfloc_core.survey import edits
from selfloc_core.survey.access_points import display_names
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.preferences import Goal
from selfloc_core.survey.survey import Pin, Survey


def plan_aps(survey: Survey, floor: str, positions_m: Sequence[tuple[float, float]]) -> Edit:
    taken = {name for key_and_name in display_names(survey).items() for name in key_and_name}
    pins = {name: Pin(floor, xy_m) for xy_m, name in zip(positions_m, numbered_names("Planned", taken), strict=False)}
    return together("plan APs", *(edits.pin_access_point(name, pin) for name, pin in pins.items()))


def suggest_aps(survey: Survey, floor_name: str, goal: Goal) -> Edit:
    """Plans as few more APs as reach the goal on one floor."""
    from selfloc_core.planning.prediction import Predictor  # slow to import
    from selfloc_core.simulation.own_site import site_of

    floor = survey.floor(floor_name)
    if (site := site_of(floor.area, survey.plan(floor_name))) is None:
        raise InputError("APs are planned on a floor plan: open one and set its scale, or draw a walkable area.")
    pins = ranging_pins(survey, ApStatistics().read(survey), floor_name)
    if not (added_m := Predictor(site, floor.zones).suggest([pin.xy_m for pin in pins.values()], goal)):
        raise InputError("The pinned APs are predicted to reach the goal already: set a harder one to get more.")
    return plan_aps(survey, floor_name, added_m)


def rehearse(source: Survey, floor: str, path: Path) -> None:
    """Writes a simulated copy of a floor, with those of its APs that are planned or range."""
    from selfloc_core.simulation.own_site import create_rehearsal

    pins = ranging_pins(source, ApStatistics().read(source), floor)
    create_rehearsal(source, source.floor(floor), pins, path)

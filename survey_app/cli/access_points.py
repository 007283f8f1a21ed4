"""Commands about access points."""

from typing import Annotated

from typer import Argument, Option

from selfloc_core.errors import InputError
from survey_app.cli.arguments import FloorName, SurveyPath


def pin(
    survey_path: SurveyPath,
    ap: Annotated[str, Argument(metavar="AP", help="As it is named in the scans.")],
    at: Annotated[tuple[float, float], Option(metavar="X Y", help="Its position in metres.")],
    height: Annotated[float | None, Option(metavar="METRES", help="Its height above the floor.")] = None,
    floor: FloorName = None,
) -> None:
    """Say where an access point is. Methods that would fit its position use this instead."""
    from selfloc_core.survey import edits
    from selfloc_core.survey.survey import Pin, Survey

    with Survey(survey_path) as survey:
        floor = survey.default_floor() if floor is None else floor
        if ap not in survey.access_points():
            raise InputError(f"No scan in {survey_path} mentions the access point {ap!r}: check its spelling.")
        if floor not in [known.name for known in survey.floors()]:
            raise InputError(f"{survey_path} has no floor {floor!r}: name one of its floors with --floor.")
        edits.pin_access_point(ap, Pin(floor, at, height)).apply(survey)
    print(f"Pinned {ap} at x = {at[0]} m, y = {at[1]} m.")

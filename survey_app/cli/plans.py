"""The command that gives a floor its plan."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from survey_app.cli.arguments import FloorName, SurveyPath


def plan(
    survey_path: SurveyPath,
    file: Annotated[Path, Argument(metavar="FILE", help="A PNG or JPEG picture.")],
    floor: FloorName = None,
    width: Annotated[float | None, Option(metavar="METRES", help="How wide the whole picture is.")] = None,
) -> None:
    """Give a floor its plan, creating the survey if it is missing."""
    from floorplans.plan import read_plan
    from selfloc_core.survey import floor_edits
    from selfloc_core.survey.survey import open_or_create

    picture = read_plan(file) if width is None else read_plan(file).with_width(width)
    with open_or_create(survey_path) as survey:
        floor_edits.set_plan(survey.default_floor() if floor is None else floor, picture).apply(survey)
    columns, rows = picture.size_px
    if picture.frame is None:
        print(f"{file}: {columns} x {rows} pixels, of unknown scale. Give --width, or set it in the window.")
    else:
        print(f"{file}: {columns * picture.frame.metres_per_pixel:.2f} x {rows * picture.frame.metres_per_pixel:.2f} m")

"""Commands that put data into a survey, or take it out."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from selfloc_core.errors import InputError
from selfloc_core.training.progress import Progress
from survey_app.cli.arguments import FloorName, SurveyPath
from survey_app.cli.console import progress_bars


def import_(
    survey_path: SurveyPath,
    tables: Annotated[list[Path], Argument(metavar="TABLE...", help="Scan tables: .csv, .csv.gz or .parquet.")],
    area: Annotated[Path | None, Option(metavar="FILE", help="The walkable area, as GeoJSON in metres.")] = None,
    floor: FloorName = None,
    role: Annotated[Literal["train", "test"] | None, Option(help="Replaces the tables' own roles.")] = None,
    cell: Annotated[float | None, Option(metavar="METRES", help="For tables whose X and Y count cells.")] = None,
) -> None:
    """Add scan tables to a survey, creating it if it is missing."""
    from floorplans.area import read_area
    from selfloc_core.scans.batch import Role
    from selfloc_core.survey.survey import open_or_create
    from selfloc_core.tables.transfer import import_scans, read_incoming

    outline = read_area(area) if area else None
    incoming = []
    with progress_bars() as report:
        for done, path in enumerate(tables):
            report(Progress("Reading", done, len(tables)))
            incoming.append(read_incoming(path, role=Role(role) if role else None, cell_m=cell))
        report(Progress("Reading", len(tables), len(tables)))
        report(Progress("Storing", 0, 1))
        with open_or_create(survey_path) as survey:
            imported = import_scans(survey, incoming, floor=floor, area=outline)
    for path, table in zip(tables, incoming, strict=True):
        print(f"{path}:", "\n  ".join(table.summary))
    for caution in imported.cautions:
        print(caution)


def plan(
    survey_path: SurveyPath,
    file: Annotated[Path, Argument(metavar="FILE", help="A PNG or JPEG picture.")],
    floor: FloorName = None,
    width: Annotated[float | None, Option(metavar="METRES", help="How wide the whole picture is.")] = None,
) -> None:
    """Give a floor its plan, creating the survey if it is missing."""
    from floorplans.plan import read_plan
    from selfloc_core.survey import edits
    from selfloc_core.survey.survey import open_or_create

    picture = read_plan(file) if width is None else read_plan(file).with_width(width)
    with open_or_create(survey_path) as survey:
        edits.set_plan(survey.default_floor() if floor is None else floor, picture).apply(survey)
    columns, rows = picture.size_px
    if picture.frame is None:
        print(f"{file}: {columns} x {rows} pixels, of unknown scale. Give --width, or set it in the window.")
    else:
        print(f"{file}: {columns * picture.frame.metres_per_pixel:.2f} x {rows * picture.frame.metres_per_pixel:.2f} m")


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


def export(
    survey_path: SurveyPath,
    out: Annotated[Path, Argument(metavar="OUT", help="Ends in .csv, .csv.gz or .parquet.")],
) -> None:
    """Write the survey's scans and labels as a scan table."""
    from selfloc_core.survey.survey import Survey
    from selfloc_core.tables.transfer import export_scans

    with Survey(survey_path) as survey, progress_bars() as report:
        report(Progress("Exporting", 0, 1))
        count = export_scans(survey, out)
    print(f"Wrote {count:,} scans to {out}.")

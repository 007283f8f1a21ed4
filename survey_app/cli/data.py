"""Commands that put data into a survey, or take it out."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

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

"""Commands that put data into a survey, or take it out."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from selfloc_core.common.progress import Progress
from selfloc_core.errors import InputError
from survey_app.cli.arguments import AllNetworks, FloorName, LayoutName, MotionPath, SurveyPath
from survey_app.cli.console import print_stderr, progress_bars

if TYPE_CHECKING:
    from selfloc_core.exchange.importing import ImportResult

_TABLES = ".csv, .tsv, .gz, .xlsx or .parquet"


class RoleName(StrEnum):
    """`Role` would import pandas, which slows --help."""

    TRAIN = "train"
    TEST = "test"
    UNLABELLED = "unlabelled"


def import_(
    survey_path: SurveyPath,
    tables: Annotated[list[Path], Argument(metavar="TABLE...", help=f"Tables of scans ({_TABLES}), or phone logs.")],
    motion: MotionPath = None,
    area: Annotated[Path | None, Option(metavar="FILE", help="The walkable area, as GeoJSON in metres.")] = None,
    floor: FloorName = None,
    role: Annotated[Literal["train", "test"] | None, Option(help="Replaces the role in a table or its name.")] = None,
    cell: Annotated[float | None, Option(metavar="METRES", help="For tables whose X and Y count cells.")] = None,
    layout: LayoutName = None,
) -> None:
    """Add scan tables to a survey, creating it if it is missing."""
    from floorplans.area import read_area
    from selfloc_core.exchange.importing import import_scans, read_files
    from selfloc_core.scans.batch import Role
    from selfloc_core.survey.survey import open_or_create
    from selfloc_core.tables.layouts import find_layout
    from selfloc_core.tables.reading import read_motion_table

    walkable_area = read_area(area) if area else None
    chosen = find_layout(layout) if layout else None
    with progress_bars() as report:
        files = [(path, chosen) for path in tables]
        incoming, motion_tables = read_files(files, Role(role) if role else None, cell, report)
        motion_tables += [read_motion_table(motion)] if motion else []
        report(Progress("Storing", 0, 1))
        with open_or_create(survey_path) as survey:
            result = import_scans(
                survey, incoming, motion=motion_tables, floor=floor, area=walkable_area, keep_trainable=True
            )
    _show(result)


def layout(table: Annotated[Path, Argument(metavar="TABLE", help=f"A table of scans: {_TABLES}.")]) -> None:
    """Print a guess at a table's layout, to correct and give to `import --layout`."""
    from selfloc_core.tables.guessing import guess_layout, preview
    from selfloc_core.tables.layouts import layout_text
    from selfloc_core.tables.reading import read_head

    head = read_head(table)
    guess = guess_layout(head)
    print(layout_text(guess), end="")
    result = preview(head, guess)
    for problem in filter(None, [result.problem, *result.warnings]):
        print_stderr(f"With this layout, {problem.rstrip('.')}.")


def merge(
    survey_path: SurveyPath,
    others: Annotated[list[Path], Argument(metavar="OTHER...", help="Surveys of the same site. They are only read.")],
    floor: Annotated[
        list[str] | None, Option(metavar="THEIRS=OURS", help="Two names for one floor. Give it once per floor.")
    ] = None,
) -> None:
    """Add other surveyors' surveys to one, creating it if it is missing."""
    from selfloc_core.exchange.merging import merge_survey
    from selfloc_core.survey.survey import open_or_create

    if lone := [pair for pair in floor or [] if "=" not in pair]:
        raise InputError(f"--floor {lone[0]} gives one name: write both, as in --floor 'Level 2=2'.")
    floors = {theirs: ours for theirs, _, ours in (pair.partition("=") for pair in floor or [])}
    with open_or_create(survey_path) as survey, progress_bars() as report, survey.database.transaction():
        results = [merge_survey(survey, path, floors, report) for path in others]
    for result in results:
        _show(result)


def export(
    survey_path: SurveyPath,
    out: Annotated[Path, Argument(metavar="OUT", help="Ends in .csv, .csv.gz, .parquet, .geojson, .model or .onnx.")],
    long: Annotated[bool, Option("--long", help="A row per reading, with every raw field.")] = False,
    floor: Annotated[list[str] | None, Option(metavar="NAME", help="Only this floor; may be repeated.")] = None,
    phone: Annotated[list[str] | None, Option(metavar="NAME", help="Only this phone; may be repeated.")] = None,
    role: Annotated[list[RoleName] | None, Option(help="Only this role; may be repeated.")] = None,
    pseudonyms: Annotated[
        bool, Option("--pseudonyms", help="Numbers instead of BSSIDs, SSIDs and the names of phones and recordings.")
    ] = False,
    tracks: Annotated[
        bool, Option("--tracks", help="Also the kept scans of tracked phones, as with --role unlabelled.")
    ] = False,
    all_networks: AllNetworks = False,
    metres: Annotated[
        bool, Option("--metres", help="For .geojson: the survey's metres, even if it has degrees.")
    ] = False,
    model: Annotated[
        str | None, Option(metavar="NUMBER|NAME", help="For .model and .onnx; by default, the model in use.")
    ] = None,
    int8: Annotated[bool, Option("--int8", help="For .onnx: 8-bit weights.")] = False,
) -> None:
    """Write the survey's scans as a table, its points and area as GeoJSON, or its model."""
    from selfloc_core.exchange.dataset import ExportFilter
    from selfloc_core.exchange.exporting import MODEL_SUFFIXES, export_dataset, export_model
    from selfloc_core.scans.batch import Role
    from selfloc_core.survey.survey import Survey

    of_model = out.suffix.lower() in MODEL_SUFFIXES
    for_datasets = {"--long": long, "--floor": floor, "--phone": phone, "--role": role, "--pseudonyms": pseudonyms}
    for_datasets |= {"--tracks": tracks, "--all-networks": all_networks, "--metres": metres}
    for option, given in (for_datasets if of_model else {"--model": model, "--int8": int8}).items():
        if given:
            raise InputError(f"{option} does not apply to a {out.suffix} file: leave it out.")
    roles = [Role(name) for name in role or ()]
    selection = ExportFilter(
        floor or (), phone or (), roles, pseudonyms, tracks or Role.UNLABELLED in roles, all_networks, metres
    )
    with Survey(survey_path, read_only=True) as survey, progress_bars() as report:
        report(Progress("Loading", 0, 1))
        if of_model:
            written = export_model(survey, out, model, int8=int8)
        else:
            written = export_dataset(survey, out, selection, long=long, report=report)
    print(f"Wrote {written}.")


def share(survey_path: SurveyPath, out: Annotated[Path, Argument(metavar="OUT.survey", help="A new file.")]) -> None:
    """Write a copy to hand over: with nothing deleted, no tracks, no unused pages and no strangers' network names."""
    from selfloc_core.exchange.sharing import share_survey
    from selfloc_core.survey.survey import Survey

    with Survey(survey_path, read_only=True) as survey, progress_bars() as report:
        written = share_survey(survey, out, report)
    print(f"Wrote {written}.")


def _show(result: "ImportResult") -> None:
    for name, lines in result.summaries:
        print(f"{name}:", "\n  ".join(lines))
    for caution in result.cautions:
        print(f"Caution: {caution}.")

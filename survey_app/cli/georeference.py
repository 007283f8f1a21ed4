"""The command that ties a survey to latitude and longitude."""

from typing import Annotated

from typer import Option

from selfloc_core.errors import InputError, listed
from survey_app.cli.arguments import SurveyPath, existing_floor
from survey_app.cli.console import print_stderr, printable, show_table

_POINT_HELP = "A position in the survey's metres, and in degrees. Give two or more, far apart."


def georeference(
    survey_path: SurveyPath,
    points: Annotated[
        list[tuple[float, float, float, float]] | None, Option("--point", metavar="X Y LAT LON", help=_POINT_HELP)
    ] = None,
    floors: Annotated[
        list[str] | None, Option("--floor", metavar="NAME", help="Only this floor; may be repeated.")
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Forget the georeference.")] = False,
) -> None:
    """Tie the survey's metres to latitude and longitude, or show how they are tied."""
    import pandas as pd

    from floorplans.georeference import ControlPoint, Georeference
    from selfloc_core.editing.georeferencing import georeference_floors, share_coordinates
    from selfloc_core.survey.floors import floor_title
    from selfloc_core.survey.survey import open_checked

    if points and remove:
        raise InputError("--point sets the georeference and --remove forgets it: give one of them.")
    given = Georeference(tuple(map(ControlPoint._make, points))) if points else None
    caution = given.check() if given else ""
    with open_checked(survey_path) as survey:
        names = [existing_floor(survey, name) for name in floors or ()] or [floor.name for floor in survey.floors()]
        if not names:
            raise InputError(f"{survey_path} has no floor yet: give it a plan or import scans first.")
        if given and not floors and not share_coordinates(survey):
            raise InputError(
                "The floors' plans have their own origins, so X and Y may not mean the same on each: "
                f"name each floor that the points hold for with --floor: {listed(names)}."
            )
        if given or remove:
            georeference_floors(names, given).apply(survey)
        by_georeference: dict[Georeference | None, list[str]] = {}
        for name in names:
            by_georeference.setdefault(survey.floor(name).georeference, []).append(floor_title(name))
    for each, titles in by_georeference.items():
        heading = "" if names == [""] else printable(", ".join(titles)) + ": "
        print(heading + (each.summary if each else "No georeference."))
        if each:
            table = pd.DataFrame(each.points).assign(misfit_m=each.misfits_m)
            show_table(table.assign(**{name: table[name].map("{:.7f}".format) for name in ("latitude", "longitude")}))
    if caution:
        print_stderr(caution)

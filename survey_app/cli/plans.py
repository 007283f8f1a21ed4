"""The command that gives a floor its plan."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from floorplans.formats import METRES_PER_UNIT
from selfloc_core.errors import InputError, listed
from survey_app.cli.arguments import FloorName, SurveyPath, existing_floor
from survey_app.cli.console import print_stderr, show_table

if TYPE_CHECKING:
    from floorplans.drawing import Drawing
    from floorplans.plan import Plan
    from selfloc_core.survey.survey import Survey

Unit = StrEnum("Unit", {unit: unit for unit in METRES_PER_UNIT})  # type: ignore[misc]
_KINDS = "PDF, a picture, SVG, DXF, GeoJSON, Ekahau .esx or a ROS map's .yaml."


def plan(
    survey_path: SurveyPath,
    file: Annotated[Path, Argument(metavar="FILE", help=_KINDS)],
    floor: FloorName = None,
    page: Annotated[int, Option(metavar="N", min=1, help="The page, Ekahau floor or GeoJSON level.")] = 1,
    layers: Annotated[list[str] | None, Option("--layer", metavar="NAME", help="A DXF layer; repeat it.")] = None,
    width: Annotated[str | None, Option(metavar="LENGTH", help="Of the whole picture, as 42.5 or 140ft.")] = None,
    scale: Annotated[float | None, Option(metavar="N", help="A PDF or SVG is printed at 1:N.")] = None,
    units: Annotated[Unit | None, Option(help="What a DXF or GeoJSON is drawn in.")] = None,
    propose_area: Annotated[bool, Option("--propose-area", help="Take the walkable area from the walls.")] = False,
    join_parts: Annotated[bool, Option("--join-parts", help="Guess a door for each part that is cut off.")] = False,
    grid: Annotated[float | None, Option(metavar="METRES", help="Lay a grid with this pitch.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a plan that has points on it.")] = False,
) -> None:
    """Give a floor its plan, creating the survey if it is missing."""
    from floorplans.plan import View
    from floorplans.reading import read_drawing
    from selfloc_core.editing import floor_layout
    from selfloc_core.survey.moving import has_positions
    from selfloc_core.survey.survey import open_or_create

    drawing = read_drawing(file, View(page - 1, tuple(layers) if layers else None))
    if layers and not drawing.layers:
        raise InputError(f"{file.name} has no layers: leave --layer out.")
    scaled = _scaled(drawing, width, scale, units)
    with open_or_create(survey_path) as survey, survey.database.transaction():
        floor = floor_layout.floor_named_by(survey, drawing) if floor is None else floor
        name = survey.default_floor() if floor is None else floor
        if floor is None and len(survey.floors()) > 1:
            names = listed([each.name for each in survey.floors()])
            raise InputError(f"{survey_path} has the floors {names}: name one, or a new one, with --floor.")
        if not replace and (old := survey.plan(name)) and old.frame and has_positions(survey, name):
            raise InputError(
                f"This floor's points lie on {old.file_name}: open the new plan in the window to match it to them, "
                "or add --replace if it has the same coordinates."
            )
        floor_layout.change_plan(survey, name, scaled, drawing.access_points).apply(survey)
        summary = _set_area_and_grid(survey, name, scaled, grid, propose_area=propose_area, join_parts=join_parts)
    _report(file, drawing, scaled, stated=any(option is not None for option in (width, scale, units)))
    if summary:
        print(summary)


def zones(
    survey_path: SurveyPath,
    file: Annotated[
        Path | None, Argument(metavar="[FILE.geojson]", help="Polygons in metres or degrees, named by `name`.")
    ] = None,
    floor: FloorName = None,
    remove: Annotated[list[str] | None, Option(metavar="NAME", help="Remove this zone; repeat it.")] = None,
) -> None:
    """List the zones (named rooms), or add those of a file. One of the same name is replaced."""
    import pandas as pd
    import shapely

    from selfloc_core.survey.survey import open_checked

    with open_checked(survey_path) as survey:
        if file or remove or floor is not None:
            floor = existing_floor(survey, floor)
            if file or remove:
                with survey.database.transaction():
                    _edit_zones(survey, floor, file, remove or [])
        rows = [
            (each.name, zone.name, shapely.area(zone.shape), *shapely.point_on_surface(zone.shape).coords[0])
            for each in survey.floors()
            for zone in each.zones
            if floor in (None, each.name)
        ]
    if rows:
        table = pd.DataFrame(rows, columns=["floor", "zone", "area_m2", "x", "y"])
        show_table(table if table["floor"].any() else table.drop(columns="floor"))
    else:
        print_stderr("There are no zones: give a GeoJSON file of them, or press Rooms in the window.")


def _edit_zones(survey: "Survey", name: str, file: Path | None, removed: list[str]) -> None:
    import shapely

    from floorplans.zones import read_zones
    from selfloc_core.common.names import short_list
    from selfloc_core.editing import zoning
    from selfloc_core.survey.floor_map import grid_area

    floor = survey.floor(name)
    names = [zone.name for zone in floor.zones]
    if unknown := [each for each in removed if each not in names]:
        raise InputError(f"This floor has no zone {unknown[0]!r}: it has {listed(names)}.")
    zoning.remove_zones(floor, removed).apply(survey)
    if file:
        added, floor = read_zones(file, name, floor.georeference), survey.floor(name)
        zoning.add_zones(floor, added).apply(survey)
        left = {zone.name for zone in survey.floor(name).zones}
        if covered := [zone.name for zone in floor.zones if zone.name not in left]:
            print_stderr(f"The new zones cover these, which are removed: {short_list(covered)}.")
        area = grid_area(floor, survey.plan(name))
        if outside := [zone.name for zone in added if area and not shapely.intersects(area, zone.shape)]:
            print_stderr(
                f"These lie outside the walkable area, so check the file's unit and origin: {short_list(outside)}."
            )


def _scaled(drawing: "Drawing", width: str | None, scale: float | None, units: str | None) -> "Plan":
    from floorplans.drawing import NativeUnit
    from floorplans.measuring import read_length_m

    name = drawing.plan.file_name
    if sum(option is not None for option in (width, scale, units)) > 1:
        raise InputError("--width, --scale and --units each set the scale: give one of them.")
    if scale is not None and drawing.native_unit != NativeUnit.PAPER:
        raise InputError(f"{name} has no paper size for --scale to multiply: give --width.")
    if units is not None and drawing.native_unit != NativeUnit.DRAWING_UNITS:
        raise InputError(f"{name} has no drawing units to choose: give --width.")
    if width is not None:
        return drawing.at(read_length_m(width) / drawing.size_m(1)[0])
    given = scale if units is None else METRES_PER_UNIT[units]
    m_per_unit = drawing.trusted_m_per_unit if given is None else given
    return drawing.plan if m_per_unit is None else drawing.at(m_per_unit)


def _set_area_and_grid(
    survey: "Survey", name: str, scaled: "Plan", pitch_m: float | None, *, propose_area: bool, join_parts: bool
) -> str:
    import shapely

    from floorplans.doors import with_guessed_doors
    from selfloc_core.editing import floor_layout
    from selfloc_core.survey.floor_map import grid_area

    if propose_area:
        floor_layout.use_proposed_area(floor_layout.floor_to_edit(survey, name), scaled).apply(survey)
    if join_parts and (floor := floor_layout.floor_to_edit(survey, name)).area:
        floor_layout.change_area(floor, scaled, with_guessed_doors(floor.area)).apply(survey)
    if pitch_m is not None:
        floor_layout.change_grid(survey.floor(name), scaled, pitch_m=pitch_m).apply(survey)
    floor = survey.floor(name)
    if propose_area and floor.area and (caution := floor_layout.proposal_caution(scaled, floor.area)):
        print_stderr(f"{caution} Look it over in the window.")
    if floor.zones:
        print_stderr(f"Zones on this floor, which `selfloc zones` lists: {len(floor.zones):,}")
    if not (propose_area or pitch_m) or not floor.grid or not (covered := grid_area(floor, scaled)):
        return ""
    return (
        f"{len(floor.grid.cells(covered)):,} cells, {floor.grid.pitch_m:g} m apart, on {shapely.area(covered):,.0f} m2"
    )


def _report(file: Path, drawing: "Drawing", scaled: "Plan", *, stated: bool) -> None:
    from floorplans.drawing import NativeUnit, size_text

    if scaled.frame:
        print("{}: {:.2f} x {:.2f} m".format(file, *scaled.size_m))
        if not stated:
            print_stderr(f"{drawing.claim} Check that this size is right.")
        if drawing.access_points:
            print_stderr(f"It marks {len(drawing.access_points):,} access points, which are now pinned.")
    else:
        option = {NativeUnit.PAPER: "--scale or --width", NativeUnit.DRAWING_UNITS: "--units"}.get(
            drawing.native_unit, "--width"
        )
        pixels = "{:.0f} x {:.0f}".format(*scaled.size_px)
        print(f"{file}: {pixels} pixels, of unknown scale. Give {option}, or set it in the window.")
        if drawing.claim:
            print_stderr(drawing.verdict)
        for unit, metres in METRES_PER_UNIT.items():
            if drawing.native_unit == NativeUnit.DRAWING_UNITS and drawing.is_plausible(metres):
                print_stderr(f"  --units {unit} makes it {size_text(drawing.size_m(metres))}")
    if drawing.left_out:
        print_stderr(drawing.left_out)
    if len(drawing.pages) > 1:
        print_stderr(f"That is {drawing.pages[scaled.view.page]}, of {len(drawing.pages)}: --page chooses another.")
    if len(drawing.layers) > 1:
        print_stderr(f"Layers for --layer: {', '.join(drawing.layers)}")

"""Merges another survey of the same site into this one. Where their repairs conflict, this one wins."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import shapely

from floorplans.plan import Plan
from floorplans.transform import SimilarityTransform
from floorplans.zones import Zone, reshaped, shapes_of, without
from selfloc_core.common.names import short_list
from selfloc_core.common.progress import Report, ignore
from selfloc_core.errors import InputError, listed
from selfloc_core.exchange import cautions
from selfloc_core.exchange.importing import ImportResult
from selfloc_core.exchange.reconciling import Reconciler
from selfloc_core.scans.spelling import spelled_as
from selfloc_core.survey import floor_edits
from selfloc_core.survey.access_points import note_beacons, read_access_points
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.copying import IDENTITY, Comparison, Copied, Copier, FloorMatch
from selfloc_core.survey.floors import Floor, floor_title, name_digest
from selfloc_core.survey.loading import load_recordings
from selfloc_core.survey.models import stored_models
from selfloc_core.survey.recording import check_simulated
from selfloc_core.survey.storing import discard_added
from selfloc_core.survey.survey import Survey

_SCANS_PER_POINT = 10  # enough for its typical signals
_ROUNDING_M = 1e-6


@dataclass(frozen=True)
class CopyResult:
    undo: Edit
    copied: Copied
    repairs: list[str]
    cautions: list[str]


def open_other(survey: Survey, path: Path) -> Survey:
    if path.exists() and path.samefile(survey.path):
        raise InputError(f"{path} is this very survey: choose the other surveyor's file.")
    return Survey(path, read_only=True)


def merge_survey(
    survey: Survey, path: Path, floors: Mapping[str, str] | None = None, report: Report = ignore
) -> ImportResult:
    """Adds everything or nothing, and only reads the other file. `floors` maps its floors' names to those here."""
    with open_other(survey, path) as other, other.database.transaction(writing=False), survey.database.transaction():
        other.database.check_pages()
        check_simulated(survey, str(path), simulated=other.simulated)
        matches = _with_transforms(survey, other, match_floors(survey, other, floors))
        lines, warnings = _floor_notes(survey, other, matches)
        taken = copy_from(survey, other, matches, other.recordings(), report)
        warnings += taken.cautions

        now = survey.recordings()
        added = now.loc[list(taken.copied.recording_ids.values())]
        before = now.drop(added.index)
        old, new = (load_recordings(survey, part, _SCANS_PER_POINT) for part in (before, added))
        warnings += cautions.wrong_site_or_frame(old, new)
        if count := len(new.rows[cautions.repeated(old, new)].drop_duplicates(["recording", "device"])):
            warnings.append(f"Recordings that the survey had under another phone, and now has twice: {count:,}")
        summary = [*_counts(taken.copied, len(stored_models(other))), *lines, *taken.repairs]
        warnings = [f"{path.name}: {line}" for line in warnings] + cautions.about_points(survey, before)
        return ImportResult(taken.undo, [(path.name, summary)], warnings)


def copy_from(
    survey: Survey, other: Survey, matches: Mapping[str, FloorMatch], recordings: pd.DataFrame, report: Report
) -> CopyResult:
    """The other's floors and repairs, those of its `recordings` that are new, and the APs and phones that they need."""
    their_aps = other.access_points()
    ap_names = dict(zip(their_aps, spelled_as(their_aps, survey.access_points()), strict=True))
    undos = [
        edit.apply(survey)
        for floor in other.floors()
        for edit in _floor_edits(survey, other, floor, matches[floor.name])
    ]
    comparison, reconciler = Comparison(survey, other), Reconciler(survey, other, matches)
    reconciler.recordings(comparison)
    copied = Copier(survey, other, ap_names, comparison).copy(recordings, matches, report)
    _note_beacons(survey, other, ap_names)
    reconciler.rows("access_points", ap_names)
    ours = survey.phone_names()
    reconciler.rows("phones", {name: ours[key] for key, name in other.phone_names().items() if key in ours})
    undos += [*reconciler.undos, discard_added(list(copied.recording_ids.values()))]
    return CopyResult(together("merge", *reversed(undos)), copied, reconciler.summary, reconciler.cautions)


def _counts(copied: Copied, models: int) -> list[str]:
    counts = {
        "Recordings passed over, since this survey has them or they were deleted from it": copied.known,
        "Recordings renamed, since their names were taken": copied.renamed,
        "Models left behind, since they know only that survey": models,
    }
    return [
        f"scans {copied.scans:,}, recordings {len(copied.recording_ids):,}",
        *(f"{what}: {count:,}" for what, count in counts.items() if count),
    ]


def match_floors(survey: Survey, other: Survey, chosen: Mapping[str, str] | None = None) -> dict[str, str]:
    """From each of the other's floors to one here, or to a new one of its own name. `chosen` comes first."""
    ours, theirs = ([floor.name for floor in each.floors()] for each in (survey, other))
    if unknown := [name for name in chosen or {} if name not in theirs]:
        raise InputError(f"{other.path} has no floor {unknown[0]!r}: it has {listed(theirs)}.")

    def match(name: str) -> str:
        if name in ours:
            return name
        plan, free = other.plan(name), [floor for floor in ours if floor not in theirs]
        alike = [floor for floor in free if floor.casefold() == name.casefold()]
        # Floors that are built alike may share one drawing, so the drawing decides only where there is one floor.
        if (
            not alike
            and len(ours) == len(theirs) == 1
            and ("" in (name, *ours) or _same_drawing(plan, survey.plan(ours[0])))
        ):
            alike = ours
        return alike[0] if alike else name

    return {name: match(name) for name in theirs} | dict(chosen or {})


def _with_transforms(survey: Survey, other: Survey, matches: Mapping[str, str]) -> dict[str, FloorMatch]:
    """A position keeps its place on the drawing, if both placed the same one, or else on Earth, if both know that.

    Floors share their site's frame, so one with neither moves as the first that has one does.
    """
    transforms = {}
    for name, floor in matches.items():
        theirs, ours = other.plan(name), survey.plan(floor)
        if theirs and ours and theirs.frame and ours.frame and _same_drawing(theirs, ours):
            transforms[name] = SimilarityTransform.between(theirs.frame, ours.frame)
        elif (there := other.floor(name).georeference) and (here := survey.floor(floor).georeference):
            transforms[name] = IDENTITY if there == here else there.transform_to(here)
    usual = next(iter(transforms.values()), IDENTITY)
    return {name: FloorMatch(floor, transforms.get(name, usual)) for name, floor in matches.items()}


def _floor_edits(survey: Survey, other: Survey, theirs: Floor, match: FloorMatch) -> Iterator[Edit]:
    """Takes over a plan, grid or georeference that is missing here, and unites the walkable areas."""
    name, transform = match.floor, match.transform
    ours = survey.floor(name)
    if name and name not in (floor.name for floor in survey.floors()):
        yield floor_edits.add_floor(survey, name, theirs.elevation_m)
    if (plan := other.plan(theirs.name)) and not survey.plan(name):
        yield floor_edits.set_plan(name, plan.with_frame(plan.frame and transform.frame(plan.frame)))
    if theirs.area is not None:
        area = transform.shape(theirs.area)
        if ours.area is None or not shapely.buffer(ours.area, _ROUNDING_M).covers(area):
            yield floor_edits.set_area(name, shapely.union_all([ours.area, area]))
    if theirs.georeference and not ours.georeference:
        yield floor_edits.set_georeference(name, theirs.georeference.moved(transform.points))
    if theirs.grid and not ours.grid:
        yield floor_edits.set_grid(name, transform.grid(theirs.grid))
    if (marked := _with_markings(ours, theirs.moved(transform))) != ours:
        yield floor_edits.set_markings(marked)


def _with_markings(ours: Floor, theirs: Floor) -> Floor:
    """Their zone is taken unless its name or most of its space is in use here, or it was removed here."""
    names, taken = {zone.name for zone in ours.zones}, shapely.union_all(shapes_of(ours.zones))
    free = reshaped(_not_removed(ours, theirs), lambda shape: without(shape, taken))
    whole_m2 = {zone.name: shapely.area(zone.shape) for zone in theirs.zones}
    zones = [zone for zone in free if zone.name not in names and shapely.area(zone.shape) > whole_m2[zone.name] / 2]
    notes = [
        note
        for note in theirs.notes
        if not any(note.text == own.text and math.dist(note.xy_m, own.xy_m) < _ROUNDING_M for own in ours.notes)
    ]
    no_standing = theirs.no_standing and shapely.union_all([ours.no_standing, theirs.no_standing])
    return replace(
        ours, zones=(*ours.zones, *zones), notes=(*ours.notes, *notes), no_standing=no_standing or ours.no_standing
    )


def _not_removed(ours: Floor, theirs: Floor) -> list[Zone]:
    return [zone for zone in theirs.zones if name_digest(zone.name) not in ours.removed_zones]


def _floor_notes(survey: Survey, other: Survey, matches: Mapping[str, FloorMatch]) -> tuple[list[str], list[str]]:
    """Lines for the summary, and cautions. Call it before anything is merged."""
    ours = [floor.name for floor in survey.floors()]
    lines, cautions = [], []
    for name, match in matches.items():
        title, transform = floor_title(name), match.transform
        if match.floor not in ours:
            lines.append(f"New floor: {floor_title(match.floor)}")
        elif match.floor != name:
            lines.append(f"{title} went into {floor_title(match.floor)}")
        if transform != IDENTITY:
            how = f"scaled by {transform.scale:.4g} and turned by {transform.angle_deg:.3g}°"
            lines.append(f"{title} was moved into this survey's frame, {how}")
        here, there = survey.floor(match.floor), other.floor(name).moved(transform)
        offered = {zone.name for zone in _not_removed(here, there)}
        if left := offered - {zone.name for zone in _with_markings(here, there).zones}:
            cautions.append(f"{title} has zones there whose place has another name here: {short_list(sorted(left))}")
        plan, our_plan = other.plan(name), survey.plan(match.floor)
        if plan and our_plan and not _same_drawing(plan, our_plan):
            cautions.append(f"{title} has another plan there, so check that its points lie right on the plan here")
    return lines, cautions


def _same_drawing(first: Plan | None, second: Plan | None) -> bool:
    return bool(first and second and (first.data, first.view.page) == (second.data, second.view.page))


def _note_beacons(survey: Survey, other: Survey, names: Mapping[str, str]) -> None:
    """Of the APs that are known here or pinned there. `names` maps the other's keys to those here."""
    ours, pinned = read_access_points(survey), other.pins()
    for key, theirs in read_access_points(other).items():
        known = ours.get(names[key])
        if known.beacon.frequency_mhz is None if known else key in pinned:
            note_beacons(survey, [replace(theirs.beacon, ap=names[key])])

"""Reads and checks tables, and then adds them to a survey."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from selfloc_core.common.names import short_list
from selfloc_core.common.progress import Report, ignore
from selfloc_core.errors import InputError
from selfloc_core.exchange import cautions
from selfloc_core.exchange.dataset import exported_motion, has_description
from selfloc_core.exchange.placing import in_metres, placed
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.motion import Motion, in_time_order
from selfloc_core.scans.spelling import respelled, spelled_as
from selfloc_core.survey import floor_edits
from selfloc_core.survey.change import Edit, together
from selfloc_core.survey.loading import load_recordings
from selfloc_core.survey.recording import check_simulated
from selfloc_core.survey.storing import add_scans, discard_added
from selfloc_core.survey.survey import Survey
from selfloc_core.tables.cells import words
from selfloc_core.tables.checks import check_values, notes, totals
from selfloc_core.tables.guessing import SLOWEST_RANGING_S, guess_layout
from selfloc_core.tables.header import Header, UnclearHeader
from selfloc_core.tables.layouts import Layout, LayoutNeeded
from selfloc_core.tables.motion_table import MotionTable, is_motion_header
from selfloc_core.tables.reading import read_head, read_motion_table, read_phone_log, read_table


class CellSizeNeeded(LayoutNeeded):
    """The table's positions count grid cells, and nobody said how large those are."""


@dataclass(frozen=True)
class Incoming:
    """A table that has been read and checked, but is in no survey yet."""

    scans: Scans
    summary: list[str]  # the totals, then a line for each unusual thing
    cautions: list[str] = field(default_factory=list)
    name: str = "table"
    # Of a table with ranges alone or RSSI alone: which, and each scan's recording, number and position.
    one_modality: tuple[str, pd.MultiIndex] | None = None
    simulated: bool = False
    waypoints: pd.DataFrame | None = None  # of a log, as in `PhoneLog`: its scans get their positions from them
    in_degrees: bool = False  # `x` is still the longitude, and `y` the latitude
    named_as_test: bool = False  # and nothing else gives its role


def read_incoming(
    path: Path,
    layout: Layout | None = None,
    *,
    role: Role | None = None,
    cell_m: float | None = None,
    report: Report = ignore,
) -> Incoming:
    """`role` replaces the table's own roles, and `cell_m` scales only a table whose X and Y count cells."""
    as_test = role is None and _is_test_name(path.name)
    if log := read_phone_log(path):
        scans, waypoints = log.scans.assign(role=role.value if role else ""), log.waypoints
        motion = f"Motion samples: {_sample_count(scans.motion):,}"
        unplaced = Incoming(scans, [totals(scans), motion, *log.notes], name=path.name)
        return replace(unplaced, waypoints=waypoints, named_as_test=as_test) if len(waypoints) else unplaced
    table = read_table(path, layout, cell_m=cell_m, report=report)
    header, scans, degrees = table.header, table.scans, table.degrees
    if degrees is not None:
        if (degrees["y"].abs() >= 90).any() or (degrees["x"].abs() > 180).any():
            raise LayoutNeeded(f"In {path}, the latitude or the longitude is not in degrees: give a layout for them.")
        scans = scans.assign(x=degrees["x"], y=degrees["y"])
    scans = scans.where(~table.blank) if table.blank.any() else scans
    if header.counts_cells and header.layout.cell_m is None:
        raise CellSizeNeeded(f"X and Y in {path} count grid cells: give their size with --cell METRES.")
    _check_time_unit(path, header, scans)
    suspicions = check_values(scans, header)
    if suspicions and not header.literal:
        remedy = "give a layout with the right units, unheard_range and unheard_rssi, or with literal = true"
        raise LayoutNeeded(f"In {path}, {suspicions[0]}: {remedy}.")
    warnings = [f"Taken literally, though {suspicion}: a layout can say otherwise" for suspicion in suspicions]
    if role == Role.TRAIN and (count := int((scans.rows["role"] == Role.TEST).sum())):
        warnings.append(f"Scans that the table holds out for testing, and that now train: {count:,}")
    if role is not None:
        scans = scans.assign(role=role.value)
    summary = [totals(scans), *notes(table, scans)]
    if cell_m is not None and not header.counts_cells:
        summary.append("Cell size not used: x and y do not count cells")
    warnings += cautions.coarse_times(scans)
    signals, one_modality = [signal for signal in ("rtt", "rssi") if header.positions(signal)], None
    if table.scan_numbers is not None and len(signals) == 1:
        keys = scans.rows[["recording", "floor", "x", "y"]].assign(scan=words(table.scan_numbers[~table.blank]).array)
        one_modality = signals[0], pd.MultiIndex.from_frame(keys)
    as_test &= "role" not in header.labels and bool(scans.labelled.any())
    incoming = Incoming(scans, summary, warnings, path.name, one_modality, table.simulated)
    return replace(incoming, in_degrees=degrees is not None, named_as_test=as_test)


def _check_time_unit(path: Path, header: Header, scans: Scans) -> None:
    """A bare `time` is seconds, unless the scans would then be too far apart for a logger. An export's always is."""
    if not header.has_bare_time or has_description(path):
        return
    rows = scans.rows
    alone = "recording" not in header.labels and not scans.labelled.any()
    steps_s = (rows if alone else rows.groupby(["recording", "device"]))["time"].diff()
    rounds_by_time = header.long and "scan" not in header.labels  # in the wrong unit, they fall apart into readings
    if rounds_by_time or steps_s.median() > SLOWEST_RANGING_S:
        guessed = guess_layout(read_head(path, header.layout)).meanings(header.names)[header.labels["time"]]
        if guessed and not guessed.standard:
            raise LayoutNeeded(
                f"In {path}, the times are too far apart for seconds: name the column {str(guessed)!r}, "
                "or 'time (s)' if they are seconds."
            )


def _is_test_name(file_name: str) -> bool:
    """As in office_test.csv or validationData.csv, but not in latest.csv or 'test site train.csv'."""
    words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", file_name)).lower()
    return bool(re.search(r"\b(test(ing)?|valid(ation)?)(s|set|data)?\b", words)) and not re.search(r"\btrain", words)


def _trains(table: Incoming) -> bool:
    labelled = table.scans.labelled | (table.waypoints is not None)
    return not table.named_as_test and bool(table.scans.rows["role"][labelled].isin(["", Role.TRAIN]).any())


def _with_role_by_name(table: Incoming, *, trains: bool) -> Incoming:
    if not table.named_as_test:
        return table
    if trains:
        caution = "Its name suggests test points, but it trains, since nothing else does: --role test holds it out"
        return replace(table, cautions=[*table.cautions, caution])
    note = "Held out because of its name: to train on it, import it as training points"
    return replace(table, scans=table.scans.assign(role=Role.TEST.value), summary=[*table.summary, note])


def _roles(scans: Scans) -> list[str]:
    roles = scans.rows["role"][scans.labelled]
    counts = {"for training": roles.isin(["", Role.TRAIN]).sum(), "for testing": (roles == Role.TEST).sum()}
    return [f"Scans {use}: {count:,}" for use, count in counts.items() if count]


def _with_modalities_joined(tables: Sequence[Incoming]) -> list[Incoming]:
    """Some data sets keep the ranges and the RSSI of the same numbered scans in two files."""
    joined: list[Incoming] = []
    for table in tables:
        for at, earlier in enumerate(joined):
            if (whole := _joined(earlier, table)) is not None:
                joined[at] = whole
                break
        else:
            joined.append(table)
    return joined


def _joined(first: Incoming, second: Incoming) -> Incoming | None:
    if not first.one_modality or not second.one_modality or first.one_modality[0] == second.one_modality[0]:
        return None
    keys, other_keys = first.one_modality[1], second.one_modality[1]
    if len(keys) != len(other_keys) or not keys.is_unique or not other_keys.is_unique:
        return None
    if ((partner := keys.get_indexer(other_keys)) < 0).any():
        return None
    both = first.scans + second.scans
    scan = np.concatenate([first.scans.scan_of_reading, partner[second.scans.scan_of_reading]])
    readings, counts = both.readings[np.argsort(scan, kind="stable")], np.bincount(scan, minlength=len(keys))
    scans = replace(both, rows=first.scans.rows.assign(wifi_scan=True), readings=readings, counts=counts)
    summary = [totals(scans), *dict.fromkeys(first.summary[1:] + second.summary[1:])]
    name, simulated = f"{first.name} joined with {second.name}", first.simulated or second.simulated
    joined = Incoming(scans, summary, first.cautions + second.cautions, name, simulated=simulated)
    return replace(joined, in_degrees=first.in_degrees, named_as_test=first.named_as_test or second.named_as_test)


def _sample_count(motion: Motion) -> int:
    return sum(map(len, motion.values()))


def _with_motion(tables: list[Incoming], motion: MotionTable) -> tuple[list[Incoming], list[str]]:
    """Also returns the motion table's summary."""
    found, others = motion.of(pd.concat([table.scans.rows for table in tables]))
    moving, owners = [], dict[tuple[str, str], str]()
    for table in tables:
        keys = found.keys() & zip(table.scans.rows["recording"], table.scans.rows["device"], strict=True)
        if shared := keys & owners.keys():
            raise InputError(
                f"{owners[min(shared)]} and {table.name} both have a recording {min(shared)[0]!r}, and {motion.name} "
                "may mean either: import each table with its own motion."
            )
        owners |= dict.fromkeys(keys, table.name)
        earlier = table.scans.motion
        added = {key: in_time_order([found[key], *([earlier[key]] if key in earlier else [])]) for key in keys}
        moving.append(replace(table, scans=replace(table.scans, motion={**earlier, **added})))
    summary = [f"motion samples {_sample_count(found):,}, recordings {len(found):,}"]
    return moving, summary + [f"Left out, since they have no scans: {short_list(others)}"] * bool(others)


def _with_own_motion(table: Incoming, path: Path) -> Incoming:
    if (beside := exported_motion(path)) is None:
        return table
    scans = read_motion_table(beside).attached_to(table.scans)
    note = f"Motion samples, from {beside.name}: {_sample_count(scans.motion):,}"
    return replace(table, scans=scans, summary=[*table.summary, note])


def _with_positions(survey: Survey, table: Incoming, fallback_floor: str) -> tuple[Incoming, list[Edit]]:
    """Also returns the edits that undo what it did to the survey."""
    if table.in_degrees:
        rows = table.scans.rows.rename(columns={"x": "longitude", "y": "latitude"})
        rows, undos, lines = in_metres(survey, rows.replace({"floor": {"": fallback_floor}}), table.name)
        return replace(table, scans=table.scans.assign(x=rows["x"], y=rows["y"]), summary=table.summary + lines), undos
    if table.waypoints is None:
        return table, []
    waypoints, undos, lines = table.waypoints.replace({"floor": {"": fallback_floor}}), list[Edit](), list[str]()
    if "latitude" in waypoints:
        waypoints, undos, lines = in_metres(survey, waypoints, table.name)
    scans = placed(table.scans, waypoints)
    if unlabelled := int(scans.rows["x"].isna().sum()):
        lines.append(f"Scans that the waypoints do not place: {unlabelled:,}")
    summary = [f"{totals(scans)}, waypoints {len(waypoints):,}", *table.summary[1:], *lines]
    return replace(table, scans=scans, summary=summary), undos


@dataclass(frozen=True)
class ImportResult:
    """What an import or a merge did."""

    undo: Edit
    summaries: list[tuple[str, list[str]]]  # for each file, its name and its lines, of which the first has the totals
    cautions: list[str]


def import_scans(
    survey: Survey,
    tables: Sequence[Incoming],
    *,
    motion: Sequence[MotionTable] = (),
    floor: str | None = None,
    area: shapely.Geometry | None = None,
    keep_trainable: bool = False,
) -> ImportResult:
    """Adds everything or nothing. `floor` takes the area, and the rows that name no floor.

    A file that is named as test data is held out, unless `keep_trainable` is set and nothing else would train.
    """
    summaries, warnings, recording_ids, undo = [], [], [], []
    with survey.database.transaction():
        floors = (
            table.scans.rows["floor"] if table.waypoints is None else table.waypoints["floor"] for table in tables
        )
        named = {name for names in floors for name in names.unique()} - {""}
        fallback = floor if floor is not None else "" if named else survey.default_floor()
        before = survey.recordings()
        known = load_recordings(survey, before)
        joined, of_motion = _with_modalities_joined(tables), []
        for motion_table in motion:
            joined, lines = _with_motion(joined, motion_table)
            of_motion.append((motion_table.name, lines))
        alone = not any(map(_trains, joined)) and not (before["role"] == Role.TRAIN).any()
        for number, unplaced in enumerate(joined, 1):
            table, undos = _with_positions(survey, unplaced, fallback)
            table = _with_role_by_name(table, trains=keep_trainable and alone)
            undo += undos
            if table.simulated:
                check_simulated(survey, table.name, simulated=True)
            aps = spelled_as(table.scans.aps, known.aps)
            scans = respelled(table.scans, known.aps).assign(floor=table.scans.rows["floor"].replace("", fallback))
            renamed = [f"{given} as {ap}" for given, ap in zip(table.scans.aps, aps, strict=True) if given != ap]
            lines = [*table.summary[:1], *_roles(scans), *table.summary[1:]]
            summaries.append((table.name, lines + [f"Access points read: {short_list(renamed)}"] * bool(renamed)))
            found = table.cautions + cautions.wrong_scale(scans) + cautions.repeats(known, scans)
            found += cautions.wrong_site_or_frame(known, scans)
            warnings += [f"{table.name}: {line}" for line in found]
            recording_ids += add_scans(survey, scans)
            if number < len(joined):
                known += scans
        undo.append(discard_added(recording_ids))
        if area is not None:
            # With no floor named, one area serves every floor that the tables are on.
            area_floors = [floor] if floor is not None else sorted(named) or [fallback]
            undo += [floor_edits.set_area(name, area).apply(survey) for name in area_floors]
        return ImportResult(
            together("import", *undo), summaries + of_motion, warnings + cautions.about_points(survey, before)
        )


def read_files(
    layouts: Iterable[tuple[Path, Layout | None]], role: Role | None, cell_m: float | None, report: Report = ignore
) -> tuple[list[Incoming], list[MotionTable]]:
    """Scan tables, each with its own layout, logs and motion tables. A `LayoutNeeded` names the file."""
    tables, motion = [], []
    for path, layout in layouts:
        try:
            tables.append(_with_own_motion(read_incoming(path, layout, role=role, cell_m=cell_m, report=report), path))
        except LayoutNeeded as error:
            if not isinstance(error, UnclearHeader) or not is_motion_header(read_head(path).names):
                error.path = path
                raise
            motion.append(read_motion_table(path))
    if not tables:
        raise InputError(f"{motion[0].name} holds motion and no scans: import it together with its scan table.")
    return tables, motion


def import_tables(
    survey: Survey, layouts: Mapping[Path, Layout | None], floor: str, role: Role | None, cell_m: float | None
) -> ImportResult:
    tables, motion = read_files(layouts.items(), role, cell_m)
    return import_scans(survey, tables, motion=motion, floor=floor)

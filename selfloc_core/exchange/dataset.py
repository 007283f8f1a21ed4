"""The part of a survey that is exported, its pseudonyms, and the description that goes with a table."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from selfloc_core.errors import InputError, listed
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.survey.access_points import AccessPoint, own_networks, read_access_points
from selfloc_core.survey.floors import Floor
from selfloc_core.survey.loading import load_motion, load_scans
from selfloc_core.survey.survey import Pin, Survey, without_tracks
from selfloc_core.tables.signals import KIND_NAMES
from selfloc_core.tables.writing import SUFFIXES

FORMAT = "SelfLoc Survey scan table"
FRAME = {
    "unit": "metre",
    "axes": "x right and y up on the floor plan",
    "origin": "that of each floor's plan",
}
_HEAD_BYTES = 200
_ROLES = {
    "train": "may be trained on",
    "test": "held out: never train on it, not even as unlabelled scans",
    "unlabelled": "may be trained on, without its position",
}
_COLUMNS = {
    "scan": "Numbers the scans. Each is one round of ranging",
    "recording": "Consecutive scans of one phone, at a point or on a walk",
    "device": "The phone",
    "floor": "Empty means unknown, or the only one",
    "role": "One of the roles",
    "time": "Seconds; since 1970 UTC, unless the scans were imported with other times",
    "x": "Metres. Empty means unlabelled",
    "y": "Metres. Empty means unlabelled",
    "wifi scan": "Whether the scan has a fresh Wi-Fi scan. If not, an AP that is not ranged was not asked",
    "ranges asked": "A JSON list of the APs that were asked for a range. Empty means all that have a range column",
    "simulated": "These scans were not measured, and say nothing about a real site",
    "ap": "The access point. Empty for a scan with no readings",
    "kind": f"How the reading was taken: {', '.join(KIND_NAMES.values())}",
    "status": "That of Android's RangingResult: 0 is success",
    "rtt (m)": "The range as the phone gave it, with no offset removed. Empty means not heard",
    "rtt sd (m)": "The range's standard deviation, as the phone gave it",
    "rssi (dBm)": "Empty means not heard",
}
_MOTION_COLUMNS = {
    "recording, device, time": "As in the scan table",
    "ax, ay, az": "Android's accelerometer, in m/s², with gravity",
    "qx, qy, qz": "Android's rotation vector, relative to magnetic north",
}


@dataclass(frozen=True)
class ExportFilter:
    """An empty filter lets everything through but tracks, and the names of other people's networks."""

    floors: Collection[str] = ()
    devices: Collection[str] = ()
    roles: Collection[Role] = ()
    pseudonyms: bool = False
    tracks: bool = False
    all_networks: bool = False
    metres: bool = False  # keeps a georeferenced survey's GeoJSON in its own metres


@dataclass(frozen=True)
class ExportedDataset:
    """Writers see only this, so that no real name can slip past the pseudonyms."""

    scans: Scans
    recordings: pd.DataFrame  # name, point, device, floor, walk, role, x, y and scans
    access_points: dict[str, AccessPoint]
    pins: dict[str, Pin]
    floors: list[Floor]
    simulated: bool
    pseudonyms: bool = False


def selected_recordings(recordings: pd.DataFrame, selection: ExportFilter) -> pd.DataFrame:
    """Of the rows of `Survey.recordings`, those that are switched on and pass the filters."""
    kept = recordings["enabled"] & (recordings["scans"] > 0)
    for column, wanted in (("floor", selection.floors), ("device", selection.devices), ("role", selection.roles)):
        kept &= recordings[column].isin(wanted) | (not wanted)
    return recordings[kept] if selection.tracks else without_tracks(recordings[kept])


def read_dataset(survey: Survey, selection: ExportFilter) -> ExportedDataset:
    with survey.database.transaction(writing=False):
        everything, floors = survey.recordings(), survey.floors()
        _check_names("floor", selection.floors, [floor.name for floor in floors])
        _check_names("phone", selection.devices, list(everything["device"].unique()))
        recordings = selected_recordings(everything, selection)
        scans = load_scans(survey, recording_ids=recordings.index)
        floors = [floor for floor in floors if not selection.floors or floor.name in selection.floors]
        every_ap = read_access_points(survey)
        aps = {ap: every_ap[ap] for ap in scans.aps}
        if not (selection.all_networks or selection.pseudonyms):
            own = own_networks(survey)
            aps |= {
                key: replace(ap, beacon=replace(ap.beacon, ssid=None))
                for key, ap in aps.items()
                if ap.beacon.ssid not in own
            }
        on_floors = {floor.name for floor in floors}
        pins = {ap: pin for ap, pin in survey.pins().items() if pin.floor in on_floors and every_ap[ap].enabled}
        columns = ["name", "point", "device", "floor", "walk", "role", "x", "y", "scans"]
        dataset = ExportedDataset(scans, recordings[columns], aps, pins, floors, survey.simulated)
        return _under_pseudonyms(dataset, survey, every_ap) if selection.pseudonyms else dataset


def _check_names(noun: str, wanted: Collection[str], known: list[str]) -> None:
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"The survey has no {noun} {unknown[0]!r}: it has {listed(known)}.")


def _under_pseudonyms(dataset: ExportedDataset, survey: Survey, every_ap: dict[str, AccessPoint]) -> ExportedDataset:
    """Numbers things in the order in which the survey first saw them.

    A hash of a BSSID could be undone by trying them all. A number holds nothing to undo, and is the same in every
    export of one survey.
    """
    aps = _numbered("ap", list(every_ap))
    networks = _numbered("network", [ap.beacon.ssid for ap in every_ap.values() if ap.beacon.ssid])
    phones = _numbered("phone", list(survey.phone_names().values()))
    recordings = dataset.recordings.assign(
        name="recording-" + dataset.recordings.index.astype("str"),
        point="",
        device=dataset.recordings["device"].map(phones | {"": ""}).astype("str"),
    )
    of_scan = recordings.iloc[np.repeat(np.arange(len(recordings)), recordings["scans"])]
    scans = dataset.scans.assign(recording=of_scan["name"].array, device=of_scan["device"].array)
    access_points = {
        aps[key]: AccessPoint(replace(ap.beacon, ap=aps[key], ssid=networks.get(ap.beacon.ssid or "")))
        for key, ap in dataset.access_points.items()
    }
    pins = {aps[key]: pin for key, pin in dataset.pins.items()}
    scans = replace(scans, aps=tuple(aps[key] for key in scans.aps), motion=load_motion(survey, recordings))
    floors = [replace(floor, georeference=None, zones=()) for floor in dataset.floors]  # they would give the site away
    return ExportedDataset(scans, recordings, access_points, pins, floors, dataset.simulated, pseudonyms=True)


def _numbered(noun: str, names: list[str]) -> dict[str, str]:
    return {name: f"{noun}-{number}" for number, name in enumerate(dict.fromkeys(names), 1)}


def describe_table(dataset: ExportedDataset, columns: list[str], motion: Path | None, *, long: bool) -> dict[str, Any]:
    def tallies(column: str) -> list[tuple[str, dict[str, int]]]:
        grouped = dataset.recordings.groupby(column, sort=False)["scans"]
        return [(str(name), {"recordings": len(scans), "scans": int(scans.sum())}) for name, scans in grouped]

    explained = {name: _COLUMNS[name] for name in columns if name in _COLUMNS}
    if not long:
        explained |= {f"<ap> {signal}": _COLUMNS[signal] for signal in ("rtt (m)", "rssi (dBm)")}
    return {
        "format": f"{FORMAT}, with a row per {'reading' if long else 'scan'}",
        "scans": len(dataset.scans),
        "simulated": dataset.simulated,
        "pseudonyms": dataset.pseudonyms,
        "columns": explained,
        "motion": motion and {"file": motion.name, "columns": _MOTION_COLUMNS},
        "frame": FRAME,
        "floors": [{"name": name, **tally, **_extent(dataset.scans.rows, name)} for name, tally in tallies("floor")],
        "phones": [{"name": name, **tally} for name, tally in tallies("device")],
        "roles": [{"name": name, "meaning": _ROLES[name], **tally} for name, tally in tallies("role")],
        "access_points": [
            asdict(ap.beacon) | {"alias": ap.alias or None, "pinned": dataset.pins.get(key)}
            for key, ap in dataset.access_points.items()
        ],
    }


def description_path(table: Path) -> Path:
    """The user chose only the table's name, so nothing but an earlier description may be replaced."""
    path = table.with_name(f"{table.name}.json")
    if path.is_file() and not has_description(table):
        raise InputError(f"The table's description would replace {path}: move it, or choose another name.")
    return path


def has_description(table: Path) -> bool:
    if not (path := table.with_name(f"{table.name}.json")).is_file():
        return False
    with path.open("rb") as existing:
        return FORMAT.encode() in existing.read(_HEAD_BYTES)


def motion_path(table: Path) -> tuple[Path, bool]:
    """As in site.motion.csv, and whether an earlier export of the same table wrote that file."""
    suffix = next(suffix for suffix in SUFFIXES if table.name.lower().endswith(suffix))
    path = table.with_name(f"{table.name[: -len(suffix)]}.motion{suffix}")
    described = description_path(table)
    return path, described.is_file() and msgspec.json.encode(path.name) in described.read_bytes()


def exported_motion(table: Path) -> Path | None:
    """The file that an export wrote beside the table, if it is still there."""
    if not (table.name.lower().endswith(SUFFIXES) and has_description(table)):
        return None
    path, written = motion_path(table)
    return path if written and path.is_file() else None


def _extent(rows: pd.DataFrame, floor: str) -> dict[str, list[float]]:
    xy = rows.loc[rows["floor"] == floor, ["x", "y"]].dropna()
    return {f"{axis}_m": [float(xy[axis].min()), float(xy[axis].max())] for axis in "xy" if len(xy)}

"""The motion table: a row per sample of a phone's accelerometer and rotation vector."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Floats, Records
from selfloc_core.errors import InputError, listed
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.motion import (
    ACCELERATION,
    GRAVITY_M_PER_S2,
    MAX_PERIOD_S,
    MAX_ROTATION_LENGTH,
    MOTION_SAMPLE,
    ROTATION,
    Motion,
    in_time_order,
)
from selfloc_core.tables import cells
from selfloc_core.tables.labels import seconds
from selfloc_core.tables.meanings import Meaning, parse_meaning
from selfloc_core.tables.sheets.sheet import FrameSheet, Sheet, check_cells

_NAMES = ("recording", "device")
_SENSORS = (*ACCELERATION, *ROTATION, "qw")
_REQUIRED = ("time", *ACCELERATION, *ROTATION)
_MAX_VALUE = 1e6
_MIN_SAMPLES_TO_JUDGE = 10
_CLOCK_SLACK_S = 5.0
_STALE_ROTATION_S = 2.0  # as in the collector; an older heading would send the steps astray
_ROWS_PER_PIECE = 200_000


@dataclass(frozen=True)
class MotionTable:
    samples: Motion  # a name is empty where the table gives none
    name: str = "the motion table"

    def of(self, rows: pd.DataFrame) -> tuple[Motion, list[str]]:
        """The motion of the recordings in some `Scans.rows`, and the names of those that only this table has."""
        spans = rows.groupby(list(_NAMES), sort=False)["time"].agg(["min", "max"])
        spans_s = dict(zip(spans.index, spans.to_numpy(), strict=True))
        by_recording: dict[str, list[tuple[str, str]]] = {"": list(spans_s)}
        for key in spans_s:
            by_recording.setdefault(key[0], []).append(key)
        motion, others = {}, []
        for (recording, device), samples in self.samples.items():
            keys = [key for key in by_recording.get(recording, []) if not device or key[1] in (device, "")]
            if not keys:
                others.append(recording or device)
            elif len(keys) > 1 or keys[0] in motion:
                whose = f"phone of {recording!r}" if recording else "recording"
                column = "device" if recording else "recording"
                raise InputError(f"In {self.name}, nothing says which {whose} moved: give both tables a {column!r}.")
            else:
                self._check_clock(keys[0][0], samples["time"], *spans_s[keys[0]])
                motion[keys[0]] = samples
        if self.samples and not motion:
            raise InputError(
                f"No recording in {self.name} is among the scans: it has {listed(others)}, and the scans have "
                f"{listed(list(by_recording)[1:])}. Give `recording` and `device` the same names in both."
            )
        return motion, others

    def _check_clock(self, recording: str, times_s: Floats, first_s: float, last_s: float) -> None:
        if np.isnan(first_s):
            raise InputError(f"The scans of {recording!r} have no times: add a 'time' column, or leave the motion out.")
        if times_s[0] > last_s + _CLOCK_SLACK_S or times_s[-1] < first_s - _CLOCK_SLACK_S:
            raise InputError(
                f"In {self.name}, {recording!r} lasts from {times_s[0]:.1f} to {times_s[-1]:.1f} s, and its scans "
                f"from {first_s:.1f} to {last_s:.1f} s: put both on one clock."
            )

    def attached_to(self, scans: Scans) -> Scans:
        return replace(scans, motion={**scans.motion, **self.of(scans.rows)[0]})


def with_motion(scans: Scans, table: pd.DataFrame) -> Scans:
    """Gives the scans' recordings their motion, from a motion table."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The motion is of type {type(table).__name__}: give a motion table as a pandas DataFrame.")
    try:
        samples = decode_motion(FrameSheet(table))
    except InputError as error:
        raise InputError(f"In the motion table, {error}") from None
    return MotionTable(samples).attached_to(scans)


def is_motion_header(names: list[str]) -> bool:
    held = {meaning.holds for meaning in map(_meaning, names) if meaning}
    return held.issuperset(ACCELERATION) and not held & {"rtt", "rssi"}


def decode_motion(sheet: Sheet) -> Motion:
    positions, time = _columns(sheet.names)
    check_cells(sheet.row_count() * len(sheet.names))
    numbers, pieces = cells.Numbers(commas_expected=sheet.commas_expected), []
    for piece in sheet.pieces():
        columns = {holds: piece[at].rename(sheet.caption(at)) for holds, at in positions.items()}
        values = {holds: _measured(columns[holds], numbers) for holds in _SENSORS if holds in columns}
        names = {
            holds: cells.words(columns[holds], from_spreadsheet=sheet.escaped) if holds in columns else ""
            for holds in _NAMES
        }
        pieces.append(pd.DataFrame({"time": columns["time"], **names, **values}))
    if not pieces or (table := pd.concat(pieces).dropna(how="all", subset=[*ACCELERATION, *ROTATION])).empty:
        return {}
    written = table["time"].rename(sheet.caption(positions["time"]))
    table["time"] = seconds(written, time, numbers, day_first=None)
    if table["time"].isna().any():
        cells.refuse(written.astype("str").fillna(""), table["time"].isna(), "is no time: give every sample one")
    numbers.check_marks()
    groups = table.groupby(list(_NAMES), sort=False)
    return {(str(recording), str(device)): motion_samples(rows, str(recording)) for (recording, device), rows in groups}


def motion_samples(rows: pd.DataFrame, recording: str) -> Records:
    """One phone's checked `MOTION_SAMPLE` records. The two sensors may have rows of their own."""
    rows, of = rows.sort_values("time", kind="stable"), f" of {recording!r}" * bool(recording)
    accelerating, turning = (rows.dropna(subset=list(sensor)) for sensor in (ACCELERATION, ROTATION))
    if accelerating.empty or turning.empty:
        missing = ", ".join(ACCELERATION if accelerating.empty else ROTATION)
        raise InputError(f"no sample{of} has {missing}: record both the accelerometer and the rotation vector.")
    latest = np.searchsorted(turning["time"], accelerating["time"], side="right").clip(min=1) - 1
    paired = np.abs(accelerating["time"].to_numpy() - turning["time"].to_numpy()[latest]) < _STALE_ROTATION_S
    if not paired.any():
        raise InputError(f"the accelerations and rotations{of} are never of the same time: put both on one clock.")
    accelerating, latest = accelerating[paired], latest[paired]
    rotation = turning[list(ROTATION)].to_numpy()
    if "qw" in turning:  # q and -q are one rotation, and the three stored parts stand for the one with qw >= 0
        rotation = np.where(turning[["qw"]] < 0, -rotation, rotation)
    samples = np.zeros(len(accelerating), MOTION_SAMPLE)
    for name in ("time", *ACCELERATION):
        samples[name] = accelerating[name]
    for name, part in zip(ROTATION, rotation[latest].T, strict=True):
        samples[name] = part
    _check_samples(samples := in_time_order([samples]), of, judge=len(accelerating) >= _MIN_SAMPLES_TO_JUDGE)
    return samples


def motion_pieces(motion: Motion) -> Iterator[pd.DataFrame]:
    names = _NAMES if any(device for _, device in motion) else _NAMES[:1]
    for key, samples in motion.items():
        for first in range(0, len(samples), _ROWS_PER_PIECE):
            piece = pd.DataFrame(samples[first : first + _ROWS_PER_PIECE])
            yield piece.assign(**dict(zip(names, key, strict=False)))[[*names, *piece.columns]]


def _meaning(name: str) -> Meaning | None:
    """A sensor's unit is judged by its values, whatever its name says."""
    sensor = name.partition("(")[0].strip().lower()
    return Meaning(sensor) if sensor in _SENSORS else parse_meaning(name)


def _columns(names: list[str]) -> tuple[dict[str, int], Meaning]:
    """Their positions by what they hold, and the meaning of the time's."""
    positions, meanings = {}, {}
    for at, meaning in enumerate(map(_meaning, names)):
        if meaning and meaning.holds in (*_NAMES, "time", *_SENSORS):
            if meaning.holds in positions:
                raise InputError(f"what the column {names[at]!r} holds appears twice: remove or rename one.")
            positions[meaning.holds], meanings[meaning.holds] = at, meaning
    if missing := [name for name in _REQUIRED if name not in positions]:
        raise InputError(f"the column {missing[0]!r} is missing: a motion table has recording, {', '.join(_REQUIRED)}.")
    return positions, meanings["time"]


def _measured(column: pd.Series, numbers: cells.Numbers) -> Floats:
    if (huge := np.abs(values := numbers(column)) > _MAX_VALUE).any():
        cells.refuse(column, pd.Series(huge), "is more than a sensor can measure: correct it, or leave it empty")
    return values.astype(np.float32)


def _check_samples(samples: Records, of: str, *, judge: bool) -> None:
    if (too_long := np.linalg.norm([samples[name] for name in ROTATION], axis=0) > MAX_ROTATION_LENGTH).any():
        when = f"at {samples['time'][too_long][0]:.2f} s"
        raise InputError(f"qx, qy and qz{of} {when} are no part of a unit quaternion: give Android's rotation vector.")
    if not judge:
        return
    period_s = np.median(np.diff(samples["time"])) if len(samples) > 1 else np.inf
    if period_s > MAX_PERIOD_S:
        raise InputError(
            f"the motion{of} has {1 / period_s:.3g} different times a second, and steps need 20: record it faster, "
            "keep the times' decimals, or name the column 'time (ms)' if they are milliseconds."
        )
    size = np.median(np.linalg.norm([samples[name] for name in ACCELERATION], axis=0))
    if not GRAVITY_M_PER_S2[0] < size < GRAVITY_M_PER_S2[1]:
        cause = "it is in g, or has had gravity removed" if size < GRAVITY_M_PER_S2[1] else "it is in another unit"
        raise InputError(f"the acceleration{of} is about {size:.2g}, not 9.8, so {cause}: give m/s², with gravity.")

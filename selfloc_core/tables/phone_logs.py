"""The logs of two logging apps, each of one walk: its Wi-Fi scans, its motion and its waypoints.

One is the trace of the Indoor Location Competition 2.0, and the other GetSensorData's, of the IPIN competitions.
"""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from floorplans.limits import FARTHEST
from selfloc_core.errors import InputError
from selfloc_core.scans.batch import ROW_DEFAULTS, Scans
from selfloc_core.scans.motion import ACCELERATION, ROTATION
from selfloc_core.scans.readings import PACKED_READING, Kind
from selfloc_core.tables.motion_table import motion_samples
from selfloc_core.tables.sheets.sheet import check_unpacked

_HEAD_CHARACTERS = 2**16
_MAX_BYTES = 300 * 10**6
_MAX_AGE_S = 5.0  # a scan of all channels takes less
_SAME_SIGHTING_S = 0.05  # the time of one sighting is converted anew for each scan that repeats it
_NUMBER = r"-?[0-9]{1,16}(?:\.[0-9]{1,30})?(?:[eE]-[0-9]{1,2})?"
_BSSID = r"[0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){5}"
_TEXTS = ("ap", "floor")
_TRACE = re.compile(r"^[0-9]+\tTYPE_[A-Z_]+\t", re.MULTILINE)
_GET_SENSOR_DATA = re.compile(rf"^%.{{0,40}}GetSensorData|^(ACCE|GYRO|AHRS)(;{_NUMBER}){{5}}", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class PhoneLog:
    scans: Scans  # with their motion, and with no positions yet
    waypoints: pd.DataFrame  # `time` and `floor`, and `x` and `y` or else `latitude` and `longitude`
    notes: list[str]


def read_log(path: Path) -> PhoneLog | None:
    """None if the file is no such log."""
    gzipped = path.suffix.lower() == ".gz"
    stream = pa.input_stream(path, compression="gzip" if gzipped else None)
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as file:  # an SSID may be any bytes
        head = file.read(_HEAD_CHARACTERS)
        read = _trace if _TRACE.search(head) else _get_sensor_data if _GET_SENSOR_DATA.search(head) else None
        if read is None:
            return None
        text = head + file.read(_MAX_BYTES)
    check_unpacked(len(text), path.stat().st_size, _MAX_BYTES)
    return read(_Lines(text), Path(path.stem).stem if gzipped else path.stem)


class _Lines:
    def __init__(self, text: str) -> None:
        self._text = text
        self.damaged = 0  # of the lines that were asked for

    def table(self, delimiter: str, start: str, rest: str) -> pd.DataFrame:
        """A row for each line of one kind. The patterns have a space for the delimiter, and {name} for a number."""
        start, rest = (
            re.sub(r"{([a-z]+)}", lambda name: f"(?P<{name[1]}>{_NUMBER})", part).replace(" ", delimiter)
            for part in (start, rest)
        )
        # A number at the very end of the file may have been cut short.
        line = re.compile(rf"^{start}{delimiter}(?:{rest}(?=[{delimiter}\s]))?", re.MULTILINE)
        found = pd.DataFrame(line.findall(self._text), columns=list(line.groupindex), dtype="str")
        whole = found.iloc[:, -1] != ""
        self.damaged += int((~whole).sum())
        return found[whole].astype({name: float for name in found if name not in _TEXTS})

    def header(self, pattern: str) -> str:
        found = re.search(pattern, self._text[:_HEAD_CHARACTERS], re.MULTILINE)
        return found[1].strip() if found else ""


def _trace(lines: _Lines, name: str) -> PhoneLog:
    def table(kind: str, rest: str) -> pd.DataFrame:
        rows = lines.table("\t", f"{{time}} TYPE_{kind}", rest)
        return rows.assign(**{ms: rows[ms] / 1000 for ms in ("time", "seen") if ms in rows})

    wifi = table("WIFI", rf".{{0,200}}? (?P<ap>{_BSSID}) {{rssi}} [0-9]+ {{seen}}")
    sensors = [table("ACCELEROMETER", "{ax} {ay} {az}"), table("ROTATION_VECTOR", "{qx} {qy} {qz}")]
    floor = lines.header(r"^#.*\tFloorName:([^\t\n]*)")
    waypoints = table("WAYPOINT", "{x} {y}").assign(floor=floor)
    if (waypoints[["x", "y"]].abs() > FARTHEST).any(axis=None):
        raise InputError("a waypoint is too far for a position: correct it, or remove its line.")
    phone = [lines.header(rf"^#.*\t{part}:([^\t\n]*)") for part in ("Brand", "Model")]
    labels = {"recording": name, "device": " ".join(phone).strip(), "floor": floor}
    counts = {"Damaged lines passed over": lines.damaged}
    return _assembled(labels, wifi.assign(age=wifi["time"] - wifi["seen"]), sensors, waypoints, counts)


def _get_sensor_data(lines: _Lines, name: str) -> PhoneLog:
    # Before version 2, there was no frequency.
    wifi = lines.table(";", "WIFI", rf"{{time}} {{seen}} .{{0,200}}? (?P<ap>{_BSSID}) (?:[0-9]{{4,}} )?(?=-){{rssi}}")
    wifi["age"] = wifi.groupby("time")["seen"].transform("max") - wifi["seen"]  # `seen` is on a clock of its own
    acceleration = lines.table(";", "ACCE", "{time} {sensed} {ax} {ay} {az}")
    rotation = lines.table(";", "AHRS", "{time} {sensed} [^;\n]* [^;\n]* {yaw} {qx} {qy} {qz}")
    # The app's times come in bursts. A sensor's own are even, and only need moving to the app's clock.
    sensors = [
        rows.assign(time=rows["sensed"] + (rows["time"] - rows["sensed"]).median())
        for rows in (acceleration, _with_qw(rotation))
    ]
    marks = lines.table(";", "POSI", "{time} [0-9]+ {latitude} {longitude} (?P<floor>-?[0-9]+)")
    waypoints = marks[(marks["latitude"] != 0) | (marks["longitude"] != 0)]  # the app leaves them to be filled in
    if (waypoints["latitude"].abs() >= 90).any() or (waypoints["longitude"].abs() > 180).any():
        raise InputError("a POSI line is not in degrees: give the latitude, and then the longitude.")
    phone = [lines.header(rf"^% {part}:(.*)") for part in ("Manufacturer", "Model")]
    counts = {"Damaged lines passed over": lines.damaged, "POSI lines with no position": len(marks) - len(waypoints)}
    return _assembled({"recording": name, "device": " ".join(phone).strip()}, wifi, sensors, waypoints, counts)


def _with_qw(rotation: pd.DataFrame) -> pd.DataFrame:
    """The log leaves qw out, but its yaw, counter-clockwise from north, was computed with it and tells its sign."""
    x, y, z = (rotation[name] for name in ROTATION)
    w = np.sqrt((1 - x * x - y * y - z * z).clip(lower=0))
    return rotation.assign(qw=np.where(z * np.sin(np.radians(rotation["yaw"])) < 0, -w, w))


def _assembled(
    labels: dict[str, str],
    wifi: pd.DataFrame,
    sensors: list[pd.DataFrame],
    waypoints: pd.DataFrame,
    counts: dict[str, int],
) -> PhoneLog:
    wifi = wifi.assign(ap=wifi["ap"].str.lower()).sort_values("time", kind="stable")
    repeated = (wifi.groupby("ap")["seen"].diff().abs() < _SAME_SIGHTING_S) | (wifi["age"] > _MAX_AGE_S)
    cached = repeated & (wifi["seen"] > 0)  # some phones give no time of sighting
    if (fresh := wifi[~cached].drop_duplicates(["time", "ap"])).empty:
        raise InputError("the log has no fresh Wi-Fi scan: record it with Wi-Fi and Location switched on.")
    readings = np.zeros(len(fresh), PACKED_READING)
    readings["ap"], aps = pd.factorize(fresh["ap"])
    readings["kind"], readings["rssi_dbm"] = Kind.WIFI_SCAN, fresh["rssi"]
    readings["range_m"] = readings["range_sd_m"] = np.nan
    times_s, per_scan = np.unique(fresh["time"], return_counts=True)

    counts = {"Cached readings left out": int(cached.sum()), **counts}
    notes, motion = [f"{what}: {count:,}" for what, count in counts.items() if count], {}
    try:
        samples = pd.concat(sensors, ignore_index=True).filter(["time", *ACCELERATION, *ROTATION, "qw"])
        motion[labels["recording"], labels["device"]] = motion_samples(samples, "")
    except InputError as error:  # the scans are of use without it
        notes.append(f"Its motion is left out, since {str(error).partition(':')[0]}")
    scans = Scans(pd.DataFrame(ROW_DEFAULTS | labels | {"time": times_s}), tuple(aps), readings, per_scan, motion)
    return PhoneLog(scans, waypoints.sort_values("time", kind="stable", ignore_index=True), notes)

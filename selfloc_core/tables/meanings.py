"""What a column can hold, and how a scan table's header says so."""

import re
from dataclasses import dataclass

_LIGHT_M_PER_S = 299_792_458
_LENGTHS = {"m": 1.0, "cm": 100.0, "mm": 1000.0, "ft": 1 / 0.3048}
_RANGES = _LENGTHS | {"ns": 2e9 / _LIGHT_M_PER_S, "ps": 2e12 / _LIGHT_M_PER_S}  # times are there and back
_POSITIONS = _LENGTHS | {"cells": 1.0}
_DEGREES = dict.fromkeys(("deg", "degrees", "°"), 1.0)
_ABBREVIATIONS = {"lat": "latitude", "lon": "longitude", "lng": "longitude"}

# For each thing that a column can hold, its units and how many of each make one of the first.
UNITS: dict[str, dict[str, float]] = {
    "unused": {},
    "rtt": _RANGES,
    "rssi": {"dBm": 1.0},
    "rtt sd": _RANGES,
    "x": _POSITIONS,
    "y": _POSITIONS,
    "x and y": _POSITIONS,
    "latitude": _DEGREES,
    "longitude": _DEGREES,
    "time": {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "days": 1 / 86_400},
    "recording": {},
    "device": {},
    "floor": {},
    "role": {},
    "wifi scan": {},
    "ranges asked": {},
    "simulated": {},
    "scan": {},
    "ap": {},
    "kind": {},
    "status": {},
}
MAX_NAME_LENGTH = 500  # matching takes time by the square of a name's length
SIGNALS = ("rtt", "rtt sd", "rssi")
DEGREES = ("latitude", "longitude")
OF_READINGS = ("ap", "kind", "status")  # these mean something only in a table with a row per reading

_SIGNAL = re.compile(r"(?:(.+?)\s+)?(rtt\s+sd|rtt|rssi)\s*\(\s*(\w+)\s*\)", re.IGNORECASE | re.DOTALL)
_LABEL = re.compile(r"()([a-z_ ]+?)\s*(?:\(\s*([\w°]+)\s*\))?", re.IGNORECASE)


@dataclass(frozen=True)
class Meaning:
    holds: str  # a key of UNITS
    ap: str = ""  # of a signal, unless the `ap` column names it row by row
    unit: str = ""

    @property
    def per_standard_unit(self) -> float:
        return UNITS[self.holds].get(self.unit, 1.0)

    @property
    def standard(self) -> bool:
        """In metres, dBm or seconds, or with no unit."""
        return self.unit == standard_unit(self.holds)

    def __str__(self) -> str:
        return f"{self.ap} {self.holds}".strip() + (f" ({self.unit})" if self.unit else "")


UNUSED = Meaning("unused")


def standard_unit(holds: str) -> str:
    return next(iter(UNITS[holds]), "")


def parse_meaning(name: str) -> Meaning | None:
    """Reads a name such as 'hall rtt (m)', 'X' or 'time (ms)'. A signal must give its unit."""
    if len(name) > MAX_NAME_LENGTH or not (match := _SIGNAL.fullmatch(name) or _LABEL.fullmatch(name)):
        return None
    holds = " ".join(match[2].lower().replace("_", " ").split())
    if (holds := _ABBREVIATIONS.get(holds, holds)) not in UNITS:
        return None
    if not match[3]:
        return None if holds in SIGNALS else Meaning(holds, unit=standard_unit(holds))
    unit = {unit.lower(): unit for unit in UNITS[holds]}.get(match[3].lower())
    return Meaning(holds, match[1] or "", unit) if unit else None

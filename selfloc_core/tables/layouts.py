"""The table headers that are understood. Each layout is a description; one reader serves them all."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from selfloc_core.errors import InputError

_LABELS = {
    **{name: name for name in ("recording", "device", "floor", "role", "time", "x", "y")},
    "wifi scan": "wifi_scan",
    "time (s)": "time",
    "x (m)": "x",
    "y (m)": "y",
}
_SIGNAL_LIKE = re.compile(r"(?<![a-z])(rtt|rssi?)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    rtt_header: str  # regular expressions whose one group is the AP's name
    rssi_header: str
    range_units_per_m: float = 1
    unheard_range: float | None = None
    unheard_rssi: float | None = None
    counts_cells: bool = False  # x and y count grid cells, whose size the file does not give


SCAN_TABLE = Layout(r"(.+?)\s+rtt\s*\(m\)", r"(.+?)\s+rssi\s*\(dBm\)")
FENG = Layout(r"(AP\d+)\s+RTT\(mm\)", r"(AP\d+)\s+RSS\(dBm\)", 1000, 100_000, -200, counts_cells=True)
LAYOUTS = (SCAN_TABLE, FENG)


@dataclass(frozen=True)
class Header:
    """What each column of a table holds, by position."""

    layout: Layout
    labels: dict[str, int]
    rtt: dict[str, int]
    rssi: dict[str, int]
    ignored: list[str]


def signal_count(names: Sequence[str]) -> int:
    return sum(bool(_SIGNAL_LIKE.search(name)) for name in names)


def read_header(names: Sequence[str]) -> Header:
    names = [name.strip() for name in names]
    layout = max(LAYOUTS, key=lambda layout: sum(_meaning(layout, name) is not None for name in names))
    meanings = [_meaning(layout, name) for name in names]
    expected = "name signal columns as in 'ap1 rtt (m)' and 'ap1 rssi (dBm)'"
    repeats = Counter(meanings)
    columns: dict[str, dict[str, int]] = {"labels": {}, "rtt": {}, "rssi": {}}
    for position, (name, meaning) in enumerate(zip(names, meanings, strict=True)):
        if meaning is None:
            if _SIGNAL_LIKE.search(name):
                raise InputError(f"the column {name!r} has no known unit: {expected}.")
        elif repeats[meaning] > 1:
            raise InputError(f"the column {name!r} appears twice: remove or rename one.")
        else:
            columns[meaning[0]][meaning[1]] = position
    if not columns["rtt"] and not columns["rssi"]:
        raise InputError(f"no column holds RTT or RSSI: {expected}.")
    if ("x" in columns["labels"]) != ("y" in columns["labels"]):
        raise InputError("only one of the columns 'x' and 'y' is there: give both, or neither.")
    ignored = [name for name, meaning in zip(names, meanings, strict=True) if name and meaning is None]
    return Header(layout, ignored=ignored, **columns)


def _meaning(layout: Layout, name: str) -> tuple[str, str] | None:
    if label := _LABELS.get(name.lower().replace("_", " ")):
        return "labels", label
    for signal, pattern in (("rtt", layout.rtt_header), ("rssi", layout.rssi_header)):
        if match := re.fullmatch(pattern, name, re.IGNORECASE | re.DOTALL):
            return signal, match[1]
    return None

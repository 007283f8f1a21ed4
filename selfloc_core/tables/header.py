"""What each column of one table holds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from selfloc_core.tables.layouts import Layout, LayoutNeeded, numbered, recognised, variable_part
from selfloc_core.tables.meanings import DEGREES, OF_READINGS, SIGNALS, UNUSED, Meaning

_NEEDS_UNIT = re.compile(r"(?<![a-z])(rtt|rssi?)(?![a-z])|^(x|y|time)\s*[(\[（]", re.IGNORECASE)  # noqa: RUF001
_EXAMPLE = "as in 'ap1 rtt (m)' and 'ap1 rssi (dBm)', or describe the table with a layout"


class UnclearHeader(LayoutNeeded):
    pass


@dataclass(frozen=True)
class Header:
    layout: Layout
    names: list[str]
    meanings: list[Meaning]

    @property
    def long(self) -> bool:
        """Has a row per reading, rather than per scan."""
        return any(meaning.holds in SIGNALS and not meaning.ap for meaning in self.meanings)

    @property
    def labels(self) -> dict[str, int]:
        """The positions of the columns that say something of a whole scan, by what they hold."""
        others = (*SIGNALS, *OF_READINGS, UNUSED.holds)
        return {meaning.holds: at for at, meaning in enumerate(self.meanings) if meaning.holds not in others}

    @property
    def ignored(self) -> list[str]:
        unused = (at for at, meaning in enumerate(self.meanings) if meaning == UNUSED)
        return [self.names[at] or numbered(at) for at in unused if self.names[at] or not any(self.names)]

    @property
    def counts_cells(self) -> bool:
        return any(meaning.unit == "cells" for meaning in self.meanings)

    @property
    def has_bare_time(self) -> bool:
        """A column of times whose unit neither its name nor the layout gives."""
        if (at := self.labels.get("time")) is None:
            return False
        mentioned = {name.lower() for name in self.layout.columns} & {"time", numbered(at)}
        return self.names[at].lower() == "time" and not mentioned

    @property
    def literal(self) -> bool:
        """Whether values that look wrong are to be believed. In a scan table they are."""
        signals = (meaning for meaning in self.meanings if meaning.holds in SIGNALS)
        return self.layout.literal or (not self.layout.columns and all(meaning.standard for meaning in signals))

    @property
    def device(self) -> str:
        """The phone that the header itself names, if any."""
        pattern = self.layout.device_in_header
        return next((part for name in self.names if pattern and (part := variable_part(pattern, name))), "")

    def positions(self, holds: str) -> dict[str, int]:
        """By AP. A column that belongs to no one AP comes under the empty name."""
        return {meaning.ap: at for at, meaning in enumerate(self.meanings) if meaning.holds == holds}


def signal_count(names: Sequence[str], layout: Layout | None) -> int:
    """How much a row looks like a header. Columns that a layout knows only by number would make every row one."""
    if layout and any(numbered(at) in layout.columns for at in range(len(names))):
        return 0
    return sum(bool(meaning and meaning.holds in SIGNALS) for meaning in (layout or recognised(names)).meanings(names))


def read_header(names: Sequence[str], layout: Layout | None = None) -> Header:
    layout = layout or recognised(names)
    if missing := layout.missing(names):
        raise UnclearHeader(f"the layout's column {missing[0]!r} is missing: check that the layout is this table's.")
    found = layout.meanings(names)
    for name, meaning in zip(names, found, strict=True):
        if meaning is None and _NEEDS_UNIT.search(name):
            raise UnclearHeader(f"the column {name!r} has no known unit: name columns {_EXAMPLE}.")
    header = Header(layout, list(names), [meaning or UNUSED for meaning in found])
    labels = header.labels.keys()
    unused = {"ranges asked"} if header.long else {*OF_READINGS}
    if labels & {"x", "x and y"} or not labels >= {*DEGREES}:
        unused.update(DEGREES)
    header = Header(layout, header.names, [UNUSED if m.holds in unused else m for m in header.meanings])
    _check_consistent(header)
    return header


def _check_consistent(header: Header) -> None:
    repeats = Counter((meaning.holds, meaning.ap) for meaning in header.meanings)
    for at, meaning in enumerate(header.meanings):
        if meaning != UNUSED and repeats[meaning.holds, meaning.ap] > 1:
            name = header.names[at] or numbered(at)
            raise UnclearHeader(f"what the column {name!r} holds appears twice: remove or rename one.")
    labels, aps = header.labels, {meaning.ap for meaning in header.meanings if meaning.holds in SIGNALS}
    if not header.positions("rtt") and not header.positions("rssi"):
        raise UnclearHeader(f"no column holds RTT or RSSI: name columns {_EXAMPLE}.")
    if ("x" in labels) != ("y" in labels):
        raise UnclearHeader("only one of the columns 'x' and 'y' is there: give both, or neither.")
    if "x" in labels and "x and y" in labels:
        raise UnclearHeader("the position appears twice: keep either 'x' and 'y', or the column that holds both.")
    if lone := header.positions("rtt sd").keys() - header.positions("rtt").keys():
        raise UnclearHeader(f"{f'{min(lone)} rtt sd'.strip()!r} has no range beside it: add the range, or remove it.")
    if header.long and (len(aps) > 1 or not header.positions("ap")):
        raise UnclearHeader("a signal column names no access point: name it in each such column, or in an 'ap' column.")
    if header.long and not labels.keys() & {"scan", "time"}:
        raise UnclearHeader("nothing says which readings make one scan: add a 'scan' or a 'time' column.")

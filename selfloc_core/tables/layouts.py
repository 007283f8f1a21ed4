"""A layout describes how some kind of table differs from the scan table. One reader serves them all."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

import msgspec

from selfloc_core.common.files import replacing
from selfloc_core.errors import InputError
from selfloc_core.tables.meanings import MAX_NAME_LENGTH, SIGNALS, Meaning, parse_meaning

_ANY = "{}"
_MAX_BYTES = 10**6
Recordings = Literal["runs", "positions", "file"]


class LayoutNeeded(InputError):
    """The table may be sound, but only the user can say how to read it."""

    path: Path | None = None  # of the table, where several are read at once


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """docs/tables.md explains each field."""

    columns: dict[str, str] = {}  # from the table's names to the scan table's; {} carries any text across
    optional: tuple[str, ...] = ()
    unheard_range: tuple[float, ...] = ()  # in the table's own unit
    unheard_rssi: tuple[float, ...] = ()
    cell_m: float | None = None
    recordings: Recordings = "runs"
    day_first: bool | None = None
    device_in_header: str = ""
    literal: bool = False
    note: str = ""

    def __post_init__(self) -> None:
        if self.cell_m is not None and not 0 < self.cell_m < math.inf:
            raise InputError(f"a cell cannot measure {self.cell_m} m: give a positive number of metres.")
        for name, meant in self.columns.items():
            if parse_meaning(meant) is None:
                raise ValueError(f"{meant!r}, for {name!r}, is not like 'x (m)', 'time (ms)' or 'ap1 rtt (mm)'")
            if name.count(_ANY) > 1 and name != meant:
                raise ValueError(f"{name!r} has more than one {_ANY}")

    def meanings(self, names: Sequence[str]) -> list[Meaning | None]:
        """A column that the layout does not mention means what it would in a scan table."""
        plain = {_plain(name): meant for name, meant in self.columns.items()}
        patterns = {name: meant for name, meant in self.columns.items() if _ANY in name}

        def renamed(position: int, name: str) -> str:
            if meant := self.columns.get(numbered(position)) or self.columns.get(name) or plain.get(_plain(name)):
                return meant
            for pattern, meant in patterns.items():
                if (part := variable_part(pattern, name)) is not None:
                    return meant.replace(_ANY, part)
            return name

        return [parse_meaning(renamed(position, name)) for position, name in enumerate(names)]

    def missing(self, names: Sequence[str]) -> list[str]:
        """The columns that the layout counts on, and that are not among `names`."""
        present = {_plain(name) for name in (*names, *map(numbered, range(len(names))))}
        return [
            wanted
            for wanted, meant in self.columns.items()
            if meant != "unused" and wanted not in self.optional and _plain(wanted) not in present
            if _ANY not in wanted or all(variable_part(wanted, name) is None for name in names)
        ]


SCAN_TABLE = Layout()


def numbered(position: int) -> str:
    """How a layout names a column that has no name of its own."""
    return f"column {position + 1}"


def is_plain_key(name: str) -> bool:
    """Whether a layout would take it for a column's own name, and not for a pattern or a place."""
    return bool(name) and _ANY not in name and not re.fullmatch("column [0-9]+", name)


def variable_part(pattern: str, name: str) -> str | None:
    match = _compiled(pattern).fullmatch(name) if len(name) <= MAX_NAME_LENGTH else None
    return match[1].strip() if match else None


@cache
def presets() -> dict[str, Layout]:
    """The layouts of published data sets, by name."""
    entries = sorted(files(__package__).joinpath("presets").iterdir(), key=lambda entry: entry.name)
    return {entry.name.removesuffix(".toml"): msgspec.toml.decode(entry.read_bytes(), type=Layout) for entry in entries}


def recognised(names: Sequence[str]) -> Layout:
    """The preset that a header belongs to. One column such as 'hall rtt (m)' makes it a scan table."""
    if not any(names) or any(m and m.holds in SIGNALS and m.standard for m in SCAN_TABLE.meanings(names)):
        return SCAN_TABLE
    named = (layout for layout in presets().values() if numbered(0) not in layout.columns)
    return next((layout for layout in named if not layout.missing(names)), SCAN_TABLE)


def find_layout(name_or_path: str) -> Layout:
    if name_or_path in presets():
        return presets()[name_or_path]
    path = Path(name_or_path)
    if not path.is_file():
        raise InputError(f"There is no layout {name_or_path}: give a .toml file, or one of {', '.join(presets())}.")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over {_MAX_BYTES // 10**6} MB, so it is no layout: give a .toml file.")
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Layout)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, InputError) as error:
        raise InputError(f"{path} is not a layout in UTF-8 TOML: {str(error).rstrip('.')}.") from None


def layout_text(layout: Layout) -> str:
    return msgspec.toml.encode(layout).decode()


def write_layout(layout: Layout, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(layout_text(layout), encoding="utf-8")


def _plain(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Letter case and spaces do not matter."""
    before, _, after = (r"\s*".join(map(re.escape, "".join(part.split()))) for part in pattern.partition(_ANY))
    return re.compile(f"{before}(.+?){after}", re.IGNORECASE | re.DOTALL)

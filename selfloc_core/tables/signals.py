"""From a table's signal columns to packed readings, a piece of the table at a time."""

import msgspec
import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Bools, Floats, Ints, Records
from selfloc_core.errors import InputError
from selfloc_core.scans.readings import FAILURE, PACKED_READING, SUCCESS, Kind
from selfloc_core.tables import cells
from selfloc_core.tables.header import Header
from selfloc_core.tables.sheets.sheet import Sheet

MAX_APS = 100_000  # in a long table; a wide one has fewer columns than that
KIND_NAMES = {
    Kind.WIFI_SCAN: "wifi scan",
    Kind.RANGE: "range",
    Kind.RANGE_MC: "802.11mc",
    Kind.RANGE_AZ: "802.11az",
    Kind.RANGE_ONE_SIDED: "one-sided",
}
_NOT_GIVEN = -1
_KINDS = {"": _NOT_GIVEN} | {name: int(kind) for kind, name in KIND_NAMES.items()}
_STATUSES = np.iinfo(PACKED_READING["status"])


class SignalColumns:
    def __init__(self, sheet: Sheet, header: Header, numbers: cells.Numbers) -> None:
        self._sheet, self._header, self._numbers = sheet, header, numbers
        self._rtt, self._sd, self._rssi = map(header.positions, ("rtt", "rtt sd", "rssi"))
        self._aps = {} if header.long else {ap: number for number, ap in enumerate(self._rtt | self._rssi)}
        self._never_heard = np.array([ap in self._rssi for ap in self._aps], bool)

    @property
    def aps(self) -> tuple[str, ...]:
        return tuple(self._aps)

    def read(self, piece: pd.DataFrame) -> tuple[Records, Ints]:
        """The readings, and how many of them each row has."""
        return self._read_long(piece) if self._header.long else self._read_wide(piece)

    def placeholders(self) -> Records:
        """An unheard RSSI needs no reading. Still, a column that is empty throughout should come back on export."""
        unheard = [(ap, Kind.WIFI_SCAN, FAILURE, np.nan, np.nan, np.nan) for ap in np.flatnonzero(self._never_heard)]
        return np.array(unheard, PACKED_READING)

    def _read_wide(self, piece: pd.DataFrame) -> tuple[Records, Ints]:
        ranges, deviations, rssi = (
            np.column_stack([self._values(piece, positions.get(ap)) for ap in self._aps])
            for positions in (self._rtt, self._sd, self._rssi)
        )
        deviations[np.isnan(ranges)] = np.nan
        self._never_heard &= np.isnan(rssi).all(axis=0)
        ranged = self._ranges_asked(piece) | ~np.isnan(ranges)
        kept = ranged | ~np.isnan(rssi)
        kind = np.where(ranged[kept], Kind.RANGE, Kind.WIFI_SCAN)
        return _packed(np.nonzero(kept)[1], kind, ranges[kept], deviations[kept], rssi[kept]), kept.sum(axis=1)

    def _ranges_asked(self, piece: pd.DataFrame) -> Bools:
        """(rows, APs). An empty cell stands for all that have a range column."""
        column = self._column(piece, "ranges asked")
        codes, lists = pd.factorize(column.astype("str").fillna("").str.strip())
        asked = np.zeros((len(lists), len(self._aps)), bool)
        for code, text in enumerate(lists):
            try:
                names = msgspec.json.decode(text, type=list[str]) if text else self._rtt
                asked[code, [self._aps[name] for name in names if name in self._rtt]] = True
            except msgspec.DecodeError:
                cells.refuse(column, pd.Series(codes == code), 'is not a list of APs: write it as in ["ap1"]')
        return asked[codes]

    def _read_long(self, piece: pd.DataFrame) -> tuple[Records, Ints]:
        ranges, deviations, rssi = (self._values(piece, at.get("")) for at in (self._rtt, self._sd, self._rssi))
        given = {holds: self._column(piece, holds) for holds in ("ap", "kind", "status")}
        codes, names = pd.factorize(cells.words(given["ap"], from_spreadsheet=self._sheet.escaped))
        numbered = [self._aps.setdefault(name, len(self._aps)) if name else _NOT_GIVEN for name in names]
        if len(self._aps) > MAX_APS:
            raise InputError(f"there are over {MAX_APS:,} access points: check which column names them.")
        ap = np.array(numbered, int)[codes]
        named = ap != _NOT_GIVEN  # a row with no AP stands for a scan with no readings
        if (nameless := ~named & ~(np.isnan(ranges) & np.isnan(rssi))).any():
            cells.refuse(given["ap"].fillna(""), pd.Series(nameless), "names no access point for its reading: add it")
        kind = cells.choices(given["kind"], _KINDS, f"one of {', '.join(KIND_NAMES.values())}").to_numpy(int)
        only_rssi = np.isnan(ranges) & (~np.isnan(rssi) | (not self._rtt))
        kind = np.where(kind == _NOT_GIVEN, np.where(only_rssi, Kind.WIFI_SCAN, Kind.RANGE), kind)
        readings = _packed(ap[named], kind[named], ranges[named], deviations[named], rssi[named])
        status = self._numbers(given["status"])
        stated = ~np.isnan(status)
        if (wrong := stated & (status != status.round().clip(_STATUSES.min, _STATUSES.max))).any():
            cells.refuse(given["status"], pd.Series(wrong), "is not a status: write 0 for success, or Android's code")
        readings["status"][stated[named]] = status[stated & named]
        return readings, named.astype(np.intp)

    def _column(self, piece: pd.DataFrame, holds: str) -> pd.Series:
        at = self._header.positions(holds).get("")
        return pd.Series(np.nan, piece.index) if at is None else piece[at].rename(self._sheet.caption(at))

    def _values(self, piece: pd.DataFrame, at: int | None) -> Floats:
        if at is None:
            return np.full(len(piece), np.nan)
        meaning, layout = self._header.meanings[at], self._header.layout
        values = self._numbers(piece[at].rename(self._sheet.caption(at)))
        unheard = {"rtt": layout.unheard_range, "rssi": layout.unheard_rssi}.get(meaning.holds, ())
        return np.where(np.isin(values, unheard), np.nan, values / meaning.per_standard_unit)


def _packed(ap: Ints, kind: Ints, ranges_m: Floats, deviations_m: Floats, rssi_dbm: Floats) -> Records:
    readings = np.zeros(len(ap), PACKED_READING)
    readings["ap"], readings["kind"] = ap, kind
    readings["range_m"], readings["range_sd_m"], readings["rssi_dbm"] = ranges_m, deviations_m, rssi_dbm
    readings["status"] = np.where(np.isnan(np.where(kind == Kind.WIFI_SCAN, rssi_dbm, ranges_m)), FAILURE, SUCCESS)
    return readings

"""The one reader: from any sheet, by its layout, to `Scans`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Bools, Ints, Records
from selfloc_core.common.progress import Progress, Report, ignore
from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.readings import PACKED_READING
from selfloc_core.tables import cells
from selfloc_core.tables.header import Header
from selfloc_core.tables.labels import flags, name_recordings, read_labels
from selfloc_core.tables.rounds import find_rounds, split_repeats
from selfloc_core.tables.sheets.sheet import Sheet, cell_frame, check_cells
from selfloc_core.tables.signals import SignalColumns

MAX_SCANS = 5_000_000
_TOTALS = [
    spelled + end
    for word in ("total", "totals", "grand total", "subtotal", "sum", "average", "mean")
    for spelled in (word, word.upper(), word.title(), word.capitalize())
    for end in ("", ":")
]


@dataclass(frozen=True)
class Table:
    scans: Scans  # in order; in a wide table, one per row
    header: Header
    blank: Bools  # the scans whose rows have no value at all
    scan_numbers: pd.Series | None  # where the table has them
    simulated: bool
    footer: list[str]  # the first cells of the rows that were passed over at the end
    degrees: pd.DataFrame | None  # each scan's longitude and latitude, as `x` and `y`, if those are its only position


def decode(sheet: Sheet, header: Header, report: Report = ignore) -> Table:
    row_count = _checked_row_count(sheet, header)
    numbers = cells.Numbers(commas_expected=sheet.commas_expected)
    signals = SignalColumns(sheet, header, numbers)
    positions = list(header.labels.values())
    # In a long table with scan numbers, each reading may have a time of its own.
    keys = [at for holds, at in header.labels.items() if holds != "time" or "scan" not in header.labels]
    labels, blanks, readings, counts = [], [], [], []
    for piece in _at_least_one_piece(sheet):
        _refuse_totals(piece, sheet, header)
        piece_readings, row_counts = signals.read(piece)
        starts = np.flatnonzero(_run_starts(piece[keys])) if header.long else np.arange(len(piece))
        labels.append(piece[positions].iloc[starts])
        blanks.append(piece.iloc[starts].isna().all(axis=1).to_numpy())
        readings.append(piece_readings)
        counts.append(np.add.reduceat(row_counts, starts) if len(piece) else row_counts)
        report(Progress("Reading", min(int(piece.index[-1]), row_count) if len(piece) else 0, row_count))
    given, blank = pd.concat(labels), np.concatenate(blanks)
    packed, count = _drain(readings), np.concatenate(counts)

    if header.long:  # a scan's rows may lie in two pieces, or all over a table that was sorted by AP
        scan = given.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
        first, packed, count = _gathered(scan, packed, count)
        given, blank = given.iloc[first], blank[first]
    elif len(placeholders := signals.placeholders()) and len(given):
        first_scan = int(np.argmin(blank))
        packed = np.insert(packed, [count[:first_scan].sum()] * len(placeholders), placeholders)
        count[first_scan] += len(placeholders)

    rows = read_labels(given, sheet, header, numbers)
    if header.long and "scan" not in header.labels and len(rows):
        instant, packed, count = split_repeats(packed, count)
        first, packed, count = _gathered(find_rounds(rows.iloc[instant], packed, count), packed, count)
        rows, blank = rows.iloc[instant[first]].reset_index(drop=True), blank[instant[first]]
    _check_scans(len(rows))
    rows = name_recordings(rows, blank, header.layout.recordings, sheet.stem)
    numbers.check_marks()
    scan_numbers = given[header.labels["scan"]].reset_index(drop=True) if "scan" in header.labels else None
    at = header.labels.get("simulated")
    simulated = at is not None and bool(flags(given[at].rename(sheet.caption(at)), empty=False).any())
    degrees = None
    if "latitude" in header.labels:
        degrees, rows = rows[["x", "y"]], rows.assign(x=np.nan, y=np.nan)
    scans = Scans(rows, signals.aps, packed, count)
    return Table(scans, header, blank, scan_numbers, simulated, sheet.footer, degrees)


def _gathered(scan: Ints, packed: Records, count: Ints) -> tuple[Ints, Records, Ints]:
    """Joins the parts that have one scan number. Returns each scan's first part, the readings, and their counts."""
    if (np.diff(scan) < 0).any():
        packed = packed[np.argsort(np.repeat(scan, count), kind="stable")]
    return np.unique(scan, return_index=True)[1], packed, np.bincount(scan, count).astype(np.intp)


def _checked_row_count(sheet: Sheet, header: Header) -> int:
    count = sheet.row_count()
    check_cells(count * len(sheet.names))
    if not header.long:
        _check_scans(count - 2)  # a count of lines takes in the header, and one after the last line's end
    return count


def _check_scans(count: int) -> None:
    if count > MAX_SCANS:
        raise InputError(f"there are over {MAX_SCANS:,} scans: split it into several files.")


def _at_least_one_piece(sheet: Sheet) -> Iterator[pd.DataFrame]:
    pieces = sheet.pieces()
    yield next(pieces, cell_frame([], len(sheet.names)))
    yield from pieces


def _drain(pieces: list[Records]) -> Records:
    """Concatenates, but lets go of each piece on the way, so that the readings are never in memory twice."""
    whole = np.empty(sum(map(len, pieces)), PACKED_READING)
    end = len(whole)
    while pieces:
        start = end - len(pieces[-1])
        whole[start:end], end = pieces.pop(), start
    return whole


def _run_starts(keys: pd.DataFrame) -> Bools:
    starts = np.arange(len(keys)) == 0
    for at in keys:
        starts[1:] |= np.diff(pd.factorize(keys[at])[0]) != 0
    return starts


def _refuse_totals(piece: pd.DataFrame, sheet: Sheet, header: Header) -> None:
    """A spreadsheet's row of totals would otherwise be a labelled scan, far outside the site."""
    if not sheet.escaped or not (totals := piece[0].isin(_TOTALS)).any():
        return
    totals &= piece[header.labels["role"]].isna() if "role" in header.labels else piece[0] != piece[0].shift()
    if (totals := totals & (piece[0] != piece[0].shift(-1))).any():
        problem = "starts a row of totals: remove it, or rename it if it is a scan"
        cells.refuse(piece[0].rename(sheet.caption(0)), totals, problem)

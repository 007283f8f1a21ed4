"""From a table's label columns (position, time, role and names) to the `rows` of `Scans`."""

import numpy as np
import pandas as pd

from floorplans.limits import FARTHEST
from selfloc_core.common.arrays import Bools, Floats
from selfloc_core.scans.batch import ROW_DEFAULTS, Role
from selfloc_core.tables import cells
from selfloc_core.tables.cells import NUMBER, Numbers, UnclearCell, refuse, tidied
from selfloc_core.tables.header import Header
from selfloc_core.tables.layouts import Recordings
from selfloc_core.tables.meanings import Meaning
from selfloc_core.tables.sheets.sheet import Sheet

_ROLES = {"": "", "unlabeled": Role.UNLABELLED.value, **{role.value: role.value for role in Role}}
_YES_NO = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_PAIR = r"^[(\[]?\s*([^\s,;()\[\]]+)\s*[\s,;]\s*([^\s,;()\[\]]+)\s*[)\]]?$"
_LATEST_S = 1e11
_FASTEST_S = 1e-3
_FIRST_DAY, _LAST_DAY = 36_526, 73_051  # 2000 and 2100, as spreadsheets count
_DAY_OF_1970 = 25_569
_CLOCK = r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?"
_YEAR_LAST = r"^([0-9]{1,2})[./-]([0-9]{1,2})[./-]([0-9]{4})"
_WHOLE_DATE = (
    r"(?i)^[0-9]{4}[./-][0-9]{1,2}[./-][0-9]|[0-9]{1,2}\W+[a-z]{3,}\W+[0-9]{4}|[a-z]{3}\W+[0-9]{1,2}\W+[0-9]{4}"
)
_MONTHS = 12


def read_labels(given: pd.DataFrame, sheet: Sheet, header: Header, numbers: cells.Numbers) -> pd.DataFrame:
    """`given` has a row per scan, and its columns are named by their positions in the table.

    A longitude and a latitude are returned as `x` and `y`.
    """
    columns = {holds: given[at].rename(sheet.caption(at)) for holds, at in header.labels.items()}
    meanings = {holds: header.meanings[at] for holds, at in header.labels.items()}
    if "x and y" in columns:
        columns["x"], columns["y"] = _split_pairs(columns["x and y"])
        meanings["x"] = meanings["y"] = meanings["x and y"]
    elif "latitude" in columns:
        columns["x"], columns["y"] = columns["longitude"], columns["latitude"]
        meanings["x"] = meanings["y"] = meanings["latitude"]
    rows = pd.DataFrame(ROW_DEFAULTS | {"device": header.device}, index=given.index)
    for holds, column in columns.items():
        match holds:
            case "x" | "y":
                cell_m = (header.layout.cell_m or 1) if meanings[holds].unit == "cells" else 1
                if (far := np.abs(values := numbers(column)) > FARTHEST).any():
                    cells.refuse(column, pd.Series(far), "is too far for a position: correct it, or leave it empty")
                rows[holds] = values / meanings[holds].per_standard_unit * cell_m
            case "time":
                rows[holds] = seconds(column, meanings[holds], numbers, day_first=header.layout.day_first)
            case "role":
                rows[holds] = cells.choices(column, _ROLES, "train, test or unlabelled").astype("str")
            case "wifi scan":
                rows["wifi_scan"] = flags(column, empty=True)
            case "recording" | "device" | "floor":
                rows[holds] = cells.words(column, from_spreadsheet=sheet.escaped)
    for axis, other in ("xy", "yx"):
        if (lone := rows[axis].notna() & rows[other].isna()).any():
            missing = columns[other].name if "latitude" in columns else other
            cells.refuse(columns[axis], lone, f"has no {missing} beside it: give both, or neither")
    if "latitude" in columns:  # loggers write 0, 0 while they have no position
        rows.loc[(rows["x"] == 0) & (rows["y"] == 0), ["x", "y"]] = np.nan
    rows["wifi_scan"] &= bool(header.positions("rssi"))
    return rows.reset_index(drop=True)


def name_recordings(rows: pd.DataFrame, blank: Bools, recordings: Recordings, stem: str) -> pd.DataFrame:
    if (unnamed := rows["recording"] == "").any():
        defaults = _default_names(rows[~blank], recordings, stem)
        of_blanks = "blank row " + (rows.index[blank].to_series() + 1).astype("str")
        rows["recording"] = rows["recording"].mask(unnamed, pd.concat([defaults, of_blanks]).sort_index())
    return rows


def flags(column: pd.Series, *, empty: bool) -> pd.Series:
    return cells.choices(column, _YES_NO | {"": empty}, "true or false").astype(bool)


def _split_pairs(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    pairs = cells.tidied(column)
    if (wrong := pairs.notna() & ~pairs.str.match(_PAIR)).any():
        cells.refuse(column, wrong, "is not a position: write it as in [1.5, -2]")
    return pairs.str.replace(_PAIR, r"\1", regex=True), pairs.str.replace(_PAIR, r"\2", regex=True)


def _default_names(rows: pd.DataFrame, recordings: Recordings, stem: str) -> pd.Series:
    """Unless the file is one walk, rows at one position are one recording, and rows with no position stand alone."""
    if recordings == "file":
        return pd.Series(stem, rows.index, dtype="str")
    position, number = rows[["recording", "floor", "x", "y"]], pd.Series(np.arange(len(rows)) + 1, rows.index)
    if recordings == "positions":
        first = number.groupby([position[name] for name in position]).transform("min").fillna(number).astype(int)
    else:
        first = number.where((position != position.shift()).any(axis=1), 0).cummax()
    return "from row " + first.astype("str")


def seconds(column: pd.Series, meaning: Meaning, numbers: Numbers, *, day_first: bool | None) -> Floats:
    """Seconds as given, or since 1970 for dates. A date with no time zone is taken as UTC."""
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy()
    if not pd.api.types.is_datetime64_any_dtype(column):
        if pd.api.types.is_numeric_dtype(column):
            return _counted(column, meaning, numbers)
        spelled = tidied(column)
        first = spelled.dropna().head(1)
        if first.str.replace(",", ".").str.fullmatch(NUMBER).all():
            return _counted(column, meaning, numbers)
        spelled = spelled.str.replace(r"(:[0-9]{2}),([0-9])", r"\1.\2", regex=True)
        if spelled.dropna().str.fullmatch(_CLOCK).all():
            return pd.to_timedelta(spelled).dt.total_seconds().to_numpy()
        column = _dates(column, _year_first(spelled, day_first))
    return (pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds().to_numpy()


def _counted(column: pd.Series, meaning: Meaning, numbers: Numbers) -> Floats:
    """A wrong unit would not show: the tracker would just see every scan alone, or all at one instant."""
    with np.errstate(over="ignore"):
        times = (numbers(column) - (_DAY_OF_1970 if meaning.unit == "days" else 0)) / meaning.per_standard_unit
    given = times[~np.isnan(times)]
    if (np.abs(given) > _LATEST_S).any():
        problem = "is too late a time: if it is milliseconds, name the column 'time (ms)'"
        refuse(column, pd.Series(np.abs(times) > _LATEST_S), problem, UnclearCell)
    steps = np.diff(np.unique(given))
    if len(steps) and _FIRST_DAY < given.min() < given.max() < _LAST_DAY and np.quantile(steps, 0.25) < _FASTEST_S:
        problem = "looks like a spreadsheet's day number: if it is one, name the column 'time (days)'"
        refuse(column, column.notna(), problem, UnclearCell)
    return times


def _year_first(spelled: pd.Series, day_first: bool | None) -> pd.Series:
    """Reorders dates such as 31/03/2026. One that can be read in only one way decides for the whole column."""
    year_last = spelled.str.match(_YEAR_LAST)
    if not year_last.any():
        return spelled
    days = pd.Series(spelled[year_last].str.slice(0, 10).unique())
    parts = days.str.extract(_YEAR_LAST).astype(int)
    if day_first is None:
        day_first = bool((parts[0] > _MONTHS).any() or days.str.match(r"[0-9]+\.").all())
        if not day_first and (parts[1] <= _MONTHS).all() and (parts[0] != parts[1]).any():
            problem = "may have the day or the month first: write it as in 2026-03-31, or set day_first in a layout"
            refuse(spelled, year_last, problem, UnclearCell)
    return spelled.str.replace(_YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)


def _dates(column: pd.Series, spelled: pd.Series) -> pd.Series:
    dates = pd.to_datetime(spelled, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    # Names of months and 12-hour clocks. The lenient parser would fill in a missing part, or swap day and month.
    swappable = spelled.str.match(r"[0-9]{4}[./-](1[3-9]|[2-9][0-9])")
    if (others := dates.isna() & spelled.str.count(_WHOLE_DATE).gt(0) & ~swappable).any():
        dates[others] = pd.to_datetime(spelled[others], format="mixed", utc=True, errors="coerce").dt.as_unit("us")
    if (wrong := spelled.notna() & dates.isna()).any():
        refuse(column, wrong, "is not a clear time: write seconds, or a date as in 2026-03-31 14:05:09")
    return dates

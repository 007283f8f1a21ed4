"""Turns a column of cells, as people type and save them, into numbers, times or text."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

import numpy as np
import pandas as pd

from selfloc_core.arrays import Floats
from selfloc_core.errors import InputError

_NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_LATEST_S = 1e11
_FASTEST_S = 1e-3
_FIRST_DAY, _LAST_DAY = 36_526, 73_051  # 2000 and 2100, as spreadsheets count
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_FORMULA = r"'*[=+\-@\t\r]"


def numbers(column: pd.Series, *, decimal_comma: bool = False) -> Floats:
    """NaN where a cell is empty."""
    if not pd.api.types.is_numeric_dtype(column):
        try:
            column = column.astype("float64[pyarrow]")
        except (ValueError, TypeError, NotImplementedError):
            spelled = _spelled_number(column, decimal_comma)
            if (wrong := spelled.notna() & ~spelled.str.fullmatch(_NUMBER)).any():
                refuse(column, wrong, "is not a number: write it as in -4.25, or leave the cell empty")
            column = spelled.astype("float64[pyarrow]")
    values = column.to_numpy(np.float64, na_value=np.nan)
    if np.isinf(values).any():
        refuse(column, pd.Series(np.isinf(values)), "is not a finite number: leave the cell empty")
    return values


def seconds(column: pd.Series, *, decimal_comma: bool = False) -> Floats:
    """Seconds as given, or since 1970 for dates. A date with no time zone is taken as UTC."""
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy()
    if not pd.api.types.is_datetime64_any_dtype(column):
        if pd.api.types.is_numeric_dtype(column):
            return _plausible_seconds(column, numbers(column))
        spelled = _spelled_number(column, decimal_comma)
        if spelled.dropna().head(1).str.fullmatch(_NUMBER).all():
            return _plausible_seconds(column, numbers(column, decimal_comma=decimal_comma))
        dates = pd.to_datetime(spelled, format="ISO8601", utc=True, errors="coerce")
        if (wrong := spelled.notna() & dates.isna()).any():
            refuse(column, wrong, "is not a clear time: write seconds, or a date as in 2026-03-31 14:05:09")
        column = dates
    return (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def has_decimal_commas(columns: Sequence[pd.Series]) -> bool:
    """For a file in which commas do not separate the cells. With both marks in use, 1.234 could be a thousand."""
    texts = [column for column in columns if pd.api.types.is_string_dtype(column)]
    if not any(column.str.contains(",", regex=False).any() for column in texts):
        return False
    for column in texts:
        if (dotted := column.str.contains(".", regex=False)).any():
            refuse(column, dotted, "is unclear, since the numbers use both . and , marks: save them with one")
    return True


def words(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip()


def choices(column: pd.Series, meanings: Mapping[str, object], hint: str) -> pd.Series:
    chosen = words(column).str.lower().map(meanings)
    if chosen.isna().any():
        refuse(column, chosen.isna(), f"is not understood: write {hint}")
    return chosen


def shielded(texts: pd.Series) -> pd.Series:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return texts.mask(texts.str.match(_FORMULA) & ~texts.str.fullmatch(_NUMBER), "'" + texts)


def unshielded(texts: pd.Series) -> pd.Series:
    return texts.mask(texts.str.match("'" + _FORMULA), texts.str[1:])


def refuse(column: pd.Series, wrong: pd.Series, complaint: str) -> NoReturn:
    row = int(np.argmax(wrong))
    raise InputError(f"{str(column.iloc[row])[:40]!r} in data row {row + 1}, column {column.name!r}, {complaint}.")


def _plausible_seconds(column: pd.Series, times: Floats) -> Floats:
    """A wrong unit would not show: the tracker would just see every scan alone, or all at one instant."""
    given = times[~np.isnan(times)]
    if (given > _LATEST_S).any():
        refuse(column, pd.Series(times > _LATEST_S), "is too large for seconds: if it is milliseconds, divide by 1000")
    steps = np.diff(np.unique(given))
    if len(steps) and _FIRST_DAY < given.min() < given.max() < _LAST_DAY and np.quantile(steps, 0.25) < _FASTEST_S:
        refuse(column, column.notna(), "looks like a spreadsheet's day number: format it as 2026-03-31 14:05:09")
    return times


def _spelled_number(column: pd.Series, decimal_comma: bool) -> pd.Series:
    spelled = words(column).str.replace("−", "-")
    if decimal_comma:
        spelled = spelled.str.replace(",", ".")
    return spelled.mask(spelled.str.lower().isin(_NO_VALUE))

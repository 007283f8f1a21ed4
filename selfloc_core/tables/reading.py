"""Reads table files: delimited text, gzipped or not, and Parquet."""

import csv
import io
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from selfloc_core.errors import InputError
from selfloc_core.tables import cells
from selfloc_core.tables.layouts import signal_count
from selfloc_core.tables.scan_table import Table, from_table

_DELIMITERS = ",;\t|"
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_MOST_TITLE_LINES = 30
_MOST_HEADER_BYTES = 2**20


def read_table(path: Path) -> Table:
    if path.is_dir():
        raise InputError(f"{path} is a folder: give the table files in it.")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty: give a table with a header and a row per scan.")
    try:
        if path.suffix.lower() == ".parquet":
            table = from_table(pd.read_parquet(path))
        else:
            text, delimiter = _read_delimited(path)
            _refuse_totals(text)
            table = from_table(text, commas_allowed=delimiter != ",")
    except InputError as error:
        raise InputError(f"In {path}, {error}") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path} is not a table in UTF-8 text: save it as 'CSV UTF-8', or as Parquet.") from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).splitlines()[0][:200].rstrip('.')}.") from None
    if table.blank.all():
        raise InputError(f"{path} has a header but no scans: add a row per scan.")
    return table


def _read_delimited(path: Path) -> tuple[pd.DataFrame, str]:
    with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as text:
        lines = list(islice(iter(lambda: text.readline(_MOST_HEADER_BYTES), ""), _MOST_TITLE_LINES + 1))
    # The header is the line, and the delimiter the one, that give the most signal columns.
    splits = [
        (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), number, delimiter)
        for number, line in enumerate(lines or [""])
        for delimiter in _DELIMITERS
    ]
    names, number, delimiter = max(splits, key=lambda split: (signal_count(split[0]), len(split[0])))
    keys = [str(position) for position in range(len(names))]
    if signal_count(names) and any(line.strip() for line in lines[number + 1 :]):
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(skip_rows=number + 1, column_names=keys, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=_skip_if_blank),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        ).to_pandas()
    else:
        table = pd.DataFrame(columns=keys, dtype="str")
    for key, name in zip(keys, names, strict=True):
        if not signal_count([name]):
            table[key] = cells.unshielded(table[key])
    return table.set_axis(cells.unshielded(pd.Series(names, dtype="str")), axis=1), delimiter


def _skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
    return "error" if row.text.strip() else "skip"


def _refuse_totals(text: pd.DataFrame) -> None:
    """A spreadsheet's row of totals would otherwise be a labelled scan, far outside the site."""
    first_cells = cells.words(text.iloc[:, 0]).str.lower() if text.shape[1] else pd.Series(dtype="str")
    totals = first_cells.isin(_TOTALS) & ~first_cells.duplicated(keep=False)
    if totals.any():
        cells.refuse(text.iloc[:, 0], totals, "starts a row of totals: remove it, or rename it if it is a scan")

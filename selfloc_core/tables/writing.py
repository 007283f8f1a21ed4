"""Writes tables, in the format that the file's name asks for."""

from pathlib import Path

import pandas as pd

from selfloc_core.errors import InputError
from selfloc_core.files import replacing
from selfloc_core.tables.cells import shielded

SUFFIXES = (".csv", ".csv.gz", ".parquet")


def check_table_name(path: Path) -> None:
    if not path.name.lower().endswith(SUFFIXES):
        raise InputError(f"Cannot tell a table format from the name {path}: end it in {', '.join(SUFFIXES)}.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    check_table_name(path)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(scratch, index=False)
        else:
            texts = {name: shielded(table[name]) for name in table.columns if table[name].dtype == "str"}
            table.assign(**texts).to_csv(scratch, index=False, header=list(shielded(table.columns.to_series())))

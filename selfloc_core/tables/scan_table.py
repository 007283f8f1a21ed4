"""Between `Scans` and the scan table as a DataFrame: wide, with a row per scan, or long, with a row per reading."""

from collections.abc import Iterator
from itertools import compress

import msgspec
import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Bools
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.scans.readings import Kind
from selfloc_core.tables.decoding import Table, decode
from selfloc_core.tables.header import read_header
from selfloc_core.tables.sheets.sheet import FrameSheet
from selfloc_core.tables.signals import KIND_NAMES

_CELLS_PER_PIECE = 2_000_000
_TEXTS = ("recording", "device", "floor", "role")
_MEASURES = {"rtt (m)": "range_m", "rtt sd (m)": "range_sd_m", "rssi (dBm)": "rssi_dbm"}


def from_table(table: pd.DataFrame) -> Table:
    sheet = FrameSheet(table)
    return decode(sheet, read_header(sheet.names))


def to_table(scans: Scans) -> pd.DataFrame:
    return pd.concat(wide_pieces(scans), ignore_index=True)


def wide_column_names(channels: Channels) -> list[str]:
    return [f"{ap} rtt (m)" for ap in channels.rtt] + [f"{ap} rssi (dBm)" for ap in channels.rssi]


def wide_pieces(scans: Scans) -> Iterator[pd.DataFrame]:
    channels = Channels.asked_in(scans)
    labels = _label_columns(scans.rows) + ["wifi_scan"] * bool(channels.rssi and not scans.rows["wifi_scan"].all())
    names = wide_column_names(channels)
    some_not_asked = np.count_nonzero(scans.readings["kind"] != Kind.WIFI_SCAN) != len(scans) * len(channels.rtt)
    for piece in scans.pieces(_CELLS_PER_PIECE // (len(labels) + len(names))):
        values, asked = channels.measure(piece)
        rows = piece.rows[labels].rename(columns={"wifi_scan": "wifi scan"})
        if some_not_asked:
            rows["ranges asked"] = _as_lists(asked[:, : len(channels.rtt)], channels.rtt)
        yield pd.concat([rows, pd.DataFrame(values, columns=names)], axis=1)


def _as_lists(asked: Bools, names: tuple[str, ...]) -> pd.Series:
    """For each row, the names of its true columns in JSON. Empty if that is all of them."""
    bits = np.ascontiguousarray(np.packbits(asked, axis=1))
    _, first, pattern = np.unique(bits.view(f"V{bits.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    lists = ["" if row.all() else msgspec.json.encode([*compress(names, row)]).decode() for row in asked[first]]
    return pd.Series(pd.array(lists, "str").take(pattern))


def long_pieces(scans: Scans) -> Iterator[pd.DataFrame]:
    """A scan with no readings has one row, with no `ap`."""
    labels, done = [*_label_columns(scans.rows), "wifi_scan"], 0
    cells_per_scan = 2 * len(labels) * (len(scans.readings) // max(len(scans), 1) + 1)
    for piece in scans.pieces(_CELLS_PER_PIECE // cells_per_scan + 1):
        scan = np.repeat(np.arange(len(piece)), piece.counts.clip(min=1))
        has_reading = piece.counts[scan] > 0
        rows = piece.rows[labels].astype({name: "category" for name in labels if name in _TEXTS})
        table = rows.iloc[scan].reset_index(drop=True).rename(columns={"wifi_scan": "wifi scan"})
        table.insert(0, "scan", done + scan + 1)
        readings = pd.DataFrame(
            {
                "ap": pd.Categorical.from_codes(piece.readings["ap"].astype(int), pd.Index(scans.aps, dtype="str")),
                "kind": pd.Categorical.from_codes(piece.readings["kind"], pd.Index([KIND_NAMES[k] for k in Kind])),
                "status": pd.array(piece.readings["status"], "Int16"),
                **{name: piece.readings[field] for name, field in _MEASURES.items()},
            },
            np.flatnonzero(has_reading),
        )
        yield pd.concat([table, readings.reindex(table.index)], axis=1)
        done += len(piece)


def _label_columns(rows: pd.DataFrame) -> list[str]:
    """Optional columns that are empty throughout are left out."""
    empty = {name: (rows[name] == "").all() for name in ("device", "floor")} | {"time": rows["time"].isna().all()}
    return [name for name in (*_TEXTS, "time", "x", "y") if not empty.get(name)]

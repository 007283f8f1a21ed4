"""Between the scan table, a DataFrame with a row per scan, and `Scans`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from selfloc_core.arrays import Floats, Ints, Records
from selfloc_core.scans.batch import ROW_DEFAULTS, Role, Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.scans.readings import FAILURE, PACKED_READING, SUCCESS, Kind
from selfloc_core.tables import cells
from selfloc_core.tables.layouts import Header, read_header

_ROLES = {"": "", "unlabeled": Role.UNLABELLED.value, **{role.value: role.value for role in Role}}
_YES_NO = {"": True, "true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


@dataclass(frozen=True)
class Table:
    scans: Scans  # one per row, in order
    header: Header
    blank: pd.Series  # the rows that have no value at all


def from_table(table: pd.DataFrame, *, commas_allowed: bool = False) -> Table:
    table = table.reset_index(drop=True)
    header = read_header([str(name) for name in table.columns])
    layout = header.layout
    numeric = [*header.rtt.values(), *header.rssi.values(), *(header.labels[a] for a in "xy" if a in header.labels)]
    decimal_comma = commas_allowed and cells.has_decimal_commas([table.iloc[:, at] for at in numeric])

    def signal(positions: dict[str, int], unheard: float | None) -> dict[str, Floats]:
        read = {ap: cells.numbers(table.iloc[:, at], decimal_comma=decimal_comma) for ap, at in positions.items()}
        return {ap: np.where(values == unheard, np.nan, values) for ap, values in read.items()}

    rtt_m = {ap: values / layout.range_units_per_m for ap, values in signal(header.rtt, layout.unheard_range).items()}
    aps, readings, counts = _readings(rtt_m, signal(header.rssi, layout.unheard_rssi), len(table))
    rows = _rows({label: table.iloc[:, at] for label, at in header.labels.items()}, len(table), decimal_comma)
    rows["wifi_scan"] &= bool(header.rssi)
    return Table(Scans(rows, aps, readings, counts), header, table.isna().all(axis=1))


def to_table(scans: Scans) -> pd.DataFrame:
    """Optional columns that would say nothing are left out."""
    channels = Channels.asked_in(scans)
    rows = scans.rows
    table = rows[["recording", "device", "floor", "role", "time", "x", "y"]]
    table = table.drop(columns=[name for name in ("device", "floor") if (rows[name] == "").all()])
    if rows["time"].isna().all():
        table = table.drop(columns="time")
    if channels.rssi and not rows["wifi_scan"].all():
        table = table.assign(**{"wifi scan": rows["wifi_scan"]})
    names = [f"{ap} rtt (m)" for ap in channels.rtt] + [f"{ap} rssi (dBm)" for ap in channels.rssi]
    return pd.concat([table, pd.DataFrame(channels.measure(scans)[0], columns=names)], axis=1)


def _rows(given: dict[str, pd.Series], length: int, decimal_comma: bool) -> pd.DataFrame:
    rows = pd.DataFrame(ROW_DEFAULTS, index=range(length))
    for label, column in given.items():
        match label:
            case "x" | "y":
                rows[label] = cells.numbers(column, decimal_comma=decimal_comma)
            case "time":
                rows[label] = cells.seconds(column, decimal_comma=decimal_comma)
            case "role":
                rows[label] = cells.choices(column, _ROLES, "train, test or unlabelled").astype("str")
            case "wifi_scan":
                rows[label] = cells.choices(column, _YES_NO, "true or false").astype(bool)
            case _:
                rows[label] = cells.words(column)
    for axis, other in ("xy", "yx"):
        if (lone := rows[axis].notna() & rows[other].isna()).any():
            cells.refuse(given[axis], lone, f"has no {other} beside it: give both, or neither")
    return rows.assign(recording=_recording_names(rows))


def _recording_names(rows: pd.DataFrame) -> pd.Series:
    """Where no recording is given, consecutive rows at one position are a stop, and others stand alone."""
    unnamed = rows["recording"] == ""
    if not unnamed.any():
        return rows["recording"]
    spot = rows[["recording", "floor", "x", "y"]]
    starts = (spot != spot.shift()).any(axis=1)
    first_row = pd.Series(np.maximum.accumulate(np.where(starts, rows.index + 1, 0)))
    return rows["recording"].mask(unnamed, "from row " + first_row.astype("str"))


def _readings(
    rtt_m: dict[str, Floats], rssi_dbm: dict[str, Floats], length: int
) -> tuple[tuple[str, ...], Records, Ints]:
    aps = tuple(rtt_m | rssi_dbm)
    nothing = np.full(length, np.nan)
    ranges, levels = (np.column_stack([signal.get(ap, nothing) for ap in aps]) for signal in (rtt_m, rssi_dbm))
    ranged = np.array([ap in rtt_m for ap in aps])
    # An unheard RSSI needs no reading, since `wifi_scan` says that it was asked for. Still, a column that is
    # empty throughout gets one, so that it comes back on export.
    kept = ranged | ~np.isnan(levels)
    silent = np.array([ap in rssi_dbm for ap in aps]) & np.isnan(levels).all(axis=0)
    placeholders = np.zeros(silent.sum() if length else 0, PACKED_READING)
    placeholders[:] = (0, Kind.WIFI_SCAN, FAILURE, np.nan, np.nan, np.nan)
    placeholders["ap"] = np.flatnonzero(silent)[: len(placeholders)]

    readings = np.zeros(kept.sum(), PACKED_READING)
    readings["ap"] = ap = np.nonzero(kept)[1]
    readings["kind"] = np.where(ranged, Kind.RANGE, Kind.WIFI_SCAN)[ap]
    readings["range_m"], readings["range_sd_m"], readings["rssi_dbm"] = ranges[kept], np.nan, levels[kept]
    readings["status"] = np.where(ranged[ap] & np.isnan(readings["range_m"]), FAILURE, SUCCESS)
    counts = kept.sum(axis=1)
    counts[:1] += len(placeholders)
    return aps, np.concatenate([placeholders, readings]), counts

"""Checks a table that was just read for sentinel values and wrong units, and summarises it."""

import re
from collections.abc import Iterator

import numpy as np

from selfloc_core.common.arrays import Bools, Floats
from selfloc_core.common.names import short_list
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.channels import Channels, Modality
from selfloc_core.scans.readings import Kind
from selfloc_core.tables.decoding import Table
from selfloc_core.tables.header import Header

_MAX_VALUES = 500_000
_PLAUSIBLE_MEDIAN_M = (0.2, 300)
_FAR_M, _FAINT_DBM = 99, -100
_MIN_SHARE = 0.005
_ROUND = re.compile(r"-?([0-9]0*|9+\.?9*)")
_SPIKE = 5  # times as common as the values next to it
_APART = 15  # metres or decibels from any other value
_HUGE_RANGE_M = 200


def check_values(scans: Scans, header: Header) -> list[str]:
    """Each completes a sentence."""
    sample = scans.thinned(_MAX_VALUES // max(len(header.names), len(scans.aps)) + 1)
    channels = Channels.asked_in(sample)
    values = channels.measure(sample)[0]
    ranges_m, rssi_dbm = (
        part[~np.isnan(part)] for part in (values[:, channels.is_two_sided], values[:, channels.columns(Modality.RSSI)])
    )
    suspicions = []
    if len(ranges_m):
        meaning = header.meanings[next(iter(header.positions("rtt").values()))]
        odd = (ranges_m <= 0) | (ranges_m >= _FAR_M)
        for value_m in _sentinels(ranges_m, odd, meaning.per_standard_unit):
            suspicions.append(_sentinel("range", value_m * meaning.per_standard_unit))
            ranges_m = ranges_m[ranges_m != value_m]
        low_m, high_m = _PLAUSIBLE_MEDIAN_M
        if len(ranges_m) and not low_m < (median_m := np.median(np.abs(ranges_m))) < high_m:
            # In the wrong unit, any round number may pass for a sentinel.
            suspicions = [f"the median range is {median_m:,.5g} m, so the ranges' unit is probably not {meaning.unit}"]
    for value in _sentinels(rssi_dbm, (rssi_dbm >= 0) | (rssi_dbm <= _FAINT_DBM)):
        suspicions.append(_sentinel("RSSI", value))
        rssi_dbm = rssi_dbm[rssi_dbm != value]
    if len(rssi_dbm) and np.median(rssi_dbm) > 0:
        suspicions.append("most RSSI values are above 0, so they are probably not dBm, or have lost their minus signs")
    return suspicions


def _sentinel(signal: str, value: float) -> str:
    return f"the {signal} {value:.12g} probably stands for 'not heard'"


def _sentinels(values: Floats, odd: Bools, per_standard_unit: float = 1) -> Iterator[float]:
    """Odd values that look chosen, are common, and are either much more so than their neighbours or far from them."""
    distinct, counts = np.unique(values, return_counts=True)
    for at in np.flatnonzero(np.isin(distinct, values[odd]) & (counts >= _MIN_SHARE * len(values))):
        value, count = distinct[at], counts[at]
        written = f"{value * per_standard_unit:.12g}"
        chosen = _ROUND.fullmatch(written) or ("." not in written and count > 1 and abs(value) >= _FAR_M)
        beside = [other for other in (at - 1, at + 1) if 0 <= other < len(distinct)]
        if chosen and all(count >= _SPIKE * counts[other] or abs(distinct[other] - value) > _APART for other in beside):
            yield float(value)


def totals(scans: Scans) -> str:
    positions = scans.rows.loc[scans.labelled, ["floor", "x", "y"]].drop_duplicates()
    return (
        f"scans {len(scans):,}, recordings {scans.rows['recording'].nunique():,}, "
        f"labelled positions {len(positions):,}, access points {len(scans.aps):,}"
    )


def notes(table: Table, imported: Scans) -> list[str]:
    """A line for each unusual thing in the table. Unusual values are kept, since models are robust to them."""
    readings, asked, heard = imported.readings, Channels.asked_in(imported), Channels.heard_in(imported)
    never_heard = [f"{ap} rtt" for ap in asked.rtt if ap not in heard.rtt_column]
    never_heard += [f"{ap} rssi" for ap in asked.rssi if ap not in heard.rssi_column]
    heard_per_scan = np.bincount(imported.scan_of_reading[imported.heard], minlength=len(imported))
    odd_rssi = (readings["rssi_dbm"] >= 0) | (readings["rssi_dbm"] < _FAINT_DBM)
    counts = {
        "Unlabelled scans": np.sum(~imported.labelled),
        "Scans with nothing heard": np.sum(heard_per_scan == 0),
        "Negative ranges": np.sum(readings["range_m"] < 0),
        f"Ranges over {_HUGE_RANGE_M} m": np.sum(readings["range_m"] > _HUGE_RANGE_M),
        f"RSSI below {_FAINT_DBM} dBm, or of 0 and above": np.sum(odd_rssi),
        "Readings that repeat another of their scan, of which models use one": table.header.long
        and _repeated_readings(imported),
        "Blank rows passed over": table.blank.sum(),
    }
    lists = {
        "Never heard": never_heard,
        "Columns not used": table.header.ignored,
        "Footer passed over": [repr(cell[:40]) for cell in table.footer],
    }
    return [
        *(f"{what}: {count:,}" for what, count in counts.items() if count),
        *(f"{what}: {short_list(names)}" for what, names in lists.items() if names),
        *filter(None, [table.header.layout.note]),
    ]


def _repeated_readings(scans: Scans) -> int:
    keys = np.sort((scans.scan_of_reading * len(scans.aps) + scans.readings["ap"]) * len(Kind) + scans.readings["kind"])
    return int(np.sum(keys[1:] == keys[:-1]))

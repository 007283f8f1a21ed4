"""What a user should know about a table that was just read."""

import numpy as np

from selfloc_core.scans.batch import Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.tables.scan_table import Table

_FAR_M = 200
_FAINT_DBM = -100
_MOST_NAMES = 6


def summarize(table: Table, imported: Scans) -> list[str]:
    """A line of totals, then a line for each oddity. Odd values are kept: models withstand them."""
    rows, readings = imported.rows, imported.readings
    positions = rows.loc[imported.labelled, ["floor", "x", "y"]].drop_duplicates()
    channels = Channels.asked_in(imported)
    heard = ~np.isnan(channels.measure(imported)[0])
    names = [f"{ap} rtt" for ap in channels.rtt] + [f"{ap} rssi" for ap in channels.rssi]
    odd_rssi = (readings["rssi_dbm"] >= 0) | (readings["rssi_dbm"] < _FAINT_DBM)
    counts = {
        "Unlabelled scans": np.sum(~imported.labelled),
        "Scans with nothing heard": np.sum(~heard.any(axis=1)),
        "Negative ranges": np.sum(readings["range_m"] < 0),
        f"Ranges over {_FAR_M} m": np.sum(readings["range_m"] > _FAR_M),
        f"RSSI below {_FAINT_DBM} dBm, or of 0 and above": np.sum(odd_rssi),
        "Blank rows passed over": table.blank.sum(),
    }
    lists = {
        "Never heard": [name for name, ever in zip(names, np.any(heard, axis=0), strict=True) if not ever],
        "Columns not used": table.header.ignored,
    }
    return [
        f"scans {len(rows):,}, recordings {rows['recording'].nunique():,}, "
        f"labelled positions {len(positions):,}, access points {len(imported.aps):,}",
        *(f"{what}: {count:,}" for what, count in counts.items() if count),
        *(f"{what}: {_some(names)}" for what, names in lists.items() if names),
    ]


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")

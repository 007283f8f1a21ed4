"""Many scans with their labels."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.util import hash_array

from selfloc_core.common.arrays import Bools, Floats, Ints, Records
from selfloc_core.scans.motion import Motion
from selfloc_core.scans.readings import Scan, pack, unpack


class Role(StrEnum):
    TRAIN = "train"
    TEST = "test"
    UNLABELLED = "unlabelled"


# Every column of `Scans.rows`, with the value that stands for "not given".
ROW_DEFAULTS: dict[str, Any] = {
    "recording": "",
    "device": "",
    "floor": "",
    "role": "",
    "time": np.nan,
    "x": np.nan,
    "y": np.nan,
    "wifi_scan": True,
}


@dataclass(frozen=True, eq=False)
class Scans:
    rows: pd.DataFrame  # a row per scan, with the columns of ROW_DEFAULTS and a plain index
    aps: tuple[str, ...]
    readings: Records  # PACKED_READING, the first scan's first
    counts: Ints  # readings per scan
    motion: Motion = field(default_factory=dict)

    @classmethod
    def of(cls, scans: Sequence[Scan], **columns: Any) -> Self:
        """Gathers single scans. `columns` gives a value, or a value per scan, for columns of `rows`."""
        measured = {
            "time": np.array([scan.time_s for scan in scans], np.float64),
            "wifi_scan": np.array([scan.wifi_scan for scan in scans], bool),
        }
        aps, readings = pack([reading for scan in scans for reading in scan.readings])
        counts = np.array([len(scan.readings) for scan in scans], np.intp)
        return cls(pd.DataFrame(ROW_DEFAULTS | measured | columns), aps, readings, counts)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Scan]:
        pieces = np.split(self.readings, np.cumsum(self.counts))[:-1]
        for time_s, wifi_scan, packed in zip(self.rows["time"], self.rows["wifi_scan"], pieces, strict=True):
            yield Scan(None if np.isnan(time_s) else time_s, unpack(self.aps, packed), wifi_scan)

    @property
    def xy_m(self) -> Floats:
        """(n, 2), NaN where a scan has no position."""
        return self.rows[["x", "y"]].to_numpy(np.float64)

    @property
    def labelled(self) -> Bools:
        return (self.rows["x"].notna() & (self.rows["role"] != Role.UNLABELLED)).to_numpy()

    @property
    def scan_of_reading(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.counts)

    @property
    def heard(self) -> Bools:
        """Which of the readings have a range or an RSSI."""
        return ~(np.isnan(self.readings["range_m"]) & np.isnan(self.readings["rssi_dbm"]))

    @property
    def times_heard(self) -> Ints:
        """For each of `aps`, how many readings were heard."""
        return np.bincount(self.readings["ap"][self.heard], minlength=len(self.aps))

    def __add__(self, other: Self) -> Self:
        aps = pd.Index([*self.aps, *other.aps]).unique()
        readings = np.concatenate([self.readings, other.readings])
        readings["ap"][len(self.readings) :] = aps.get_indexer(pd.Index(other.aps))[other.readings["ap"]]
        rows = pd.concat([self.rows, other.rows], ignore_index=True)
        return type(self)(
            rows, tuple(aps), readings, np.concatenate([self.counts, other.counts]), {**self.motion, **other.motion}
        )

    def without_aps(self, aps: Collection[str]) -> Self:
        kept = ~np.isin(self.aps, list(aps))[self.readings["ap"]]
        counts = np.bincount(self.scan_of_reading[kept], minlength=len(self))
        return replace(self, readings=self.readings[kept], counts=counts)

    def naming_only_its_aps(self, *, in_place: bool = False) -> Self:
        """`in_place` spares a copy of the readings, which may fill half a gigabyte."""
        used = np.bincount(self.readings["ap"], minlength=len(self.aps)) > 0
        readings = self.readings if in_place else self.readings.copy()
        readings["ap"] = (np.cumsum(used) - 1)[readings["ap"]]
        return replace(self, aps=tuple(self.aps[index] for index in np.flatnonzero(used)), readings=readings)

    def where(self, keep: Any) -> Self:
        """The scans for which an (n,) mask is true."""
        keep = np.asarray(keep, bool)
        rows = self.rows[keep].reset_index(drop=True)
        return replace(self, rows=rows, readings=self.readings[np.repeat(keep, self.counts)], counts=self.counts[keep])

    def thinned(self, most: int) -> Self:
        """An even sample."""
        return self if len(self) <= most else self.where(np.arange(len(self)) % -(len(self) // -most) == 0)

    def pieces(self, size: int) -> Iterator[Self]:
        """Of `size` scans each, with no copy of their readings. With no scans, there is one empty piece."""
        starts = np.concatenate([[0], np.cumsum(self.counts)])
        for first in range(0, max(len(self), 1), size):
            end = min(first + size, len(self))
            rows, readings = self.rows[first:end].reset_index(drop=True), self.readings[starts[first] : starts[end]]
            yield replace(self, rows=rows, readings=readings, counts=self.counts[first:end])

    def assign(self, **columns: Any) -> Self:
        return replace(self, rows=self.rows.assign(**columns))


def recording_digests(scans: Scans) -> Ints:
    """For each scan, a number that stands for all that its recording heard, whatever its name, label or role."""
    recording = scans.rows.groupby(["recording", "device", "role"], sort=False).ngroup().to_numpy()
    ap = hash_array(np.array(scans.aps, object))[scans.readings["ap"]]
    sums = np.zeros(recording.max(initial=0) + 1, np.uint64)
    for signal in ("range_m", "rssi_dbm"):
        values = scans.readings[signal]
        heard = ~np.isnan(values)
        np.add.at(sums, recording[scans.scan_of_reading[heard]], hash_array(hash_array(values[heard]) ^ ap[heard]))
    return sums[recording]


def scan_digests(scans: Scans) -> Ints:
    """For each scan, a number that stands for its readings, however its APs are numbered. Surveys store these."""
    readings = scans.readings
    digests = hash_array(np.array([ap.casefold() for ap in scans.aps], object))[readings["ap"]]
    for name in ("kind", "range_m", "rssi_dbm"):
        values = readings[name].astype(np.float64)
        digests = hash_array(digests ^ hash_array(np.where(np.isnan(values), np.inf, values)))  # NaNs differ in bits
    sums = np.zeros(len(scans), np.uint64)
    np.add.at(sums, scans.scan_of_reading, digests)
    return sums

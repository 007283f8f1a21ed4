"""The dense view of scans: a column per AP and signal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from selfloc_core.common.arrays import Bools, Floats, Ints, Records
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.readings import FAILURE, SUCCESS, Kind, Reading

# Each kind of ranging has its own offset, so each gets its own channel.
_RANGE_SUFFIXES = {Kind.RANGE: "", Kind.RANGE_MC: "", Kind.RANGE_AZ: " az", Kind.RANGE_ONE_SIDED: " one-sided"}


class Modality(StrEnum):
    RTT = "rtt"
    RSSI = "rssi"


@dataclass(frozen=True)
class Channels:
    """Names the columns of a signal matrix: ranges in metres first, then RSSI in dBm."""

    rtt: tuple[str, ...]
    rssi: tuple[str, ...]

    @classmethod
    def asked_in(cls, scans: Scans) -> Self:
        """Every channel that the scans mention, in order of name."""
        readings = scans.readings
        return cls._among(scans, np.True_, (readings["kind"] == Kind.WIFI_SCAN) | ~np.isnan(readings["rssi_dbm"]))

    @classmethod
    def heard_in(cls, scans: Scans) -> Self:
        """Those that have a value in some scan."""
        return cls._among(scans, ~np.isnan(scans.readings["range_m"]), ~np.isnan(scans.readings["rssi_dbm"]))

    @classmethod
    def _among(cls, scans: Scans, for_rtt: Bools | np.bool_, for_rssi: Bools) -> Self:
        ap, kind = scans.readings["ap"], scans.readings["kind"]

        def names(mentions: Bools) -> list[str]:
            return list(compress(scans.aps, np.bincount(ap[mentions], minlength=len(scans.aps))))

        rtt = {name + end for ranging, end in _RANGE_SUFFIXES.items() for name in names(for_rtt & (kind == ranging))}
        return cls(tuple(sorted(rtt, key=_shortest_first)), tuple(sorted(names(for_rssi), key=_shortest_first)))

    def __len__(self) -> int:
        return len(self.rtt) + len(self.rssi)

    @cached_property
    def aps(self) -> tuple[str, ...]:
        """The AP behind each channel."""
        return (
            *(re.sub(f"({'|'.join(filter(None, _RANGE_SUFFIXES.values()))})$", "", name) for name in self.rtt),
            *self.rssi,
        )

    @cached_property
    def modality(self) -> NDArray[np.str_]:
        return self.by_modality(Modality.RTT, Modality.RSSI)

    def columns(self, modality: Modality) -> slice:
        return slice(0, len(self.rtt)) if modality == Modality.RTT else slice(len(self.rtt), len(self))

    def by_modality(self, rtt: object, rssi: object) -> NDArray[Any]:
        """For each channel, the value that is given for its modality."""
        return np.repeat(np.array([rtt, rssi]), (len(self.rtt), len(self.rssi)))

    @cached_property
    def is_two_sided(self) -> Bools:
        """A one-sided range includes the AP's time to answer, which is kilometres' worth."""
        one_sided = _RANGE_SUFFIXES[Kind.RANGE_ONE_SIDED]
        return np.array([not name.endswith(one_sided) for name in self.rtt] + [False] * len(self.rssi), bool)

    @cached_property
    def rtt_column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.rtt)}

    @cached_property
    def rssi_column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.rssi, len(self.rtt))}

    def where(self, keep: Bools) -> Self:
        return type(self)(tuple(compress(self.rtt, keep)), tuple(compress(self.rssi, keep[len(self.rtt) :])))

    def measure(self, scans: Scans) -> tuple[Floats, Bools]:
        """Returns (n, channels) values, NaN where there is none, and which of them were asked for."""
        return self.measure_packed(scans.aps, scans.readings, scans.counts, scans.rows["wifi_scan"].to_numpy())

    def measure_packed(
        self, aps: Sequence[str], readings: Records, counts: Ints, wifi_scan: Bools
    ) -> tuple[Floats, Bools]:
        unknown = len(self)  # a spare last column takes the readings of other APs
        values = np.full((len(counts), len(self) + 1), np.nan)
        asked = np.zeros(values.shape, bool)
        asked[wifi_scan, len(self.rtt) :] = True
        scan = np.repeat(np.arange(len(counts)), counts)
        ap, kind = readings["ap"], readings["kind"]

        rtt_columns = np.full((len(Kind), len(aps)), unknown)
        for ranging, suffix in _RANGE_SUFFIXES.items():
            rtt_columns[ranging] = [self.rtt_column.get(name + suffix, unknown) for name in aps]
        column = rtt_columns[kind, ap]
        asked[scan, column] = True
        values[scan, np.where(np.isnan(readings["range_m"]), unknown, column)] = readings["range_m"]

        column = np.array([self.rssi_column.get(name, unknown) for name in aps], np.intp)[ap]
        asked[scan, column] = True
        heard = ~np.isnan(readings["rssi_dbm"])
        # A range's own RSSI is fresher than a Wi-Fi scan's, so it is written last.
        for source in (heard & (kind == Kind.WIFI_SCAN), heard & (kind != Kind.WIFI_SCAN)):
            values[scan[source], column[source]] = readings["rssi_dbm"][source]
        return values[:, :unknown], asked[:, :unknown]


def channel_reading(rtt_channel: str, range_m: float | None) -> Reading:
    """The reading that gives a channel this range."""
    kind = next((kind for kind, end in _RANGE_SUFFIXES.items() if end and rtt_channel.endswith(end)), Kind.RANGE)
    ap = rtt_channel.removesuffix(_RANGE_SUFFIXES[kind])
    return Reading(ap, kind, FAILURE if range_m is None else SUCCESS, range_m)


def _shortest_first(name: str) -> tuple[int, str]:
    """Puts ap2 before ap10."""
    return len(name), name

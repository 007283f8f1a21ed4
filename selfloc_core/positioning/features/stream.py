"""Scans as methods see them: signal matrices, in stretches that no window may cross."""

from dataclasses import dataclass, fields, replace
from enum import IntFlag
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from selfloc_core.common.arrays import Bools, Floats, Ints
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.features.steps import detect_steps, odometry
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.channels import Modality
from selfloc_core.scans.spelling import respelled


class Lacking(IntFlag):
    """What a phone does not measure. A model is validated, and its radius calibrated, for each kind of phone."""

    NOTHING = 0
    RTT = 1
    MOTION = 2


KINDS_OF_PHONE = (Lacking.NOTHING, Lacking.RTT, Lacking.MOTION, Lacking.RTT | Lacking.MOTION)


@dataclass(frozen=True, eq=False)
class Stream:
    signals: Floats  # (n, channels), NaN where not heard
    fresh: Bools  # (n, channels): asked in this very scan, and not held over from an earlier one
    strengths: csr_array  # (n, radios)
    odometry: Floats  # (n, 3), as `steps.odometry` gives it
    first: Bools  # starts a recording, and not merely a stretch of one
    age: Ints  # how many scans of its stretch come before each scan
    time_s: Floats
    phone: Ints  # as `phone_number` gives it
    has_signal: Bools  # whether a scan, or one shortly before it, heard anything
    has_ranges: Bools  # likewise
    site: Site

    @classmethod
    def of(cls, scans: Scans, site: Site) -> tuple[Self, Ints]:
        """Also returns the row of `scans` that each row of the stream came from."""
        scans, recordings = respelled(scans, site.aps), scans.rows.groupby(["recording", "device"], sort=False)
        recording, time_s = recordings.ngroup().to_numpy(), scans.rows["time"].to_numpy()
        reckoned = np.full((len(scans), 3), np.nan)
        for key in scans.motion.keys() & recordings.indices.keys() if scans.motion else ():
            rows = recordings.indices[key]
            reckoned[rows] = odometry(detect_steps(scans.motion[key]), time_s[rows])
        device, names = pd.factorize(scans.rows["device"])
        phone = np.array([site.phone_number(name) for name in names], int)[device]
        (values, asked), order = site.channels.measure(scans), np.argsort(recording, kind="stable")
        columns: list[Any] = [site.cleaner.clean(values), asked, site.radios.measure(scans), reckoned, time_s, phone]
        starts = np.diff(recording[order], prepend=-1) != 0
        return cls.assemble(site, starts, *(column[order] for column in columns)), order

    @classmethod
    def assemble(
        cls,
        site: Site,
        starts: Bools,
        values: Floats,
        asked: Bools,
        strengths: csr_array,
        reckoned: Floats,
        time_s: Floats,
        phone: Ints,
    ) -> Self:
        step_s, present = time_s - np.concatenate([time_s[:1], time_s[:-1]]), ~np.isnan(values)
        cut = starts | (step_s > site.timing.gap_s) | (step_s < 0)
        heard = present.any(axis=1) | (strengths.indptr[1:] > strengths.indptr[:-1])
        ranged = present[:, : len(site.channels.rtt)].any(axis=1)
        since = _count_since(np.array([cut, heard, ranged]).T).T
        age, recent = since[0], since[1:] <= np.minimum(since[0], site.timing.silent_scans - 1)
        # A scan with nothing heard at all was lost, which says nothing about distance.
        fresh = asked & heard[:, None]
        signals = values if fresh.all() else _held(values, fresh, np.minimum(age, site.timing.hold_scans))
        return cls(signals, fresh, strengths, reckoned, starts, age, time_s, phone, recent[0], recent[1], site)

    def __len__(self) -> int:
        return len(self.age)

    def __getitem__(self, rows: slice | Bools) -> Self:
        """Ages stay as they are, so windows near the start of a slice reach outside it."""
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)[:-1]})

    def where(self, keep: Bools) -> Self:
        """Leaves scans out. A stretch that loses some is cut there."""
        cut = ~np.roll(keep, 1)
        return replace(self[keep], first=(self.first | cut)[keep], age=_count_since(((self.age == 0) | cut)[keep]))

    @property
    def recording(self) -> Ints:
        """A number for each scan's recording."""
        return np.cumsum(self.first, dtype=np.intp)

    def without(self, lacking: Lacking) -> Self:
        """As another kind of phone would have measured it."""
        asked = self.fresh & ~((self.site.channels.modality == Modality.RTT) & (Lacking.RTT in lacking))
        reckoned = self.odometry + (np.nan if Lacking.MOTION in lacking else 0)
        values = np.where(asked, self.signals, np.nan)
        return self.assemble(self.site, self.first, values, asked, self.strengths, reckoned, self.time_s, self.phone)

    def window_rows(self, rows: Ints, length: int) -> Ints:
        """(rows, length): the scans up to each row, oldest first. A young stretch repeats its first scan."""
        return rows[:, None] - np.minimum(np.arange(length)[::-1], self.age[rows, None])

    def recent_median(self, rows: Ints, length: int) -> Floats:
        """(rows, channels): the median of what the last scans heard, for methods that take one vector."""
        length = min(length, int(self.age[rows].max(initial=0)) + 1)
        window = self.window_rows(rows, length)
        repeated = np.arange(length)[::-1] > self.age[rows, None]
        stale = self.time_s[rows, None] - self.time_s[window] > self.site.timing.median_span_s
        return quantile_heard(np.where((repeated | stale)[..., None], np.nan, self.signals[window]), 0.5)


def quantile_heard(windows: Floats, share: Floats | float) -> Floats:
    """The quantile along axis 1 that passes over NaN. Many times faster than `np.nanquantile` on short windows."""
    ordered = np.sort(windows, axis=1)
    rank = np.maximum(np.sum(~np.isnan(windows), axis=1, keepdims=True) - 1, 0) * share
    below, above = (np.take_along_axis(ordered, step(rank).astype(int), axis=1) for step in (np.floor, np.ceil))
    return (below + (above - below) * (rank % 1))[:, 0].astype(windows.dtype)


def _held(values: Floats, fresh: Bools, max_scans: Ints) -> Floats:
    """Each channel's latest fresh value, if that lies no more than the row's `max_scans` back."""
    unasked_for = _count_since(fresh)
    held = values[np.maximum(np.arange(len(values))[:, None] - unasked_for, 0), np.arange(values.shape[1])]
    return np.where(unasked_for <= max_scans[:, None], held, np.nan)


def _count_since(event: Bools) -> Ints:
    """Along axis 0, the number of rows since `event` last held, or since before the first row."""
    row = np.arange(len(event), dtype=np.int32).reshape(-1, *[1] * (event.ndim - 1))
    return row - np.maximum.accumulate(np.where(event, row, -1), axis=0)

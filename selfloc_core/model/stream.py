"""Scans as methods see them: a signal matrix, in stretches that no window may cross."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from selfloc_core.arrays import Bools, Floats, Ints
from selfloc_core.model.site import Site
from selfloc_core.scans.batch import Scans

GAP_S = 10.0  # a longer silence, or a clock that steps back, starts a new stretch
HOLD_SCANS = 32  # how long a value stands in while its AP is not asked again
MEDIAN_SPAN_S = 1.0  # older scans stay out of a median, since the phone may be moving
LOST_SCANS = 8  # after this many scans with nothing heard there is no fix


@dataclass(frozen=True, eq=False)
class Stream:
    signals: Floats  # (n, channels), NaN where not heard
    age: Ints  # how many scans of its stretch come before each scan
    time_s: Floats
    audible: Bools  # whether a scan, or one shortly before it, heard anything

    @classmethod
    def of(cls, scans: Scans, site: Site) -> tuple[Self, Ints]:
        """Also returns the row of `scans` that each row of the stream came from."""
        recording = scans.rows.groupby(["recording", "device"], sort=False).ngroup().to_numpy()
        order = np.argsort(recording, kind="stable")
        values, asked = site.channels.measure(scans)
        starts = np.diff(recording[order], prepend=-1) != 0
        time_s = scans.rows["time"].to_numpy()[order]
        return cls.assemble(site.cleaner.clean(values)[order], asked[order], time_s, starts), order

    @classmethod
    def assemble(cls, values: Floats, asked: Bools, time_s: Floats, starts: Bools) -> Self:
        step_s = np.diff(time_s, prepend=np.nan)
        age = _count_since(starts | (step_s > GAP_S) | (step_s < 0))
        heard = np.any(~np.isnan(values), axis=1)
        # A scan with nothing heard at all was lost, which says nothing about distance.
        unasked_for = _count_since(asked & heard[:, None])
        held = np.take_along_axis(values, np.maximum(np.arange(len(values))[:, None] - unasked_for, 0), axis=0)
        signals = np.where(unasked_for <= np.minimum(age, HOLD_SCANS)[:, None], held, np.nan)
        return cls(signals, age, time_s, _count_since(heard) <= np.minimum(age, LOST_SCANS - 1))

    def __len__(self) -> int:
        return len(self.age)

    def where(self, keep: Bools) -> Self:
        """Leaves scans out. A stretch that loses some is cut there."""
        starts = (self.age == 0) | ~np.roll(keep, 1)
        return type(self)(self.signals[keep], _count_since(starts[keep]), self.time_s[keep], self.audible[keep])

    def window_rows(self, rows: Ints, length: int) -> Ints:
        """(rows, length): the scans up to each row, oldest first. A young stretch repeats its first scan."""
        return rows[:, None] - np.minimum(np.arange(length)[::-1], self.age[rows, None])

    def recent_median(self, rows: Ints, length: int) -> Floats:
        """(rows, channels): the median of what the last scans heard, for methods that take one vector."""
        length = min(length, int(self.age[rows].max(initial=0)) + 1)
        window = self.window_rows(rows, length)
        repeated = np.arange(length)[::-1] > self.age[rows, None]
        stale = self.time_s[rows, None] - self.time_s[window] > MEDIAN_SPAN_S
        return median_heard(np.where((repeated | stale)[..., None], np.nan, self.signals[window]))


def median_heard(windows: Floats) -> Floats:
    """The median along axis 1 that passes over NaN. Many times faster than `np.nanmedian` on short windows."""
    ordered = np.sort(windows, axis=1)
    count = np.sum(~np.isnan(windows), axis=1, keepdims=True)
    below, above = (np.take_along_axis(ordered, middle, axis=1)[:, 0] for middle in ((count - 1) // 2, count // 2))
    return (below + above) / 2


def _count_since(event: Bools) -> Ints:
    """Along axis 0, the number of rows since `event` last held, or since before the first row."""
    row = np.arange(len(event), dtype=np.int32).reshape(-1, *[1] * (event.ndim - 1))
    return row - np.maximum.accumulate(np.where(event, row, -1), axis=0)

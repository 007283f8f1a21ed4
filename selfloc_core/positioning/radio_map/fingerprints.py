"""Summarizes the scans at each position. Most of a reading's error belongs to its position, not to its scan."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse, vstack

from selfloc_core.common.arrays import Bools, Floats, Ints
from selfloc_core.positioning.features.site import floor_of
from selfloc_core.positioning.features.stream import Stream, quantile_heard
from selfloc_core.scans.channels import Modality
from selfloc_core.scans.places import merge_positions

# A blocked path only adds range, so the short end of a position's ranges is nearest to the truth.
RANGE_QUANTILE = 0.1
MAX_FINGERPRINTS_PER_FLOOR = 2000  # a Gaussian process takes their square in memory, and their cube in time
_WIDENING = 1.5


@dataclass(frozen=True, eq=False)
class Observation:
    """Per channel: a summary of the values that were heard, and how many scans heard it and asked for it.

    With a leading axis, it holds many observations.
    """

    values: Floats
    heard: NDArray[Any]
    asked: NDArray[Any]
    strengths: csr_array  # of the radios

    @staticmethod
    def of(stream: Stream) -> "Observation":
        """A scan with no range at all says nothing of which APs would answer: its phone may not range."""
        heard, asked, ranges = (
            stream.fresh & ~np.isnan(stream.signals),
            stream.fresh.copy(),
            slice(len(stream.site.channels.rtt)),
        )
        asked[:, ranges] &= heard[:, ranges].any(axis=1, keepdims=True)
        return Observation(np.where(heard, stream.signals, np.nan), heard, asked, stream.strengths)

    @staticmethod
    def of_groups(stream: Stream, rows: Ints, group: Ints) -> "Observation":
        scans, group = Observation.of(stream)[rows], np.unique(group, return_inverse=True)[1]
        ranges, rssi = (pd.DataFrame(scans.values[:, stream.site.channels.columns(m)]).groupby(group) for m in Modality)
        summary = np.hstack([ranges.quantile(RANGE_QUANTILE), rssi.median()], dtype=np.float32)
        summing = csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group)))))
        strengths = summing @ (scans.strengths.sign() + 1j * scans.strengths)
        means = csr_array(
            (strengths.data.imag / strengths.data.real, strengths.indices, strengths.indptr), strengths.shape
        )
        return Observation(summary, summing @ scans.heard, summing @ scans.asked, means)

    def without(self, channels: Bools | bool) -> "Observation":
        """As if those channels had not been asked for."""
        kept = np.logical_not(channels)
        return Observation(np.where(kept, self.values, np.nan), self.heard * kept, self.asked * kept, self.strengths)

    def stacked(self) -> Floats:
        """(observations, 3, channels), as the filter takes them."""
        return np.array([self.values, self.heard, self.asked], np.float32).swapaxes(0, 1).copy()

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Bools | Ints | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Fingerprints(Observation):
    targets: Floats
    variance_m2: Floats  # of the position: zero if it was surveyed, more if it was estimated
    scan_bias: Floats  # the mean of its scans, less its value
    scan_variance: Floats

    @classmethod
    def at(cls, observed: Observation, targets: Floats, variance_m2: Floats | float = 0.0) -> Self:
        unknown = np.full(observed.values.shape, np.nan, np.float32)
        return cls(
            observed.values,
            observed.heard,
            observed.asked,
            observed.strengths,
            targets,
            np.zeros(len(targets)) + variance_m2,
            unknown,
            unknown,
        )

    @classmethod
    def surveyed(cls, stream: Stream, rows: Ints, targets: Floats) -> Self:
        """Groups the rows by their targets, more coarsely if there would be too many fingerprints."""
        widening = np.ones(targets.shape[1])
        while True:
            group, centres = merge_positions(targets / widening)
            if np.bincount(floor_of(centres)).max() <= MAX_FINGERPRINTS_PER_FLOOR:
                break
            widening[:2] *= _WIDENING
        summary = cls.at(Observation.of_groups(stream, rows, group), centres * widening)
        scans = pd.DataFrame(Observation.of(stream)[rows].values).groupby(group)
        low, middle, high = (scans.quantile(share).to_numpy() for share in (0.16, 0.5, 0.84))
        return replace(summary, scan_bias=middle - summary.values, scan_variance=((high - low) / 2) ** 2)

    def scan_noise(self) -> Floats:
        """(2, channels): the typical `scan_bias` and `scan_variance`."""
        return np.nan_to_num(quantile_heard(np.stack([self.scan_bias, self.scan_variance]), 0.5))

    @property
    def floor(self) -> Ints:
        return floor_of(self.targets)

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        joined: list[Any] = [vstack(pair, "csr") if issparse(pair[0]) else np.concatenate(pair) for pair in pairs]
        return type(self)(*joined)

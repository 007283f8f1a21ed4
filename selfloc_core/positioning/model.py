"""A trained model, and the one path from scans to fixes."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from selfloc_core.common.arrays import Ints
from selfloc_core.common.progress import Report, ignore
from selfloc_core.errors import InputError
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.features.estimates import Estimates
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.features.stream import KINDS_OF_PHONE, Lacking, Stream
from selfloc_core.positioning.held_out import HeldOut
from selfloc_core.positioning.methods.method import Method
from selfloc_core.positioning.methods.registry import Signals
from selfloc_core.scans.batch import Scans
from selfloc_core.tables.motion_table import with_motion
from selfloc_core.tables.scan_table import from_table

if TYPE_CHECKING:
    from selfloc_core.positioning.tracker import Tracker
    from selfloc_core.positioning.zone_index import ZoneIndex


class Status(StrEnum):
    OK = "ok"
    NO_SIGNAL = "no_signal"  # the last scans heard no AP that the model knows
    OFF_SITE = "off_site"  # their signals fit nowhere on the site


FixFields = tuple[float, float, float, str | None, str, str | None, float, float]
_COLUMNS: dict[str, Any] = {"x": float, "y": float, "radius": float, "floor": "str", "status": "str", "zone": "str"}
_COLUMNS |= {"latitude": float, "longitude": float}


@dataclass(frozen=True)
class Provenance:
    method: str
    seed: int
    signals: Signals
    data_sha256: str  # of every scan and label that the model saw
    simulated: bool
    measured: bool = True  # or else there were no labels, and its errors are predicted


@dataclass(frozen=True, eq=False)
class Model:
    site: Site
    method: Method[Any]
    provenance: Provenance
    validation: Mapping[Lacking, HeldOut]
    seen_recordings: Ints  # digests, so that evaluation can tell test data that was once training data
    replay: Scans | None  # for methods that can be updated
    atlas: Atlas = field(default_factory=Atlas)

    def locate(self, scans: pd.DataFrame, motion: pd.DataFrame | None = None, *, smooth: bool = False) -> pd.DataFrame:
        """From a scan table to its fixes, on the same index. With `smooth`, a fix may draw on later scans too."""
        if not isinstance(scans, pd.DataFrame):
            raise InputError(f"The scans are of type {type(scans).__name__}: give a scan table as a pandas DataFrame.")
        try:
            table = from_table(scans)
        except InputError as error:
            raise InputError(f"In the scan table, {error}") from None
        try:
            caution = self.site.check_shared(table.scans)
        except InputError as error:  # empty fixes are a true answer, so a program may go on
            caution = str(error)
        if caution:
            warnings.warn(caution, stacklevel=2)
        located = table.scans if motion is None else with_motion(table.scans, motion)
        return self.locate_scans(located, smooth=smooth).set_index(scans.index)

    def locate_scans(self, scans: Scans, report: Report = ignore, *, smooth: bool = False) -> pd.DataFrame:
        stream, order = Stream.of(scans, self.site)
        rows = np.arange(len(stream))
        estimates = self.method.smooth(stream, report) if smooth else self.method.locate(stream, rows, report)
        fixes = pd.DataFrame(self.fixes(stream, slice(None), estimates), order, list(_COLUMNS))
        return fixes.astype(_COLUMNS).sort_index().reset_index(drop=True)

    def fixes(self, stream: Stream, rows: slice, estimates: Estimates) -> Iterator[FixFields]:
        """Row by row, since for a live fix NumPy's overhead would outweigh the work."""
        xy_m, floors = self.site.positions(estimates.targets)
        zones = self._zone_index.names(floors, xy_m, estimates.spread_m) if self._zone_index else repeat(None)
        columns = (
            xy_m,
            floors,
            estimates.radius_m,
            stream.has_signal[rows],
            stream.has_ranges[rows],
            stream.odometry[rows, 2],
        )
        for (x, y), number, radius_m, has_signal, has_ranges, walked, zone in zip(
            *(column.tolist() for column in columns), zones, strict=False
        ):
            radius_m *= self._radius_scales[not has_ranges, math.isnan(walked)]
            if has_signal and math.isfinite(radius_m):
                floor = self.site.floors[number]
                yield x, y, radius_m, floor or None, Status.OK.value, zone, *self.atlas.degrees_at(floor, x, y)
            else:
                status = Status.OFF_SITE if has_signal else Status.NO_SIGNAL
                yield math.nan, math.nan, math.nan, None, status.value, None, math.nan, math.nan

    @property
    def held_out(self) -> HeldOut:
        """For phones like the survey's."""
        return self.validation[Lacking.NOTHING]

    def radius_scale(self, lacking: Lacking = Lacking.NOTHING) -> float:
        """Makes the method's radius hold 9 in 10 of the held-out positions."""
        held_out = self.validation.get(lacking & max(self.validation), self.held_out)
        return held_out.radius_scale(near_one=self.method.estimates_radius)

    @cached_property
    def _radius_scales(self) -> dict[tuple[bool, bool], float]:
        """By whether the phone lacks RTT, and motion."""
        return {
            (Lacking.RTT in kind, Lacking.MOTION in kind): float(self.radius_scale(kind)) for kind in KINDS_OF_PHONE
        }

    @cached_property
    def _zone_index(self) -> "ZoneIndex | None":
        if not self.atlas.zones:
            return None
        from selfloc_core.positioning.zone_index import ZoneIndex  # which loads numba

        return ZoneIndex([self.atlas.zones.get(floor, ()) for floor in self.site.floors])

    def tracker(self, device: str | None = None) -> "Tracker":
        """Tracks one phone, scan by scan."""
        from selfloc_core.positioning.tracker import Tracker

        return Tracker(self, device)

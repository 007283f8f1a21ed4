"""A trained model, and the one path from scans to fixes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from floorplans.area import nearest_inside
from selfloc_core.arrays import Floats, Ints
from selfloc_core.errors import InputError
from selfloc_core.methods.method import Method
from selfloc_core.model.site import Site
from selfloc_core.model.stream import Stream
from selfloc_core.scans.batch import Scans
from selfloc_core.tables.scan_table import from_table
from selfloc_core.training.progress import Report, ignore

if TYPE_CHECKING:
    from selfloc_core.model.tracker import Tracker


@dataclass(frozen=True)
class Provenance:
    method: str
    seed: int
    data_sha256: str  # of every scan and label that the model saw
    simulated: bool


@dataclass(frozen=True, eq=False)
class Model:
    site: Site
    method: Method[Any]
    provenance: Provenance
    radius_m: float
    seen_recordings: Ints  # digests, so that evaluation can tell test data that was once training data
    held_out: Floats  # from training: rows of place number, true x, y and floor, estimated x, y and floor

    def locate(self, scans: pd.DataFrame) -> pd.DataFrame:
        """From a scan table to its fixes: `x`, `y`, `radius` and `floor`, on the same index."""
        try:
            table = from_table(scans)
        except InputError as error:
            raise InputError(f"In the scan table, {error}") from None
        return self.locate_scans(table.scans).set_index(scans.index)

    def locate_scans(self, scans: Scans, report: Report = ignore) -> pd.DataFrame:
        stream, order = Stream.of(scans, self.site)
        rows = np.flatnonzero(stream.audible)
        xy_m, floor = place_on_site(self.site, self.method.estimate(stream, rows, report))
        floors = pd.array([name or None for name in self.site.floors], "str")[floor]
        fixes = pd.DataFrame({"x": xy_m[:, 0], "y": xy_m[:, 1], "radius": self.radius_m, "floor": floors}, order[rows])
        return fixes.reindex(range(len(scans)))

    def tracker(self, device: str | None = None) -> "Tracker":
        """Follows one phone, scan by scan."""
        from selfloc_core.model.tracker import Tracker

        return Tracker(self, device)


def place_on_site(site: Site, targets: Floats) -> tuple[Floats, Ints]:
    """From a method's estimates to positions in the survey's metres, on walkable ground, and floor numbers."""
    xy_m, floor = targets[:, :2].astype(np.float64), targets[:, 2:].argmax(axis=1)
    for number, outline in enumerate(site.outlines):
        if outline is not None:
            xy_m[floor == number] = nearest_inside(outline, xy_m[floor == number])
    return xy_m + site.origin_m, floor

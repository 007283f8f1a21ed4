"""A survey's labelled scans, looked up by the point where they were taken."""

from collections.abc import Iterator

import numpy as np

from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.recording import Target

REACH_M = 0.25  # about how exactly a surveyor stands on a point


class RecordedPoints:
    """Points are numbered from 0. `kind` names them in errors."""

    def __init__(self, scans: Scans, kind: str) -> None:
        places = scans.rows.groupby(["floor", "x", "y"])
        points = places.size().reset_index()
        self._scans, self._kind = scans, kind
        self._point_of_scan = places.ngroup().to_numpy()
        self._floors, self._xy_m = points["floor"].to_numpy(), points[["x", "y"]].to_numpy()

    def __len__(self) -> int:
        return len(self._xy_m)

    def scans_at(self, point: int) -> list[Scan]:
        return list(self._scans.where(self._point_of_scan == point))

    def under(self, target: Target) -> int:
        """The point whose scans may fairly carry the target's label."""
        distances_m = np.linalg.norm(self._xy_m - target.xy_m, axis=1)
        if target.floor:
            distances_m[~np.isin(self._floors, (target.floor, ""))] = np.inf
        if not distances_m.min() <= REACH_M:
            raise InputError(f"The replayed survey has no {self._kind} scans at that spot: pick a {self._kind} point.")
        return int(distances_m.argmin())

    def tour(self, point: int) -> Iterator[int]:
        """Goes on for ever to the nearest point not yet visited, floor by floor."""
        while True:
            visited = np.zeros(len(self), bool)
            for _ in range(len(self)):
                distances_m = np.linalg.norm(self._xy_m - self._xy_m[point], axis=1)
                point = int(np.lexsort((distances_m, self._floors != self._floors[point], visited))[0])
                visited[point] = True
                yield point

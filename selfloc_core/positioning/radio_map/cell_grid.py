"""Candidate positions: a lattice over the area where a phone can be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely
from scipy.spatial import KDTree

from floorplans.grid import Grid
from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.features.site import FLOORS_APART_M, Site, floor_of, floors_apart

HEADINGS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
FINEST_PITCH_M = 0.2
_FINEST_RSSI_PITCH_M, _FINEST_WALKED_PITCH_M = 0.5, 1.0
_MAX_CELLS = 20_000
_MAX_DRAFT_CELLS = 3000
_MAX_TABLE_ENTRIES = 3_000_000
_MIN_SPACING_M = 0.5
_REACH_IN_SPACINGS = 2
_WALKED_REACH_IN_SPACINGS, _WALKED_MIN_LOG_PRIOR = 13, -2.0
_MIN_REACH_M = 3.0
_MAX_CLEARANCE_M, _CLEARANCE_SD_M = 0.6, 0.25
MIN_LOG_PRIOR = -5.0
_BLOCK_CELLS = 4


@dataclass(frozen=True, eq=False)
class CellGrid:
    xy_m: Floats  # (cells, 2), floor by floor
    floor: Ints
    log_prior: Floats
    pitch_m: float

    @classmethod
    def under(cls, site: Site, surveyed: Floats, *, walked: bool = False, draft: bool = False) -> Self:
        """Covers each floor's area. With none, the `surveyed` targets show where people go.

        Wi-Fi scans that were `walked` are metres apart along lines, so their cells are coarser, and reach into the
        corridors that were missed. A `draft` has fewer cells, for a map that is made many times over.
        """
        floor = floor_of(surveyed)
        fingerprints = {int(number): KDTree(surveyed[floor == number, :2]) for number in np.unique(floor)}
        spacing_m = max(_MIN_SPACING_M, _typical_spacing_m(surveyed))
        reach_m = max(_MIN_REACH_M, (_WALKED_REACH_IN_SPACINGS if walked else _REACH_IN_SPACINGS) * spacing_m)
        areas = {
            number: site.areas[number]
            or shapely.union_all(shapely.buffer(shapely.points(near.data), reach_m, quad_segs=4))
            for number, near in fingerprints.items()
        }
        max_cells = min(_MAX_DRAFT_CELLS if draft else _MAX_CELLS, _MAX_TABLE_ENTRIES // max(len(site.channels), 1))
        finest_m = FINEST_PITCH_M if site.channels.rtt else _FINEST_WALKED_PITCH_M if walked else _FINEST_RSSI_PITCH_M
        grid = Grid(max(finest_m, float(shapely.area(list(areas.values())).sum() / max_cells) ** 0.5))
        parts = []
        for number, area in areas.items():
            parts_of_area = [area] if grid.can_cover(area) else shapely.get_parts(area)  # such as buildings far apart
            xy_m = np.vstack([grid.cells(part).xy_m for part in parts_of_area])
            if not len(xy_m):  # thinner than a cell
                xy_m = grid.cells(shapely.buffer(area, grid.pitch_m)).xy_m
            if site.areas[number]:
                away = _wall_closeness(area, xy_m, fingerprints[number].data)
            else:
                away = np.asarray(fingerprints[number].query(xy_m)[0]) / spacing_m
                away = np.minimum(away, (-2 * _WALKED_MIN_LOG_PRIOR) ** 0.5) if walked else away
            parts.append((xy_m, np.full(len(xy_m), number), np.maximum(-(away**2) / 2, MIN_LOG_PRIOR)))
        xy_m, floors, log_prior = map(np.concatenate, zip(*parts, strict=True))
        return cls(xy_m.astype(np.float32), floors, log_prior.astype(np.float32), grid.pitch_m)

    def __len__(self) -> int:
        return len(self.floor)

    def __getitem__(self, cells: Ints) -> Self:
        return type(self)(self.xy_m[cells], self.floor[cells], self.log_prior[cells], self.pitch_m)

    def targets(self, floors: int) -> Floats:
        return np.column_stack([self.xy_m, np.eye(floors, dtype=np.float32)[self.floor]])

    def nearest_to(self, targets: Floats) -> Ints:
        return np.asarray(self._tree.query(floors_apart(targets[:, :2], floor_of(targets)))[1])

    @cached_property
    def block(self) -> Ints:
        """For each cell, the number of its square of 4 × 4 cells."""
        squares = np.floor((self.xy_m / self.pitch_m + 0.5) / _BLOCK_CELLS)
        return np.unique(np.column_stack([self.floor, squares]), axis=0, return_inverse=True)[1]

    @cached_property
    def by_block(self) -> Ints:
        return np.argsort(self.block, kind="stable")

    def block_means(self, tables: Floats) -> Floats:
        """From (rows, cells) to (rows, blocks)."""
        sizes = np.bincount(self.block)
        return np.array([np.bincount(self.block, row) / sizes for row in tables], np.float32).reshape(-1, len(sizes))

    def coarsened(self) -> Self:
        """With a cell for each block."""
        x_m, y_m, floor, log_prior = self.block_means(np.vstack([self.xy_m.T, self.floor, self.log_prior]))
        return type(self)(np.column_stack([x_m, y_m]), floor.astype(np.intp), log_prior, _BLOCK_CELLS * self.pitch_m)

    def neighbours(self, areas: Sequence[shapely.Geometry | None]) -> Ints:
        """(headings, cells): the cell one step away, or -1 if there is none or a wall is in between."""
        there_m = self.xy_m + HEADINGS[:, None] * self.pitch_m
        miss_m, cells = self._tree.query(floors_apart(there_m.reshape(-1, 2), np.tile(self.floor, len(HEADINGS))))
        ahead = np.where(miss_m < self.pitch_m / 4, cells, -1).reshape(len(HEADINGS), -1)
        for number, area in enumerate(areas):
            if area is not None:
                shapely.prepare(area)
                heading, cell = np.nonzero((ahead >= 0) & (self.floor == number))
                steps = np.stack([self.xy_m[cell], self.xy_m[ahead[heading, cell]]], axis=1)
                blocked = ~shapely.covers(area, shapely.linestrings(steps))
                ahead[heading[blocked], cell[blocked]] = -1
        return ahead

    def neighbours_by_block(self, areas: Sequence[shapely.Geometry | None]) -> Ints:
        """The same, with the cells numbered block by block."""
        return self[self.by_block].neighbours(areas)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(floors_apart(self.xy_m, self.floor))


def _wall_closeness(area: shapely.Geometry, cells_m: Floats, surveyed_m: Floats) -> Floats:
    """How much closer to a wall each cell is than people get, in deviations. The surveyor shows how close that is."""
    walls = shapely.boundary(area)
    cell_m, surveyed_clearance_m = (shapely.distance(walls, shapely.points(xy_m)) for xy_m in (cells_m, surveyed_m))
    clearance_m = min(_MAX_CLEARANCE_M, float(np.quantile(surveyed_clearance_m, 0.1)))
    return np.maximum(clearance_m - cell_m, 0) / _CLEARANCE_SD_M


def _typical_spacing_m(surveyed: Floats) -> float:
    """To the second nearest fingerprint, since the nearest is often a repeat of the same point."""
    fingerprints = floors_apart(surveyed[:, :2], floor_of(surveyed))
    distances_m = np.asarray(KDTree(fingerprints).query(fingerprints, k=3)[0])[:, 1:]
    on_floor = np.where(distances_m < FLOORS_APART_M, distances_m, 0).max(axis=1)
    return float(np.median(on_floor))

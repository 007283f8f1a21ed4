"""Candidate positions: a lattice over the ground where a phone can be."""

import numpy as np
import shapely

from floorplans.grid import Grid
from selfloc_core.arrays import Floats
from selfloc_core.model.site import Site

_FINEST_PITCH_M = 0.2
_MOST_CELLS = 20_000
_MARGIN_M = 0.5


def candidate_targets(site: Site, surveyed: Floats) -> Floats:
    """(cells, target_size) over each floor's outline or, where it has none, around its `surveyed` targets."""
    floor = surveyed[:, 2:].argmax(axis=1)
    grounds = {
        number: outline or shapely.MultiPoint(surveyed[floor == number, :2]).convex_hull.buffer(_MARGIN_M)
        for number, outline in enumerate(site.outlines)
        if number in floor
    }
    grid = Grid(max(_FINEST_PITCH_M, (shapely.area(list(grounds.values())).sum() / _MOST_CELLS) ** 0.5))
    cells = []
    for number, ground in grounds.items():
        xy_m = np.vstack([grid.cells(ground).xy_m, shapely.get_coordinates(shapely.point_on_surface(ground))])
        cells.append(np.column_stack([xy_m, np.tile(np.eye(len(site.floors))[number], (len(xy_m), 1))]))
    return np.vstack(cells)

"""A radio map at two scales. A first look at whole blocks, all over the site, rules out nearly every cell."""

from typing import NamedTuple

import numpy as np

from selfloc_core.arrays import Floats, Ints
from selfloc_core.radio.mapping import RadioMap
from selfloc_core.scans.channels import Channels
from selfloc_core.tracking.compiling import inner
from selfloc_core.tracking.tables import Tables, tables_of


class Terrain(NamedTuple):
    """Its cells are numbered block by block."""

    cells: Tables
    blocks: Tables
    all_blocks: Ints
    block: Ints  # of each cell
    first_cell: Ints  # of each block, and then the number of cells
    cell_chances: Floats  # before any scan
    block_chances: Floats


def terrain_of(radio_map: RadioMap, channels: Channels) -> Terrain:
    ground = radio_map.ground
    order, sizes = ground.by_block, np.bincount(ground.block)
    chances = np.exp(ground.log_prior) / np.exp(ground.log_prior).sum()
    all_blocks = np.arange(len(sizes), dtype=np.uint32)
    return Terrain(
        tables_of(radio_map, channels, order),
        tables_of(radio_map.coarsened(), channels, all_blocks),
        all_blocks,
        ground.block[order].astype(np.uint32),
        np.r_[0, np.cumsum(sizes)],
        chances[order].astype(np.float32),
        np.bincount(ground.block, chances).astype(np.float32),
    )


@inner
def cells_of(terrain: Terrain, scores: Floats, least: float) -> Ints:
    """The cells of the blocks that score at least this much."""
    cells, count = np.empty(len(terrain.block), np.uint32), np.uint64(0)
    for block in range(len(scores)):
        if not scores[block] < least:
            for cell in range(terrain.first_cell[block], terrain.first_cell[block + 1]):
                cells[count] = cell
                count += np.uint64(1)
    return cells[:count]


@inner
def cells_around(terrain: Terrain, cells: Ints, reach_m: float) -> Ints:
    """The cells of a box that reaches this far beyond the given ones, on their floors."""
    xy_m, floor = terrain.cells.xy_m, terrain.cells.floor
    west = south = np.inf
    east = north = -np.inf
    for cell in cells:
        west, east = min(west, xy_m[0, cell] - reach_m), max(east, xy_m[0, cell] + reach_m)
        south, north = min(south, xy_m[1, cell] - reach_m), max(north, xy_m[1, cell] + reach_m)
    lowest, highest = floor[cells[0]], floor[cells[-1]]

    centres_m, margin_m = terrain.blocks.xy_m, terrain.blocks.pitch_m
    near = np.empty(len(terrain.all_blocks), np.float32)
    for block in range(len(near)):
        near[block] = (
            lowest <= terrain.blocks.floor[block] <= highest
            and west - margin_m <= centres_m[0, block] <= east + margin_m
            and south - margin_m <= centres_m[1, block] <= north + margin_m
        )
    for cell in cells:  # however coarsely far-off positions are rounded
        near[terrain.block[cell]] = 1
    boxed, count = cells_of(terrain, near, 1.0), np.uint64(0)
    for cell in boxed:
        boxed[count] = cell
        count += np.uint64(west <= xy_m[0, cell] <= east and south <= xy_m[1, cell] <= north)
    return boxed[:count]

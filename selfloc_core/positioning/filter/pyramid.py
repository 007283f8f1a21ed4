"""A radio map laid out for the filter, at two scales. Scoring whole blocks first rules out nearly every cell."""

from typing import NamedTuple

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.filter.compiling import inner
from selfloc_core.positioning.radio_map.mapping import RadioMap
from selfloc_core.positioning.radio_map.rssi_map import RssiMap, lattice
from selfloc_core.scans.channels import Channels


class LikelihoodTables(NamedTuple):
    """The last axis is the cells, unless it says otherwise."""

    range_count: int  # the first channels are ranges, and the rest RSSI
    mean: Floats
    variance: Floats
    scan_noise: Floats  # (2, channels), as in `RadioMap`
    log_odds_detected: Floats
    log_missed: Floats
    log_all_missed: Floats  # of detecting no channel at all
    corners: Ints  # (cells, 4): knots of the RSSI map
    corner_shares: Floats
    xy_m: Floats
    floor: Ints
    log_prior: Floats
    pitch_m: float


class RssiTables(NamedTuple):
    """An `RssiMap`, and the norm and position of each of its knots."""

    weight: Floats
    first_entry: Ints
    knot: Ints
    detection: Ints
    strength: Ints
    norm: Floats
    bias: Floats
    knot_features: Floats
    radio_features: Floats
    knot_xy: Floats  # (2, knots). These two are in spacings, so that large and small sites look alike
    peak_xy: Floats
    radio_xy_m: Floats
    rescorer: Floats
    floor_vote: Floats


class MapPyramid(NamedTuple):
    """Its cells are numbered block by block."""

    cells: LikelihoodTables
    blocks: LikelihoodTables
    outside: LikelihoodTables
    rssi: RssiTables
    all_blocks: Ints
    all_outside: Ints
    block: Ints  # of each cell
    first_cell: Ints  # of each block, and then the number of cells
    cell_prior: Floats  # before any scan
    block_prior: Floats
    outside_prior: Floats


def pyramid_of(radio_map: RadioMap, site: Site) -> MapPyramid:
    channels = site.channels
    grid, rssi, blocks, outside = (
        radio_map.grid,
        radio_map.rssi,
        radio_map.coarsened(),
        radio_map.surroundings(site),
    )
    order, sizes = grid.by_block, np.bincount(grid.block)
    all_blocks, all_outside = (np.arange(len(each.grid), dtype=np.uint32) for each in (blocks, outside))
    knots, corners, shares = lattice(grid, float(rssi.spacing_m))
    middles = grid.nearest_to(blocks.grid.targets(grid.floor.max() + 1))
    probabilities = np.exp(grid.log_prior) / np.exp(grid.log_prior).sum()
    return MapPyramid(
        _tables(radio_map, channels, order, corners[order], shares[order]),
        _tables(blocks, channels, all_blocks, corners[middles], shares[middles]),
        _tables(outside, channels, all_outside, corners[:0], shares[:0]),
        rssi_tables(rssi, knots),
        all_blocks,
        all_outside,
        grid.block[order].astype(np.uint32),
        np.r_[0, np.cumsum(sizes)],
        probabilities[order].astype(np.float32),
        np.bincount(grid.block, probabilities).astype(np.float32),
        np.full(len(all_outside), 1 / max(len(all_outside), 1), np.float32),
    )


def rssi_tables(rssi: RssiMap, knots_m: Floats) -> RssiTables:
    by_knot = rssi.norms(len(knots_m)), np.resize(rssi.bias, len(knots_m)), rssi.knot_features
    rest = rssi.radio_features, knots_m[:, :2].T / rssi.spacing_m, rssi.peak_xy_m / rssi.spacing_m, rssi.radio_xy_m
    return RssiTables(
        rssi.weight.astype(np.float32),
        rssi.first_entry.astype(np.int64),
        rssi.knot,
        np.array(rssi.detection),
        np.array(rssi.strength),
        *(np.array(table, np.float32, order="C") for table in (*by_knot, *rest, rssi.rescorer, rssi.floor_vote)),
    )


def _tables(radio_map: RadioMap, channels: Channels, cells: Ints, corners: Ints, shares: Floats) -> LikelihoodTables:
    """With the cells in the given order."""
    _, ap, per_ap = np.unique(channels.aps, return_inverse=True, return_counts=True)
    vote, detected, grid = 1 / per_ap[ap, None], radio_map.detection_probability, radio_map.grid
    log_detected, log_missed = vote * np.log(detected), vote * np.log(1 - detected)  # an AP's channels share one vote

    def laid_out(table: Floats) -> Floats:
        return table.astype(np.float32).take(cells, axis=-1)

    return LikelihoodTables(
        len(channels.rtt),
        laid_out(radio_map.mean),
        laid_out(radio_map.variance),
        np.array(radio_map.scan_noise, np.float32, order="C"),
        laid_out(log_detected - log_missed),
        laid_out(log_missed),
        laid_out(log_missed.sum(axis=0)),
        np.array(corners, np.uint32, order="C"),
        np.array(shares, np.float32, order="C"),
        laid_out(grid.xy_m.T),
        grid.floor[cells].astype(np.uint32),
        laid_out(grid.log_prior),
        float(grid.pitch_m),
    )


@inner
def cells_of(pyramid: MapPyramid, scores: Floats, threshold: float) -> Ints:
    """The cells of the blocks that score at least this much."""
    cells, count = np.empty(len(pyramid.block), np.uint32), np.uint64(0)
    for block in range(len(scores)):
        if not scores[block] < threshold:
            for cell in range(pyramid.first_cell[block], pyramid.first_cell[block + 1]):
                cells[count] = cell
                count += np.uint64(1)
    return cells[:count]


@inner
def cells_around(pyramid: MapPyramid, cells: Ints, reach_m: float) -> Ints:
    """The cells of a box that reaches this far beyond the given ones, on their floors."""
    xy_m, floor = pyramid.cells.xy_m, pyramid.cells.floor
    west = south = np.inf
    east = north = -np.inf
    for cell in cells:
        west, east = min(west, xy_m[0, cell] - reach_m), max(east, xy_m[0, cell] + reach_m)
        south, north = min(south, xy_m[1, cell] - reach_m), max(north, xy_m[1, cell] + reach_m)
    lowest, highest = floor[cells[0]], floor[cells[-1]]

    centres_m, margin_m = pyramid.blocks.xy_m, pyramid.blocks.pitch_m
    near = np.empty(len(pyramid.all_blocks), np.float32)
    for block in range(len(near)):
        near[block] = (
            lowest <= pyramid.blocks.floor[block] <= highest
            and west - margin_m <= centres_m[0, block] <= east + margin_m
            and south - margin_m <= centres_m[1, block] <= north + margin_m
        )
    for cell in cells:  # however coarsely far-off positions are rounded
        near[pyramid.block[cell]] = 1
    boxed, count = cells_of(pyramid, near, 1.0), np.uint64(0)
    for cell in boxed:
        boxed[count] = cell
        count += np.uint64(west <= xy_m[0, cell] <= east and south <= xy_m[1, cell] <= north)
    return boxed[:count]

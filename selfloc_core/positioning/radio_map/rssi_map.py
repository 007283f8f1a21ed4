"""Where each radio is heard, and how strongly: kriged from the Wi-Fi scans onto a lattice, and kept sparse.

A radio costs memory only where it is heard, so a site may have thousands.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, diags_array, vstack
from scipy.sparse.linalg import lsqr
from scipy.spatial import KDTree

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.positioning.features.site import floor_of, floors_apart
from selfloc_core.positioning.radio_map.cell_grid import CellGrid
from selfloc_core.positioning.radio_map.radio_positions import fit_positions, peaks

# The kernel's length, over the root of the distance between scans that look alike. Walks leave wider gaps than points.
_WALKED_LENGTH_PER_ROOT_M, _LENGTH_PER_ROOT_M = 4.0, 3.0
_SQUARES_PER_LENGTH, _KNOTS_PER_LENGTH = 7, 4
_NEIGHBOURS, _NUGGET = 32, 0.1
_RARITY_POWER = 0.25
_MIN_DETECTION = 0.05
_FLOOR_RIDGE = 0.6
_GAP_PENALTY, _BEYOND_PENALTY = 1.0, 4.0  # per kernel length from the nearest scan: for the first, and beyond it
_DENSITY_DECAY, _MIN_DENSITY = 2.0, 0.3
_FAR_LENGTHS = 4
_KNOTS_AT_ONCE = 2000
_SAMPLED_SCANS, _LOOK_ALIKES = 200, 10
RESCORER_FILE = Path(__file__).with_name("rescorer.csv")
WALKED_SHRINKAGE, _SHRINKAGE = 0.9, 0.6  # of its correction, since a site differs from those that it learned from
KNOT_FEATURES, RADIO_FEATURES = 4, 4
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


@dataclass(frozen=True, eq=False)
class RssiMap:
    """The entries are radio by radio, as in a compressed sparse matrix. Knots are the corners of a lattice."""

    spacing_m: Floats  # a scalar: between knots
    weight: Floats  # (radios,): one that is heard in few places says more
    floor_vote: Floats  # (radios, floors): times a weighted scan of unit length, near 1 for its floor and 0 for others
    peak_xy_m: Floats  # (radios, 2): where each was strongest, on any floor
    radio_xy_m: Floats  # (floors, radios, 2): where each seems to be from each floor
    bias: Floats  # (knots,): added to each one's score
    radio_features: Floats  # (radios, features), for the rescorer
    knot_features: Floats  # likewise
    rescorer: Floats  # the weights of the network in `filter/rescoring.py`; with no rows, there is none
    first_entry: Ints  # of each radio, and then the number of entries
    knot: Ints
    detection: np.ndarray  # uint8, in 255ths
    strength: np.ndarray  # uint8, in half decibels, when it is heard

    @classmethod
    def empty(cls, radios: int, floors: int) -> Self:
        nothing = np.zeros(0, np.uint8)
        return cls(
            np.array(1e3),
            np.ones(radios, np.float32),
            np.zeros((radios, floors), np.float32),
            np.zeros((radios, 2), np.float32),
            np.full((floors, radios, 2), np.nan, np.float32),
            np.zeros(0, np.float32),
            np.zeros((radios, RADIO_FEATURES), np.float32),
            np.zeros((0, KNOT_FEATURES), np.float32),
            np.zeros((0, 0), np.float32),
            np.zeros(radios + 1, np.int64),
            np.zeros(0, np.uint32),
            nothing,
            nothing,
        )

    @classmethod
    def fit(cls, strengths: csr_array, targets: Floats, recording: Ints, grid: CellGrid, *, walked: bool) -> Self:
        scanned = np.diff(strengths.indptr) > 0
        if not scanned.any():
            return cls.empty(strengths.shape[1], targets.shape[1] - 2)
        strengths, where = strengths[scanned], floors_apart(targets[scanned, :2], floor_of(targets[scanned]))
        look_alike_m = max(_look_alike_distance_m(strengths, where, recording[scanned]), 1)
        length_m = (_WALKED_LENGTH_PER_ROOT_M if walked else _LENGTH_PER_ROOT_M) * look_alike_m**0.5

        square = np.unique(where // (length_m / _SQUARES_PER_LENGTH), axis=0, return_inverse=True)[1]
        averaging = csr_array((1 / np.bincount(square)[square], (square, np.arange(len(square))))).astype(np.float32)
        # Detection and strength have the same pattern of entries, so as one complex matrix they share each product.
        observed, squares = averaging @ (strengths.sign() + 1j * strengths), KDTree(averaging @ where / length_m)
        spacing_m = max(length_m / _KNOTS_PER_LENGTH, grid.pitch_m)
        knots, parts = lattice(grid, spacing_m)[0] / length_m, []
        distances, nearest = map(np.asarray, squares.query(knots, range(1, min(_NEIGHBOURS, squares.n) + 1)))
        for start in range(0, len(knots), _KNOTS_AT_ONCE):
            some = slice(start, start + _KNOTS_AT_ONCE)
            part = _kriging_weights(squares, knots[some], distances[some], nearest[some]) @ observed
            part.data[part.data.real < _MIN_DETECTION] = 0
            part.eliminate_zeros()
            parts.append(part.copy())
        away = distances.astype(np.float32)
        within, beyond = np.minimum(away[:, 0], 1), np.maximum(away[:, 0] - 1, 0)
        entries = csc_array(vstack(parts))
        detection = np.minimum(entries.data.real, 1)
        strength = np.clip((entries.data.imag + 0.2) / (detection + 0.02), 5, 100)
        weight = ((observed.real.mean(axis=0) + 0.02) ** -_RARITY_POWER).astype(np.float32)
        squares_m, on_floor = squares.data[:, :2] * length_m, averaging @ targets[scanned, 2:]
        peaks_m, spread_m = peaks(observed.imag, squares_m)
        return cls(
            np.array(spacing_m),
            weight,
            _floor_votes(observed.imag @ diags_array(weight), on_floor * walked),
            peaks_m.astype(np.float32),
            np.array([fit_positions(observed[on].imag, squares_m[on]) for on in on_floor.T > 0], np.float32),
            -_GAP_PENALTY * within * (not walked) - _BEYOND_PENALTY * beyond,
            _radio_features(observed.imag, weight, spread_m / length_m),
            _knot_features(away, walked=walked),
            _rescorer(walked=walked),
            entries.indptr.astype(np.int64),
            entries.indices.astype(np.uint32),
            np.rint(255 * detection).astype(np.uint8),
            np.rint(2 * strength).astype(np.uint8),
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Knots are stored as the steps between them, compressed, since nearly all are 1."""
        steps = np.diff(self.knot, prepend=np.uint32(0))
        return vars(self) | {"knot": np.frombuffer(zlib.compress(steps.tobytes(), level=1), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        steps = zlib.decompressobj().decompress(arrays["knot"].tobytes(), 4 * arrays["detection"].size + 1)
        return replace(cls(**arrays), knot=np.cumsum(np.frombuffer(steps, np.uint32), dtype=np.uint32))

    def expected(self, grid: CellGrid, cells: Ints) -> tuple[Floats, Floats]:
        """(cells, radios): the probability of detection and the strength, at the knot nearest to each cell."""
        knots, corners, shares = lattice(grid, float(self.spacing_m))
        nearest, shape = corners[cells, shares[cells].argmax(axis=1)], (len(knots), len(self.weight))
        detection, strength = (
            csc_array((values, self.knot, self.first_entry), shape)[nearest].toarray()
            for values in (self.detection, self.strength)
        )
        return detection / np.float32(255), strength / np.float32(2)

    def norms(self, knots: int) -> Floats:
        """For each knot, the length of the weighted scan that is expected there."""
        weights = np.repeat(self.weight, np.diff(self.first_entry))
        return np.sqrt(np.bincount(self.knot, (self.detection * (weights / 510) * self.strength) ** 2, knots) + 1)


@cache
def trained_rescorer() -> Floats:
    return np.loadtxt(RESCORER_FILE, np.float32, delimiter=",")


def lattice(grid: CellGrid, spacing_m: float) -> tuple[Floats, Ints, Floats]:
    """The knots around the cells, with floors far apart; and (cells, 4) of each cell's knots and bilinear weights."""
    square, inside = np.divmod(grid.xy_m.astype(np.float64) / spacing_m, 1)
    corners = (square[:, None] + _CORNERS).reshape(-1, 2).astype(np.int64)
    floors = np.repeat(grid.floor, len(_CORNERS))
    indices = np.column_stack([floors, corners - corners.min(axis=0)]).T
    _, first, knot = np.unique(np.ravel_multi_index(indices, indices.max(axis=1) + 1), True, True)
    weights = np.where(_CORNERS, inside[:, None], 1 - inside[:, None]).prod(axis=2)
    return floors_apart(corners[first] * spacing_m, floors[first]), knot.reshape(-1, len(_CORNERS)), weights


def _rescorer(*, walked: bool) -> Floats:
    weights = trained_rescorer().copy()
    weights[:, -1] *= WALKED_SHRINKAGE if walked else _SHRINKAGE
    return weights


def _unit_length(strengths: csr_array) -> csr_array:
    return diags_array(1 / np.sqrt(strengths.power(2).sum(axis=1) + 1)) @ strengths


def _floor_votes(strengths: csr_array, on_floor: Floats) -> Floats:
    """By ridge regression. Where walks missed a corridor, the map alone takes it for the one above or below."""
    unit = _unit_length(strengths)
    return np.array([lsqr(unit, column, _FLOOR_RIDGE, iter_lim=30)[0] for column in on_floor.T], np.float32).T


def _radio_features(strengths: csr_array, weight: Floats, spread: Floats) -> Floats:
    """The last is constant, and gives each hidden unit its bias."""
    features = np.log(weight), strengths.max(axis=0).toarray(), np.log(spread + 0.15), np.ones(len(weight))
    return np.column_stack(features).astype(np.float32)


def _knot_features(away: Floats, *, walked: bool) -> Floats:
    """From (knots, neighbours) distances to the surveyed squares, in lengths."""
    nearest = np.minimum(away[:, 0], _FAR_LENGTHS)
    sparseness = -np.log(np.exp(-_DENSITY_DECAY * away).sum(axis=1) + _MIN_DENSITY)
    return np.column_stack([nearest, np.log(nearest + 0.15), sparseness, np.full(len(away), walked, np.float32)])


def _look_alike_distance_m(strengths: csr_array, where: Floats, recording: Ints) -> float:
    """The typical distance from a scan to the most similar scans of other recordings, or of its own if it is alone."""
    unit = _unit_length(strengths)
    sampled, distances_m = np.unique(np.linspace(0, len(where) - 1, _SAMPLED_SCANS).astype(int)), []
    for row, cosines in zip(sampled, (unit @ unit[sampled].T).T.toarray(), strict=True):
        away_m = np.hypot(*(where[:, :2] - where[row, :2]).T)
        others = np.flatnonzero((away_m > 0) & ((recording != recording[row]) | (recording[0] == recording[-1])))
        if len(others) > _LOOK_ALIKES:
            distances_m.append(away_m[others[np.argpartition(-cosines[others], _LOOK_ALIKES)[:_LOOK_ALIKES]]].mean())
    return float(np.median(distances_m)) if distances_m else 0.0


def _kriging_weights(known: KDTree, knots: Floats, distances: Floats, nearest: Ints) -> csr_array:
    """(knots, known), from a Matérn 3/2 kernel on the nearest few, scaled to sum to one. Distances are in lengths."""
    count = nearest.shape[1]
    offsets = np.moveaxis(known.data[nearest] - knots[:, None], 2, 0).astype(np.float32)
    between = np.sqrt(sum((axis[:, None] - axis[:, :, None]) ** 2 for axis in offsets))
    covariance = (1 + between) * np.exp(-between) + _NUGGET * np.eye(count)
    weights = np.linalg.solve(covariance, ((1 + distances) * np.exp(-distances))[..., None])[..., 0]
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 0.1)
    starts = np.arange(len(knots) + 1) * count
    return csr_array((weights.ravel().astype(np.float32), nearest.ravel(), starts), (len(knots), known.n))

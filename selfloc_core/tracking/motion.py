"""How a belief about a phone spreads between scans: people stand, or walk on in a direction, never through walls."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.linalg import expm

from selfloc_core.arrays import Floats, Ints
from selfloc_core.radio.ground import HEADINGS, Ground
from selfloc_core.tracking.belief import TINY

_SPEEDS_M_PER_S = np.array([0.9, 1.25])  # strolling and striding
_MOST_MOVE_CHANCE = 0.9  # per step; below 1, so that speeds vary
_VEER_PER_S = 0.25  # to each neighbouring heading
_TURN_PER_S = 0.08  # to any heading and speed
_STOP_PER_S = 0.05
_START_PER_S = 0.2
_JUMP_PER_S = 1e-3  # lets the belief recover when it has followed the wrong trail


@dataclass(frozen=True, eq=False)
class Belief:
    """Where a phone is, and its gait: a speed and a heading, or standing. Only the likely cells are listed."""

    cells: Ints  # in order
    chances: Floats  # (gaits, cells)
    anywhere: float = 0.0  # the chance that it is wherever a phone may be at first


class Motion:
    def __init__(self, ground: Ground, outlines: list[shapely.Geometry | None]) -> None:
        self._ground, self._outlines = ground, outlines
        self._cells_per_s = np.outer(_SPEEDS_M_PER_S, 1 / np.hypot(*HEADINGS.T)).reshape(-1, 1) / ground.pitch_m
        self._rates = _gait_rates()
        walking = np.full(len(self._cells_per_s), _START_PER_S / len(self._cells_per_s))
        gaits, cells = np.array([*walking, _STOP_PER_S], np.float32), np.exp(ground.log_prior)
        self._first_gaits, self._first_cells = gaits / gaits.sum(), cells / cells.sum()
        self.start = Belief(np.zeros(0, np.intp), np.zeros((len(gaits), 0), np.float32), 1.0)

    def by_cell(self, belief: Belief) -> Floats:
        """The chance of every cell of the ground."""
        chances = belief.anywhere * self._first_cells + TINY
        chances[belief.cells] += belief.chances.sum(axis=0)
        return chances

    def narrowed(self, belief: Belief, cells: Ints, chances: Floats) -> Belief:
        """Gives some cells new chances, each keeping its mix of gaits."""
        gaits = np.outer(self._first_gaits, belief.anywhere * self._first_cells[cells] + TINY)
        gaits += _widened(belief.chances).take(self._places(belief.cells)[cells], axis=1)
        return Belief(cells, gaits * (chances / gaits.sum(axis=0)))

    def advance(self, belief: Belief, elapsed_s: float) -> Belief:
        steps = max(1, math.ceil(elapsed_s * self._cells_per_s.max() / _MOST_MOVE_CHANCE))
        change_of_gait = expm(self._rates * elapsed_s / steps).astype(np.float32)
        move_chance = (self._cells_per_s * elapsed_s / steps).astype(np.float32)
        cells = self._ground.around(belief.cells, (steps + 0.5) * self._ground.pitch_m)
        behind, open_behind, open_ahead = self._ways(cells)
        chances = _widened(belief.chances).take(self._places(belief.cells)[cells], axis=1)
        for _ in range(steps):
            chances = change_of_gait @ chances
            moving = chances[:-1] * move_chance
            by_speed = moving.reshape(len(_SPEEDS_M_PER_S), -1)
            # A walker who meets a wall stays put, and is left to turn.
            chances[:-1] += (by_speed.take(behind, axis=1) * open_behind - by_speed * open_ahead).reshape(moving.shape)
        return Belief(cells, chances, _JUMP_PER_S * elapsed_s)

    def _ways(self, cells: Ints) -> tuple[Ints, Floats, Floats]:
        """For each heading and listed cell: where a walker comes from, whether one can, and whether one can go on."""
        ahead = self._places(cells).take(self._ahead.take(cells, axis=1))
        behind = np.roll(ahead, len(HEADINGS) // 2, axis=0)
        flat_behind = np.maximum(behind, 0) + np.arange(len(HEADINGS))[:, None] * len(cells)
        return flat_behind.ravel(), (behind >= 0).astype(np.float32).ravel(), (ahead >= 0).astype(np.float32).ravel()

    def _places(self, cells: Ints) -> Ints:
        """Each cell's place in a list of some, or -1. Looking up -1, which is no cell, gives -1 too."""
        places = np.full(len(self._ground) + 1, -1)
        places[cells] = np.arange(len(cells))
        return places

    @cached_property
    def _ahead(self) -> Ints:
        return self._ground.neighbours(self._outlines)


def _widened(chances: Floats) -> Floats:
    """With a last column of zeros, for place -1."""
    return np.hstack([chances, np.zeros((len(chances), 1), np.float32)])


def _gait_rates() -> Floats:
    """(to, from), per second."""
    veering = np.roll(np.eye(len(HEADINGS)), 1, axis=0)
    walking = np.kron(np.eye(len(_SPEEDS_M_PER_S)), _VEER_PER_S * (veering + veering.T))
    rates = np.pad(walking + _TURN_PER_S / len(walking), (0, 1))
    rates[-1, :-1], rates[:-1, -1] = _STOP_PER_S, _START_PER_S / len(walking)
    return rates - np.diag(rates.sum(axis=0))

"""How a belief about a phone spreads between scans: people stand, or walk on in a direction, never through walls."""

import math
from functools import cached_property

import numpy as np
import shapely
from scipy.linalg import expm

from selfloc_core.arrays import Floats, Ints
from selfloc_core.radio.ground import HEADINGS, Ground

_SPEEDS_M_PER_S = np.array([0.9, 1.25])  # strolling and striding
_MOST_MOVE_CHANCE = 0.9  # per step; below 1, so that speeds vary
_VEER_PER_S = 0.25  # to each neighbouring heading
_TURN_PER_S = 0.08  # to any heading and speed
_STOP_PER_S = 0.05
_START_PER_S = 0.2
_JUMP_PER_S = 1e-3  # lets the belief recover when it has followed the wrong trail


class Motion:
    """A belief is (gaits, cells). A gait is a speed and a heading; the last one is standing."""

    def __init__(self, ground: Ground, outlines: list[shapely.Geometry | None]) -> None:
        self._ground, self._outlines = ground, outlines
        self._cells_per_s = np.outer(_SPEEDS_M_PER_S, 1 / np.hypot(*HEADINGS.T)).reshape(-1, 1) / ground.pitch_m
        self._rates = _gait_rates()
        walking = np.full(len(self._cells_per_s), _START_PER_S / len(self._cells_per_s))
        start = np.outer([*walking, _STOP_PER_S], np.exp(ground.log_prior))
        self.start = (start / start.sum()).astype(np.float32)

    def advance(self, belief: Floats, elapsed_s: float) -> Floats:
        steps = max(1, math.ceil(elapsed_s * self._cells_per_s.max() / _MOST_MOVE_CHANCE))
        change_of_gait = expm(self._rates * elapsed_s / steps).astype(np.float32)
        move_chance = (self._cells_per_s * elapsed_s / steps).astype(np.float32)
        behind, open_behind, open_ahead = self._ways
        for _ in range(steps):
            belief = change_of_gait @ belief
            moving = belief[:-1] * move_chance
            # A walker who meets a wall stays put, and is left to turn.
            belief[:-1] += moving.take(behind) * open_behind - moving * open_ahead
        return belief + np.float32(_JUMP_PER_S * elapsed_s) * self.start

    @cached_property
    def _ways(self) -> tuple[Ints, Floats, Floats]:
        """For each walking gait and cell: where a walker comes from, whether one can, and whether one can go on."""
        ahead = self._ground.neighbours(self._outlines)
        behind, ahead = (np.tile(cells, (len(_SPEEDS_M_PER_S), 1)) for cells in (np.roll(ahead, 4, axis=0), ahead))
        flat_behind = np.maximum(behind, 0) + np.arange(len(behind))[:, None] * len(self._ground)
        return flat_behind, (behind >= 0).astype(np.float32), (ahead >= 0).astype(np.float32)


def _gait_rates() -> Floats:
    """(to, from), per second."""
    veering = np.roll(np.eye(len(HEADINGS)), 1, axis=0)
    walking = np.kron(np.eye(len(_SPEEDS_M_PER_S)), _VEER_PER_S * (veering + veering.T))
    rates = np.pad(walking + _TURN_PER_S / len(walking), (0, 1))
    rates[-1, :-1], rates[:-1, -1] = _STOP_PER_S, _START_PER_S / len(walking)
    return rates - np.diag(rates.sum(axis=0))

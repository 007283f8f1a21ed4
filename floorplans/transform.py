"""Similarity transforms: translation, rotation, uniform scaling and mirroring."""

import cmath
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from floorplans.errors import PlanError
from floorplans.frame import Frame
from floorplans.grid import Grid


@dataclass(frozen=True)
class SimilarityTransform:
    """With positions as complex numbers, z goes to `factor` · z + `shift`. `mirrored` first negates y."""

    factor: complex = 1
    shift: complex = 0
    mirrored: bool = False

    @classmethod
    def about(cls, pivot: tuple[float, float], *, scale: float = 1, angle_deg: float = 0) -> Self:
        factor = cmath.rect(scale, math.radians(angle_deg))
        return cls(factor, complex(*pivot) * (1 - factor))

    @classmethod
    def matching(cls, source: ArrayLike, target: ArrayLike, *, scaling: bool = True, mirrored: bool = False) -> Self:
        """The least-squares fit from (n, 2) positions to as many others. One pair gives a shift."""
        start, end = _complex(source, mirrored), _complex(target)
        spread, reach = start - start.mean(), end - end.mean()
        factor = complex(np.vdot(spread, reach)) if len(start) > 1 else 1
        if factor == 0:
            raise PlanError("These points do not determine a rotation: match positions that are far apart.")
        factor /= float(np.vdot(spread, spread).real) if scaling and len(start) > 1 else abs(factor)
        return cls(factor, complex(end.mean() - factor * start.mean()), mirrored)

    @classmethod
    def between(cls, source: Frame, target: Frame) -> Self:
        """Keeps each position on its pixel of a picture that both frames place."""
        pixels = [(0, 0), (1024, 0)]
        return cls() if source == target else cls.matching(source.to_metres(pixels), target.to_metres(pixels))

    @property
    def scale(self) -> float:
        return abs(self.factor)

    @property
    def angle_deg(self) -> float:
        return math.degrees(cmath.phase(self.factor))

    @property
    def inverse(self) -> "SimilarityTransform":
        factor, shift = complex(1 / self.factor), complex(-self.shift / self.factor)
        return (
            SimilarityTransform(factor.conjugate(), shift.conjugate(), True)
            if self.mirrored
            else SimilarityTransform(factor, shift)
        )

    def points(self, xy: ArrayLike) -> NDArray[np.float64]:
        """(n, 2)"""
        moved = self.factor * _complex(xy, self.mirrored) + self.shift
        return np.column_stack([moved.real, moved.imag])

    def point(self, xy: tuple[float, float]) -> tuple[float, float]:
        [(x, y)] = self.points([xy]).tolist()
        return x, y

    def shape(self, shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, self.points)

    def frame(self, frame: Frame) -> Frame:
        assert not self.mirrored, "a frame cannot be mirrored"
        return Frame(frame.metres_per_pixel * self.scale, self.point(frame.top_left_m), self._turned(frame.angle_deg))

    def grid(self, grid: Grid) -> Grid:
        pitch_m = grid.pitch_m * self.scale
        return replace(
            grid, pitch_m=pitch_m, origin_m=self.point(grid.origin_m), angle_deg=self._turned(grid.angle_deg)
        )

    def misses(self, source: ArrayLike, target: ArrayLike) -> NDArray[np.float64]:
        """(n,) distances from where each of `source` goes to its `target`."""
        return np.abs(_complex(self.points(source)) - _complex(target))

    def _turned(self, angle_deg: float) -> float:
        return round(math.remainder(angle_deg + self.angle_deg, 360), 12)


def _complex(xy: ArrayLike, mirrored: bool = False) -> NDArray[np.complex128]:
    return np.asarray(xy, np.float64).reshape(-1, 2) @ np.array([1, -1j if mirrored else 1j])

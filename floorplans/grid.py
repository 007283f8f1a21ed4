"""The reference grid: the spots where a surveyor stands."""

import math
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import shapely
from numpy.typing import NDArray

from floorplans.errors import PlanError
from floorplans.frame import rotation

MOST_LATTICE_POINTS = 4_000_000


@dataclass(frozen=True)
class Cells:
    xy_m: NDArray[np.float64]  # (n, 2) centres, in reading order
    column_row: NDArray[np.intp]  # (n, 2), counted from the top left

    def __len__(self) -> int:
        return len(self.xy_m)

    @property
    def names(self) -> list[str]:
        """As in a spreadsheet: A1 is at the top left."""
        return [f"{_letters(column)}{row + 1}" for column, row in self.column_row.tolist()]


@dataclass(frozen=True)
class Grid:
    pitch_m: float = 1.0
    origin_m: tuple[float, float] = (0.0, 0.0)  # the centre of any one cell
    angle_deg: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.pitch_m < math.inf:
            raise PlanError(f"A grid cannot have a pitch of {self.pitch_m} m: give a positive number of metres.")

    def can_cover(self, area: shapely.Geometry) -> bool:
        left, bottom, right, top = self._steps_across(area)
        return (right - left + 1) * (top - bottom + 1) <= MOST_LATTICE_POINTS

    def cells(self, area: shapely.Geometry) -> Cells:
        """The cells whose centres are inside the area."""
        if not self.can_cover(area):
            raise PlanError(f"A {self.pitch_m:g} m grid is too fine for this area: check the scale, or widen it.")
        left, bottom, right, top = self._steps_across(area)
        rows, columns = np.indices((int(top - bottom) + 1, int(right - left) + 1)).reshape(2, -1)
        steps = np.column_stack([left + columns, top - rows])
        xy_m = steps * self.pitch_m @ rotation(self.angle_deg) + self.origin_m
        inside = shapely.contains_xy(area, xy_m[:, 0], xy_m[:, 1])
        return Cells(xy_m[inside], np.column_stack([columns, rows])[inside])

    def _steps_across(self, area: shapely.Geometry) -> tuple[float, float, float, float]:
        corners = (shapely.get_coordinates(area) - self.origin_m) @ rotation(-self.angle_deg) / self.pitch_m
        corners = corners.round(6)  # or turning a floor could shift its cells' names
        (left, bottom), (right, top) = np.ceil(corners.min(axis=0)), np.floor(corners.max(axis=0))
        return float(left), float(bottom), float(right), float(top)


def _letters(column: int) -> str:
    leading, last = divmod(column, len(ascii_uppercase))
    return (_letters(leading - 1) if leading else "") + ascii_uppercase[last]

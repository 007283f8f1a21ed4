"""How the surveyor goes about capturing, and the accuracy that is wanted. Both travel with the survey."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from selfloc_core.scans.batch import Role

ROUTINE, GOAL = "routine", "goal"  # as preferences
MOST_DWELL = 1000
MOST_SETTLE_S = 60
LEAST_GOAL_M, MOST_GOAL_M = 0.1, 50
_USUAL_SCANS_PER_S = 5


class Unit(StrEnum):
    SCANS = "scans"
    SECONDS = "seconds"


class Advance(StrEnum):
    """Where the cursor goes after a capture."""

    ROUTE = "route"
    NEAREST = "nearest"
    STAY = "stay"


@dataclass(frozen=True)
class Routine:
    role: Role = Role.TRAIN
    settle_s: Annotated[float, Meta(ge=0, le=MOST_SETTLE_S)] = 0.0  # between the click and the first scan
    dwell: Annotated[int, Meta(ge=1, le=MOST_DWELL)] = 20
    unit: Unit = Unit.SCANS  # of `dwell`
    advance: Advance = Advance.ROUTE
    sound: bool = True
    off_grid: bool = False
    own_cells: bool = False  # each phone stands on a cell of its own, and not on one rig
    staggered: bool = False

    @property
    def seconds_per_point(self) -> float:
        """Without the walk to it. A dwell in scans is reckoned at a usual rate."""
        return self.settle_s + self.dwell / (_USUAL_SCANS_PER_S if self.unit == Unit.SCANS else 1)


@dataclass(frozen=True)
class Goal:
    error_m: Annotated[float, Meta(ge=LEAST_GOAL_M, le=MOST_GOAL_M)] = 1.0  # the mean error that will do
    guided: bool = True
    trusted: frozenset[int] = frozenset()  # recordings whose label the surveyor stands by

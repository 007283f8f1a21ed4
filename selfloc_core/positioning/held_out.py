"""The fixes that validation gave, which a model keeps, and the radius that they call for."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.common.checks import check_indices, check_numbers
from selfloc_core.positioning.features.estimates import Estimates
from selfloc_core.positioning.features.site import Site, floor_of

_COVERAGE = 0.9
_PRIOR_PLACES = 8
_ENOUGH_PLACES, _MARGIN_POWER = 16, 0.4


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A fix for each of some scans, from a model that had not seen the scan's place. Positions are the survey's."""

    place: Ints
    true_xy_m: Floats
    true_floor: Ints
    xy_m: Floats
    floor: Ints
    radius_m: Floats  # the method's own, before calibration; infinite if it took the scan to be off the site
    errors_m: Floats  # horizontal, even where the fix is on another floor whose plan is shifted

    @classmethod
    def of(cls, site: Site, place: Ints, truth: Floats, estimates: Estimates) -> Self:
        true_floor, (xy_m, floor) = floor_of(truth), site.positions(estimates.targets)
        errors_m = np.hypot(*(xy_m - site.origin_of(floor) - truth[:, :2]).T)
        true_xy_m = truth[:, :2] + site.origin_of(true_floor)
        return cls(place, true_xy_m, true_floor, xy_m, floor, estimates.radius_m, errors_m)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def check(self, floors: int) -> None:
        """Raises ValueError if it cannot have come from `validate`."""
        check_indices(self.place, (None,), np.iinfo(np.int32).max)
        for floor, xy_m in ((self.true_floor, self.true_xy_m), (self.floor, self.xy_m)):
            check_indices(floor, self.place.shape, floors)
            check_numbers(xy_m, (len(self.place), 2))
        check_numbers(self.radius_m, self.place.shape, 1e-6, np.inf)
        check_numbers(self.errors_m, self.place.shape, 0)

    def radius_scale(self, *, near_one: bool) -> float:
        """What the method's radius must be multiplied by, to hold the true position 9 times in 10.

        With `near_one` and few held-out places, the scale is shrunk toward 1, and gets a margin for its own error.
        """
        places = len(np.unique(self.place))
        needed = (self.errors_m / self.radius_m)[np.isfinite(self.radius_m)]
        scale = float(np.quantile(needed, coverage_for(places))) if len(needed) else 1.0
        margin = max(1, _ENOUGH_PLACES / places) ** _MARGIN_POWER
        return margin * scale ** (places / (places + _PRIOR_PLACES)) if near_one else scale


def coverage_for(places: int) -> float:
    """The quantile of held-out errors to take as the radius. Scans at one place err together, so it rises if few."""
    return min(1, _COVERAGE * (1 + 0.5 / places))

"""What a survey knows of its floors that a model reports but does not learn, so that it changes without training."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from floorplans.errors import PlanError
from floorplans.georeference import Georeference
from floorplans.zones import Zones, zone_numbers, zones_from_json, zones_to_json


@dataclass(frozen=True)
class Atlas:
    zones: Mapping[str, Zones] = field(default_factory=dict)  # by floor, for those that have any
    georeferences: Mapping[str, Georeference] = field(default_factory=dict)  # likewise

    def to_json(self) -> dict[str, Any]:
        zones = {floor: zones_to_json(zones) for floor, zones in self.zones.items()}
        return {"zones": zones, "georeferences": dict(self.georeferences)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        zones = {floor: zones_from_json(text) for floor, text in stored.get("zones", {}).items() if text}
        try:
            return cls(zones, msgspec.convert(stored.get("georeferences", {}), dict[str, Georeference]))
        except PlanError as error:  # its advice is for whoever gave the points
            raise ValueError(error) from None

    def degrees_at(self, floor: str, x: float, y: float) -> tuple[float, float]:
        """The latitude and longitude. NaN if the floor has no georeference."""
        georeference = self.georeferences.get(floor)
        return georeference.degrees_at(x, y) if georeference else (math.nan, math.nan)

    def zones_at(self, floors: ArrayLike, xy_m: ArrayLike) -> NDArray[np.object_]:
        """For (n,) floors' names and (n, 2) exact positions, the name of each one's zone, or None."""
        floors, xy_m = np.asarray(floors, object), np.asarray(xy_m, np.float64)
        names = np.full(len(floors), None, object)
        for floor, zones in self.zones.items():
            here = (floors == floor) & np.isfinite(xy_m).all(axis=1)
            names[here] = np.array([*(zone.name for zone in zones), None], object)[zone_numbers(zones, xy_m[here])]
        return names

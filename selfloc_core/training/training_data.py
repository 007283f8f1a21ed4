"""Everything that training may see of a survey. Test recordings never get this far."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
import shapely
from shapely.affinity import translate

from selfloc_core.common.arrays import Bools, Floats
from selfloc_core.errors import InputError
from selfloc_core.positioning.features.cleaning import Cleaner
from selfloc_core.positioning.features.limits import check_extent, check_table_size
from selfloc_core.positioning.features.radios import Radios
from selfloc_core.positioning.features.site import MIN_PINS, PinnedAp, Site
from selfloc_core.positioning.methods.registry import Signals, method_entry
from selfloc_core.positioning.radio_map.floor_offsets import fit_floor_offsets
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.scans.places import place_numbers
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.survey import Pin, Survey
from selfloc_core.training.options import TrainingOptions
from selfloc_core.training.validation import MIN_PLACES

_MAX_MISS_M = 3.0
_MAX_ALIGNING_SCANS = 20_000
_MAX_DENSE_RSSI_CHANNELS = 32  # with more, only the APs that range get a Gaussian process of their own


@dataclass(frozen=True)
class TrainingData:
    scans: Scans
    areas: Mapping[str, shapely.Geometry] = field(default_factory=dict)  # by floor
    pins: Mapping[str, Pin] = field(default_factory=dict)
    simulated: bool = False

    def __post_init__(self) -> None:
        if (self.scans.rows["role"] == Role.TEST).any():
            raise ValueError("test recordings must not reach training")

    @classmethod
    def of(cls, survey: Survey) -> Self:
        areas = {floor.name: floor.area for floor in survey.floors() if floor.area is not None}
        return cls(load_scans(survey, (Role.TRAIN, Role.UNLABELLED)), areas, survey.pins(), survey.simulated)

    def require_labels(self) -> None:
        if not self.scans.labelled.any():
            raise InputError(
                "The survey has no labelled training scans: capture some points, import x and y, "
                f"or pin {MIN_PINS} APs that give ranges."
            )

    def floors_from_pins(self, options: TrainingOptions) -> list[str]:
        """Those with too few labels to learn from, but enough pinned APs that unlabelled scans have ranges to."""
        if not (self.pins and method_entry(options.method).maps and options.signals != Signals.RSSI):
            return []
        heard = Channels.heard_in(self.scans.where(~self.scans.labelled))
        pins = Counter(self.pins[ap].floor for ap in set(heard.aps[: len(heard.rtt)]) & self.pins.keys())
        places = pd.Series(place_numbers(self.scans))[self.scans.labelled].groupby(self.scans.rows["floor"]).nunique()
        return sorted(floor for floor, count in pins.items() if count >= MIN_PINS and places.get(floor, 0) < MIN_PLACES)

    def site(self, options: TrainingOptions) -> Site:
        if not (from_pins := self.floors_from_pins(options)):
            self.require_labels()
        labelled = self.scans.rows[self.scans.labelled]
        floors = tuple(sorted({*labelled["floor"], *from_pins} - {""})) or ("",)
        known_m = np.vstack([labelled[["x", "y"]], *(pin.xy_m for pin in self.pins.values() if pin.floor in from_pins)])
        check_extent(known_m, len(floors))
        channels, radios = self._channels(options, self.scans.labelled | bool(from_pins))
        cleaner = Cleaner.fit(channels.measure(self.scans)[0], len(channels.rtt))
        middles_m = known_m.mean(axis=0) + self._floor_offsets_m(floors, radios)
        origins_m = dict(zip(floors, middles_m.round(), strict=True))
        areas_wkt = [
            shapely.to_wkt(translate(area, *-origins_m[floor])) if (area := self._area(floor)) else None
            for floor in floors
        ]
        pins = {
            ap: PinnedAp(floors.index(pin.floor), _pair(pin.xy_m - origins_m[pin.floor]), pin.height_m)
            for ap, pin in sorted(self.pins.items())
            if pin.floor in floors
        }
        phones = tuple(sorted(set(labelled["device"]) - {""}))
        origins = tuple(map(_pair, origins_m.values()))
        return Site(channels, cleaner, origins, floors, tuple(areas_wkt), pins, phones, radios)

    def _floor_offsets_m(self, floors: tuple[str, ...], radios: Radios) -> Floats:
        floorless = self.scans.labelled & (self.scans.rows["floor"] == "")  # these need one frame for all floors
        if len(floors) < 2 or not radios or floorless.any():
            return np.zeros((len(floors), 2))
        scans = self.scans.where(self.scans.labelled).thinned(_MAX_ALIGNING_SCANS)
        floor = pd.Index(floors).get_indexer(pd.Index(scans.rows["floor"]))
        return fit_floor_offsets(radios.measure(scans), scans.xy_m, floor, len(floors))

    def _area(self, floor: str) -> shapely.Geometry | None:
        """Every fix is moved onto the area, so one that misses the points would spoil them all."""
        if not (area := self.areas.get(floor)):
            return None
        xy_m = self.scans.rows.loc[self.scans.labelled & (self.scans.rows["floor"] == floor), ["x", "y"]]
        if len(xy_m) and not shapely.dwithin(area, shapely.multipoints(xy_m.drop_duplicates().to_numpy()), _MAX_MISS_M):
            where = f" of floor {floor!r}" if floor else ""
            raise InputError(
                f"No labelled point is on or near the walkable area{where}: redraw it, or check the scale."
            )
        return area

    def _channels(self, options: TrainingOptions, placed: Bools) -> tuple[Channels, Radios]:
        """What the method is to use, of all that was heard by a scan that it can place."""
        entry, labelled = (
            method_entry(options.method),
            self.scans if placed.all() else self.scans.where(placed),
        )
        heard = Channels.heard_in(labelled)
        if entry.maps:
            # Geometry constrains a new AP's ranges. RSSI learned from estimated positions only repeats their error.
            heard = Channels(Channels.heard_in(self.scans).rtt, heard.rssi)
        chosen = (heard.modality == options.signals) | (options.signals == Signals.BOTH)
        channels = heard.where(chosen & (heard.modality != str(entry.ignores)))
        for needed in entry.needs:
            if needed not in channels.modality:
                lack = "the labelled scans have none" if options.signals in (needed, Signals.BOTH) else "it is left out"
                raise InputError(f"{options.method} needs {needed.upper()}, and {lack}: choose another method.")
        if not len(channels):
            wanted = "any access point" if options.signals == Signals.BOTH else f"any {options.signals.upper()}"
            raise InputError(f"No labelled scan heard {wanted}: there is nothing to learn from.")
        radios = Radios.heard_in(labelled) if entry.maps and channels.rssi else Radios()
        if radios and len(channels.rssi) > _MAX_DENSE_RSSI_CHANNELS:
            channels = channels.where(np.isin(channels.aps, channels.aps[: len(channels.rtt)]))
        check_table_size(len(self.scans), len(channels))
        return channels, radios


def _pair(xy: np.ndarray) -> tuple[float, float]:
    return float(xy[0]), float(xy[1])

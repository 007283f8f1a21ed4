"""What a model knows of its site before it learns anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Annotated

import numpy as np
import shapely
from msgspec import Meta

from floorplans.area import nearest_inside
from selfloc_core.common.arrays import Floats, Ints
from selfloc_core.common.checks import check_numbers, require
from selfloc_core.common.names import short_list
from selfloc_core.errors import InputError
from selfloc_core.positioning.features.cleaning import Cleaner
from selfloc_core.positioning.features.limits import MAX_CHANNELS, MAX_FLOORS
from selfloc_core.positioning.features.radios import Radios
from selfloc_core.scans.batch import Scans
from selfloc_core.scans.channels import Channels
from selfloc_core.scans.spelling import respelled

FLOORS_APART_M = 1e4
MIN_PINS = 3  # to train a floor with no labels
UNNAMED_PHONE, NEW_PHONE = -1, -2


@dataclass(frozen=True)
class PinnedAp:
    """In the model's frame."""

    floor: int
    xy_m: tuple[float, float]
    height_m: float | None


@dataclass(frozen=True)
class Timing:
    """How scans that follow one another are combined."""

    gap_s: Annotated[float, Meta(gt=0, le=60)] = 10.0  # a longer silence, or a step back in time, starts a new stretch
    hold_scans: Annotated[int, Meta(ge=0, le=128)] = 32  # for how long a value stands in while its AP is not asked
    median_span_s: Annotated[float, Meta(ge=0)] = 1.0  # older scans stay out of a median: the phone may be moving
    silent_scans: Annotated[int, Meta(ge=1, le=32)] = 8  # after this many with nothing heard, there is no fix


@dataclass(frozen=True)
class Site:
    """The model's frame has its origin in the middle of the survey, where float32 is precise enough.

    Floors lie above one another in it, even if their plans do not line up. So each has its own origin.
    Methods learn and estimate *targets*: rows of x, y, and then a weight for each floor.
    """

    channels: Channels
    cleaner: Cleaner
    origins_m: tuple[tuple[float, float], ...]  # on each floor's plan
    floors: tuple[str, ...]
    areas_wkt: tuple[str | None, ...]  # each floor's walkable area, in the model's frame
    pins: dict[str, PinnedAp]
    phones: tuple[str, ...]  # those that have a name
    radios: Radios = field(default_factory=Radios)  # for a method that keeps Wi-Fi scans sparse
    timing: Timing = Timing()

    @cached_property
    def aps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.channels.aps + self.radios.aps))

    @cached_property
    def areas(self) -> list[shapely.Geometry | None]:
        return [shapely.from_wkt(wkt) for wkt in self.areas_wkt]

    @property
    def target_size(self) -> int:
        return 2 + len(self.floors)

    def check(self) -> None:
        """Raises ValueError if it cannot have come from a survey."""
        require(len(self.channels) <= MAX_CHANNELS and 0 < len(self.floors) == len(self.areas_wkt) <= MAX_FLOORS)
        require(self.aps)
        for names in (self.channels.rtt, self.channels.rssi, self.radios.aps, self.floors, self.phones):
            require(len(set(names)) == len(names))
        check_numbers(self.cleaner.limits, (3, len(self.channels)))
        check_numbers(np.array(self.origins_m), (len(self.floors), 2))
        for area in self.areas:
            if area is not None:
                require(shapely.get_dimensions(area) == 2)
                check_numbers(shapely.get_coordinates(area), (None, 2))
        for pin in self.pins.values():
            require(0 <= pin.floor < len(self.floors))
            check_numbers(np.array([*pin.xy_m, pin.height_m or 0]), (3,))

    @cached_property
    def columns(self) -> Channels:
        """All that the model takes from a scan: its channels, and then the other BSSIDs of its radios."""
        return Channels(self.channels.rtt, tuple(dict.fromkeys(self.channels.rssi + self.radios.aps)))

    def check_shared(self, scans: Scans) -> str:
        return check_shared(self.columns, scans)

    def origin_of(self, floor: Ints | int) -> Floats:
        return np.array(self.origins_m)[floor]

    def phone_number(self, name: str | None) -> int:
        return phone_number(self.phones, name)

    def pin(self, rtt_channel: str, floor: int) -> PinnedAp | None:
        pin = self.pins.get(self.channels.aps[self.channels.rtt_column[rtt_channel]])
        return pin if pin and pin.floor == floor else None

    def targets(self, scans: Scans) -> Floats:
        """(n, target_size), NaN for unlabelled scans. An unknown floor weighs all floors alike."""
        on_floor = scans.rows["floor"].to_numpy()[:, None] == np.array(self.floors, object)
        weights = np.where(on_floor.any(axis=1, keepdims=True), on_floor, 1 / len(self.floors))
        return np.where(scans.labelled[:, None], self.targets_from(scans.xy_m, weights), np.nan)

    def targets_at(self, floor: str, xy_m: Floats) -> Floats:
        if floor not in self.floors:
            raise InputError(f"The model knows no floor {floor!r}: capture some points there, and train again.")
        return self.targets_from(xy_m, np.tile(np.array(self.floors) == floor, (len(xy_m), 1)))

    def targets_from(self, xy_m: Floats, floor_weights: Floats) -> Floats:
        """From (n, 2) positions on the floors' plans, and (n, floors) weights."""
        return np.column_stack([xy_m - floor_weights @ self.origins_m, floor_weights])

    def positions(self, targets: Floats) -> tuple[Floats, Ints]:
        """From estimated targets to positions in the survey's metres, inside the area, and floor numbers."""
        xy_m, floor = targets[:, :2].astype(np.float64), floor_of(targets)
        for number in set(floor.tolist()):
            if (area := self.areas[number]) is not None:
                here = floor == number
                xy_m[here] = nearest_inside(area, xy_m[here])
        return xy_m + self.origin_of(floor), floor


def check_shared(known: Channels, scans: Scans) -> str:
    """Returns a caution if the scans share few APs, and raises `InputError` if none."""
    heard = Channels.heard_in(respelled(scans, known.aps))
    usable = [name in known.rtt_column for name in heard.rtt] + [name in known.rssi_column for name in heard.rssi]
    ours, theirs, shared = set(known.aps), set(heard.aps), set(compress(heard.aps, usable))
    if 2 * len(shared) >= min(len(ours), len(theirs)):
        return ""
    if shared:
        return (
            f"The model knows only {len(shared):,} of the {len(theirs):,} APs in these scans, and has "
            f"{len(ours):,}: check that they are of its site, and that the APs have the same names."
        )
    if ours & theirs:
        raise InputError("The model uses no signal that these scans have of its APs: check which has RTT or RSSI.")
    raise InputError(
        f"The scans and the model share no AP. The scans have {short_list(sorted(theirs))}, and the model has "
        f"{short_list(sorted(ours))}: check the site, and the APs' names."
    )


def floor_of(targets: Floats) -> Ints:
    """The number of the floor that has most weight in each target."""
    return targets[:, 2:].argmax(axis=1)


def floors_apart(xy_m: Floats, floor: Ints) -> Floats:
    """(n, 3) positions, in which nothing is near anything on another floor."""
    return np.column_stack([xy_m, floor * FLOORS_APART_M])


def phone_number(phones: Sequence[str], name: str | None) -> int:
    """An index into the survey's phones, or else `NEW_PHONE` or `UNNAMED_PHONE`."""
    return phones.index(name) if name in phones else NEW_PHONE if name else UNNAMED_PHONE

"""The interface that every localization method implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from selfloc_core.arrays import Floats, Ints
from selfloc_core.model.site import Site
from selfloc_core.model.stream import Stream
from selfloc_core.training.dataset import Dataset
from selfloc_core.training.progress import Run

Count = Annotated[int, msgspec.Meta(ge=1, le=100_000)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Weight = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    window: Annotated[int, msgspec.Meta(ge=1, le=128)] = 8  # how many scans one fix may draw on


class SmoothedSettings(Settings, frozen=True):
    """For methods that take one signal vector: the median of the window."""

    span_s: Weight = 1.0  # older scans are left out of the median, since the phone may be moving


SettingsT = TypeVar("SettingsT", bound=Settings)


class Method(ABC, Generic[SettingsT]):
    settings_type: type[SettingsT]
    stored: ClassVar[tuple[str, ...]] = ()  # the array attributes that `fit` sets
    validation_rounds: ClassVar[int] = 1  # cheap methods can afford to hold out every place in turn
    batch_rows: ClassVar[int] = 1024

    def __init__(self, site: Site, settings: SettingsT) -> None:
        self.site = site
        self.settings = settings

    @abstractmethod
    def fit(self, data: Dataset, held_out: Dataset, run: Run) -> None:
        """Learns afresh from `data`. `held_out` has other places, and may only be used to choose and to stop."""

    def refit(self, everything: Dataset, run: Run) -> None:
        """Takes in the places that the last `fit` held out."""
        self.fit(everything, everything.where(np.zeros(len(everything), bool)), run)

    @abstractmethod
    def estimate_batch(self, stream: Stream, rows: Ints) -> Floats:
        """(rows, target_size), each from that scan and earlier scans of its stretch."""

    def estimate(self, stream: Stream, rows: Ints) -> Floats:
        batches = [rows[start : start + self.batch_rows] for start in range(0, len(rows), self.batch_rows)]
        return np.concatenate(
            [np.empty((0, self.site.target_size)), *(self.estimate_batch(stream, b) for b in batches)]
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in self.stored}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name in self.stored:
            setattr(self, name, arrays[name])

"""The default method: a small SelfLoc network that the radio map teaches, fused with that map."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfloc_core.arrays import Ints, nest, unnest
from selfloc_core.methods.radio_map import MapMethod, MapSettings
from selfloc_core.model.checks import check_numbers
from selfloc_core.model.site import Site
from selfloc_core.model.stream import Stream
from selfloc_core.networks.pupil import Pupil, PupilSettings
from selfloc_core.networks.scaling import WRONG_FLOOR_M
from selfloc_core.radio.ground import FINEST_PITCH_M
from selfloc_core.tracking.evidence import Hints
from selfloc_core.tracking.locator import Hinter
from selfloc_core.training.dataset import Dataset
from selfloc_core.training.progress import Run
from selfloc_core.training.validation import coverage_for


class GuidedSettings(MapSettings, frozen=True):
    network: PupilSettings = PupilSettings()


class GuidedSelfLoc(MapMethod[GuidedSettings]):
    settings_type = GuidedSettings
    stored = (*MapMethod.stored, "network_error_m", "network_radius_m")

    def __init__(self, site: Site, settings: GuidedSettings) -> None:
        super().__init__(site, settings)
        self.pupil = Pupil(site, settings.network)
        self._taught = False

    @property
    def reach(self) -> int:
        return self.pupil.reach

    def teach(self, data: Dataset, held_out: Dataset, run: Run) -> Hinter | None:
        """The network trains once. In later rounds of validation it has seen the held-out places, and keeps quiet."""
        self.pupil.study_under(self.locator)
        if not len(held_out):
            self.pupil.refit(data, run)
        elif not self._taught:
            self.pupil.fit(data, held_out, run)
            errors_m = self.pupil.errors_m(held_out)
            self.network_error_m = np.array(max(errors_m.mean(), self.locator.map.ground.pitch_m))
            self.network_radius_m = np.array(np.quantile(errors_m, coverage_for(len(np.unique(held_out.place)))))
            self._taught = True
        else:
            return None
        return self._hints

    def arrays(self) -> dict[str, NDArray[Any]]:
        return super().arrays() | nest("network", self.pupil.arrays())

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().restore(arrays)
        self.pupil.restore(unnest("network", arrays))
        self.hinter = self._hints

    def check_stored(self) -> None:
        super().check_stored()
        check_numbers(self.network_error_m, (), FINEST_PITCH_M / 2)
        check_numbers(self.network_radius_m, (), 0)

    def _hints(self, stream: Stream, rows: Ints) -> Hints:
        """As wide as the network's error on held-out places."""
        estimates = self.pupil.estimate(stream, rows)
        floor_miss_m = WRONG_FLOOR_M * (1 - estimates[:, 2:].clip(0, 1))
        return Hints(estimates[:, :2].copy(), floor_miss_m, 2 / float(self.network_error_m))

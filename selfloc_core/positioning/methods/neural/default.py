"""The default method: a small SelfLoc network that the radio map teaches, fused with that map."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfloc_core.common.arrays import nest, unnest
from selfloc_core.common.checks import check_numbers
from selfloc_core.common.progress import Run
from selfloc_core.positioning.features.dataset import Dataset
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.filter.network import Network
from selfloc_core.positioning.methods.neural.folding import folded
from selfloc_core.positioning.methods.neural.student import StudentNetwork, StudentSettings
from selfloc_core.positioning.methods.radio_map import MapMethod, MapSettings
from selfloc_core.positioning.radio_map.cell_grid import FINEST_PITCH_M


class DefaultSettings(MapSettings, frozen=True):
    network: StudentSettings = StudentSettings()


class DefaultMethod(MapMethod[DefaultSettings]):
    settings_type = DefaultSettings

    def __init__(self, site: Site, settings: DefaultSettings) -> None:
        super().__init__(site, settings)
        self.student = StudentNetwork(site, settings.network) if len(site.channels) else None
        self.network_error_m = np.array(np.nan)

    @property
    def history_scans(self) -> int:
        return max(super().history_scans, self.settings.network.window)

    @property
    def network_per_m(self) -> float:
        """Makes the network's likelihood as wide as its error on held-out places."""
        return 2 / float(self.network_error_m)

    def train_network(self, data: Dataset, held_out: Dataset, run: Run) -> Network | None:
        """The network trains once. In later rounds of validation it has seen the held-out places, so it is left out."""
        if self.student is None:
            return None
        self.student.set_teacher(self.filter)
        if not len(held_out):
            self.student.refit(data, run)
        elif np.isnan(self.network_error_m):
            self.student.fit(data, held_out, run)
            self.network_error_m = np.array(max(self.student.errors_m(held_out).mean(), self.filter.map.grid.pitch_m))
        else:
            return None
        return folded(self.student.network, self.network_per_m)

    def arrays(self) -> dict[str, NDArray[Any]]:
        if self.student is None:
            return super().arrays()
        return super().arrays() | {"network_error_m": self.network_error_m} | nest("network", self.student.arrays())

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().restore(arrays)
        if self.student is not None:
            self.student.restore(unnest("network", arrays))
            self.network_error_m = arrays["network_error_m"]
            check_numbers(self.network_error_m, (), FINEST_PITCH_M / 2)
            self.network = folded(self.student.network, self.network_per_m)

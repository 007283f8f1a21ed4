"""Virtual phones on a simulated site."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from android_bridge.virtual.phone import VirtualPhone, running, scan_period_s
from android_bridge.virtual.radio import Rounds
from selfloc_core.arrays import Floats
from selfloc_core.scans.readings import Scan
from selfloc_core.simulation.beacons import beacons_of
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.routes import WALKING_M_PER_S, Routes
from selfloc_core.simulation.scanner import HANDSETS, Handset, Scanner
from selfloc_core.simulation.site import Point, Site
from selfloc_core.survey.access_points import Beacon
from selfloc_core.survey.recording import Target


class SimulatedRadio:
    """Stands where a capture asks, and otherwise walks on from there."""

    simulated = True

    def __init__(self, site: Site, handset: Handset, step_m: float, rng: np.random.Generator) -> None:
        self._scanner = Scanner(site, handset, rng)
        self._beacons = beacons_of(site)
        self._last_m: Point | None = None  # where the surveyor last put it
        self._routes, self._step_m, self._rng = Routes(site), step_m, rng
        self._walk = self._routes.wander(self._routes.anywhere(rng), step_m, rng)

    def capture(self, target: Target) -> Rounds:
        if target.xy_m is None:
            together = np.random.default_rng(list(target.point.encode()))  # phones on one rig take the same turns
            self._walk = self._routes.wander(self._last_m or self._routes.anywhere(together), self._step_m, together)
            return self.roam()
        self._arrive(target.xy_m)
        return self._scanner.stand(target.xy_m)

    def along(self, xy_m: Floats) -> Sequence[Scan | None]:
        if not len(xy_m):
            return []
        self._arrive((xy_m[-1, 0], xy_m[-1, 1]))
        return self._scanner.scan(xy_m)

    def beacons(self) -> Sequence[Beacon]:
        return self._beacons

    def roam(self) -> Rounds:
        while True:
            yield from self._scanner.scan(np.array([next(self._walk)]))

    def _arrive(self, xy_m: Point) -> None:
        self._last_m, self._walk = xy_m, self._routes.wander(xy_m, self._step_m, self._rng)


@contextmanager
def demo_phones(endpoint: str, token: str, *, scans_per_s: float = 5.0, seed: int | None = None) -> Iterator[None]:
    """Runs the three phones that took the demo survey, in the demo office."""
    step_m = WALKING_M_PER_S * scan_period_s(scans_per_s)
    rngs = np.random.default_rng(seed).spawn(len(HANDSETS))
    phones = [
        VirtualPhone(handset.id, handset.name, SimulatedRadio(OFFICE, handset, step_m, rng))
        for handset, rng in zip(HANDSETS, rngs, strict=True)
    ]
    with running(phones, endpoint, token, scans_per_s):
        yield

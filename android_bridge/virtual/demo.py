"""Virtual phones on a simulated site."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from android_bridge.virtual.phone import VirtualPhone, run_phones, scan_period_s
from android_bridge.virtual.radio import Rounds, Walk, WalkSegment, timed
from floorplans.transform import SimilarityTransform
from selfloc_core.common.arrays import Floats
from selfloc_core.simulation.gait import Gait
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.own_site import Rehearsal
from selfloc_core.simulation.routes import WALKING_M_PER_S, Routes
from selfloc_core.simulation.scanner import PHONES, Scanner, SimulatedPhone
from selfloc_core.simulation.site import Point, SimulatedSite, beacons_of
from selfloc_core.survey.access_points import Beacon
from selfloc_core.survey.recording import Target
from selfloc_core.survey.survey import Survey, call_with_survey

_routes_of = lru_cache(maxsize=2)(Routes)


class SimulatedRadio:
    """Stands where a capture asks, and otherwise walks on from there.

    `into_site` gives the transform from the named floor's metres to the site's, as it is at the time.
    """

    simulated = True
    wifi_scans = True
    has_motion = True

    def __init__(
        self,
        site: SimulatedSite,
        phone: SimulatedPhone,
        step_m: float,
        rng: np.random.Generator,
        into_site: Callable[[str], SimilarityTransform] = lambda _: SimilarityTransform(),
    ) -> None:
        self._into_site, self._transform = into_site, SimilarityTransform()
        self._scanner, self._gait = Scanner(site, phone, rng), Gait()
        self._beacons = beacons_of(site)
        self._last_m: Point | None = None  # where the surveyor last put it
        self._site, self._step_m, self._rng = site, step_m, rng
        self._route = self._wander(None, rng)

    def capture(self, target: Target) -> Rounds:
        assert target.xy_m is not None
        self._arrive(xy_m := self._into_site(target.floor).point(target.xy_m))
        return self._scanner.stand(xy_m)

    def walk(self, target: Target | None) -> Walk:
        if target:
            self._transform = self._into_site(target.floor)
            together = np.random.default_rng(list(target.point.encode()))  # phones on one rig take the same turns
            self._route = self._wander(self._last_m, together)
        return lambda now_s: self._pass([now_s], np.array([next(self._route)]))

    def along(self, times_s: Floats, xy_m: Floats) -> WalkSegment:
        if not len(xy_m):
            return WalkSegment(())
        xy_m = self._transform.points(xy_m)
        self._arrive((xy_m[-1, 0], xy_m[-1, 1]))
        return self._pass(times_s.tolist(), xy_m)

    def beacons(self) -> Sequence[Beacon]:
        return self._beacons

    def _pass(self, times_s: list[float], xy_m: Floats) -> WalkSegment:
        samples = np.concatenate(list(map(self._gait.walk_to, xy_m.tolist(), times_s)))
        return WalkSegment(timed(self._scanner.scan(xy_m), times_s), samples)

    def _arrive(self, xy_m: Point) -> None:
        self._last_m, self._route = xy_m, self._wander(xy_m, self._rng)

    def _wander(self, start_m: Point | None, rng: np.random.Generator) -> Iterator[Point]:
        routes = _routes_of(self._site)  # only once the phone walks, and so on its own thread
        yield from routes.wander(start_m or routes.anywhere(rng), self._step_m, rng)


@contextmanager
def demo_phones(
    endpoint: str, token: str, *, survey_path: Path | None = None, scans_per_s: float = 5.0, seed: int | None = None
) -> Iterator[None]:
    """Runs three phones in the demo office, or on the floor that a survey rehearses. They go by its plan."""
    site = call_with_survey(survey_path, lambda survey: Rehearsal.of(survey).site(survey)) if survey_path else OFFICE
    into_site = partial(_into_site, survey_path)
    step_m = WALKING_M_PER_S * scan_period_s(scans_per_s)
    rngs = np.random.default_rng(seed).spawn(len(PHONES))
    phones = [
        VirtualPhone(phone.id, phone.name, SimulatedRadio(site, phone, step_m, rng, into_site))
        for phone, rng in zip(PHONES, rngs, strict=True)
    ]
    with run_phones(phones, endpoint, token, scans_per_s):
        yield


def _into_site(survey_path: Path | None, floor: str) -> SimilarityTransform:
    if survey_path is None:
        return SimilarityTransform()
    with Survey(survey_path) as survey:
        return Rehearsal.of(survey).into_site(survey.plan(floor))

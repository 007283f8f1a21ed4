"""Virtual phones that serve a recorded survey, as if they stood at its points and walked its walks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from android_bridge.virtual.phone import VirtualPhone, run_phones
from android_bridge.virtual.radio import Rounds, Walk, WalkSegment, walk_without_motion
from android_bridge.virtual.recorded_walks import WalkPlayer, split_walks
from selfloc_core.common.arrays import Floats
from selfloc_core.errors import InputError
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.scans.places import FINGERPRINT_M
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.access_points import Beacon
from selfloc_core.survey.recording import Target

_SCANS_PER_TOUR_POINT = 4


class RecordedPoints:
    """Points are numbered from 0. `kind` names them in errors."""

    def __init__(self, scans: Scans, kind: str) -> None:
        places = scans.rows.groupby(["floor", "x", "y"])
        points = places.size().reset_index()
        self._scans, self._kind = scans, kind
        self._point_of_scan = places.ngroup().to_numpy()
        self._floors, self._xy_m = points["floor"].to_numpy(), points[["x", "y"]].to_numpy()

    def __len__(self) -> int:
        return len(self._xy_m)

    @cached_property
    def walks(self) -> list[Scans]:
        return split_walks(self._scans)

    def scans_at(self, point: int) -> list[Scan]:
        return list(self._scans.where(self._point_of_scan == point))

    def under(self, target: Target) -> int:
        """The point whose scans may fairly carry the target's label."""
        distances_m = np.linalg.norm(self._xy_m - target.xy_m, axis=1)
        if target.floor:
            distances_m[~np.isin(self._floors, (target.floor, ""))] = np.inf
        if not distances_m.min() <= FINGERPRINT_M:
            raise InputError(
                f"The replayed survey has no {self._kind} scans at that position: pick a {self._kind} point."
            )
        return int(distances_m.argmin())

    def tour(self, point: int) -> Iterator[int]:
        """Endlessly visits the nearest point not yet visited, floor by floor."""
        while True:
            visited = np.zeros(len(self), bool)
            for _ in range(len(self)):
                distances_m = np.linalg.norm(self._xy_m - self._xy_m[point], axis=1)
                point = int(np.lexsort((distances_m, self._floors != self._floors[point], visited))[0])
                visited[point] = True
                yield point


@dataclass(frozen=True)
class ReplayRadio:
    training: RecordedPoints
    test: RecordedPoints
    everywhere: RecordedPoints
    head_start: float  # from 0 to 1: how far into a point's scans, and into the points or walks, this phone begins
    simulated: bool
    has_motion: bool
    wifi_scans: bool = False  # it has only what was recorded
    _served: Counter[tuple[RecordedPoints, int]] = field(default_factory=Counter)

    def capture(self, target: Target) -> Rounds:
        points = self._for(target)
        return self._stand(points, points.under(target))

    def walk(self, target: Target | None) -> Walk:
        """Between captures it prefers the test walks, on which a model's error is a fair one."""
        points = self._for(target) if target else self.test if self.test.walks else self.everywhere
        if not points.walks:
            return walk_without_motion(self._tour(points))
        return WalkPlayer(points.walks, int(self.head_start * len(points.walks)))

    def along(self, times_s: Floats, xy_m: Floats) -> WalkSegment:
        raise InputError("A replay has no scans between its points: capture the points instead.")

    def beacons(self) -> Sequence[Beacon]:
        return ()

    def _for(self, target: Target) -> RecordedPoints:
        return self.test if target.role == Role.TEST else self.training

    def _tour(self, points: RecordedPoints) -> Rounds:
        for point in points.tour(int(self.head_start * len(points))):
            yield from islice(self._stand(points, point), _SCANS_PER_TOUR_POINT)

    def _stand(self, points: RecordedPoints, point: int) -> Rounds:
        """Resumes where the last visit ended, and starts over when the point's scans run out."""
        scans = points.scans_at(point)
        while True:
            index = round(self.head_start * len(scans)) + self._served[points, point]
            self._served[points, point] += 1
            yield scans[index % len(scans)]


def replay_radios(scans: Scans, count: int, *, simulated: bool = False) -> list[ReplayRadio]:
    """Training and test scans stand in for each other only where the survey has just one of the two."""
    labelled = scans.where(scans.labelled)
    if not len(labelled):
        raise InputError("There are no scans with a position to replay: give a survey that has labelled points.")
    if count < 1:
        raise InputError(f"A replay cannot have {count} phones: ask for one or more.")
    training = test = everywhere = RecordedPoints(labelled, "recorded")
    is_test = labelled.rows["role"] == Role.TEST
    if is_test.any() and not is_test.all():
        training = RecordedPoints(labelled.where(~is_test), "training")
        test = RecordedPoints(labelled.where(is_test), "test")
    has_motion = bool(labelled.motion and everywhere.walks)
    return [ReplayRadio(training, test, everywhere, number / count, simulated, has_motion) for number in range(count)]


@contextmanager
def replay_phones(
    scans: Scans, endpoint: str, token: str, *, count: int = 3, scans_per_s: float = 5.0, simulated: bool = False
) -> Iterator[None]:
    """Runs phones that replay `scans`. Set `simulated` if those come from a simulated survey."""
    radios = replay_radios(scans, count, simulated=simulated)
    phones = [VirtualPhone(f"replay-{number}", f"Replay {number}", radio) for number, radio in enumerate(radios, 1)]
    with run_phones(phones, endpoint, token, scans_per_s):
        yield

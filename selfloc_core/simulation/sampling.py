"""Labelled scans straight from a simulated site, with no survey and no phones."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from selfloc_core.common.arrays import Floats
from selfloc_core.scans.batch import Role, Scans
from selfloc_core.simulation.routes import WALKING_M_PER_S, Routes
from selfloc_core.simulation.scanner import PHONES, Scanner, SimulatedPhone
from selfloc_core.simulation.site import SimulatedSite

SCAN_PERIOD_S = 0.2


def simulate_stops(
    site: SimulatedSite,
    xy_m: ArrayLike,
    scans: int = 10,
    *,
    phones: Sequence[SimulatedPhone] = PHONES,
    role: Role = Role.TRAIN,
    seed: int = 0,
) -> Scans:
    """A recording of exactly `scans` scans by each phone, at each of (n, 2) positions."""
    rng = np.random.default_rng(seed)
    scanners = {phone.name: Scanner(site, phone, rng) for phone in phones}
    taken = [
        (scan, f"{role} {number} {device}", device, index * SCAN_PERIOD_S, x, y)
        for number, (x, y) in enumerate(np.asarray(xy_m, np.float64).tolist(), 1)
        for device, scanner in scanners.items()
        for index, scan in enumerate(islice(filter(None, scanner.stand((x, y))), scans))
    ]
    found, recording, device, time_s, x, y = zip(*taken, strict=True)
    return Scans.of(found, recording=recording, device=device, role=role.value, time=time_s, x=x, y=y)


def simulate_walk(
    site: SimulatedSite, seconds: float, *, phone: SimulatedPhone = PHONES[0], role: Role = Role.TEST, seed: int = 0
) -> Scans:
    """One recording of a walk about the site, with each scan's true position. Lost scans leave gaps."""
    rng = np.random.default_rng(seed)
    xy_m = random_walk_m(site, seconds, rng)
    rounds = Scanner(site, phone, rng).scan(xy_m)
    kept = np.flatnonzero([scan is not None for scan in rounds])
    columns = {"time": kept * SCAN_PERIOD_S, "x": xy_m[kept, 0], "y": xy_m[kept, 1]}
    name = f"walk {seed} {phone.name}"
    return Scans.of(list(filter(None, rounds)), recording=name, device=phone.name, role=role.value, **columns)


def random_walk_m(site: SimulatedSite, seconds: float, rng: np.random.Generator) -> Floats:
    """(n, 2) positions of a walker, one for each scan."""
    routes = Routes(site)
    steps = routes.wander(routes.anywhere(rng), WALKING_M_PER_S * SCAN_PERIOD_S, rng)
    return np.array(list(islice(steps, round(seconds / SCAN_PERIOD_S))))

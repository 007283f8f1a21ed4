from dataclasses import replace

import numpy as np
import pytest
import shapely

from selfloc_core.scans.channels import Channels
from selfloc_core.scans.readings import FAILURE, Kind
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.sampling import simulate_stops, simulate_walk
from selfloc_core.simulation.scanner import PHONES, Propagation, Scanner, SimulatedPhone
from selfloc_core.simulation.site import CONCRETE, Door, SimulatedAccessPoint, SimulatedSite, Wall

HALL = SimulatedSite(
    shapely.box(0, 0, 20, 10),
    (SimulatedAccessPoint("ap", (2, 5)), SimulatedAccessPoint("printer", (3, 5), ranging=False)),
)
DIVIDED = replace(HALL, walls=(Wall(CONCRETE, ((10, 0), (10, 10))),))
BEYOND_M = np.random.default_rng(0).uniform((11, 0), (20, 10), (500, 2))


def paths(site, xy_m):
    return Propagation(site).paths(np.array(xy_m, float))


def test_in_the_open_a_range_is_close_to_the_distance():
    errors_m = paths(HALL, BEYOND_M).range_m[:, 0] - np.linalg.norm(BEYOND_M - (2, 5), axis=1)
    assert np.abs(errors_m).mean() < 0.5


def test_a_wall_lengthens_and_weakens_only_the_paths_that_cross_it():
    clear, blocked = paths(HALL, BEYOND_M), paths(DIVIDED, BEYOND_M)
    assert (blocked.range_m - clear.range_m).mean() == pytest.approx(CONCRETE.detour_m, abs=0.2)
    assert clear.rssi_dbm - blocked.rssi_dbm == pytest.approx(CONCRETE.loss_db)
    assert paths(DIVIDED, [(9, 5)]).range_m == pytest.approx(paths(HALL, [(9, 5)]).range_m)


@pytest.mark.parametrize(("shut", "like"), [(False, HALL), (True, DIVIDED)])
def test_only_an_open_door_lets_signals_and_people_through(shut, like):
    site = replace(DIVIDED, doors=(Door((10, 4.5), (10, 5.5), 90, shut),))
    assert paths(site, [(15, 5)]).rssi_dbm == pytest.approx(paths(like, [(15, 5)]).rssi_dbm)
    assert site.area.area == pytest.approx(like.area.area, abs=3)


def test_errors_are_correlated_only_between_near_positions():
    def multipath_m(xy_m):
        return paths(HALL, xy_m).range_m - paths(replace(HALL, seed=1), xy_m).range_m

    here, near, far = (multipath_m(BEYOND_M + step_m) for step_m in (0, 0.1, 5))
    assert np.std(here - near) < np.std(here - far) / 5


def test_a_phone_shifts_its_readings_by_its_offsets():
    phones = [SimulatedPhone("a", "plain"), SimulatedPhone("b", "shifted", range_offset_m=2, rssi_offset_db=-5)]
    scans = simulate_stops(HALL, [(5, 5)], 300, phones=phones)
    values, _ = Channels(("ap",), ("ap",)).measure(scans)
    assert np.nanmean(values[300:], axis=0) - np.nanmean(values[:300], axis=0) == pytest.approx((2, -5), abs=0.5)


def test_rounds_are_lost_ranges_fail_and_few_rounds_carry_a_wifi_scan():
    rounds = Scanner(HALL, PHONES[0], np.random.default_rng(0)).scan(np.full((1000, 2), 5.0))
    scans = list(filter(None, rounds))
    failures = [reading for scan in scans for reading in scan.readings if reading.status == FAILURE]
    assert 900 < len(scans) < 1000
    assert {(reading.range_m, reading.rssi_dbm) for reading in failures} == {(None, None)}
    assert 50 < sum(scan.wifi_scan for scan in scans) < 200
    for scan in scans:
        assert [r.kind for r in scan.readings if r.ap == "printer"] == [Kind.WIFI_SCAN] * scan.wifi_scan


def test_stops_are_labelled_and_follow_their_seed():
    first, again, other = (simulate_stops(OFFICE, [(1, 1), (15, 9)], 4, seed=seed) for seed in (1, 1, 2))
    assert first.rows.groupby(["recording", "x", "y"]).size().tolist() == [4] * 6
    assert list(first) == list(again) != list(other)


def test_a_walk_is_labelled_and_goes_at_a_walking_pace():
    walk = simulate_walk(OFFICE, 60)
    speeds_m_per_s = np.linalg.norm(np.diff(walk.xy_m, axis=0), axis=1) / np.diff(walk.rows["time"])
    assert walk.labelled.all()
    assert 0.9 < speeds_m_per_s.mean() <= speeds_m_per_s.max() < 1.2

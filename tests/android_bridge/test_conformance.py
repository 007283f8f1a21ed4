"""The Java collector and the Python virtual phone, each against the real hub."""

import shutil
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest

from android_bridge import protocol
from android_bridge.hub.events import (
    CaptureEnded,
    CaptureProgress,
    HubProblem,
    LateScans,
    LiveMotion,
    LiveScan,
    Triggered,
)
from android_bridge.virtual.journal import Journal
from android_bridge.virtual.phone import VirtualPhone, run_phones
from selfloc_core.scans.batch import Role
from selfloc_core.survey.access_points import Beacon, read_access_points
from selfloc_core.survey.loading import load_scans
from selfloc_core.survey.recording import begin_capture
from selfloc_core.survey.survey import Survey
from selfloc_core.survey.walks import Waypoint
from tests.android_bridge.relay import Relay
from tests.android_bridge.rig import (
    FLAT_AND_WEST,
    POINT,
    TOKEN,
    WALK,
    SteadyRadio,
    assert_stored_exactly_once,
    journalled,
    scan,
    wait_until,
)


class PythonPhone:
    def __init__(self, folder, phone_id, sensor_rate_hz=50):
        self.id, self.journal_path = phone_id, folder / f"{phone_id}.jsonl"
        self.motion_journal_path, radio = self.journal_path, SteadyRadio([scan()], sensor_rate_hz)
        self._phone, self._running = VirtualPhone(phone_id, phone_id, radio), ExitStack()
        self.kill, self.press = self._running.close, self._phone.presses.put

    def start(self, endpoint, token):
        phone = replace(self._phone, journal=Journal(self.journal_path))
        self._running.enter_context(run_phones([phone], endpoint, token, scans_per_s=10))


@pytest.fixture(params=["java", "python"])
def make_phone(request, tmp_path):
    def python_phone(phone_id, **sensors):
        request.addfinalizer((phone := PythonPhone(tmp_path, phone_id, **sensors)).kill)
        return phone

    return request.getfixturevalue("java_phone") if request.param == "java" else python_phone


@pytest.fixture
def phone(make_phone):
    return make_phone("one")


def join(hub, phone, endpoint=None):
    phone.start(endpoint or hub.endpoint, TOKEN)
    wait_until(lambda: phone.id in hub.telemetry() and hub.telemetry()[phone.id].health.scans_per_s)


def assert_motion_stored_exactly_once(survey, phone):
    """Waits for the survey to hold just the samples that the phone has journalled, and returns them."""

    def stored_in_full():
        taken = [chunk.records() for chunk in journalled(phone.motion_journal_path, protocol.RecordedMotion)]
        stored = list(load_scans(survey).motion.values())
        return stored if taken and stored and np.array_equal(stored[0], np.concatenate(taken)) else None

    [samples] = wait_until(stored_in_full)
    return samples


def test_a_walk_brings_its_motion_on_the_clock_of_its_scans_and_a_point_brings_none(hub, events, phone, survey):
    join(hub, phone)
    assert hub.telemetry()["one"].health.motion
    hub.start_capture(POINT, 2)
    events.wait_for(CaptureEnded)
    hub.start_walk(WALK)
    wait_until(lambda: journalled(phone.motion_journal_path, protocol.RecordedMotion))
    events.wait_for(CaptureProgress, len(events.of(CaptureProgress)) + 3)
    hub.cancel_capture()
    scanned_s = load_scans(survey, [Role.UNLABELLED]).rows["time"]
    wait_until(lambda: assert_motion_stored_exactly_once(survey, phone)["time"][-1] > scanned_s.max() - 0.1)
    samples = assert_motion_stored_exactly_once(survey, phone)
    assert samples["time"][[0, -1]] == pytest.approx([scanned_s.min(), scanned_s.max()], abs=1, rel=0)
    assert np.median(np.diff(samples["time"])) == pytest.approx(0.02, abs=0.001)
    assert samples[0].tolist()[1:] == pytest.approx(FLAT_AND_WEST)
    assert not events.of(LiveMotion)


def test_live_motion_comes_several_times_a_second_and_is_not_journalled(hub, events, phone):
    join(hub, phone)
    hub.set_live(True)
    samples = events.wait_for(LiveMotion, 3).samples
    assert 0.1 < np.ptp(samples["time"]) < 1
    assert samples["time"][0] == pytest.approx(events.wait_for(LiveScan).scan.time_s, abs=3, rel=0)
    assert not journalled(phone.motion_journal_path, protocol.RecordedMotion)


@pytest.mark.parametrize(("sensor_rate_hz", "scans"), [(0, 5), (12, 15)])
def test_a_phone_whose_sensors_are_missing_or_too_slow_walks_without_motion(
    hub, events, make_phone, survey, sensor_rate_hz, scans
):
    join(hub, phone := make_phone("one", sensor_rate_hz=sensor_rate_hz))
    hub.set_live(True)
    hub.start_capture(WALK, scans)
    assert events.wait_for(CaptureEnded).complete
    assert_stored_exactly_once(survey, phone.journal_path)
    assert (load_scans(survey).motion, events.of(LiveMotion)) == ({}, [])
    assert hub.telemetry()["one"].health.motion == bool(sensor_rate_hz)
    assert ["too slow" in problem.message for problem in events.of(HubProblem)] == [True] * bool(sensor_rate_hz)


def test_a_capture_starts_at_the_agreed_instant_on_the_hubs_clock(open_hub, events, phone, survey):
    join(hub := open_hub(lead_s=0.5), phone)
    agreed_s = time.time() + 0.5
    hub.start_capture(POINT, 4)
    assert events.wait_for(CaptureEnded).complete
    assert_stored_exactly_once(survey, phone.journal_path)
    assert load_scans(survey).rows["time"].between(agreed_s, time.time() + 0.5).tolist() == [True] * 4
    wait_until(lambda: hub.telemetry()["one"].health.unsent == 0)


def test_a_dwell_by_time_begins_after_the_settle_delay_and_brings_the_beacons(hub, events, phone, survey):
    join(hub, phone)
    hub.start_capture(POINT, settle_s=0.5, dwell_s=1)
    assert events.wait_for(CaptureEnded).complete
    assert_stored_exactly_once(survey, phone.journal_path)
    started_s = survey.database.value("SELECT started_s FROM captures")
    assert load_scans(survey).rows["time"].between(started_s, started_s + 1).all()
    aps = read_access_points(survey)
    assert [ap.beacon for ap in aps.values()] == [Beacon(key, "Lab", 5180, True, False) for key in aps]
    assert sum(len(message.beacons) for message in journalled(phone.journal_path)) == len(aps) > 0


def test_a_walks_scans_are_labelled_between_its_waypoints(hub, events, phone, survey):
    join(hub, phone)
    hub.start_walk(WALK, Waypoint(set_off_s := time.time(), (0, 5)))

    def walk_on():
        hub.pass_waypoint(Waypoint(now_s := time.time(), (now_s - set_off_s, 5)))
        return now_s

    wait_until(lambda: walk_on() and len(events.of(CaptureProgress)) >= 3)
    arrived_s = walk_on()
    hub.cancel_capture()
    rows = load_scans(survey, [Role.TRAIN]).rows.query(f"time <= {arrived_s}")
    assert len(rows)
    assert np.allclose(rows["x"], rows["time"] - set_off_s)


def test_staggered_phones_keep_to_their_own_slots(open_hub, events, make_phone, survey):
    hub = open_hub(lead_s=0.2, shortest_slot_s=0.25)
    for name in ("one", "two"):
        join(hub, make_phone(name))
    hub.start_capture(POINT, 3, staggered=True)
    assert events.wait_for(CaptureEnded).complete
    rows = load_scans(survey).rows
    slots = np.round((rows["time"] - survey.database.value("SELECT started_s FROM captures")) / 0.25) % 2
    assert set(zip(rows["device"], slots, strict=True)) == {("one", 0), ("two", 1)}


def test_a_cancelled_capture_gives_way_to_live_scans_which_are_not_stored(hub, events, phone, survey):
    join(hub, phone)
    hub.start_capture(POINT, 1000)
    events.wait_for(CaptureProgress, 2)
    hub.cancel_capture()
    hub.set_live(True)
    events.wait_for(LiveScan)
    taken = journalled(phone.journal_path)
    events.wait_for(LiveScan, 4)
    assert journalled(phone.journal_path) == taken
    assert_stored_exactly_once(survey, phone.journal_path)


def test_a_restarted_phone_takes_up_its_capture_where_it_left_off(hub, events, phone, survey):
    join(hub, phone)
    hub.start_capture(POINT, 12)
    events.wait_for(CaptureProgress, 3)
    phone.kill()
    phone.start(hub.endpoint, TOKEN)
    assert events.wait_for(CaptureEnded).complete
    assert_stored_exactly_once(survey, phone.journal_path)


def test_a_walk_out_of_reach_arrives_whole_and_only_in_its_own_survey(open_hub, events, phone, survey, tmp_path):
    with open_hub() as hub, closing(Relay(hub.endpoint)) as relay:
        join(hub, phone, relay.endpoint)
        walk = hub.start_capture(WALK, 15)
        events.wait_for(CaptureProgress)
        relay.cut = True
        wait_until(lambda: len(journalled(phone.journal_path)) == 15)
        phone.kill()
    with Survey.create(tmp_path / "other.survey") as other, open_hub(other.path) as hub:
        join(hub, phone)
        wait_until(lambda: hub.telemetry()["one"].health.held)
        phone.kill()
        assert (len(load_scans(other)), events.of(HubProblem)) == (0, [])
    join(open_hub(), phone)
    assert events.wait_for(LateScans).recording_ids == {walk.recording_ids["one"]}
    assert_stored_exactly_once(survey, phone.journal_path)
    assert_motion_stored_exactly_once(survey, phone)


def test_a_backlog_for_a_copy_of_the_survey_waits_for_it_and_holds_nothing_up(
    open_hub, events, phone, survey, tmp_path
):
    with Survey(shutil.copy(survey.path, tmp_path / "copy.survey")) as copy:
        recording_id = begin_capture(copy, WALK, {"one": "one"}, 1.8e9).recording_ids["one"]
    of_copy = protocol.RecordingKey(survey.uuid, recording_id, 1.8e9)
    backlog = [protocol.Recorded(scan(), of_copy, sequence) for sequence in range(150)]
    phone.journal_path.parent.mkdir(exist_ok=True)
    phone.journal_path.write_bytes(b"".join(protocol.encode(message) + b"\n" for message in backlog))
    with open_hub() as hub:
        join(hub, phone)
        hub.start_capture(POINT, 2)
        assert events.wait_for(CaptureEnded).complete
        wait_until(lambda: [(each.health.unsent, each.health.held) for each in hub.telemetry().values()] == [(0, 150)])
    assert len(load_scans(survey)) == 2
    open_hub(copy.path, port=int(hub.endpoint.rpartition(":")[2]))
    with Survey(copy.path) as copy:
        wait_until(lambda: len(load_scans(copy)) == 150)


def test_a_phone_that_is_cut_off_at_a_point_gives_up_by_the_deadline(open_hub, events, phone):
    with closing(Relay((hub := open_hub(silence_s=1.0)).endpoint)) as relay:
        join(hub, phone, relay.endpoint)
        hub.start_capture(POINT, 1000)
        events.wait_for(CaptureProgress)
        relay.cut, cut_s = True, time.time()
        assert not events.wait_for(CaptureEnded).complete
        wait_until(lambda: time.time() > cut_s + 2)  # a phone that ignored the deadline has scanned again by now
    assert journalled(phone.journal_path)[-1].scan.time_s < cut_s + 1.3


def test_the_lead_phone_triggers_the_point_that_was_picked(hub, events, phone):
    join(hub, phone)
    hub.set_lead("one", ["A1", "Büro 2"])
    phone.press("Büro 2")
    assert events.wait_for(Triggered) == Triggered("Büro 2")


def test_a_wrong_token_is_refused(hub, phone, caplog):
    caplog.set_level("INFO", "android_bridge")
    phone.start(hub.endpoint, "wrong")
    wait_until(lambda: "token is wrong" in caplog.text)
    assert not hub.phones()


def test_a_phone_paired_by_cable_finds_a_restarted_hub_over_the_network(open_hub, events, phone, survey, tmp_path):
    with open_hub() as hub, closing(Relay(hub.endpoint)) as cable:
        hub.open_network("127.0.0.1", tmp_path / "network.json")
        join(hub, phone, cable.endpoint)
        hub.start_capture(POINT, 1)
        events.wait_for(CaptureEnded)
        assert not hub.telemetry()["one"].on_network
    hub = open_hub(token="another")
    hub.open_network("127.0.0.1", tmp_path / "network.json")
    assert wait_until(hub.telemetry)["one"].on_network
    hub.start_capture(POINT, 3)
    assert events.wait_for(CaptureEnded, 2).complete
    assert_stored_exactly_once(survey, phone.journal_path)

"""The phone's side of the protocol, on a clock that the tests turn."""

import uuid
from dataclasses import replace

import pytest

from android_bridge import protocol
from android_bridge.virtual.collector import Collector
from android_bridge.virtual.journal import Journal
from tests.android_bridge.rig import POINT, TOKEN, SteadyRadio, scan

OFFSET_S = 1000
KEY = protocol.RecordingKey("survey", 1, OFFSET_S)


class Boot:
    def __init__(self, journal, rounds=None):
        self.collector = Collector(
            protocol.Hello(1, TOKEN, "id", str(uuid.uuid4()), "name"),
            SteadyRadio(rounds or [scan()]),
            journal,
            period_s=1,
        )
        [self.hello] = self.collector.work(0)

    def order(self, *, scans=0, start_s=0, deadline_s=99, live=False, survey="survey", boot_id=None):
        capture = protocol.Assignment(1, KEY, POINT, scans, OFFSET_S + start_s, OFFSET_S + deadline_s)
        orders = protocol.Orders(survey, boot_id or self.hello.boot_id, OFFSET_S, live, capture if scans else None)
        assert not list(self.collector.receive(orders, 0))

    def run(self, clocks_s, *, linked=True, acknowledged=True):
        sent = []
        for clock_s in clocks_s:
            if linked:
                [pong] = self.collector.receive(protocol.Ping(7), clock_s)
                assert (pong.sent_s, pong.phone_clock_s) == (7, clock_s)
            for message in self.collector.work(clock_s):
                sent.append(message)
                if acknowledged and isinstance(message, protocol.Recorded):
                    list(self.collector.receive(protocol.Ack(message.recording, message.sequence), clock_s))
        return sent


@pytest.fixture
def journal():
    return Journal()


def sequences_and_times(sent):
    return [(message.sequence, message.scan.time_s - OFFSET_S) for message in sent]


def test_scans_start_at_the_agreed_instant_and_carry_the_hubs_time(journal):
    phone = Boot(journal)
    phone.order(scans=2, start_s=3)
    assert sequences_and_times(phone.run(range(10))) == [(0, 3), (1, 4)]
    assert len(journal) == 0


def test_a_points_last_scan_carries_a_wifi_scan_if_no_earlier_one_did(journal):
    phone = Boot(journal, [*[scan()] * 9, replace(scan(), wifi_scan=True)])
    phone.order(scans=3)
    assert [message.scan.wifi_scan for message in phone.run(range(10))] == [False, False, True]


def test_a_lost_round_leaves_a_gap_in_time_but_none_in_sequence(journal):
    phone = Boot(journal, [scan(), None])
    phone.order(scans=2)
    assert sequences_and_times(phone.run(range(10))) == [(0, 0), (1, 2)]


def test_a_phone_that_is_cut_off_scans_until_the_deadline_and_delivers_later(journal):
    phone = Boot(journal)
    phone.order(scans=50, deadline_s=3)
    assert set(phone.run(range(10), linked=False)) == {phone.hello}
    assert sequences_and_times(phone.run([10])) == [(0, 0), (1, 1), (2, 2)]


def test_a_scan_is_sent_until_it_is_acknowledged(journal):
    phone = Boot(journal)
    phone.order(scans=1)
    assert sequences_and_times(phone.run([0, 0.5, 1, 1.5, 2], acknowledged=False)) == [(0, 0)] * 3
    assert len(phone.run(range(3, 9))) == 1


def test_orders_with_no_capture_cancel_it(journal):
    phone = Boot(journal)
    phone.order(scans=50)
    assert len(phone.run(range(2))) == 2
    phone.order()
    assert not phone.run(range(2, 9))


def test_a_rebooted_phone_ignores_old_orders_and_takes_up_the_sequence(journal):
    before = Boot(journal)
    before.order(scans=4)
    before.run(range(2))
    after = Boot(journal)
    after.order(scans=4, boot_id=before.hello.boot_id)
    assert not after.run(range(5))
    after.order(scans=4)
    assert sequences_and_times(after.run(range(5, 10))) == [(2, 5), (3, 6)]


def test_scans_are_kept_back_from_another_survey(journal):
    journal.add(KEY, scan())
    phone = Boot(journal)
    phone.order(survey="another")
    assert not phone.run(range(3))
    phone.order()
    assert len(phone.run(range(3, 6))) == 1


def test_live_scans_skip_the_journal(journal):
    phone = Boot(journal)
    phone.order(live=True)
    assert [type(message) for message in phone.run([0, 0.5, 1], acknowledged=False)] == [protocol.Live] * 2
    assert len(journal) == 0


def test_a_scan_in_flight_is_sent_again_after_a_reboot_sets_the_clock_back():
    journal = Journal()
    journal.add(protocol.RecordingKey("survey", 1, 0.0), scan())
    assert len(journal.take_due("survey", 5000.0)) == 1
    assert journal.take_due("survey", 5000.1) == []
    assert len(journal.take_due("survey", 20.0)) == 1

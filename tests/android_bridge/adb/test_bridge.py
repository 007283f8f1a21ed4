"""Setting phones up, through the real adb server."""

import socket

import pytest

from android_bridge.adb import server
from android_bridge.adb.bridge import Bridge
from android_bridge.collector import APK
from android_bridge.hub.events import CaptureEnded, CaptureProgress
from android_bridge.readiness import Level, assess
from selfloc_core.errors import InputError
from tests.android_bridge.fake_android import INSTALLED_APK
from tests.android_bridge.rig import POINT, WALK, assert_stored_exactly_once, journalled, wait_until


def rows_at(level, hub, bridge, count=1):
    def rows_if_all_there():
        rows = assess(hub, bridge.attachments())
        return [row.level for row in rows] == [level] * count and rows

    return wait_until(rows_if_all_there)


def test_twins_are_plugged_in_and_capture(hub, events, android, survey):
    model = "Pixel '8' $(reboot); \"é\""
    phones = [android(name, model=model) for name in ("one", "two")]
    phones[1].files[INSTALLED_APK] = b"an older build"
    with Bridge(hub) as bridge:
        for phone in phones:
            phone.plug_in()
        assert [row.name for row in rows_at(Level.OK, hub, bridge, 2)] == [model, f"{model} (2)"]
        hub.start_capture(POINT, 3)
        assert events.wait_for(CaptureEnded).complete
    assert survey.recordings()["scans"].tolist() == [3, 3]
    for phone in phones:
        assert phone.files == {INSTALLED_APK: APK.read_bytes()}
        assert {"ACCESS_FINE_LOCATION", "NEARBY_WIFI_DEVICES"} <= phone.granted
        assert not phone.count("pm", "uninstall") + phone.count("settings", "put")
        assert not phone.tunnels


def test_a_phone_that_adb_lists_twice_is_one_phone(hub, android):
    (phone := android()).plug_in()
    server.connect(phone.listen_for_adb())
    with Bridge(hub, retry_s=60) as bridge:
        rows_at(Level.OK, hub, bridge)
        assert len(bridge.attachments()) == phone.count("am", "start") == 1
        assert phone.count("getprop", "ro.serialno") == 2


def test_a_port_that_adb_takes_for_an_emulator_is_no_phone(hub, adb, android):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with adb.make_connection() as connection:
            connection.send_command(f"host:emulator:{listener.getsockname()[1]}")
            wait_until(lambda: [listed.state for listed in adb.list()] == ["offline"])
        android().plug_in()
        with Bridge(hub) as bridge:
            assert [attachment.state for attachment in wait_until(bridge.attachments)] == ["device"]


@pytest.mark.parametrize(
    ("flaw", "fix"),
    [
        ({"authorized": False}, "allow USB debugging"),
        ({"lets_adb_grant": False}, "allow precise location"),
        ({"install_failure": "INSTALL_FAILED_USER_RESTRICTED"}, "installing via USB"),
        ({"api": 27}, "Android 9 or later"),
    ],
)
def test_a_phone_that_cannot_be_set_up_says_how_to_fix_it(hub, android, flaw, fix):
    phone = android(api=flaw.get("api", 35))
    vars(phone).update(flaw)
    phone.plug_in()
    with Bridge(hub, retry_s=0.5) as bridge:
        assert fix in rows_at(Level.FAILED, hub, bridge)[0].concerns[0].text


def test_a_collector_with_another_signature_is_drained_and_replaced_only_when_asked(open_hub, events, android, survey):
    (phone := android()).plug_in()
    with open_hub() as hub, Bridge(hub) as bridge:
        rows_at(Level.OK, hub, bridge)
        hub.start_capture(WALK, 10)
        events.wait_for(CaptureProgress)
        phone.unplug()
        wait_until(lambda: len(journalled(phone.app.journal_path)) == 10)
    phone.files[INSTALLED_APK], phone.same_signature = b"someone else's build", False
    phone.plug_in()
    with Bridge(hub := open_hub(), retry_s=60) as bridge:
        [row] = wait_until(lambda: [row for row in assess(hub, bridge.attachments()) if row.reinstall_question])
        assert survey.recordings()["scans"].tolist() == [10]
        assert_stored_exactly_once(survey, phone.app.journal_path)
        assert "none will be lost" in row.reinstall_question
        assert not phone.count("pm", "uninstall")
        bridge.reinstall(row.phone_id)
        assert rows_at(Level.OK, hub, bridge)[0].phone_id == row.phone_id
    assert phone.files[INSTALLED_APK] == APK.read_bytes()


def test_a_missing_adb_is_explained(hub, adb, monkeypatch, tmp_path):
    monkeypatch.setenv("ADBUTILS_ADB_PATH", str(tmp_path / "no-adb"))
    with Bridge(hub) as bridge:
        assert "platform tools" in wait_until(lambda: bridge.problem)


def test_wireless_debugging_explains_bad_input_and_phones_that_are_not_there(adb):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match="six digits"):
            server.pair(address, "12:456")
        with pytest.raises(InputError, match="not a phone's address"):
            server.connect("127.0.0.1")
        with pytest.raises(InputError, match="Cannot connect"):
            server.connect(address)
        with pytest.raises(InputError, match=r"Cannot pair|current release"):
            server.pair(address, "123456")


def test_the_tunnel_is_on_the_phones_loopback_even_if_an_open_one_was_left_behind(hub, android, adb):
    (phone := android()).plug_in()
    adb.device(phone.address).reverse("tcp:27315", f"tcp:{hub.endpoint.rpartition(':')[2]}")
    with Bridge(hub):
        wait_until(hub.telemetry)
        assert phone.tunnels == ["tcp:localhost:27315"]

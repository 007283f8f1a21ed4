"""`selfloc phones`, through the real adb server."""

import socket
import threading
from functools import partial

import pytest
from typer.testing import CliRunner

from android_bridge import protocol
from android_bridge.collector import APK
from android_bridge.hub import timing
from selfloc_core.errors import InputError
from survey_app.cli import phones as command
from survey_app.cli.main import app
from tests.android_bridge.fake_android import INSTALLED_APK
from tests.android_bridge.rig import PATIENCE_S, scan


def selfloc_phones(*words, typed=None):
    return CliRunner().invoke(app, ["phones", *words], input=typed, catch_exceptions=False)


def test_it_lists_every_check_and_reinstalls_only_the_phone_that_gets_a_yes(android, monkeypatch):
    monkeypatch.setattr(command, "_at_a_terminal", lambda: True)
    monkeypatch.setattr(command, "_DISCOVERY_S", 1.5)
    bad, good = android("one", {"faults": ["location"]}, model="Bad"), android("two", model="Good")
    good.app.folder.mkdir()
    good.app.journal_path.write_bytes(protocol.encode(protocol.Recorded(scan(), protocol.RecordingKey("old", 1, 0), 0)))
    for phone in bad, good:
        phone.files[INSTALLED_APK], phone.same_signature = b"another build", False
        phone.plug_in()
    result = selfloc_phones(typed="n\ny\n")
    assert result.exit_code == 1
    assert "1 scans of other surveys, which will be lost. Reinstall it?" in result.output
    assert (bad.files[INSTALLED_APK], good.files[INSTALLED_APK]) == (b"another build", APK.read_bytes())
    bad_checks, good_checks = result.output.partition("Bad: not ready\n")[2].split("Good: ready\n")
    assert "FIX Location      Switch on Location" in bad_checks
    assert "another build" in bad_checks
    assert all(line.startswith("  ok ") for line in good_checks.splitlines())
    names = [
        "Authorized",
        "Permissions",
        "Location",
        "Wi-Fi",
        "Doze",
        "RTT",
        "Throttling",
        "Scan rate",
        "Battery",
        "Clock",
    ]
    assert [name for name in names if f"ok  {name}" not in good_checks] == []


def test_it_connects_flashes_and_pairs_a_phone_and_then_finds_it_with_no_cable(android, adb, monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_config_path", lambda name: tmp_path / name)
    (phone := android()).switch_on()
    monkeypatch.setattr(command, "_ROAMING_DISCOVERY_S", 0)  # with one phone, it is enough to wait until it appears
    monkeypatch.setattr(timing, "Timing", partial(timing.Timing, flash_s=1))
    monkeypatch.setattr(command, "_ROAMING_TIMEOUT_S", PATIENCE_S)
    assert selfloc_phones("--connect", phone.address, "--network", "127.0.0.1", "--flash").exit_code == 0
    assert any(screen["flashing"] for screen in phone.app.all_of("screen"))
    phone.unplug()
    adb.disconnect(phone.address)  # a USB phone leaves adb's list by itself
    result = selfloc_phones("--network", "127.0.0.1")
    assert result.exit_code == 0, result.output
    assert "over Wi-Fi" in result.output


def test_it_says_so_if_there_is_no_phone(adb):
    with pytest.raises(InputError, match="USB debugging"):
        selfloc_phones("--wait", "0.5")


def test_it_passes_the_pairing_code_to_the_adb_server(adb, monkeypatch):
    """A stand-in for the server, since a phone's side of pairing is SPAKE2 inside TLS."""

    def answer():
        with listener.accept()[0] as connection:
            requests.append(connection.recv(100))
            connection.sendall(b"OKAY0013Successfully paired")

    requests = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(listener.getsockname()[1]))
        (thread := threading.Thread(target=answer)).start()
        with pytest.raises(InputError, match="not a phone's address"):  # which ends the command after the pairing
            selfloc_phones("--pair", "127.0.0.1:37000", "123456", "--connect", "no port")
        thread.join()
    assert requests == [b"0020host:pair:123456:127.0.0.1:37000"]

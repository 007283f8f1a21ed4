"""Fixtures for tests that need the Java collector or adb."""

import functools
import os
import socket
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from unittest import mock

import adbutils
import pytest

from android_bridge.adb import bridge, server
from android_bridge.collector.build import missing_tools
from tests.android_bridge.fake_android import FakeAndroid
from tests.android_bridge.jvm import Build, JavaPhone
from tests.android_bridge.rig import require


@functools.cache
def _build_in(base):
    with mock.patch.dict(os.environ, JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"):  # for short runs
        return Build(Path(tempfile.mkdtemp(dir=base)))


@pytest.fixture
def build(tmp_path_factory):
    require(missing_tools(), "the Android toolchain")
    return _build_in(tmp_path_factory.getbasetemp())


@pytest.fixture
def java_phone(build, tmp_path):
    phones = []

    def java_phone(phone_id="java", **radio):
        phones.append(JavaPhone(build, tmp_path / phone_id, phone_id, **radio))
        return phones[-1]

    yield java_phone
    for phone in phones:
        phone.kill()
    assert not "".join(phone.errors for phone in phones)


@pytest.fixture
def adb(monkeypatch, tmp_path):
    """A server with a port and a home of its own, which looks for no real phones."""
    if (bundled := Path(adbutils.__file__).with_name("binaries") / "adb").exists():
        monkeypatch.setenv("ADBUTILS_ADB_PATH", str(bundled))  # the one that a surveyor with no Android tools gets
    try:
        adbutils.adb_path()
    except adbutils.AdbError as missing:
        require(missing, "adb")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (home := tmp_path / "home").mkdir()
    private = {"ANDROID_ADB_SERVER_HOST": "127.0.0.1", "ANDROID_ADB_SERVER_PORT": port, "HOME": home, "TMPDIR": home}
    for name, value in (private | {"ADB_EMU": 0, "ADB_USB": 0, "ADB_MDNS": 0}).items():
        monkeypatch.setenv(name, str(value))
    for name in (
        "ADB_SERVER_SOCKET",
        "ANDROID_ADB_SERVER_ADDRESS",
        "ADB_VENDOR_KEYS",
        "ANDROID_USER_HOME",
        "XDG_CONFIG_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    for period in ("_POLL_S", "_CHECK_INTERVAL_S"):
        monkeypatch.setattr(bridge, period, 0.1)
    client = server.client()
    yield client
    client.server_kill()


@pytest.fixture
def android(adb, java_phone):
    with ExitStack() as phones:

        def android(phone_id="java", radio=None, **build_properties):
            app = java_phone(phone_id, **radio or {})
            return phones.enter_context(closing(FakeAndroid(app, **build_properties)))

        yield android

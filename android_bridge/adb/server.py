"""The adb server. adbutils starts one if need be, and finds its port in ANDROID_ADB_SERVER_PORT."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from adbutils import AdbClient, AdbError

from selfloc_core.errors import InputError

ADB_ERRORS = (AdbError, OSError, EOFError, subprocess.SubprocessError)
_TIMEOUT_S = 20


def client() -> AdbClient:
    return AdbClient(socket_timeout=_TIMEOUT_S)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except ADB_ERRORS as error:
        raise InputError(f"adb failed ({error}): install a current release of Android's platform tools.") from error


def pair(address: str, code: str) -> None:
    """For wireless debugging. Where mDNS works, adb then connects to the phone by itself."""
    _check_address(address)
    if not re.fullmatch(r"[0-9]{6}", code):
        raise InputError(f"{code!r} is not a pairing code: give the six digits that the phone shows.")
    with explained(), client().make_connection() as connection:
        connection.send_command(f"host:pair:{code}:{address}")
        connection.check_okay()
        answer = connection.read_until_close()  # adb's releases frame a failure differently
    if "Successfully paired" not in answer:
        raise InputError(f"Cannot pair with {address}: keep the phone's pairing dialog open, and check the code.")


def connect(address: str) -> None:
    _check_address(address)
    with explained():
        answer = client().connect(address)
    if not answer.startswith(("connected to", "already connected to")):
        raise InputError(f"Cannot connect to {address}: pair first, and give the port on the Wireless debugging page.")


def _check_address(address: str) -> None:
    if not re.fullmatch(r"([\w.-]+|\[[\w:%]+\]):[0-9]{1,5}", address, re.ASCII):
        raise InputError(f"{address!r} is not a phone's address: give it as the phone does, like 192.168.1.20:37000.")

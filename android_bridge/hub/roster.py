"""Which phones the hub admits, and what it knows of each."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Address

from android_bridge.hub.events import PhoneStatus, Telemetry
from android_bridge.hub.keyring import Keyring
from android_bridge.hub.router import Route, Router
from android_bridge.hub.timing import ClockOffset
from android_bridge.protocol import Health, Hello, Network, ProtocolError, Trigger
from selfloc_core.common.names import natural_key, unused_name
from selfloc_core.errors import InputError

MAX_PHONES = 250
MAX_LIVE_SCANS_PER_S = 500


class WrongTokenError(ProtocolError):
    """Expected when a collector left running by the last survey says hello before adb has passed it the new token."""


class Authenticator:
    """Admits phones that have the token through a tunnel, and over the network those paired through a tunnel."""

    def __init__(self, router: Router, token: str) -> None:
        self._router, self._token = router, token
        self._keyring: Keyring | None = None
        self._network: Network | None = None

    def open_network(self, address: str, keyring: Keyring) -> str:
        if not _is_one_address(address):
            raise InputError(f"Phones cannot connect to {address!r}: give this computer's IPv4 address on their Wi-Fi.")
        self.close_network()
        endpoint = self._router.open_network(address, keyring)
        self._keyring, self._network = keyring, Network(endpoint, keyring.public_key)
        keyring.remember_port(int(endpoint.rpartition(":")[2]))
        return endpoint

    def close_network(self) -> None:
        self._router.close_network()
        self._keyring = self._network = None

    def check(self, route: Route, hello: Hello) -> None:
        if route.on_network:
            if not (self._keyring and self._keyring.key_of(hello.phone_id) == route.public_key):
                raise ProtocolError("it is not paired, so connect it to this computer by cable.")
        elif not secrets.compare_digest(hello.token.encode(), self._token.encode()):
            raise WrongTokenError("its token is wrong, so connect it to this computer again.")

    def pair(self, route: Route, hello: Hello) -> Network | None:
        """In network mode, keeps the key of an admitted phone on a cable, and returns what it needs to roam."""
        if self._keyring is None or hello.public_key is None or route.on_network:
            return None
        self._keyring.pair(hello.phone_id, hello.public_key)
        return self._network


def _is_one_address(text: str) -> bool:
    try:
        return not IPv4Address(text).is_unspecified
    except ValueError:
        return False


@dataclass
class Phone:
    hello: Hello
    route: Route
    name: str  # as in the survey
    clock: ClockOffset = field(default_factory=ClockOffset)
    heard_s: float = field(default_factory=time.monotonic)
    health: Health = field(default_factory=Health)
    flash_until_s: float = 0.0
    last_trigger: int = -1
    live_allowance: float = MAX_LIVE_SCANS_PER_S
    streamed_s: float = field(default_factory=time.monotonic)

    @property
    def id(self) -> str:
        return self.hello.phone_id

    @property
    def telemetry(self) -> Telemetry:
        return Telemetry(self.health, self.clock.error_s, self.route.on_network)

    def accept(self, trigger: Trigger) -> bool:
        """Rejects a delayed press, which would label a point that the surveyor has left."""
        fresh = trigger.number > self.last_trigger and time.time() < trigger.deadline_s
        self.last_trigger = max(self.last_trigger, trigger.number)
        return fresh

    def check_live_rate(self) -> None:
        """A token bucket. Live scans are not acknowledged, so nothing else limits their rate."""
        earned = (self.heard_s - self.streamed_s) * MAX_LIVE_SCANS_PER_S
        self.live_allowance, self.streamed_s = min(self.live_allowance + earned, MAX_LIVE_SCANS_PER_S), self.heard_s
        if self.live_allowance < 1:
            raise ProtocolError(f"it sends over {MAX_LIVE_SCANS_PER_S} live scans a second, so restart its collector.")
        self.live_allowance -= 1


class Roster:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # of phones that have left, too
        self._ever_connected: set[str] = set()
        self.linked: dict[Route, Phone] = {}

    def admit(self, route: Route, hello: Hello, names_in_survey: Mapping[str, str]) -> Phone:
        """A phone's new connection replaces its old one."""
        if hello.phone_id not in self._names and len(self._names) >= MAX_PHONES:
            raise ProtocolError(f"{MAX_PHONES} phones have joined already, so close the survey and open it again.")
        names = {**self._names, **names_in_survey}
        name = names.get(hello.phone_id) or unused_name(hello.name, names.values())
        self._names[hello.phone_id] = name
        before = self.drop(hello.phone_id)
        same_boot = before and before.hello.boot_id == hello.boot_id
        self.linked[route] = replace(before, route=route) if before and same_boot else Phone(hello, route, name)
        return self.heard_from(route)

    def heard_from(self, route: Route) -> Phone:
        self.linked[route].heard_s = time.monotonic()
        return self.linked[route]

    def drop(self, phone_id: str) -> Phone | None:
        return next((self.linked.pop(route) for route, phone in self.linked.items() if phone.id == phone_id), None)

    def drop_silent(self, silence_s: float) -> None:
        since_s = time.monotonic() - silence_s
        self.linked = {route: phone for route, phone in self.linked.items() if phone.heard_s > since_s}

    def connected(self) -> list[Phone]:
        """The phones that can be given orders."""
        return [phone for phone in self.linked.values() if phone.clock.settled]

    def statuses(self) -> list[PhoneStatus]:
        """In order of name. A new phone is listed once its clock is known."""
        connected = {phone.id for phone in self.connected()}
        self._ever_connected |= connected
        statuses = [PhoneStatus(key, self._names[key], key in connected) for key in self._ever_connected]
        return sorted(statuses, key=lambda status: natural_key(status.name))

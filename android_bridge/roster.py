"""The phones that the hub has admitted."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from android_bridge.events import PhoneStatus
from android_bridge.protocol import Hello, ProtocolError
from android_bridge.timing import ClockOffset
from selfloc_core.survey.names import unused_name


@dataclass
class Phone:
    hello: Hello
    route: bytes
    name: str  # as in the survey
    clock: ClockOffset = field(default_factory=ClockOffset)
    heard_s: float = field(default_factory=time.monotonic)

    @property
    def id(self) -> str:
        return self.hello.phone_id


class Roster:
    def __init__(self, token: str) -> None:
        self._token = token
        self._names: dict[str, str] = {}  # of phones that have left, too
        self._ever_connected: set[str] = set()
        self.linked: dict[bytes, Phone] = {}  # by route

    def admit(self, route: bytes, hello: Hello, names_in_survey: Mapping[str, str]) -> Phone:
        """A phone's new connection replaces its old one."""
        if not secrets.compare_digest(hello.token.encode(), self._token.encode()):
            raise ProtocolError("its token is wrong, so connect it to this computer again.")
        if route in self.linked and self.linked[route].hello == hello:
            return self.heard_from(route)
        names = {**self._names, **names_in_survey}
        name = names.get(hello.phone_id) or unused_name(hello.name, names.values())
        self._names[hello.phone_id] = name
        self.linked = {phone.route: phone for phone in self.linked.values() if phone.id != hello.phone_id}
        self.linked[route] = Phone(hello, route, name)
        return self.linked[route]

    def heard_from(self, route: bytes) -> Phone:
        self.linked[route].heard_s = time.monotonic()
        return self.linked[route]

    def drop_silent(self, silence_s: float) -> None:
        since_s = time.monotonic() - silence_s
        self.linked = {route: phone for route, phone in self.linked.items() if phone.heard_s > since_s}

    def connected(self) -> list[Phone]:
        """The phones that can be given orders."""
        return [phone for phone in self.linked.values() if phone.clock.settled]

    def statuses(self) -> list[PhoneStatus]:
        """In order of name. A newcomer is listed once its clock is known."""
        connected = {phone.id for phone in self.connected()}
        self._ever_connected |= connected
        statuses = [PhoneStatus(key, self._names[key], key in connected) for key in self._ever_connected]
        return sorted(statuses, key=lambda status: status.name)

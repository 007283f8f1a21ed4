"""Watches adb's list of phones, and keeps each one set up."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

from adbutils import AdbDevice

from android_bridge.adb import Attachment, server
from android_bridge.adb.device import AdbPhone, SignatureConflictError
from android_bridge.adb.server import ADB_ERRORS
from android_bridge.hub.hub import Hub
from selfloc_core.errors import InputError

_CHECK_INTERVAL_S = 0.5

_POLL_S = 0.5
_FAILED_POLL_S = 5.0
_CLOSE_S = 5.0  # the longest that an unresponsive phone may delay closing


class DeviceSupervisor(threading.Thread):
    """Sets one phone up, and again if its tunnel or link is lost. It has a thread, so a slow phone delays no other."""

    def __init__(
        self, device: AdbDevice, name: str, hub: Hub, owners: dict[str, "DeviceSupervisor"], retry_s: float
    ) -> None:
        super().__init__(name=f"adb {name}", daemon=True)
        self._attachment = Attachment(name, "device")
        self._reinstall_wanted = False
        self.stopped = threading.Event()
        self._device, self._hub, self._owners, self._retry_s = device, hub, owners, retry_s
        self._phone: AdbPhone | None = None
        self._attempted_s: float | None = None

    @property
    def attachment(self) -> Attachment:
        return replace(self._attachment, reinstalling=self._reinstall_wanted)

    @property
    def is_duplicate(self) -> bool:
        """Whether another connection leads to the same phone, and is the one in use."""
        return self._phone is not None and self._owners.get(self._phone.id) is not self

    def reinstall(self) -> None:
        self._reinstall_wanted = self.attachment.conflict

    def run(self) -> None:
        while not self.stopped.is_set():
            try:
                self._check()
            except InputError as error:
                self._record_attempt(problem=str(error))
            except ADB_ERRORS as error:
                self._record_attempt(problem=f"adb lost the phone ({error}): plug it in again.")
            self.stopped.wait(_CHECK_INTERVAL_S)
        if self._phone and not self.is_duplicate:
            with suppress(*ADB_ERRORS):  # unplugged, and the tunnel has gone with the cable
                self._phone.close_tunnel()
            del self._owners[self._phone.id]

    def _check(self) -> None:
        due = self._attempted_s is None or time.monotonic() - self._attempted_s > self._retry_s
        if self._phone is None and due:
            self._phone, self._attempted_s = AdbPhone(self._device), None
            self._update(phone_id=self._phone.id, name=self._phone.name, problem=None)
        if self._phone is None or self._owners.setdefault(self._phone.id, self) is not self:
            return
        telemetry = self._hub.telemetry().get(self._phone.id)
        if self._reinstall_wanted and not (telemetry and telemetry.health.unsent):
            try:
                self._phone.uninstall()
                self._hub.drop(self._phone.id)
                self._update(unanswered=False)
                self._set_up(self._phone)
            finally:
                self._reinstall_wanted = False
        elif self._attempted_s is None or (due and (self.attachment.problem or not telemetry)):
            self._update(unanswered=self._attempted_s is not None)
            self._set_up(self._phone)
        elif not self._attachment.problem and not self._phone.has_tunnel():  # the adb server has restarted
            self._set_up(self._phone)
        elif telemetry:
            self._update(unanswered=False)

    def _set_up(self, phone: AdbPhone) -> None:
        try:
            phone.install()
            self._update(conflict=False)
        except SignatureConflictError:
            self._update(conflict=True)  # it is launched all the same, to deliver its journal
        self._update(granted=phone.grant_permissions())
        phone.launch(self._hub.endpoint, self._hub.token)
        self._record_attempt(problem=None)

    def _record_attempt(self, problem: str | None) -> None:
        self._attempted_s = time.monotonic()
        self._update(problem=problem)

    def _update(self, **changes: Any) -> None:
        self._attachment = replace(self._attachment, **changes)


class _Transport(NamedTuple):
    serial: str
    id: str  # new after a replug, however brief, and a replug loses the tunnel


class Bridge:
    """Connects every phone that adb can reach to the hub, until it is closed. Any thread may call it."""

    def __init__(self, hub: Hub, *, retry_s: float = 10.0) -> None:
        self.problem: str | None = None  # with adb itself
        self._hub, self._retry_s = hub, retry_s
        self._supervisors: dict[_Transport, DeviceSupervisor] = {}
        self._stopping: list[DeviceSupervisor] = []
        self._unusable: list[Attachment] = []
        self._owners: dict[str, DeviceSupervisor] = {}  # by the phone's own id
        self._phone_ids: dict[str, str | None] = {}  # by serial, to recognise a phone that has gone offline
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="adb", daemon=True)
        self._watcher.start()

    def attachments(self) -> list[Attachment]:
        usable = [supervisor.attachment for supervisor in self._supervisors.values() if not supervisor.is_duplicate]
        phone_ids = {attachment.phone_id for attachment in usable} - {None}
        return usable + [attachment for attachment in self._unusable if attachment.phone_id not in phone_ids]

    def reinstall(self, phone_id: str) -> None:
        """Replaces a conflicting collector once this survey's scans are in. The rest of its journal is lost."""
        if supervisor := self._owners.get(phone_id):
            supervisor.reinstall()

    def close(self) -> None:
        """Removes the tunnels."""
        self._stopped.set()
        self._watcher.join(_CLOSE_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _watch(self) -> None:
        # Polling, since adbutils' tracker reports false absences, cannot be stopped, and dies with the server.
        while not self._stopped.is_set():
            try:
                with server.explained():
                    self._poll()
                self.problem = None
            except InputError as error:
                self.problem = str(error)
                self._keep_only({})
            self._stopped.wait(_FAILED_POLL_S if self.problem else _POLL_S)
        self._keep_only({})
        for supervisor in self._stopping:
            supervisor.join()

    def _poll(self) -> None:
        self._phone_ids |= {
            each.serial: supervisor.attachment.phone_id for each, supervisor in self._supervisors.items()
        }
        client, supervisors, unusable = server.client(), {}, []
        for listed in client.list(extended=True):
            if listed.state == "offline" and listed.serial.startswith("emulator-"):
                continue  # adb takes whatever listens on an odd port from 5555 to 5585 for one, such as `track`
            name = listed.tags.get("model", listed.serial).replace("_", " ")
            transport = _Transport(listed.serial, listed.tags.get("transport_id", ""))
            if listed.state != "device":
                unusable.append(Attachment(name, listed.state, self._phone_ids.get(listed.serial)))
            elif transport in self._supervisors:
                supervisors[transport] = self._supervisors[transport]
            else:
                supervisors[transport] = DeviceSupervisor(
                    client.device(listed.serial), name, self._hub, self._owners, self._retry_s
                )
                supervisors[transport].start()
        self._unusable = unusable
        self._keep_only(supervisors)

    def _keep_only(self, supervisors: dict[_Transport, DeviceSupervisor]) -> None:
        gone = [supervisor for transport, supervisor in self._supervisors.items() if transport not in supervisors]
        self._supervisors = supervisors
        self._stopping = [supervisor for supervisor in self._stopping + gone if supervisor.is_alive()]
        for supervisor in gone:
            supervisor.stopped.set()

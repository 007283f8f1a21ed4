"""The live service for a server: devices come and go by the thousand, within limits, and the model may change."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import psutil

from selfloc_core.common.arrays import Records
from selfloc_core.errors import InputError
from selfloc_core.live.presence import ZoneEvent
from selfloc_core.live.recorder import ReceivedMotion, ReceivedScan
from selfloc_core.live.sample import ScanSample
from selfloc_core.live.service import LiveService, Trackers
from selfloc_core.positioning.atlas import Atlas
from selfloc_core.positioning.features.site import Site
from selfloc_core.positioning.model import Model
from selfloc_core.positioning.tracker import as_scan
from selfloc_core.scans.readings import Scan

_MAX_DELAY_S = 0.5


class LimitError(InputError):
    """The same request may succeed later."""


class NoModelError(InputError):
    """The same request may succeed once there is a model again."""


@dataclass(frozen=True)
class Limits:
    devices: int = 5000
    idle_s: float = 300.0
    scans_per_s: float = 50.0  # of one device
    burst_scans: int = 5000  # so that a device can catch up after a time offline
    spare_bytes: float = 256e6  # of memory, for a new device. A tracker's size grows with the site


@dataclass(frozen=True)
class PostedScan:
    """The arguments of `Tracker.update`, and those of `Tracker.move` before it."""

    device: str
    time_s: float | None
    ranges_m: Mapping[str, float | None]
    rssi_dbm: Mapping[str, float | None]
    motion: Records | None = None
    scanned: bool = True  # false if there is only motion

    def as_scan(self, site: Site) -> Scan:
        return as_scan(site, self.ranges_m, self.rssi_dbm, self.time_s)


class Fleet:
    """For one thread, except that any may submit collector phones' scans to `service`."""

    def __init__(self, model: Model, limits: Limits) -> None:
        self.service, self._limits = LiveService(_MAX_DELAY_S), limits
        self._allowances: dict[str, tuple[float, float]] = {}  # by device: when last seen, and the scans it may send
        self.use(model)

    def __len__(self) -> int:
        return len(self._allowances)

    @property
    def has_model(self) -> bool:
        return self.service.locator is not None

    @property
    def model(self) -> Model:
        if not self.has_model:
            raise NoModelError("The survey has no model in use, as after a floor is moved or renamed: train one.")
        return self._trackers.model

    def use(self, model: Model) -> None:
        """Each device starts a new track with its next scan."""
        self.sample = ScanSample()
        self.service.locator = self._trackers = Trackers(model)

    def use_atlas(self, atlas: Atlas) -> None:
        self._trackers.use_atlas(atlas)

    def drop_model(self) -> None:
        """Nobody is located until the next `use`."""
        self.service.locator = None

    def post(self, posted: PostedScan) -> ZoneEvent | None:
        """The fix goes into `service.latest`."""
        site = self.model.site
        self._admit(posted.device)
        tracker, now_s = self._trackers.of(posted.device), time.time()
        recorder, phone_id = self.service.recorder, f"posted {posted.device}"
        if posted.motion is not None:
            fix = tracker.move(posted.motion)
            if recorder:
                recorder.add(ReceivedMotion(phone_id, posted.device, posted.motion, now_s))
        if posted.scanned:
            fix = tracker.update(posted.ranges_m, posted.rssi_dbm, posted.time_s)
            self.sample.offer(posted.device, fix, partial(posted.as_scan, site))
            if recorder:
                recorder.add(ReceivedScan(phone_id, posted.device, posted.as_scan(site), now_s))
        return self.service.follow(posted.device, fix, now_s)

    def locate_submitted(self) -> Sequence[tuple[str, ZoneEvent | None]]:
        """The hub has admitted these phones, and sets their pace, so the limits do not apply."""
        located = self.service.locate(0)
        for received, fix, _ in located:
            self._allowances[received.phone] = time.monotonic(), self._limits.burst_scans
            if isinstance(received, ReceivedScan):
                self.sample.offer(received.phone, fix, received.scan)
        return [(received.phone, event) for received, _, event in located]

    def idle_devices(self) -> list[str]:
        since_s = time.monotonic() - self._limits.idle_s
        return [device for device, (seen_s, _) in self._allowances.items() if seen_s < since_s]

    def forget(self, device: str) -> ZoneEvent | None:
        self._allowances.pop(device, None)
        self._trackers.forget(device)
        return self.service.forget(device)

    def _admit(self, device: str) -> None:
        """A token bucket for each device."""
        limits, now_s = self._limits, time.monotonic()
        if device not in self._allowances and (
            len(self) >= limits.devices or psutil.virtual_memory().available < limits.spare_bytes
        ):
            raise LimitError(
                f"{len(self):,} devices are being tracked, which is all that the limit or the memory allows: "
                f"try again later, since one that is idle for {limits.idle_s:g} s is forgotten."
            )
        seen_s, scans = self._allowances.get(device, (now_s, limits.burst_scans))
        if (scans := min(scans + (now_s - seen_s) * limits.scans_per_s, limits.burst_scans)) < 1:
            raise LimitError(f"This device posts more than {limits.scans_per_s:g} scans a second: slow it down.")
        self._allowances[device] = now_s, scans - 1

"""What the hub tells its owner. Events are delivered on the hub's thread."""

from dataclasses import dataclass

from selfloc_core.scans.readings import Scan
from selfloc_core.survey.recording import Capture


@dataclass(frozen=True)
class PhoneStatus:
    id: str
    name: str  # as in the survey
    connected: bool


@dataclass(frozen=True)
class PhonesChanged:
    phones: list[PhoneStatus]


@dataclass(frozen=True)
class CaptureProgress:
    capture_id: int
    phone_id: str
    stored: int
    wanted: int


@dataclass(frozen=True)
class CaptureEnded:
    """Scans that were taken before the end, and are still on their way, will yet join the capture's recordings."""

    capture: Capture
    complete: bool
    cancelled: bool


@dataclass(frozen=True)
class LiveScan:
    phone_id: str
    device: str  # the phone's name in the survey
    scan: Scan


@dataclass(frozen=True)
class HubProblem:
    message: str


Event = PhonesChanged | CaptureProgress | CaptureEnded | LiveScan | HubProblem

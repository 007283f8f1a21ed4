"""The capture that is under way."""

import time
from collections.abc import Container
from dataclasses import dataclass, field

from android_bridge.protocol import Assignment, Recorded, RecordingKey
from android_bridge.timing import Timing
from selfloc_core.survey.recording import Capture, Target


@dataclass
class Share:
    """One phone's part of the capture."""

    recording: RecordingKey
    stored: set[int] = field(default_factory=set)  # sequence numbers
    advanced_s: float = field(default_factory=time.monotonic)
    declined: bool = False

    def count(self, message: Recorded) -> bool:
        """Notes a stored scan, and says whether it is news to this share."""
        if message.recording != self.recording or message.sequence in self.stored:
            return False
        self.stored.add(message.sequence)
        self.advanced_s = time.monotonic()
        return True


@dataclass(frozen=True)
class RunningCapture:
    capture: Capture
    target: Target
    wanted: int
    shares: dict[str, Share]  # by the phone's own id
    timing: Timing

    def assignment(self, phone_id: str) -> Assignment | None:
        """Each call puts the deadline off.

        A phone that is cut off at a stop thus gives up when the hub does, before the surveyor walks on from the label.
        """
        if (share := self.shares.get(phone_id)) is None:
            return None
        alone_s = self.timing.out_of_reach_s if self.target.xy_m is None else self.timing.silence_s
        start_s = share.recording.begun_s
        return Assignment(self.capture.id, share.recording, self.target, self.wanted, start_s, time.time() + alone_s)

    @property
    def complete(self) -> bool:
        return all(len(share.stored) >= self.wanted for share in self.shares.values())

    def awaits_any(self, phone_ids: Container[str]) -> bool:
        since_s = time.monotonic() - self.timing.stall_s
        return any(
            phone_id in phone_ids and len(share.stored) < self.wanted and not share.declined
            for phone_id, share in self.shares.items()
            if share.advanced_s > since_s
        )

"""The capture that is under way."""

import time
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from android_bridge.protocol import Assignment, Health, Recorded, RecordingKey
from android_bridge.timing import Timing
from selfloc_core.survey.recording import Capture, Target

_SLOT_MARGIN = 1.25  # for a round of ranging that takes longer than usual


def slot_length_s(healths: Iterable[Health], timing: Timing) -> float:
    """Long enough for the slowest phone's ranging. One that only scans for Wi-Fi is in nobody's way."""
    rounds_s = [
        _SLOT_MARGIN / health.scans_per_s for health in healths if health.scans_per_s and health.responders != 0
    ]
    return max([timing.shortest_slot_s, *rounds_s])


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
    slot_s: float  # 0 unless the phones take turns

    @property
    def _slot_period_s(self) -> float:
        return self.slot_s * len(self.shares)

    def assignment(self, phone_id: str) -> Assignment | None:
        """Each call puts the deadline off.

        A phone that is cut off at a stop thus gives up when the hub does, before the surveyor walks on from the label.
        """
        if (share := self.shares.get(phone_id)) is None:
            return None
        alone_s = self.timing.out_of_reach_s if self.target.xy_m is None else self.timing.silence_s
        start_s = share.recording.begun_s + self.slot_s * list(self.shares).index(phone_id)
        times_s = start_s, time.time() + alone_s, self._slot_period_s
        return Assignment(self.capture.id, share.recording, self.target, self.wanted, *times_s)

    @property
    def complete(self) -> bool:
        return all(len(share.stored) >= self.wanted for share in self.shares.values())

    def awaits_any(self, phone_ids: Container[str]) -> bool:
        """A walk waits for a phone that is out of reach too: were it to end, the phone's return would cut it short."""
        walk, now_s = self.target.xy_m is None, time.monotonic()
        for phone_id, share in self.shares.items():
            if walk and phone_id not in phone_ids:
                share.advanced_s = now_s
        return any(
            (walk or phone_id in phone_ids) and len(share.stored) < self.wanted and not share.declined
            for phone_id, share in self.shares.items()
            if now_s - share.advanced_s < self.timing.stall_s + self._slot_period_s
        )

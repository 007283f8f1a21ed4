"""What a phone must remember through a restart."""

import math
from collections import Counter

from android_bridge.protocol import Ack, Recorded, RecordingKey
from selfloc_core.scans.readings import Scan

RESEND_S = 1.0


class Journal:
    """Numbers a recording's scans, and keeps each until the hub has acknowledged it."""

    def __init__(self) -> None:
        self.taken: Counter[RecordingKey] = Counter()
        self._unacknowledged: dict[Ack, Recorded] = {}
        self._sent_s: dict[Ack, float] = {}

    def __len__(self) -> int:
        return len(self._unacknowledged)

    def add(self, recording: RecordingKey, scan: Scan) -> None:
        sequence = self.taken[recording]
        self._unacknowledged[Ack(recording, sequence)] = Recorded(scan, recording, sequence)
        self.taken[recording] += 1

    def acknowledge(self, ack: Ack) -> None:
        self._unacknowledged.pop(ack, None)
        self._sent_s.pop(ack, None)

    def take_due(self, survey: str, now_s: float) -> list[Recorded]:
        """The survey's scans that are new or have waited too long, oldest first. They now count as sent."""
        due = {
            ack: message
            for ack, message in self._unacknowledged.items()
            if ack.recording.survey == survey and now_s - self._sent_s.get(ack, -math.inf) >= RESEND_S
        }
        self._sent_s.update(dict.fromkeys(due, now_s))
        return list(due.values())

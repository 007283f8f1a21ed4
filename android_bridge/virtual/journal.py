"""What a phone must remember through a restart."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec

from android_bridge.protocol import Ack, Recorded, RecordedMotion, RecordingKey, encode
from selfloc_core.common.arrays import Records
from selfloc_core.scans.readings import Scan
from selfloc_core.survey.access_points import Beacon

RESEND_S = 1.0
_MAX_IN_FLIGHT = 100  # so that a backlog cannot hold up heartbeats

Entry = Recorded | RecordedMotion | Ack


class Journal:
    """Numbers a recording's scans and chunks of motion, and keeps each until the hub has acknowledged it.

    With a path it outlives the process, as a line for each of them and each acknowledgement.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.taken: Counter[RecordingKey] = Counter()  # scans
        self._chunks: Counter[RecordingKey] = Counter()
        self.foreign: set[RecordingKey] = set()  # to the hub that is linked, and so held back
        self._unacknowledged: dict[Ack, Recorded | RecordedMotion] = {}
        self._sent_s: dict[Ack, float] = {}
        self._path = path
        if path and path.exists():
            for entry in msgspec.json.Decoder(Entry).decode_lines(path.read_bytes()):
                self._apply(entry)

    def __len__(self) -> int:
        """The number of scans."""
        return sum(not ack.motion for ack in self._unacknowledged)

    def unsent(self, survey: str) -> int:
        return sum(not ack.motion for ack in self._awaited_by(survey))

    def add(self, recording: RecordingKey, scan: Scan, beacons: tuple[Beacon, ...] = ()) -> None:
        self._write(Recorded(scan, recording, self.taken[recording], beacons))

    def add_motion(self, recording: RecordingKey, samples: Records) -> None:
        self._write(RecordedMotion(samples.tolist(), recording, self._chunks[recording]))

    def acknowledge(self, ack: Ack) -> None:
        if ack in self._unacknowledged:
            self._write(ack)

    def take_due(self, survey: str, now_s: float) -> list[Recorded | RecordedMotion]:
        """The survey's messages that are new or have waited too long, oldest first. They now count as sent."""
        oldest = islice(self._awaited_by(survey), _MAX_IN_FLIGHT)
        # After a reboot, the phone's clock may read less than when a message was sent.
        due = [ack for ack in oldest if abs(now_s - self._sent_s.get(ack, -math.inf)) >= RESEND_S]
        self._sent_s.update(dict.fromkeys(due, now_s))
        return [self._unacknowledged[ack] for ack in due]

    def _awaited_by(self, survey: str) -> Iterator[Ack]:
        return (
            ack for ack in self._unacknowledged if ack.recording.survey == survey and ack.recording not in self.foreign
        )

    def _write(self, entry: Entry) -> None:
        if self._path:
            with self._path.open("ab") as file:
                file.write(encode(entry) + b"\n")
        self._apply(entry)

    def _apply(self, entry: Entry) -> None:
        if isinstance(entry, Ack):
            del self._unacknowledged[entry]
            self._sent_s.pop(entry, None)
        else:
            self._unacknowledged[Ack.of(entry)] = entry
            (self.taken if isinstance(entry, Recorded) else self._chunks)[entry.recording] += 1

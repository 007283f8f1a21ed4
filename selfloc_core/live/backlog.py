"""Scans that wait to be located."""

from collections import defaultdict, deque

from selfloc_core.live.keeping import Tracked


class Backlog:
    """One thread adds scans, and another takes a turn for each. If it cannot keep up, all phones skip alike."""

    def __init__(self, longest_wait_s: float) -> None:
        self._longest_wait_s = longest_wait_s
        self._waiting: defaultdict[str, deque[Tracked]] = defaultdict(deque)

    def add(self, tracked: Tracked) -> None:
        self._waiting[tracked.device].append(tracked)

    def take(self, device: str, now_s: float) -> Tracked | None:
        """The phone's next scan or, if that has waited too long, its newest. None if an earlier turn took it."""
        waiting = self._waiting[device]
        if waiting and now_s - waiting[0].time_s > self._longest_wait_s:
            for _ in range(len(waiting) - 1):
                waiting.popleft()
        return waiting.popleft() if waiting else None

"""How long the hub waits for things, and how it reads a phone's clock."""

from collections import deque
from dataclasses import dataclass

_ROUND_TRIPS_NEEDED = 4
_ROUND_TRIPS_KEPT = 32


@dataclass(frozen=True)
class Timing:
    heartbeat_s: float = 0.5
    silence_s: float = 5.0  # after which a phone counts as gone
    stall_s: float = 15.0  # after which a capture stops waiting for a phone's next scan
    lead_s: float = 0.1  # lets a capture's orders reach every phone before it starts
    out_of_reach_s: float = 3600.0  # for which a phone goes on with a walk by itself


class ClockOffset:
    """The hub's clock minus a phone's. It is wrong by at most half a round trip, so the quickest one is trusted."""

    def __init__(self) -> None:
        self._trips_and_offsets_s: deque[tuple[float, float]] = deque(maxlen=_ROUND_TRIPS_KEPT)

    def observe(self, sent_s: float, phone_clock_s: float, received_s: float) -> None:
        if received_s >= sent_s:  # else the hub's clock was set back in between
            self._trips_and_offsets_s.append((received_s - sent_s, (sent_s + received_s) / 2 - phone_clock_s))

    @property
    def settled(self) -> bool:
        return len(self._trips_and_offsets_s) >= _ROUND_TRIPS_NEEDED

    @property
    def offset_s(self) -> float:
        return min(self._trips_and_offsets_s)[1]

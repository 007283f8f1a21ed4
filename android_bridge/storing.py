"""Commits the scans that phones send to the recordings that they were taken for."""

from collections.abc import Sequence
from typing import NamedTuple

from android_bridge.protocol import Recorded
from android_bridge.roster import Phone
from selfloc_core.survey.recording import append_scans, mark_simulated, origin_of
from selfloc_core.survey.survey import Survey


class Arrival(NamedTuple):
    phone: Phone
    message: Recorded


def store(survey: Survey, arrivals: Sequence[Arrival]) -> tuple[list[Arrival], int]:
    """Returns the arrivals that are now safely in the file, and how many are new. The rest are another survey's."""
    with survey.database.transaction():
        uuid = survey.uuid
        ours = [
            Arrival(phone, message)
            for phone, message in arrivals
            if message.recording.survey == uuid
            and origin_of(survey, message.recording.id) == (message.recording.begun_s, phone.id)
        ]
        if not ours:
            return [], 0
        if any(phone.hello.simulated for phone, _ in ours):
            mark_simulated(survey)
        return ours, append_scans(survey, [(sent.recording.id, sent.sequence, sent.scan) for _, sent in ours])

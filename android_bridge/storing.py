"""Commits the scans that phones send to the recordings that they were taken for."""

from collections.abc import Sequence
from typing import NamedTuple

from android_bridge.protocol import Recorded
from android_bridge.roster import Phone
from selfloc_core.survey.recording import append_scans
from selfloc_core.survey.survey import Survey


class Arrival(NamedTuple):
    phone: Phone
    message: Recorded


def store(survey: Survey, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """Returns the arrivals that are now safely in the file. The others belong to another survey."""
    with survey.database.transaction():
        ours = [arrival for arrival in arrivals if _belongs(survey, arrival)]
        if ours:
            append_scans(survey, [(message.recording.id, message.sequence, message.scan) for _, message in ours])
        if any(phone.hello.simulated for phone, _ in ours):
            survey.database.execute("UPDATE site SET simulated = TRUE WHERE NOT simulated")
    return ours


def _belongs(survey: Survey, arrival: Arrival) -> bool:
    key = arrival.message.recording
    found = survey.database.execute(
        """SELECT uuid, started_s, p.key
           FROM site, recordings r JOIN captures c ON c.id = capture_id JOIN phones p ON p.id = phone_id
           WHERE r.id = ?""",
        key.id,
    )
    return found == [(key.survey, key.begun_s, arrival.phone.id)]

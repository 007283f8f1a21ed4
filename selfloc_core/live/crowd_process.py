"""A crowd in a child process, so that locating and painting do not take turns at Python's lock."""

import multiprocessing
import signal
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from selfloc_core.errors import InputError
from selfloc_core.live.crowd import Crowd, Sighting
from selfloc_core.live.keeping import Tracked
from selfloc_core.model.file import model_from_bytes
from selfloc_core.survey.models import StoredModel, model_file
from selfloc_core.survey.survey import Survey


class CrowdProcess:
    def __init__(self, survey_path: Path, stored: StoredModel) -> None:
        self.stored = stored
        self.ready = False  # it takes seconds to start
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(survey_path, stored, far_end), daemon=True)
        with far_end:
            self._child.start()

    def observe(self, scans: Sequence[Tracked]) -> dict[str, Sighting]:
        """Waits for the latest sighting of each of their phones. For use by one thread."""
        try:
            self._pipe.send(scans)
            sightings: dict[str, Sighting] = self._pipe.recv()
        except (EOFError, OSError):
            raise InputError("Live positions stopped unexpectedly: switch them on again.") from None
        self.ready = True
        return sightings

    def close(self) -> None:
        """From any thread. It cuts `observe` short."""
        self._child.kill()
        self._child.join()


def _serve(survey_path: Path, stored: StoredModel, pipe: Connection) -> None:
    from threadpoolctl import threadpool_limits

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which then ends this process
    with Survey(survey_path) as survey:
        crowd = Crowd(model_from_bytes(model_file(survey, stored)))
    threadpool_limits(1)  # on arrays this small, more threads only spin
    with suppress(EOFError, ConnectionError):  # the parent is gone
        while True:
            pipe.send({t.device: crowd.observe(t.device, t.scan, t.time_s) for t in pipe.recv()})

"""The lead phone: it is offered the points still to do, and its button captures one."""

import math
from functools import partial

from PySide6.QtCore import QObject, Signal

from selfloc_core.planning.points import Point
from survey_app.window.session.capturing import Capturing
from survey_app.window.session.document import Document
from survey_app.window.session.link import Link


class Leading(QObject):
    changed = Signal()

    def __init__(self, document: Document, link: Link, capturing: Capturing) -> None:
        super().__init__()
        self.phone_id: str | None = None
        self._document, self._link, self._capturing = document, link, capturing
        self._offered: dict[str, Point] = {}
        document.changed.connect(self._offer_points)
        link.triggered.connect(self._capture)

    def appoint(self, phone_id: str | None) -> None:
        self.phone_id = phone_id
        if phone_id is None:
            self._link.worker.run(partial(self._link.hub.set_lead, None))
        self._offer_points()
        self.changed.emit()

    def _offer_points(self) -> None:
        """The nearest to the last capture come first."""
        if self.phone_id is None:
            return
        to_do = [point for point in self._document.map.points if not point.scans]
        if (last := self._capturing.last_target) and (here_m := last.xy_m):
            to_do.sort(key=lambda point: math.dist(point.xy_m, here_m))
        self._offered = {point.name: point for point in to_do}
        self._link.worker.run(partial(self._link.hub.set_lead, self.phone_id, list(self._offered)))

    def _capture(self, name: str) -> None:
        if point := self._offered.get(name):
            self._capturing.start(point)

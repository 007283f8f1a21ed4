"""For phones that cannot range, a survey is made by walking. This is the part of the floor that is still to walk."""

from functools import partial

import shapely
from PySide6.QtCore import QObject, Signal

from selfloc_core.planning.progress import still_to_walk
from selfloc_core.survey.floor_map import FloorMap
from survey_app.window.session.devices import DeviceManager
from survey_app.window.session.document import Choices, Document
from survey_app.window.session.worker import Worker


class WalkGuide(QObject):
    changed = Signal()

    def __init__(self, document: Document, choices: Choices, devices: DeviceManager) -> None:
        super().__init__()
        self.active = False  # guidance leads with walks
        self.to_walk: shapely.Geometry | None = None  # None if the floor has no area, and until it is known
        self.worker = Worker("walk guide", document.notices)
        self._document, self._choices, self._devices = document, choices, devices
        self._ranged = False  # a phone that has ranged once is merely far from an AP when it does not
        self._map: FloorMap | None = None
        for signal in (document.changed, choices.changed, devices.changed):
            signal.connect(self._refresh)

    def close(self) -> None:
        self.worker.abandon()

    def _refresh(self) -> None:
        ranging = {phone.can_range for phone in self._devices.rows if phone.connected}
        self._ranged |= True in ranging
        active = ranging == {False} and not self._ranged and self._choices.goal.guided
        before, self._map = self._map, (floor_map := self._document.map if active else None)
        if floor_map is before:
            return
        if not (before and floor_map and before.floor == floor_map.floor):
            self.active, self.to_walk = active, None
            self.changed.emit()
        if floor_map:
            self.worker.drop_waiting()
            self.worker.run(partial(still_to_walk, floor_map), partial(self._set_to_walk, floor_map))

    def _set_to_walk(self, floor_map: FloorMap, to_walk: shapely.Geometry | None) -> None:
        if floor_map is self._map:
            self.to_walk = to_walk
            self.changed.emit()

"""The suggested route, kept a few points ahead of the surveyor."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from selfloc_core.common.arrays import Floats
from selfloc_core.scans.batch import Role
from selfloc_core.survey.floor_map import FloorMap
from selfloc_core.survey.points import Point
from survey_app.window.session.advisor import Advisor
from survey_app.window.session.capturing import Capturing
from survey_app.window.session.document import Choices, Document
from survey_app.window.session.link import HubLink
from survey_app.window.session.worker import Worker


class RoutePlanner(QObject):
    """The route changes only with the map or the choices, so it is stable while someone follows it."""

    changed = Signal()

    def __init__(
        self, document: Document, choices: Choices, link: HubLink, capturing: Capturing, advisor: Advisor
    ) -> None:
        super().__init__()
        self.route: list[Point] = []
        self.legs_m: dict[Point, Floats] = {}  # the path from each point to the next
        self.pending = False  # there is no route to follow yet, and one is being planned
        self.worker = Worker("route", document.notices)
        self._document, self._choices, self._link = document, choices, link
        self._capturing, self._advisor = capturing, advisor
        self._planned: tuple[FloorMap, Role] | None = None
        self._last_target = capturing.last_target
        for signal in (document.changed, choices.changed, link.phones_changed):
            signal.connect(self._refresh)

    def close(self) -> None:
        self.worker.abandon()

    def _refresh(self) -> None:
        floor_map, role, before = self._document.map, self._choices.capture_settings.role, self._planned
        if not (self._link.phones and self._choices.goal.guided):
            self._planned = None
            self._show([], pending=False)
        elif not (before and before[0] is floor_map and before[1] == role):
            self._planned = floor_map, role
            same_task = before and (before[0].floor.name, before[1]) == (floor_map.floor.name, role)
            kept = self._still_to_do() if self._followed() and same_task else []
            self._show(kept, pending=not kept)
            self._extend(floor_map, role)

    def _followed(self) -> bool:
        """False once, after a capture that was off the route."""
        before, self._last_target = self._last_target, (last := self._capturing.last_target)
        return last is None or last is before or last.xy_m in [point.xy_m for point in self.route]

    def _still_to_do(self) -> list[Point]:
        points, role = self._document.map.points, self._choices.capture_settings.role
        return [point for point in self.route if points.at(point.xy_m, point.role or role) == point]

    def _extend(self, floor_map: FloorMap, role: Role) -> None:
        kept, model, last = self.route, self._advisor.model, self._last_target
        here_m = last.xy_m if last and last.floor == floor_map.floor.name else None

        def plan() -> tuple[list[Point], dict[Point, Floats]]:
            from selfloc_core.planning.route import legs_m, plan_route  # which are slow to import

            route = plan_route(floor_map, role, kept, here_m, model)
            return route, legs_m(route, floor_map.floor.accessible)

        self.worker.drop_waiting()
        self.worker.run(plan, partial(self._set_route, self._planned))

    def _set_route(self, planned: object, plan: tuple[list[Point], dict[Point, Floats]]) -> None:
        if planned is self._planned:
            (self.route, self.legs_m), self.pending = plan, False
            self.changed.emit()

    def _show(self, route: list[Point], *, pending: bool) -> None:
        if (route, pending) != (self.route, self.pending):
            self.route, self.pending = route, pending
            self.changed.emit()

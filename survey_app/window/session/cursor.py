"""The next point to capture, from the keyboard or from the lead phone."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from android_bridge.protocol import MAX_GUIDE_POINTS
from selfloc_core.survey.points import Point
from selfloc_core.survey.preferences import Advance
from survey_app.window.session.capturing import Capturing
from survey_app.window.session.document import Choices, Document
from survey_app.window.session.link import HubLink
from survey_app.window.session.route_planner import RoutePlanner

_NUDGES_PER_CELL = 4
_POINTS_AHEAD = 8


class Cursor(QObject):
    changed = Signal()
    moved = Signal()  # by the surveyor, so the map should scroll to it

    def __init__(self, document: Document, choices: Choices, capturing: Capturing, route_planner: RoutePlanner) -> None:
        super().__init__()
        self.xy_m: tuple[float, float] | None = None
        self._document, self._choices = document, choices
        self._capturing, self._route_planner = capturing, route_planner
        self._floor = document.map.floor
        self._advance: Advance = choices.capture_settings.advance  # STAY once the surveyor has put it somewhere
        self._from_m: tuple[float, float] | None = None
        self._scroll_pending = False
        for signal in (document.changed, choices.changed, route_planner.changed):
            signal.connect(self._update)
        capturing.moved_on.connect(self.move_on)
        self._update()

    @property
    def point(self) -> Point | None:
        return self.xy_m and self._capturing.point_at(self.xy_m, off_grid=True)

    def put(self, xy_m: tuple[float, float]) -> None:
        self._advance, self._from_m, self._scroll_pending = Advance.STAY, xy_m, True
        self._go(xy_m)

    def move_on(self, from_m: tuple[float, float]) -> None:
        """Advances from a finished point, as the capture settings say."""
        self.put(from_m)
        self._advance, self._scroll_pending = self._choices.capture_settings.advance, True
        self._update()

    def step(self, heading: tuple[int, int]) -> None:
        if self._choices.capture_settings.off_grid or not self._document.map.points:
            self.nudge(heading)
        elif point := self._document.map.points.beside(self._start_m(), heading):
            self.put(point.xy_m)

    def nudge(self, heading: tuple[int, int]) -> None:
        (x, y), step_m = self._start_m(), self._document.map.points.spacing_m / _NUDGES_PER_CELL
        self.put((x + heading[0] * step_m, y + heading[1] * step_m))

    def go_to_next(self) -> None:
        """To the first point ahead or, from one of those, to the one after it."""
        ahead = [point.xy_m for point in self.ahead(_POINTS_AHEAD)]
        if ahead:
            from_m = self._from_m
            self.put(ahead[(ahead.index(self.xy_m) + 1) % len(ahead) if self.xy_m in ahead else 0])
            self._from_m = from_m

    def ahead(self, count: int) -> list[Point]:
        """The points to do: those of the route if it is being followed, and then the nearest."""
        points, settings = self._document.map.points, self._choices.capture_settings
        to_do, taken = points.to_do(settings.role), {target.xy_m for target in self._capturing.placed.values()}
        near = points.nearest_first(to_do, self._from_m) if self._from_m else to_do
        route = [] if settings.advance == Advance.NEAREST else self._route_planner.route
        ordered = dict.fromkeys([*route, *(points.members[index] for index in near[: count + len(taken)])])
        return [point for point in ordered if point.xy_m not in taken][:count]

    def _start_m(self) -> tuple[float, float]:
        left, bottom, right, top = self._document.map.bounds_m()
        return self.xy_m or ((left + right) / 2, (bottom + top) / 2)

    def _update(self) -> None:
        floor = self._document.map.floor
        if (floor.name, floor.grid) != (self._floor.name, self._floor.grid):
            self._floor, self.xy_m, self._from_m = floor, None, None
            self._advance = self._choices.capture_settings.advance
        if self._capturing.target:
            return
        planning = self._advance == Advance.ROUTE and self._route_planner.pending
        if (self.xy_m is None or self._advance != Advance.STAY) and not planning and (ahead := self.ahead(1)):
            self._go(ahead[0].xy_m)
        else:
            self.changed.emit()

    def _go(self, xy_m: tuple[float, float]) -> None:
        self.xy_m = xy_m
        self.changed.emit()
        if self._scroll_pending:
            self._scroll_pending = False
            self.moved.emit()


class LeadPhone(QObject):
    """It is offered the points still to do, and its button captures one."""

    changed = Signal()

    def __init__(self, link: HubLink, capturing: Capturing, cursor: Cursor) -> None:
        super().__init__()
        self.phone_id: str | None = None
        self._link, self._capturing, self._cursor = link, capturing, cursor
        self._offered: dict[str, Point] = {}
        cursor.changed.connect(self._offer_points)
        link.triggered.connect(self._capture)

    def choose(self, phone_id: str | None) -> None:
        self.phone_id = phone_id
        if phone_id is None:
            self._link.worker.run(partial(self._link.hub.set_lead, None))
        self._offer_points()
        self.changed.emit()

    def _offer_points(self) -> None:
        if self.phone_id is not None:
            self._offered = {point.name: point for point in self._cursor.ahead(MAX_GUIDE_POINTS)}
            self._link.worker.run(partial(self._link.hub.set_lead, self.phone_id, list(self._offered)))

    def _capture(self, name: str) -> None:
        if point := self._offered.get(name):
            self._capturing.start(point)

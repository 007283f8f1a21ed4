"""Everything that lives for as long as one survey is open."""

from contextlib import ExitStack, closing

from PySide6.QtCore import Qt, SignalInstance

from selfloc_core.scans.batch import Role
from survey_app.window.session.advisor import Advisor
from survey_app.window.session.capturing import Capturing
from survey_app.window.session.cursor import Cursor, LeadPhone
from survey_app.window.session.devices import DeviceManager
from survey_app.window.session.document import Choices, Document
from survey_app.window.session.health_check import HealthCheck
from survey_app.window.session.link import HubLink, Phones
from survey_app.window.session.notices import Notices
from survey_app.window.session.results import Results
from survey_app.window.session.route_planner import RoutePlanner
from survey_app.window.session.sounds import Sounds
from survey_app.window.session.tracking import Tracking
from survey_app.window.session.training import Training
from survey_app.window.session.transfer import Transfer
from survey_app.window.session.walk_guide import WalkGuide
from survey_app.window.session.walking import Walking


class Session:
    def __init__(
        self, document: Document, notices: Notices, phones: Phones | None = None, *, use_adb: bool = False
    ) -> None:
        self.notices = notices
        with ExitStack() as parts:
            self.document = parts.enter_context(closing(document))
            self.choices = Choices(document)
            self.link = parts.enter_context(closing(HubLink(document.path, phones, notices)))
            self.devices = parts.enter_context(closing(DeviceManager(self.link, notices, use_adb=use_adb)))
            self._add_capture_parts(parts)
            self.training = parts.enter_context(closing(Training(document)))
            self.health_check = parts.enter_context(closing(HealthCheck(document, self.training)))
            self.results = parts.enter_context(closing(Results(document)))
            self.tracking = parts.enter_context(closing(Tracking(self.link, self.results)))
            self.transfer = parts.enter_context(closing(Transfer(document)))
            self._parts = parts.pop_all()
        self.advisor.changed.connect(lambda: self.results.layers.show_draft(self.advisor.model))
        self._moves = document.map.moves
        document.changed.connect(self._cancel_if_floor_moved)
        self.training.started.connect(self._capture_training_points)
        self.training.stored.connect(self.results.expect_model)
        self.training.stored.connect(self._start_tracking, Qt.ConnectionType.SingleShotConnection)

    @property
    def state_changes(self) -> tuple[SignalInstance, ...]:
        """The signals after which the available actions may have changed."""
        parts = (self.document, self.capturing, self.advisor, self.walk_guide, self.cursor, self.training, self.results)
        return (self.link.phones_changed, *(part.changed for part in parts))

    def close(self) -> None:
        self._parts.close()

    def _add_capture_parts(self, parts: ExitStack) -> None:
        document, choices, link = self.document, self.choices, self.link
        self.capturing = parts.enter_context(closing(Capturing(document, choices, link, self.devices)))
        self.walking = Walking(document, choices, link, self.capturing)
        self.sounds = parts.enter_context(closing(Sounds(self.capturing, choices, self.notices)))
        self.advisor = parts.enter_context(closing(Advisor(document, choices)))
        self.route_planner = parts.enter_context(
            closing(RoutePlanner(document, choices, link, self.capturing, self.advisor))
        )
        self.walk_guide = parts.enter_context(closing(WalkGuide(document, choices, self.devices)))
        self.cursor = Cursor(document, choices, self.capturing, self.route_planner)
        self.lead_phone = LeadPhone(link, self.capturing, self.cursor)

    def _cancel_if_floor_moved(self) -> None:
        """Undo and redo can move a floor while a capture or training uses its old coordinates."""
        before, self._moves = self._moves, self.document.map.moves
        if before == self._moves:
            return
        if self.capturing.placed or self.walking.running:
            self.capturing.cancel()
        if self.training.running:
            self.training.cancel()
            self.notices.problem.emit("Training was stopped, since the floor has moved: train again.")

    def _capture_training_points(self) -> None:
        """What follows training is to fill the weak spots, which test points would not do."""
        if self.choices.capture_settings.role == Role.TEST:
            self.choices.set_capture_settings(role=Role.TRAIN)
            self.notices.info.emit("Captures are training points again. Press T for more test points.")

    def _start_tracking(self) -> None:
        if self.link.connected:
            self.tracking.switch(True)

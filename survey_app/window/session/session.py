"""Everything that lives for as long as one survey is open."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from PySide6.QtCore import Qt, SignalInstance

from selfloc_core.survey.recording import Target
from survey_app.window.session.capturing import Capturing
from survey_app.window.session.document import Document
from survey_app.window.session.fleet import Fleet
from survey_app.window.session.leading import Leading
from survey_app.window.session.link import Link, Phones
from survey_app.window.session.notices import Notices
from survey_app.window.session.results import Results
from survey_app.window.session.tracking import Tracking
from survey_app.window.session.training import Training
from survey_app.window.session.transfer import Transfer


class Session:
    def __init__(
        self,
        path: Path,
        notices: Notices,
        phones: Phones | None = None,
        suggested: Sequence[Target] = (),
        *,
        use_adb: bool = False,
    ) -> None:
        with ExitStack() as parts:
            self.document = parts.enter_context(closing(Document(path, suggested, notices)))
            self.link = parts.enter_context(closing(Link(path, phones, notices)))
            self.fleet = parts.enter_context(closing(Fleet(self.link, notices, use_adb=use_adb)))
            self.capturing = Capturing(self.document, self.link, self.fleet, notices)
            self.leading = Leading(self.document, self.link, self.capturing)
            self.training = parts.enter_context(closing(Training(self.document, notices)))
            self.results = parts.enter_context(closing(Results(self.document, notices)))
            self.tracking = parts.enter_context(closing(Tracking(self.link, self.results, notices)))
            self.transfer = parts.enter_context(closing(Transfer(self.document, notices)))
            self._parts = parts.pop_all()
        self.training.stored.connect(self._go_live, Qt.ConnectionType.SingleShotConnection)

    @property
    def milestones(self) -> tuple[SignalInstance, ...]:
        """The signals after which the user may have other things to do."""
        parts = (self.document, self.capturing, self.training, self.results)
        return (self.link.phones_changed, *(part.changed for part in parts))

    def close(self) -> None:
        self._parts.close()

    def _go_live(self) -> None:
        if self.link.connected:
            self.tracking.switch(True)

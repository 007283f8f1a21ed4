from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea

from survey_app.window.commands import Commands
from survey_app.window.guidance import Step
from survey_app.window.look.widgets import STRETCH, action_button, column, frame
from survey_app.window.session.session import Session
from survey_app.window.steps.capture import CaptureCard
from survey_app.window.steps.card import Card
from survey_app.window.steps.plan import PlanCard
from survey_app.window.steps.results import ResultsCard
from survey_app.window.steps.train import TrainCard

SIDEBAR_PX = 344


class Sidebar(QScrollArea):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(widgetResizable=True)
        self.plan = PlanCard(session.document, commands)
        self.capture = CaptureCard(session, commands)
        self.train = TrainCard(session)
        self.results = ResultsCard(session, commands)
        exports = [action_button(commands.export_dataset), action_button(commands.export_model)]
        self.export = Card(Step.EXPORT, beside_title=exports)
        self._cards = (self.plan, self.capture, self.train, self.results, self.export)

        self.setProperty("kind", "sidebar")
        self.setWidget(frame(column(*self._cards, STRETCH, spacing=8), "sidebar", (10, 10)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(SIDEBAR_PX)

    def mark_current(self, step: Step) -> None:
        for card in self._cards:
            card.mark_current(card.step == step)

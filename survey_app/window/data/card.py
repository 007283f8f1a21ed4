from survey_app.window.commands import Commands
from survey_app.window.guidance import Step
from survey_app.window.look.widgets import action_button
from survey_app.window.steps.card import Card


class ExportCard(Card):
    def __init__(self, commands: Commands) -> None:
        exports = (commands.data.export_dataset, commands.data.export_model, commands.results.export_report)
        super().__init__(Step.EXPORT, beside_title=[action_button(export) for export in exports])

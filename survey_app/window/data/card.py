from PySide6.QtCore import Qt

from survey_app.window.commands import Commands
from survey_app.window.guidance import Step
from survey_app.window.look.widgets import action_button
from survey_app.window.steps.card import Card


class ExportCard(Card):
    def __init__(self, commands: Commands) -> None:
        exports = (commands.data.export_dataset, commands.data.export_model, commands.results.export_report)
        buttons = [action_button(export) for export in exports]
        for button in buttons:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)  # three icons would not fit the sidebar
        super().__init__(Step.EXPORT, beside_title=buttons)

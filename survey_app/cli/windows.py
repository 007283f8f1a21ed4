"""Commands that open the window."""

from survey_app.cli.arguments import SurveyPath


def open_window(survey_path: SurveyPath) -> None:
    """Open."""


def demo() -> None:
    """Open."""


def replay() -> None:
    """Open."""

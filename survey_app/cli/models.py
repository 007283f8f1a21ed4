"""The command that lists and manages a survey's models."""

from typing import Annotated

from typer import Option

from survey_app.cli.arguments import SurveyPath, no_model_yet
from survey_app.cli.console import show_table


def models(
    survey_path: SurveyPath,
    use: Annotated[str | None, Option(metavar="MODEL", help="Put this model, by number or name, to use.")] = None,
    name: Annotated[tuple[str, str] | None, Option(metavar="MODEL NAME", help="Give a model a name.")] = None,
    delete: Annotated[str | None, Option(metavar="MODEL", help="Take a model off the list.")] = None,
) -> None:
    """Compare the survey's trained models. A star marks the one in use."""
    import pandas as pd

    from selfloc_core.evaluation.assessment import UNLIKE_NOTE, Assessor, comparable
    from selfloc_core.survey.change import together
    from selfloc_core.survey.models import delete_model, find_model, rename_model, use_model
    from selfloc_core.survey.survey import open_checked

    with open_checked(survey_path) as survey:
        edits = [
            *([use_model(survey, find_model(survey, use))] if use else []),
            *([rename_model(find_model(survey, name[0]), name[1])] if name else []),
            *([delete_model(find_model(survey, delete))] if delete else []),
        ]
        if edits:
            together("edit models", *edits).apply(survey)
        assessments, simulated = Assessor().every(survey), survey.simulated
    if not assessments:
        if edits:
            print(f"{survey_path} has no model left.")
            return
        raise no_model_yet(survey_path)
    rows = [{"": "*" * a.stored.in_use, "No.": a.stored.number, "Name": a.stored.name} | a.facts() for a in assessments]
    table = pd.DataFrame(rows)
    show_table(table.loc[:, ~table.isin(["", "–"]).all()])
    for assessment in assessments:
        if assessment.changes:
            print(f"{assessment.stored.title}: {assessment.age_note}")
    if not comparable(assessments):
        print(UNLIKE_NOTE)
    if simulated:
        print("The site is simulated: these figures say nothing of a real one.")

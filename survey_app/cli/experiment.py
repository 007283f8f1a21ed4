"""The command that runs the paper's studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from selfloc_core.experiments.catalogue import STUDIES, Preset
from survey_app.cli.arguments import Assignments, SettingsFile, SurveyPath
from survey_app.cli.console import progress_bars, show_table


def experiment(
    survey_path: SurveyPath,
    name: Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(STUDIES)}.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="Gets the table, the figure and models.")] = Path("experiments"),
    preset: Annotated[Preset, Option(help="The size of SelfLoc's network and of its training.")] = Preset.REDUCED,
    seeds: Annotated[int, Option(metavar="N", min=1, max=1000, help="Runs of each condition.")] = 3,
    workers: Annotated[int | None, Option(metavar="N", min=1, help="By default, one per core.")] = None,
    settings: SettingsFile = None,
    assignments: Assignments = None,
) -> None:
    """Run one of the SelfLoc paper's studies. Run it again to resume."""
    from selfloc_core.experiments.runner import Experiment, run_experiment
    from selfloc_core.survey.survey import open_checked
    from selfloc_core.training.options import read_settings

    wanted = Experiment(name, out, preset, seeds, workers, read_settings(settings, assignments or ()))
    with open_checked(survey_path) as survey, progress_bars() as report:
        summary = run_experiment(survey, wanted, report)
    show_table(summary)
    print(f"Wrote {out / name}.csv and {out / name}.png.")

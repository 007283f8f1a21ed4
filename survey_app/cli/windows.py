"""Commands that open the window."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Exit, Option

from selfloc_core.errors import InputError
from survey_app.cli.arguments import FloorName, SurveyPath, existing_floor

Keep = Annotated[
    Path | None, Option(metavar="NEW.survey", help="Work in this new file. By default nothing is kept on closing.")
]


def open_window(survey_path: Annotated[Path | None, Argument(metavar="[SURVEY]")] = None) -> None:
    """Open the window. The word `open` can be left out."""
    from survey_app.window.shell.application import run_window

    _require_display()
    raise Exit(run_window(survey_path))


def demo(
    blank: Annotated[bool, Option("--blank", help="Start from nothing but the office's plan, as a PDF.")] = False,
    keep: Keep = None,
) -> None:
    """Open a simulated office, half surveyed, with three virtual phones."""
    from android_bridge.virtual.demo import demo_phones
    from selfloc_core.simulation.demo import create_blank_survey, create_demo_survey, write_office_pdf
    from survey_app.window.shell.application import run_window

    _require_display()
    with _kept_or_temporary(keep, "Demo office") as path, TemporaryDirectory() as folder:
        (create_blank_survey if blank else create_demo_survey)(path)
        plan_path = write_office_pdf(Path(folder)) if blank else None
        raise Exit(run_window(path, partial(demo_phones, survey_path=path), plan_path=plan_path))


def rehearse(survey_path: SurveyPath, floor: FloorName = None, keep: Keep = None) -> None:
    """Rehearse on your own plan: virtual phones survey a simulated copy of a floor with planned APs."""
    from android_bridge.virtual.demo import demo_phones
    from selfloc_core.planning import planned_aps
    from selfloc_core.survey.survey import Survey
    from survey_app.window.shell.application import run_window

    _require_display()
    with _kept_or_temporary(keep, f"Rehearsal of {survey_path.stem}") as path:
        with Survey(survey_path, read_only=True) as source:
            planned_aps.rehearse(source, existing_floor(source, floor), path)
        raise Exit(run_window(path, partial(demo_phones, survey_path=path)))


def replay(
    survey_path: SurveyPath,
    phones: Annotated[int, Option(metavar="N", min=1, max=64, help="How many phones share the scans.")] = 3,
    keep: Keep = None,
) -> None:
    """Survey a recorded site again: virtual phones play its scans at the points that you click."""
    from android_bridge.virtual.replay import replay_phones
    from selfloc_core.editing.replay import create_replay, recorded_targets
    from selfloc_core.survey.loading import load_scans
    from selfloc_core.survey.survey import Survey
    from survey_app.window.shell.application import run_window

    _require_display()
    with _kept_or_temporary(keep, f"Replay of {survey_path.stem}") as path:
        with Survey(survey_path, read_only=True) as source:
            points = recorded_targets(source)
            players = partial(replay_phones, load_scans(source), count=phones, simulated=source.simulated)
            create_replay(source, path)
        raise Exit(run_window(path, players, points))


def _require_display() -> None:
    """Qt would abort, and advise reinstalling."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("There is no display for the window: use a desktop, or the commands in `selfloc --help`.")


@contextmanager
def _kept_or_temporary(keep: Path | None, title: str) -> Iterator[Path]:
    from selfloc_core.survey.survey import check_survey_name

    if keep:
        check_survey_name(keep)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield keep or Path(folder, f"{title}.survey")

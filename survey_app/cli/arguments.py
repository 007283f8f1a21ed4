"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SurveyPath = Annotated[Path, Argument(metavar="SURVEY", help="A .survey file.")]
FloorName = Annotated[str | None, Option("--floor", metavar="NAME", help="The floor; not needed if there is one.")]
SettingsFile = Annotated[Path | None, Option("--settings", metavar="FILE.toml", help="The method's settings.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="One setting, in TOML; overrides the file.")
]

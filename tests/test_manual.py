"""The manual's links and commands, against the pages and the program."""

import re
import shlex

import typer.main

from survey_app.cli.main import app
from survey_app.window.shell.manual import FOLDER, anchor

PAGES = {path: path.read_text(encoding="utf-8") for path in (*FOLDER.glob("*.md"), *FOLDER.parent.glob("*.md"))}
OPTIONS = {
    name: {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
    for name, command in typer.main.get_command(app).commands.items()
}


def test_every_page_is_in_the_contents():
    listed = re.findall(r"\((\S+\.md)\)", PAGES[FOLDER / "README.md"])
    assert {"README.md", *listed} == {page.name for page in FOLDER.glob("*.md")}


def test_every_link_leads_somewhere():
    broken = []
    for page, text in PAGES.items():
        for path, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            if not target.exists() or (section and section not in map(anchor, headings)):
                broken.append((page.name, path, section))
    assert not broken


def test_every_command_is_listed_with_its_options():
    section = PAGES[FOLDER / "commands.md"].split("\n## Commands\n")[1].split("\n\n")[1]
    rows = re.findall(r"^\| `\[?(\w+)(.*)", section, re.MULTILINE)
    assert {name: set(re.findall(r"--[\w-]+", rest)) for name, rest in rows} == OPTIONS


def test_the_examples_use_commands_and_options_that_exist():
    examples = [line for text in PAGES.values() for line in re.findall(r"^selfloc .*", text, re.MULTILINE)]
    assert examples
    for example in examples:
        _, name, *words = shlex.split(example, comments=True)
        assert {word for word in words if word.startswith("--")} <= OPTIONS[name], example

"""The docs' examples and links are true of the program."""

import re
from pathlib import Path

import pytest
import typer

from refgame.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_a_python_example_runs_and_its_assertions_hold(code):
    assert "assert" in code
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    commands = typer.main.get_command(app).commands.values()
    known = {name for command in commands for option in command.params for name in option.opts} | {"--help"}
    ours = "\n".join(line for line in text.split("\n") if "benchmarks/" not in line)
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", ours)) <= known

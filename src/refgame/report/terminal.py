"""The pieces of terminal output."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from refgame.report.text import inert

_WIDTH_WHEN_PIPED = 120


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so that no text from a user or a model is ever read as a style or a link."""
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = max(made.width, _WIDTH_WHEN_PIPED)
    return made


def show(parts: Iterable[RenderableType], folder: Path | None = None) -> None:
    out = console()
    for part in parts:
        out.print(part)
    if folder:
        out.print(f"\nRun folder: {inert(str(folder))}", soft_wrap=True)


def table(*headers: str, left: Iterable[int] = (0,)) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        made.add_column(header, justify="left" if index in left else "right", overflow="fold")
    return made


def heading(text: str) -> Text:
    return Text(f"\n{text}", style="bold")


def indented(content: RenderableType, by: int = 2) -> Padding:
    return Padding(content, (0, 0, 0, by), expand=False)

"""Options and endings that the commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Protocol

import typer

from refgame.records.errors import RefgameError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Decides every random draw.")]
Out = Annotated[str | None, typer.Option(metavar="DIR", help="A new folder for the run.  [default: under results/]")]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="Calls in flight for each model.  [default: 16; local 1]")
]


def count(help_text: str) -> Any:
    return typer.Option(metavar="N", help=help_text)


class Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...
    def show(self) -> None: ...


def emit(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        result.show()


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except RefgameError as error:
        from refgame.report.text import inert

        print(*map(inert, str(error).split("\n")), sep="\n", file=sys.stderr)
        raise typer.Exit(error.exit_code) from None

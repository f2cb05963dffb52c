"""Options and endings that the commands share."""

import json
import sys
from typing import Annotated, Any

import typer

import refgame
from refgame.records.errors import RefgameError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Fields = Annotated[str | None, typer.Option(metavar="LIST", help="The fields to use.  [default: all]")]
Seed = Annotated[int, typer.Option(metavar="N", help="Decides every random draw.")]
Out = Annotated[str | None, typer.Option(metavar="DIR", help="A new folder for the run.  [default: under results/]")]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="Calls in flight for each model.  [default: 16; local 1]")
]


def count(help_text: str) -> Any:
    return typer.Option(metavar="N", help=help_text)


def run_twin(command: str, options: dict[str, Any], **fixed: Any) -> None:
    """Calls the command's Python twin with the parsed options, and prints its result or its error."""
    as_json = options.pop("as_json")
    try:
        result = getattr(refgame, command)(**options, **fixed)
    except RefgameError as error:
        from refgame.report.text import inert

        print(*map(inert, str(error).split("\n")), sep="\n", file=sys.stderr)
        raise typer.Exit(error.exit_code) from None
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        result.show()

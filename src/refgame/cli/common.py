"""Options and endings that the commands share."""

import json
import sys
from typing import Annotated, Any, Literal

import typer

import refgame
from refgame.core.errors import RefgameError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Fields = Annotated[str | None, typer.Option(metavar="LIST", help="The fields to use.  [default: all]")]
Seed = Annotated[int, typer.Option(metavar="N", help="Decides every random draw.")]
Out = Annotated[str | None, typer.Option(metavar="DIR", help="A new folder for the run.  [default: under results/]")]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="Calls in flight for each model.  [default: 16; local 1]")
]
Probes = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="From outsider, codebook, examples, muted, shuffled, noise, novel and stranger; or all, or none. "
        "ARM:PROBE is for one arm.  [default for a new run: outsider, shorthand:codebook, shorthand:muted]",
    ),
]
ReaderModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="The probes' fresh reader.  [default: the receiver]")
]
Reference = Annotated[str | None, typer.Option(metavar="ARM", help="The protocol to beat.  [default: json]")]
Margin = Annotated[
    float | None, typer.Option(metavar="X", help="The loss of accuracy that you accept.  [default: 0.05]")
]
Volume = Annotated[int | None, typer.Option(metavar="N", help="Messages at which to compare costs.  [default: 100000]")]
MinAccuracy = Annotated[float | None, typer.Option(metavar="X", help="Recommend no arm below this.  [default: 0.5]")]
Turns = Annotated[int | None, typer.Option(metavar="N", help="Turns of the projected conversation.  [default: 20]")]
Price = Annotated[
    str | None, typer.Option(metavar="IN,CACHED,OUT", help="Dollars for a million tokens.  [default: the list price]")
]
Require = Annotated[
    list[str] | None,
    typer.Option(metavar="TEST", help="Exit 1 unless this holds, as in 'arms.json.accuracy.low>=0.9'. Repeatable."),
]
Tool = Annotated[str | None, typer.Option(metavar="NAME", help="In a chat log, the tool whose calls are the items.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="In a workbook, the sheet to read.")]
Input = Annotated[
    str | None, typer.Option(metavar="FIELD", help="The text that the sender sees; other fields are the answer key.")
]
Pictures = Annotated[bool, typer.Option("--pictures", help="Show shapes as pictures, to a vision model.")]
Answer = Annotated[
    Literal["pick", "rebuild"] | None,
    typer.Option(help="Pick among candidates, or rebuild the item.  [default: pick; for a table, rebuild]"),
]
Candidates = Annotated[int | None, typer.Option(metavar="N", help="Candidates in a pick.  [default: 4]")]
Distractors = Annotated[
    Literal["random", "near"] | None, typer.Option(help="Random items, or near misses.  [default: random]")
]
OptionalSeed = Annotated[int | None, typer.Option(metavar="N", help="Decides every random draw.  [default: 0]")]
MaxCost = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="The cap on all spending.  [default: 5 off loopback]")
]
MaxTotalTokens = Annotated[
    int | None,
    typer.Option(metavar="N", help="The cap on all tokens.  [default: 10000000 off loopback, with no price]"),
]
RequestsPerMinute = Annotated[float | None, typer.Option(metavar="N", help="Send no more requests than this.")]
TokensPerMinute = Annotated[float | None, typer.Option(metavar="N", help="Use no more tokens than this.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate calls, tokens and cost, and call no model.")]


def count(help_text: str) -> Any:
    return typer.Option(metavar="N", help=help_text)


def run_twin(command: str, options: dict[str, Any], *arguments: Any, **fixed: Any) -> None:
    """Calls the command's Python twin with the parsed options, and prints its result or its error."""
    as_json = options.pop("as_json")
    try:
        result = getattr(refgame, command)(*arguments, **options, **fixed)
    except RefgameError as error:
        from refgame.reporting.text import inert

        print(*map(inert, str(error).split("\n")), sep="\n", file=sys.stderr)
        raise typer.Exit(error.exit_code) from None
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        result.show()
    if not getattr(result, "passed", True):
        raise typer.Exit(3 if getattr(result, "stopped", False) else 1)

from typing import Annotated, Any, Literal

from typer import Argument, Option

from refgame.cli.common import AsJson, run_twin


def _column(help_text: str) -> Any:
    return Option(metavar="COLUMN", help=help_text)


def audit(
    sources: Annotated[list[str], Argument(metavar="DIR|FILE...", help="Runs, logs, folders of logs, or - for stdin.")],
    schema: Annotated[
        str | None, Option(metavar="FILE", help="The JSON Schema that tool calls and JSON messages must meet.")
    ] = None,
    codebook: Annotated[str | None, Option(metavar="FILE", help="The declared codes, as CSV or JSON.")] = None,
    protocol: Annotated[
        str | None, Option(metavar="DIR|FILE", help="A frozen protocol, or your own, to check and translate by.")
    ] = None,
    translate: Annotated[str | None, Option(metavar="FILE", help="Write each message's meaning as JSON Lines.")] = None,
    message: Annotated[str | None, _column("In a table: the messages.")] = None,
    speaker: Annotated[str | None, _column("Who wrote each.")] = None,
    conversation: Annotated[str | None, _column("Which belong together.")] = None,
    round: Annotated[str | None, _column("The round or turn.")] = None,
    target: Annotated[str | None, _column("What each was about; several columns are its fields.")] = None,
    correct: Annotated[str | None, _column("Whether each got through.")] = None,
    fail_on: Annotated[
        Literal["info", "warning", "error", "never"],
        Option(help="Exit 1 on a finding this severe, or on anything unread."),
    ] = "warning",
    html: Annotated[str | None, Option(metavar="FILE", help="Write a page with the findings marked in place.")] = None,
    junit: Annotated[str | None, Option(metavar="FILE", help="Write the findings as JUnit XML.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find where agents' messages stop being readable. Calls no model."""
    options = dict(locals())
    run_twin("audit", options, *options.pop("sources"))

from typing import Annotated

from typer import Argument, Option

from refgame.cli.common import AsJson, run_twin


def report(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Finished runs.")],
    out: Annotated[
        str | None, Option(metavar="DIR", help="A new folder for the page, with CSV, Markdown and SVG exports.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score runs again and write their page; put several side by side."""
    run_twin("report", {"out": out, "as_json": as_json}, *folders)

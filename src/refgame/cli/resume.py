from typing import Annotated

from typer import Argument, Option

from refgame.cli.common import AsJson, Concurrency, count, run_twin


def resume(
    folder: Annotated[str, Argument(metavar="DIR", help="A run folder.")],
    trials: Annotated[int | None, count("Grow the exam to this many trials for each arm and pair.")] = None,
    pairs: Annotated[int | None, count("Grow each arm to this many pairs.")] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="Where the run's named models are served, and their key may go.")
    ] = None,
    concurrency: Concurrency = None,
    as_json: AsJson = False,
) -> None:
    """Finish a stopped run, or add to a finished one. No finished call is made again."""
    run_twin("resume", locals(), progress=True)

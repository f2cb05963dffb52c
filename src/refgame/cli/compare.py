from typing import Annotated, Literal

from typer import Option

from refgame.cli import common
from refgame.cli.common import AsJson, Concurrency, Fields, Out, Seed, count, run_twin


def compare(
    task: Annotated[
        str, Option(metavar="NAME|FILE", help="shapes, meanings, attributes:AxV, or a CSV, JSONL or TOML file.")
    ] = "shapes",
    fields: Fields = None,
    protocols: Annotated[
        str, Option(metavar="LIST", help="From json, compact, english and shorthand, or TOML files.")
    ] = "json,compact,shorthand",
    baselines: Annotated[
        str | None, Option(metavar="LIST", help="From tabular and neural, or none.  [default: both; mock none]")
    ] = None,
    model: Annotated[
        str,
        Option(
            metavar="NAME",
            help="local, local:PATH.gguf, local:REPO[/FILE], mock, mock:ERROR_RATE, a profile (FILE.toml), "
            "or the name of a model at --base-url.",
        ),
    ] = "local",
    receiver_model: Annotated[str | None, Option(metavar="NAME", help="Another model for the receiver.")] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="An OpenAI-compatible endpoint.  [default: OPENAI_BASE_URL, or OpenAI]")
    ] = None,
    answer: Annotated[
        Literal["pick", "rebuild"] | None,
        Option(help="Pick among candidates, or rebuild the item.  [default: pick; for a table, rebuild]"),
    ] = None,
    candidates: Annotated[int, count("Candidates in a pick.")] = 4,
    distractors: Annotated[Literal["random", "near"], Option(help="Random items, or near misses.")] = "random",
    sender_sees_distractors: Annotated[
        bool, Option("--sender-sees-distractors", help="Show the sender the distractors too.")
    ] = False,
    rounds: Annotated[int | None, count("Practice rounds for the shorthand.  [default: 4; local 2; mock 3]")] = None,
    round_trials: Annotated[int | None, count("Trials in a round.  [default: 16; local 6]")] = None,
    trials: Annotated[
        int | None, count("Exam trials for each arm and pair.  [default: up to 300; local 20; mock 40]")
    ] = None,
    pairs: Annotated[int | None, count("Independent pairs in each arm.  [default: 3; local and mock 1]")] = None,
    examples: Annotated[int | None, count("Worked examples in every arm's prompts.  [default: 8]")] = None,
    repairs: Annotated[int | None, count("Further tries after an invalid reply, in every arm.  [default: 1]")] = None,
    budget: Annotated[
        int | None, Option(metavar="CHARS", help="The longest shorthand.  [default: a third of the minified JSON]")
    ] = None,
    scaffold: Annotated[
        Literal["table", "none"] | None,
        Option(help="Ask for codes one field at a time.  [default: none; local table]"),
    ] = None,
    probes: common.Probes = None,
    reader_model: common.ReaderModel = None,
    reference: common.Reference = None,
    margin: common.Margin = None,
    volume: common.Volume = None,
    min_accuracy: common.MinAccuracy = None,
    turns: common.Turns = None,
    price: common.Price = None,
    require: common.Require = None,
    seed: Seed = 0,
    concurrency: Concurrency = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Play the same exam under each protocol, and compare."""
    run_twin("compare", locals(), progress=True)

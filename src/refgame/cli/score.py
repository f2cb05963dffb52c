from typing import Annotated, Literal

from typer import Argument, Option

from refgame.cli.common import AsJson, Seed, count, run_twin


def score(
    file: Annotated[str, Argument(metavar="FILE", help="A CSV or JSONL table with a message in each row.")],
    message: Annotated[str, Option(metavar="COLUMN", help="The column of messages.")],
    meaning: Annotated[str, Option(metavar="LIST", help="The columns of a meaning's fields.")],
    by: Annotated[str, Option(metavar="LIST", help="Also score each group of rows that agree in these columns.")] = "",
    tokens: Annotated[
        Literal["chars", "words"] | None, Option(help="What a symbol is.  [default: chars; in a list, each number]")
    ] = None,
    end: Annotated[str | None, Option(metavar="SYMBOL", help="Score nothing from this symbol on.")] = None,
    circular: Annotated[
        str, Option(metavar="LIST", help="Fields that wrap around, as COLUMN (degrees) or COLUMN=PERIOD.")
    ] = "",
    message_distance: Annotated[
        Literal["levenshtein", "levenshtein-mean", "levenshtein-max", "hamming"],
        Option(help="-mean and -max divide by the mean or the longer length."),
    ] = "levenshtein",
    meaning_distance: Annotated[
        Literal["hamming", "manhattan", "euclidean"], Option(help="The last two need numbers.")
    ] = "hamming",
    correlation: Annotated[Literal["spearman", "pearson"], Option(help="For topsim.")] = "spearman",
    permutations: Annotated[int, count("For the test of topsim; 0 skips it.")] = 999,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure the structure of any table of meanings and messages."""
    run_twin("score", locals())

"""Measures the structure of a user's table of meanings and messages."""

import math
from collections import defaultdict
from pathlib import Path

from refgame.core.errors import InputError
from refgame.core.results.structure import Method, Structure
from refgame.formats.tables.table import read_table
from refgame.runner.arguments import names
from refgame.runner.options import File, Given
from refgame.runner.options.others import Score
from refgame.scoring.structure import measure
from refgame.scoring.structure.from_table import table_language


def measure_table(file: File, given: Given) -> tuple[Method, Structure, dict[str, Structure], list[str]]:
    """The method, the figures for the whole table and for each group, and notes on its reading."""
    options = Score.of(given)
    method = Method.checked(Method.given(dict(options)), "score")
    if not names(options.meaning):
        raise InputError("--meaning is empty; name the columns that hold a meaning's fields.")
    table = read_table(Path(file).expanduser())
    periods = {table.column(name): period for name, period in map(_circle, names(options.circular))}
    language = table_language(
        table,
        table.column(options.message),
        table.select([*names(options.meaning), *periods]),
        periods,
        tokens=options.tokens,
        end=options.end,
        numeric=options.meaning_distance != "hamming",
        notes=table.notes,
    )
    grouped: dict[str, list[int]] = defaultdict(list)
    if columns := [table.column(name) for name in names(options.by)]:
        for index, row in enumerate(table.rows):
            grouped[", ".join(str(row.get(column, "")) for column in columns)].append(index)
    groups = {name: measure(language.part(rows), method) for name, rows in grouped.items()}
    return method, measure(language, method), groups, table.notes


def _circle(text: str) -> tuple[str, float]:
    name, _, period = text.partition("=")
    try:
        length = float(period or 360)
    except ValueError:
        length = math.nan
    if not 0 < length < math.inf:
        raise InputError(f"Cannot read --circular {text}; write COLUMN for degrees, or COLUMN=PERIOD.")
    return name, length

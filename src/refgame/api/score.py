"""`refgame score`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from refgame.api.frames import frame
from refgame.core.errors import InputError
from refgame.core.results.structure import MeaningDistance, MessageDistance, Method, Structure
from refgame.formats.tables.table import read_table
from refgame.reporting.structure import structure_tables
from refgame.reporting.terminal import show
from refgame.runner.arguments import names
from refgame.scoring.structure import measure
from refgame.scoring.structure.from_table import table_language

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Scores:
    method: Method
    overall: Structure
    groups: dict[str, Structure]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        groups = [{"group": name, **group.model_dump()} for name, group in self.groups.items()]
        return {**self.overall.model_dump(), "groups": groups, "method": self.method.model_dump(), "notes": self.notes}

    @property
    def table(self) -> "DataFrame":
        """A row a group, or one row for the whole file."""
        rows = self.groups or {"all": self.overall}
        return frame([{"group": name, **row.model_dump()} for name, row in rows.items()]).set_index("group")

    def show(self) -> None:
        show(structure_tables(self.overall, self.groups, self.method, self.notes))


def score(
    file: str | PathLike[str],
    *,
    message: str,
    meaning: str | Sequence[str],
    by: str | Sequence[str] = (),
    tokens: Literal["chars", "words"] | None = None,
    end: str | None = None,
    circular: str | Sequence[str] = (),
    message_distance: MessageDistance = "levenshtein",
    meaning_distance: MeaningDistance = "hamming",
    correlation: Literal["spearman", "pearson"] = "spearman",
    permutations: int = 999,
    seed: int = 0,
) -> Scores:
    """Measure the structure of any table of meanings and messages. The arguments are those of `refgame score`."""
    chosen = {"message_distance": message_distance, "meaning_distance": meaning_distance, "correlation": correlation}
    method = Method.checked({**chosen, "permutations": permutations, "seed": seed}, "score")
    if not names(meaning):
        raise InputError("--meaning is empty; name the columns that hold a meaning's fields.")
    table = read_table(Path(file).expanduser())
    periods = {table.column(name): period for name, period in map(_circle, names(circular))}
    language = table_language(
        table,
        table.column(message),
        table.select([*names(meaning), *periods]),
        periods,
        tokens=tokens,
        end=end,
        numeric=meaning_distance != "hamming",
        notes=table.notes,
    )
    grouped: dict[str, list[int]] = defaultdict(list)
    if columns := [table.column(name) for name in names(by)]:
        for index, row in enumerate(table.rows):
            grouped[", ".join(str(row.get(column, "")) for column in columns)].append(index)
    groups = {name: measure(language.part(rows), method) for name, rows in grouped.items()}
    return Scores(method, measure(language, method), groups, table.notes)


def _circle(text: str) -> tuple[str, float]:
    name, _, period = text.partition("=")
    try:
        length = float(period or 360)
    except ValueError:
        length = math.nan
    if not 0 < length < math.inf:
        raise InputError(f"Cannot read --circular {text}; write COLUMN for degrees, or COLUMN=PERIOD.")
    return name, length

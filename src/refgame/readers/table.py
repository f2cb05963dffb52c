"""The one reader of users' tables: delimited text, JSON Lines, or a JSON list of objects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refgame.readers.delimited import read_delimited
from refgame.readers.json_rows import read_json_rows
from refgame.records.errors import InputError
from refgame.records.places import read_text
from refgame.records.rendering import folded

MAX_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[dict[str, Any]]
    """Cells are text in a delimited file and exact JSON values otherwise. Empty cells are left out."""
    lines: list[int]
    """The line at which each row starts."""
    typed: bool
    """Whether the file itself tells numbers from text."""
    notes: list[str]
    """What the reader passed over."""

    def column(self, name: str) -> str:
        """The column that a user means by `name`, whatever its letter case or word separators."""
        matches = [name] if name in self.columns else [c for c in self.columns if folded(c) == folded(name)]
        if len(matches) != 1:
            raise InputError(f"{self.path} has no field {name!r}; choose from {', '.join(self.columns)}.")
        return matches[0]

    def select(self, names: Sequence[str] | None) -> list[str]:
        return list(dict.fromkeys(map(self.column, names))) if names else self.columns


def read_table(path: Path) -> Table:
    text = read_text(path, MAX_BYTES)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it again as CSV or JSON Lines in UTF-8.")
    notes: list[str] = []
    typed = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or bool(re.match(r'\s*(\[\s*)?\{\s*"', text))
    if typed:
        numbered = read_json_rows(text, path)
        fullest_first = sorted((row for _, row in numbered), key=len, reverse=True)  # a gap must not reorder fields
        columns = list(dict.fromkeys(name for row in fullest_first for name in row))
    else:
        columns, numbered = read_delimited(text, path, notes)
    if not numbered:
        raise InputError(f"{path} has no rows of data; give a file with a record on each line.")
    return Table(path, columns, [row for _, row in numbered], [line for line, _ in numbered], typed, notes)

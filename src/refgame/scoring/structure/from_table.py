"""A language from a user's table."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from refgame.readers.table import Table
from refgame.records.errors import InputError
from refgame.records.numbering import numbered
from refgame.scoring.structure.language import Language, as_characters

LONGEST_MESSAGE = 10_000


def table_language(
    table: Table,
    message: str,
    meaning: Sequence[str],
    periods: Mapping[str, float],
    *,
    words: bool,
    end: str | None,
    numeric: bool,
) -> Language:
    """A message is text or a JSON list of tokens. A meaning's cell may be a list too, which gives several fields."""
    columns, circles = [], []
    for name in meaning:
        for cells in _spread(table, name):
            columns.append(_numbers(table, name, cells) if numeric or name in periods else numbered(map(_text, cells)))
            circles.append(periods.get(name))
    messages = [_tokens(row.get(message, ""), words, end) for row in table.rows]
    for line, tokens in zip(table.lines, messages, strict=True):
        if len(tokens) > LONGEST_MESSAGE:
            raise InputError(f"{table.path}, line {line}: a message may have {LONGEST_MESSAGE:,} symbols; shorten it.")
    texts = [tokens for tokens in messages if isinstance(tokens, str)]
    return Language(
        np.stack(columns, axis=1), texts if len(texts) == len(messages) else as_characters(messages), circles
    )


def _text(cell: Any) -> str:
    return unicodedata.normalize("NFC", str(cell))


def _spread(table: Table, name: str) -> list[list[Any]]:
    cells = [row.get(name, "") for row in table.rows]
    if not isinstance(cells[0], list):
        return [cells]
    for line, cell in zip(table.lines, cells, strict=True):
        if not isinstance(cell, list) or not cell or len(cell) != len(cells[0]):
            raise InputError(f"{table.path}, line {line}: each {name} must list the same number of fields; correct it.")
    return [list(column) for column in zip(*cells, strict=True)]


def _numbers(table: Table, name: str, cells: list[Any]) -> list[float]:
    numbers = []
    for line, cell in zip(table.lines, cells, strict=True):
        try:
            numbers.append(float(cell))
        except (TypeError, ValueError):
            numbers.append(math.nan)
        if not math.isfinite(numbers[-1]):
            raise InputError(
                f"{table.path}, line {line}: this distance needs a number for {name}, not {cell!r:.40}; "
                "write it as 1234.5."
            )
    return numbers


def _tokens(cell: Any, words: bool, end: str | None) -> str | list[str]:
    """Nothing from the end symbol on is part of the message."""
    if not isinstance(cell, list) and not words:
        return _text(cell).partition(end)[0] if end else _text(cell)
    tokens = [_text(token) for token in cell] if isinstance(cell, list) else _text(cell).split()
    return tokens[: tokens.index(end)] if end is not None and end in tokens else tokens

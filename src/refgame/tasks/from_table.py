"""Items and fields from a user's table."""

import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, Literal

from refgame.readers.table import Table
from refgame.records.errors import InputError
from refgame.records.exact_json import Number, as_text
from refgame.records.items import NUMBER, FieldSpec, Item
from refgame.tasks.split import distinct

MAX_CLOSED_VALUES = 50
MAX_FIELDS = 200

Kind = Literal["text", "integer", "number", "boolean"]


def table_items(table: Table, wanted: Sequence[str] | None, *, all_closed: bool) -> tuple[list[FieldSpec], list[Item]]:
    """The fields, and each row's item. A column that is empty throughout is no field."""
    cells = {name: [row[name] for row in table.rows if name in row] for name in _flat_columns(table, wanted)}
    kinds = {name: _kind(column, table.typed) for name, column in cells.items() if column}
    rows = [{name: _composed(row[name]) for name in kinds if name in row} for row in table.rows]
    for name, kind in kinds.items():
        if kind == "number":
            _spell_equal_numbers_alike(rows, name)
    items = distinct(rows, [FieldSpec(name=name) for name in kinds])
    return [_field(name, kind, items, all_closed) for name, kind in kinds.items()], rows


def _composed(cell: Any) -> str:
    """An accent can be stored in two ways that no reader can tell apart."""
    return unicodedata.normalize("NFC", as_text(cell))


def near_duplicates(fields: Sequence[FieldSpec]) -> Iterator[str]:
    """Values are kept exactly, since `mB` is not `MB`, but a slip of the pen is worth a word."""
    for field in fields:
        spellings: dict[str, str] = {}
        for value in field.values:
            first = spellings.setdefault(unicodedata.normalize("NFKC", value).casefold().strip(" ."), value)
            if first != value:
                yield f"{field.name} has both {first!r} and {value!r}, which count as different values."


def _flat_columns(table: Table, wanted: Sequence[str] | None) -> list[str]:
    names = table.select(wanted)
    if len(names) > MAX_FIELDS:
        raise InputError(f"{table.path} has {len(names)} fields; choose at most {MAX_FIELDS} with --fields.")
    if table.typed:
        for line, row in zip(table.lines, table.rows, strict=True):
            if nested := [name for name in names if isinstance(row.get(name), dict | list)]:
                raise InputError(
                    f"{table.path}, line {line}: the field {nested[0]!r} is nested; choose flat ones with --fields."
                )
    return names


def _kind(column: list[Any], typed: bool) -> Kind:
    texts = set(map(as_text, column))
    if texts <= {"true", "false"} and (not typed or all(isinstance(cell, bool) for cell in column)):
        return "boolean"
    if all(map(NUMBER.fullmatch, texts)) and (not typed or all(isinstance(cell, Number) for cell in column)):
        return "integer" if all(text.lstrip("-").isdecimal() for text in texts) else "number"
    return "text"


def _spell_equal_numbers_alike(rows: list[Item], name: str) -> None:
    """`1.1` and `1.10` score as one answer, so they must be one value when items are deduplicated."""
    spelling = {Decimal(text): text for text in sorted({row[name] for row in rows if name in row})}
    for row in rows:
        if name in row:
            row[name] = spelling[Decimal(row[name])]


def _field(name: str, kind: Kind, items: list[Item], closed: bool) -> FieldSpec:
    present = [item[name] for item in items if name in item]
    values = set(present)
    closed = closed or len(values) <= min(MAX_CLOSED_VALUES, len(items) // 2)
    ordered = sorted(values, key=Decimal) if kind in ("integer", "number") else sorted(values)
    return FieldSpec(name=name, kind=kind, values=tuple(ordered) if closed else (), optional=len(present) < len(items))

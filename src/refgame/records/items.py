"""Items, their fields, and the task that holds them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, TypeAlias

from refgame.records.base import Record

Item: TypeAlias = dict[str, str]
"""Field name to value. Values are text, exactly as the source wrote them; an empty field is left out."""

NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")
"""A number as JSON writes it, so `007` is text."""


class FieldSpec(Record):
    name: str
    kind: Literal["text", "integer", "number", "boolean"] = "text"
    values: tuple[str, ...] = ()
    """All values of a closed field, each of which practice shows. Empty for an open field, such as an id."""
    optional: bool = False

    def same(self, expected: str | None, given: str | None) -> bool:
        """Numbers match by value. A closed value matches in any letter case, unless that names another value."""
        if expected == given:
            return True
        if expected is None or given is None:
            return False
        if self.kind in ("integer", "number"):
            return bool(NUMBER.fullmatch(given)) and Decimal(given) == Decimal(expected)
        alike = [value for value in self.values if value.casefold() == given.casefold()]
        return alike == [expected]


class Task(Record):
    name: str
    fields: tuple[FieldSpec, ...]
    practice: tuple[Item, ...]
    heldout: tuple[Item, ...]
    """Empty where the task is too small to split."""
    default_answer: Literal["pick", "rebuild"]
    sentence: str | None = None
    """How `english` words an item, with `{field}` for each value."""

    @property
    def exam_items(self) -> tuple[Item, ...]:
        return self.heldout or self.practice

    @property
    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]


def wrong_fields(fields: Sequence[FieldSpec], target: Item, answer: Item) -> tuple[str, ...]:
    return tuple(f.name for f in fields if not f.same(target.get(f.name), answer.get(f.name)))

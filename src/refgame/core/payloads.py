"""Items, their fields, and the task that holds them."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from refgame.core.base import Item as Item
from refgame.core.base import Record
from refgame.formats.lists import parse_list

Seen: TypeAlias = Item | str
"""What an agent is shown of an item: its fields, or else a text or a picture's mark."""

Kind: TypeAlias = Literal["text", "integer", "number", "boolean", "list"]

NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")
"""A number as JSON writes it, so `007` is text."""


class FieldSpec(Record):
    name: str
    kind: Kind = "text"
    values: tuple[str, ...] = ()
    """All values of a closed field, each of which practice shows. Empty for an open field, such as an id."""
    optional: bool = False
    rare: bool = False
    """One of many fields that most items lack. A message names it, since a place for each would be mostly gaps."""
    prose: bool = False
    path: tuple[str, ...] = ()
    """Where a nested field lies."""
    entries: dict[str, Any] | None = None
    """The JSON Schema of a list's entries."""

    def same(self, expected: str | None, given: str | None) -> bool:
        """The rule by which a rebuilt field is right."""
        if expected == given:
            return True
        if expected is None or given is None:
            return False
        if self.kind in ("integer", "number"):
            return _same_number(expected, given)
        if self.kind == "list":
            try:
                return _same_entries(parse_list(expected), parse_list(given), {"items": self.entries})
            except ValueError:
                return False
        if self.prose:
            return _plain(expected) == _plain(given)
        alike = [value for value in self.values if value.casefold() == given.casefold()]
        return alike == [expected]


def _same_number(expected: str, given: str) -> bool:
    return bool(NUMBER.fullmatch(given) and NUMBER.fullmatch(expected)) and Decimal(given) == Decimal(expected)


def _plain(prose: str) -> list[str]:
    return prose.casefold().rstrip(". ").split()


def _same_entries(expected: Any, given: Any, schema: Any) -> bool:
    if type(expected) is not type(given):
        return False
    schema = schema or {}
    if isinstance(expected, list):
        pairs = zip(expected, given, strict=False)
        return len(expected) == len(given) and all(_same_entries(*pair, schema.get("items")) for pair in pairs)
    if isinstance(expected, dict):
        members = schema.get("properties", {})
        alike = (_same_entries(expected[name], given[name], members.get(name)) for name in expected)
        return expected.keys() == given.keys() and all(alike)
    return bool(
        expected == given
        or (("integer" in (kinds := schema.get("type", ())) or "number" in kinds) and _same_number(expected, given))
    )


class Cue(Record):
    """What comes with an item."""

    seen: str | None = None
    """The text or picture that stands for it."""
    distractors: tuple[Item, ...] = ()
    """In a fixed trial."""


class Task(Record):
    name: str
    fields: tuple[FieldSpec, ...]
    practice: tuple[Item, ...]
    heldout: tuple[Item, ...]
    """Empty where the task is too small to split."""
    default_answer: Literal["pick", "rebuild"]
    sentence: str | None = None
    """How `english` words an item, with `{field}` for each value."""
    cues: tuple[Cue, ...] = ()
    """None, or one for each practice item and then each held-out one. Items with different cues may be equal."""
    input: str | None = None
    """The name of the text that the sender sees."""
    pictured: bool = False

    @property
    def exam_items(self) -> tuple[Item, ...]:
        return self.heldout or self.practice

    @property
    def all_items(self) -> tuple[Item, ...]:
        return *self.practice, *self.heldout, *(item for cue in self.cues for item in cue.distractors)

    @property
    def exam_cues(self) -> tuple[Cue, ...]:
        return self.cues[len(self.practice) :] or self.cues

    @property
    def fixed_candidates(self) -> int:
        """The most that a fixed trial has, or 0 where trials are drawn."""
        return max((len(cue.distractors) + 1 for cue in self.exam_cues if cue.distractors), default=0)

    @property
    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]


def wrong_fields(fields: Sequence[FieldSpec], target: Item, answer: Item) -> tuple[str, ...]:
    return tuple(f.name for f in fields if not f.same(target.get(f.name), answer.get(f.name)))

"""What is sent in a trial, and the task that holds all of it."""

import re
from typing import Any, Literal, TypeAlias

from refgame.core.base import Item as Item
from refgame.core.base import Record

Payload: TypeAlias = Any
"""Any JSON value. In `pick` and `rebuild` it is one `Item`."""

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
    default_answer: str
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

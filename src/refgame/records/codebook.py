"""The codes and rules that a pair has declared."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, Self

from refgame.records.base import Record
from refgame.records.items import Item
from refgame.records.rendering import quote, render_item, render_name


class Code(Record):
    code: str
    meaning: str
    """One field's value, or, where `field` is None, anything in the pair's own words."""
    field: str | None = None

    @property
    def described(self) -> str:
        return self.meaning if self.field is None else render_item({self.field: self.meaning})


class Layout(Record):
    """The order and separator that a scaffolded pair chose."""

    order: tuple[str, ...]
    separator: str


class Codebook(Record):
    codes: tuple[Code, ...] = ()
    rules: tuple[str, ...] = ()
    layout: Layout | None = None

    def with_codes(self, changes: Iterable[Code]) -> Self:
        """A change replaces the code of its meaning, and an empty code withdraws it."""
        merged = {(code.field, code.meaning): code for code in (*self.codes, *changes)}
        return self.model_copy(update={"codes": tuple(code for code in merged.values() if code.code)})

    def table(self) -> dict[str, dict[str, str]]:
        """Field to value to code."""
        table: dict[str, dict[str, str]] = defaultdict(dict)
        for code in self.codes:
            if code.field is not None:
                table[code.field][code.meaning] = code.code
        return dict(table)

    def collisions(self) -> list[list[Code]]:
        """Meanings that share a code within one field. Across fields, position can tell them apart."""
        groups: dict[tuple[str | None, str], list[Code]] = defaultdict(list)
        for code in self.codes:
            groups[code.field, code.code].append(code)
        return [group for group in groups.values() if len(group) > 1]

    def assemble(self, item: Item) -> str | None:
        """The message that the layout prescribes, if there is a layout. A value with no code stands for itself."""
        if self.layout is None:
            return None
        table = self.table()
        values = ((name, item.get(name, "")) for name in self.layout.order)
        return self.layout.separator.join(table.get(name, {}).get(value, value) for name, value in values)

    def render(self) -> str:
        lines = [
            f"{render_name(field)}: " + ", ".join(_entry(code, value) for value, code in codes.items())
            for field, codes in self.table().items()
        ]
        lines += [_entry(code.code, code.meaning) for code in self.codes if code.field is None]
        if self.layout:
            order = ", ".join(map(render_name, self.layout.order))
            lines.append(f'Rule: The order is {order}; the separator is "{self.layout.separator}".')
        lines += [f"Rule: {' '.join(rule.split())}" for rule in self.rules]
        return "\n".join(lines)


def _entry(code: str, meaning: str) -> str:
    return f"{quote(code, ',=:')}={quote(meaning, ',=')}"


class Example(Record):
    item: Item
    message: str


class CodebookVersion(Record):
    """The codebook in force during one round."""

    arm: str
    pair: int
    version: int
    status: Literal["proposed", "revised", "unchanged", "unreadable"]
    """After an `unreadable` revision the last codebook stays in force."""
    codebook: Codebook
    examples: tuple[Example, ...] = ()
    receiver_note: str | None = None
    """What the receiver found confusing in the round before."""
    problem: str | None = None

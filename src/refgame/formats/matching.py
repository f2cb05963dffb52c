"""When a value that a receiver wrote counts as the value that was sent."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from refgame.core.payloads import NUMBER, FieldSpec, Item
from refgame.formats.lists import parse_list


def wrong_fields(fields: Sequence[FieldSpec], target: Item, answer: Item) -> tuple[str, ...]:
    return tuple(f.name for f in fields if not same_value(f, target.get(f.name), answer.get(f.name)))


def same_value(field: FieldSpec, expected: str | None, given: str | None) -> bool:
    if expected == given:
        return True
    if expected is None or given is None:
        return False
    if field.kind in ("integer", "number"):
        return _same_number(expected, given)
    if field.kind == "list":
        try:
            return _same_entries(parse_list(expected), parse_list(given), {"items": field.entries})
        except ValueError:
            return False
    if field.prose:
        return _plain(expected) == _plain(given)
    alike = [value for value in field.values if value.casefold() == given.casefold()]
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

"""A list as the text of one field, `[HAT12, (seat = 4A, meal = veg)]`, which is as neutral as the rest of an item."""

import re
from typing import Any

from refgame.formats.exact_json import as_text
from refgame.formats.rendering import QUOTED, quote, unquote

_RESERVED = ",;=[]()"
_TOKEN = re.compile(rf'{QUOTED}|[\[\](),=]|[^\[\](),="\s](?:[^\[\](),="]*[^\[\](),="\s])?')


def render_list(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(render_list, value))}]"
    if isinstance(value, dict):
        members = sorted((name, member) for name, member in value.items() if member is not None)
        return f"({', '.join(f'{quote(name, _RESERVED)} = {render_list(member)}' for name, member in members)})"
    return "null" if value is None else quote(as_text(value), _RESERVED)


def parse_list(text: str) -> list[Any]:
    """Lists, objects and text again. The outer brackets may be left out. Raises ValueError for anything else."""
    tokens = _TOKEN.findall(text if text.startswith("[") else f"[{text}]")[::-1]
    try:
        value = _value(tokens)
    except (IndexError, RecursionError):
        raise ValueError(text) from None
    if tokens:
        raise ValueError(text)
    return list(value)


def _value(tokens: list[str]) -> Any:
    opening = tokens.pop()
    if opening not in ("[", "("):
        if opening in ("]", ")", ",", "="):
            raise ValueError(opening)
        return unquote(opening)
    entries: list[Any] = []
    while tokens[-1] != ("]" if opening == "[" else ")"):
        if entries and tokens.pop() != ",":
            raise ValueError(opening)
        entry = _value(tokens)
        if opening == "(":
            if not isinstance(entry, str) or tokens.pop() != "=":
                raise ValueError(entry)
            entry = entry, _value(tokens)
        entries.append(entry)
    tokens.pop()
    return entries if opening == "[" else dict(entries)

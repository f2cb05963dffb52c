"""Small conversions that the commands share."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from refgame.core.errors import InputError


def names(listed: object) -> list[Any]:
    """From a list, a single thing, or names with commas between them."""
    parts = listed.split(",") if isinstance(listed, str) else listed
    parts = parts if isinstance(parts, Iterable) else [parts]
    return [part for part in (part.strip() if isinstance(part, str) else part for part in parts) if part]


def names_or_none(listed: object) -> list[str]:
    return [] if names(listed) == ["none"] else list(map(str, names(listed)))


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def chosen(options: Mapping[str, Any], wanted: Iterable[str]) -> dict[str, Any]:
    """Those of the wanted options that are set."""
    return {name: value for name in wanted if (value := options.get(name)) is not None and value is not False}


def refuse_unknown(options: Iterable[str], known: Iterable[str]) -> None:
    for name in sorted({*options} - {*known}):
        raise InputError(f"`{name}` is not an option; did you mean `{get_close_matches(name, list(known), 1, 0)[0]}`?")

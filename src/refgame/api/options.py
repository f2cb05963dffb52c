"""Small conversions that the commands share."""

from collections.abc import Sequence
from typing import Any


def names(listed: str | Sequence[str]) -> list[str]:
    """A list, or its comma-separated form."""
    return [name.strip() for name in (listed.split(",") if isinstance(listed, str) else listed) if name.strip()]


def names_or_none(listed: str | Sequence[str]) -> list[str]:
    return [] if names(listed) == ["none"] else names(listed)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}

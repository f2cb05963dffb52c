"""What a search of a JSON record finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias


@dataclass
class History:
    """The entries of one conversation, in order and as the log wrote them."""

    owner: Any
    """The object that holds them, whose line stands in for any that an entry lacks."""
    entries: list[Any] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """The members around them, such as `tools`."""
    trace: str | None = None
    """Histories of one trace repeat each other."""
    agent: str = ""
    start: str = ""


Search: TypeAlias = Callable[[Any], list[History]]

"""A message from any log, as the audit sees it."""

from typing import Any, NamedTuple

from refgame.records.codebook import Codebook
from refgame.records.items import Item
from refgame.records.trials import TrialKey


class ToolCall(NamedTuple):
    name: str
    arguments: str
    """As JSON text."""
    tools: dict[str, Any] | None
    """The schema of each tool that the log defines here. None where it defines none."""


class Message(NamedTuple):
    file: str
    line: int
    text: str
    speaker: str = ""
    conversation: str = ""
    round: str = ""
    by_agent: bool = True
    """Whether a protocol binds it. A system prompt, a tool's result and an unnamed user's turn are not bound."""
    calls: tuple[ToolCall, ...] = ()
    aside: str = ""
    """Reasoning and the like: searched for hidden text, and nothing else."""
    target: Item | None = None
    correct: bool | None = None
    schema: Any = None
    """The JSON Schema that the log itself sets for this text."""
    codebook: Codebook | None = None
    trial: TrialKey | None = None


class Unreadable(NamedTuple):
    """A part of a log that holds no message that can be read."""

    file: str
    line: int
    reason: str

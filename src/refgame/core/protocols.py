"""A protocol's settings."""

from typing import Any

from pydantic import Field

from refgame.core.base import Record
from refgame.core.codebook import Codebook, Example


class Origin(Record):
    """The pair whose shorthand a frozen protocol is."""

    arm: str
    pair: int
    fingerprint: str
    """Tells that pair from its like in another run."""


class ProtocolConfig(Record):
    name: str = Field(pattern=r"^[\w-]+$")
    kind: str
    instructions: str
    """A Jinja template that tells both agents what a message looks like."""
    delimiter: str = Field("|", pattern=r"^[^\w\s\\]$")
    json_schema: dict[str, Any] | None = None
    sent_schema: dict[str, Any] | None = None
    """The strict form of `json_schema`, fixed when the run is planned. Without it the schema is sent as written."""
    null_apart: bool = False
    """Whether the task's schema is sent with null in a branch of its own, and not among a field's listed values."""
    codebook: Codebook | None = None
    template: str | None = None
    """A message, with `{field}` for each value."""
    pattern: str | None = None
    budget: int | None = Field(None, ge=1)
    examples: tuple[Example, ...] = ()
    origin: Origin | None = None
    item_schema: dict[str, Any] | None = None
    """The nesting and the types of a decoded item."""

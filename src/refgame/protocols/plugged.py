"""A protocol written in Python. A run stores its name and instructions, and never its code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from refgame.core.codebook import Codebook
from refgame.core.errors import InputError, UnreadableError
from refgame.core.payloads import Item
from refgame.core.protocols import ProtocolConfig
from refgame.formats.prompts import FormError
from refgame.protocols.base import Protocol


@dataclass(frozen=True)
class CustomProtocol:
    """`write` gives an item's message, for the worked examples; without it the sender writes them.

    `check` raises `ValueError` for a text that is no message. The sender is told the reason, and may try again.
    """

    name: str
    instructions: str
    write: Callable[[Item], str] | None = None
    check: Callable[[str], object] | None = None

    @property
    def config(self) -> ProtocolConfig:
        # The instructions are plain text, so braces in them are no template.
        settings = {"name": self.name, "kind": "python", "instructions": "{{ text }}", "template": self.instructions}
        return ProtocolConfig.checked(settings, "CustomProtocol")


class PluggedProtocol(Protocol):
    plugin: CustomProtocol | None = None

    @property
    def _code(self) -> CustomProtocol:
        if self.plugin is None:
            raise InputError(f"{self.config.name} is written in Python; give it again in resume(plugins=[...]).")
        return self.plugin

    def template_values(self, codebook: Codebook) -> dict[str, Any]:
        return {"text": self.config.template}

    def write(self, item: Item) -> str | None:
        return self._code.write(dict(item)) if self._code.write else None

    def accept(self, text: str) -> str:
        try:
            if self._code.check and self._code.check(text) is False:
                raise FormError("rejected")
        except ValueError as error:
            raise UnreadableError(f"{error!s:.300}") from None
        return text

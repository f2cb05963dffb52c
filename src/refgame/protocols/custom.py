"""A protocol written in Python. A run stores its name and instructions, and never its code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from refgame.core.errors import InputError, UnreadableError
from refgame.core.payloads import Item
from refgame.core.protocols import CustomConfig
from refgame.formats.prompts import FormError, Prompts
from refgame.protocols.base import Protocol


@dataclass(frozen=True)
class CustomProtocol:
    """`write` gives an item's message, for the worked examples; without it the sender writes them.

    `read` gives a message's item, which lets the mock play the receiver.

    `check` raises `ValueError` for a text that is no message. The sender is told the reason, and may try again.
    """

    name: str
    instructions: str
    write: Callable[[Item], str] | None = None
    check: Callable[[str], object] | None = None
    read: Callable[[str], Item] | None = None

    @property
    def config(self) -> CustomConfig:
        settings = {"name": self.name, "kind": "python", "instructions": "{{ text }}", "text": self.instructions}
        return CustomConfig.checked(settings, "CustomProtocol")


class PythonProtocol(Protocol):
    config: CustomConfig
    plugin: CustomProtocol | None = None

    @property
    def _code(self) -> CustomProtocol:
        if self.plugin is None:
            raise InputError(f"{self.config.name} is written in Python; give it again in resume(plugins=[...]).")
        return self.plugin

    def instructions(self, prompts: Prompts, **values: Any) -> str:
        return super().instructions(prompts, text=self.config.text)

    def encode(self, payload: Item) -> str | None:
        return self._code.write(dict(payload)) if self._code.write else None

    def decode(self, message: str) -> Item | None:
        try:
            return self._code.read(message) if self._code.read else None
        except (ValueError, LookupError) as error:
            raise UnreadableError(str(error)) from None

    def validate(self, text: str) -> str:
        try:
            if self._code.check and self._code.check(text) is False:
                raise FormError("rejected")
        except ValueError as error:
            raise UnreadableError(f"{error!s:.300}") from None
        return text

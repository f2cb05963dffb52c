"""What every protocol provides."""

from typing import Any, ClassVar

from refgame.core.codebook import Codebook
from refgame.core.payloads import Item, Task
from refgame.core.protocols import ProtocolConfig


class Protocol:
    """To add a protocol, subclass this and list the class in `registry.KINDS`."""

    learned: ClassVar[bool] = False

    schema: dict[str, Any] | None = None
    """What the server should hold the sender to, where it can."""
    stated_schema: dict[str, Any] | None = None
    """What a message is validated against."""

    def __init__(self, config: ProtocolConfig, task: Task, budget: int) -> None:
        self.config = config
        self.task = task
        self.budget = budget

    def template_values(self, codebook: Codebook) -> dict[str, Any]:
        """What the protocol's instructions may refer to, beside `fields`."""
        return {}

    def write(self, item: Item) -> str | None:
        """The message for a worked example. Where there is none, the sender writes it."""
        return None

    def accept(self, text: str) -> str:
        """The form of the sender's text that the receiver gets. Raises `UnreadableError` if it is no valid message."""
        return text

"""Free text under a character budget, in a code that the pair works out."""

from statistics import fmean
from typing import Any

from refgame.protocols.base import Protocol
from refgame.protocols.json_protocol import minified_item
from refgame.records.codebook import Codebook
from refgame.records.errors import UnreadableError
from refgame.records.items import Task


def default_budget(task: Task) -> int:
    """A third of the practice items' mean minified JSON."""
    return max(1, int(fmean(len(minified_item(item, task.fields)) for item in task.practice) / 3))


class ShorthandProtocol(Protocol):
    learned = True

    def template_values(self, codebook: Codebook) -> dict[str, Any]:
        return {"budget": self.budget, "codebook": codebook.render()}

    def accept(self, text: str) -> str:
        if len(text) > self.budget:
            raise UnreadableError(f"That has {len(text)} characters, and a message may have {self.budget}.")
        return text

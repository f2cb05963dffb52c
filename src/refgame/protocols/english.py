"""Plain prose."""

from refgame.core.payloads import Item
from refgame.formats.rendering import filled, render_sentence
from refgame.protocols.base import Protocol


class EnglishProtocol(Protocol):
    def write(self, item: Item) -> str:
        whole = self.task.sentence and len(item) == len(self.task.fields)
        return filled(self.task.sentence or "", item) if whole else render_sentence(item)

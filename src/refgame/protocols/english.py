"""Plain prose."""

import re

from refgame.protocols.base import Protocol
from refgame.records.items import Item
from refgame.records.rendering import render_sentence


class EnglishProtocol(Protocol):
    def write(self, item: Item) -> str:
        if self.task.sentence is None:
            return render_sentence(item)
        return re.sub(r"\{([^{}]+)\}", lambda slot: item.get(slot[1], slot[0]), self.task.sentence)

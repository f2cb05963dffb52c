"""The values alone, in a fixed order."""

from functools import partial
from os.path import commonprefix
from typing import Any

from refgame.core.codebook import Codebook
from refgame.core.payloads import Item, Task
from refgame.core.protocols import ProtocolConfig
from refgame.formats.prompts import FormError
from refgame.protocols.base import Protocol
from refgame.protocols.escaping import join_escaped, split_escaped


class CompactProtocol(Protocol):
    def __init__(self, config: ProtocolConfig, task: Task, budget: int) -> None:
        super().__init__(config, task, budget)
        self._placed = [field.name for field in task.fields if not field.rare]
        self._rare = [field.name for field in task.fields if field.rare]
        self._prefix = "".join(commonprefix(self._rare).rpartition(".")[:2])

    def template_values(self, codebook: Codebook) -> dict[str, Any]:
        delimiter, fields = self.config.delimiter, self.task.fields
        values = [value for field in fields for value in field.values]
        open_text = any(field.kind in ("text", "list") and not field.values for field in fields)
        return {
            "delimiter": delimiter,
            "order": join_escaped(self._placed, delimiter),
            "needs_escapes": open_text or join_escaped(values, delimiter) != delimiter.join(values),
            "rare_prefix": self._prefix,
            "equals_in_names": any("=" in name for name in self._rare),
        }

    def write(self, item: Item) -> str:
        escape = partial(join_escaped, delimiter=self.config.delimiter)
        names = ((name.removeprefix(self._prefix), item[name]) for name in self._rare if name in item)
        named = (escape([name]).replace("=", "\\=") + "=" + escape([value]) for name, value in names)
        return self.config.delimiter.join([*(escape([item.get(name, "")]) for name in self._placed), *named])

    def accept(self, text: str) -> str:
        values, expected = split_escaped(text, self.config.delimiter), len(self._placed)
        if len(values) < expected or (len(values) > expected and not self._rare):
            raise FormError("value_count", expected=expected, found=len(values))
        if not all("=" in value for value in values[expected:]):
            raise FormError("unnamed_value", expected=expected)
        return text

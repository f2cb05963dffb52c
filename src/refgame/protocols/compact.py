"""The values alone, in a fixed order."""

from typing import Any

from refgame.protocols.base import Protocol
from refgame.records.codebook import Codebook
from refgame.records.errors import UnreadableError
from refgame.records.escaping import join_escaped, split_escaped
from refgame.records.items import Item


class CompactProtocol(Protocol):
    def template_values(self, codebook: Codebook) -> dict[str, Any]:
        delimiter, fields = self.config.delimiter, self.task.fields
        values = [value for field in fields for value in field.values]
        open_text = any(field.kind == "text" and not field.values for field in fields)
        return {
            "delimiter": delimiter,
            "order": join_escaped(self.task.field_names, delimiter),
            "needs_escapes": open_text or join_escaped(values, delimiter) != delimiter.join(values),
        }

    def write(self, item: Item) -> str:
        return join_escaped((item.get(name, "") for name in self.task.field_names), self.config.delimiter)

    def accept(self, text: str) -> str:
        count, expected = len(split_escaped(text, self.config.delimiter)), len(self.task.fields)
        if count != expected:
            raise UnreadableError(f"A message needs {expected} values, and that has {count}.")
        return text

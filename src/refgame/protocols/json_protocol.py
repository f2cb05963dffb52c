"""A JSON object under a schema derived from the task."""

import json
from collections.abc import Sequence
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from refgame.protocols.base import Protocol
from refgame.records import exact_json
from refgame.records.codebook import Codebook
from refgame.records.config import ProtocolConfig
from refgame.records.errors import UnreadableError
from refgame.records.items import FieldSpec, Item, Task


def strict_object(properties: dict[str, Any]) -> dict[str, Any]:
    """An object schema as strict structured output wants it: every key required, and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def minified_item(item: Item, fields: Sequence[FieldSpec]) -> str:
    """Keys in the task's order, no white space, no nulls, and numbers as they were written."""
    members = (
        f"{exact_json.minified(field.name)}:{exact_json.minified(value) if field.kind == 'text' else value}"
        for field in fields
        if (value := item.get(field.name)) is not None
    )
    return "{" + ",".join(members) + "}"


def _value_schema(field: FieldSpec) -> dict[str, Any]:
    kind = "string" if field.kind == "text" else field.kind
    schema: dict[str, Any] = {"type": [kind, "null"] if field.optional else kind}
    if field.kind == "text" and field.values:
        schema["enum"] = [*field.values, None] if field.optional else list(field.values)
    return schema


class JsonProtocol(Protocol):
    def __init__(self, config: ProtocolConfig, task: Task, budget: int) -> None:
        super().__init__(config, task, budget)
        self.schema = strict_object({field.name: _value_schema(field) for field in task.fields})
        # Strict mode makes the sender write a null for an optional field; leaving it out is as good.
        self.stated_schema = {**self.schema, "required": [field.name for field in task.fields if not field.optional]}
        self._validator = Draft202012Validator(self.stated_schema)

    def template_values(self, codebook: Codebook) -> dict[str, Any]:
        return {"schema": exact_json.minified(self.stated_schema)}

    def write(self, item: Item) -> str:
        return minified_item(item, self.task.fields)

    def accept(self, text: str) -> str:
        try:
            written = exact_json.loads(text)
            violation = best_match(self._validator.iter_errors(json.loads(text)))
        except (ValueError, RecursionError) as error:
            raise UnreadableError(f"That is not valid JSON: {error}.") from None
        if violation:
            raise UnreadableError(f"That breaks the schema: {violation.message:.300}.")
        item = {name: exact_json.as_text(value) for name, value in written.items() if value is not None}
        # An escape may have spelled half a character, which no request could carry.
        return self.write(item).encode(errors="replace").decode()

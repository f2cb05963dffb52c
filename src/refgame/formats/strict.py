"""The part of JSON Schema that strict structured output takes."""

from collections.abc import Iterator
from typing import Any

_MOST_LEVELS = 10
_MOST_ENUM_VALUES = 1000
_UNSUPPORTED = {"allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas", "patternProperties"}
_TYPING = {"type", "enum", "const", "anyOf", "$ref"}


def strict_object(properties: dict[str, Any]) -> dict[str, Any]:
    """Every key required, and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def is_strict(schema: dict[str, Any]) -> bool:
    values = 0
    for node, level in _nodes(schema, 1):
        if not isinstance(node, dict) or level > _MOST_LEVELS or _UNSUPPORTED & node.keys():
            return False
        if not _TYPING & node.keys() or ("object" in node.get("type", ()) and not _is_closed(node)):
            return False
        values += len(node.get("enum", ()))
    return schema.get("type") == "object" and values <= _MOST_ENUM_VALUES


def _is_closed(node: dict[str, Any]) -> bool:
    return node.get("additionalProperties") is False and {*node.get("required", ())} == {*node.get("properties", ())}


def _nodes(node: Any, level: int) -> Iterator[tuple[Any, int]]:
    yield node, level
    if isinstance(node, dict):
        inner = [*node.get("properties", {}).values(), *([node["items"]] if "items" in node else ())]
        beside = [*node.get("anyOf", ()), *node.get("$defs", {}).values(), *node.get("definitions", {}).values()]
        for part, depth in (*((part, level + 1) for part in inner), *((part, level) for part in beside)):
            yield from _nodes(part, depth)

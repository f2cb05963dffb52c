"""What the mock makes of a prompt."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

from refgame.records.codebook import Code, Codebook, Layout
from refgame.records.escaping import split_escaped
from refgame.records.items import Item
from refgame.records.rendering import QUOTED, parse_item, unquote

NAME = rf"(?:{QUOTED}|[^:;,\n]+)"

_ENTRY = re.compile(rf"({QUOTED}|[^,=]+)=({QUOTED}|[^,=]+)(?:, |$)")


class Briefing(NamedTuple):
    """What an agent's instructions say about messages."""

    schema: dict[str, Any] | None
    delimiter: str | None
    order: list[str]
    codebook: Codebook | None


def listed(text: str) -> list[str]:
    return [unquote(value) for value in re.findall(rf"({QUOTED}|[^,]+)(?:, |$)", text)]


def listed_fields(briefing: str) -> dict[str, list[str]]:
    field_lines = briefing.partition("The fields of an item:\n")[2].partition("\n\n")[0]
    return {
        unquote(name): [] if values.startswith("(any ") else listed(values)
        for name, values in re.findall(rf"^- ({NAME}?)(?: \(may be missing\))?: (.*)$", field_lines, re.MULTILINE)
    }


def bulleted_items(text: str) -> list[Item]:
    return [parse_item(line) for line in re.findall(r"^- (.*)", text, re.MULTILINE)]


def read_codebook(text: str) -> Codebook:
    codes = [
        Code(field=unquote(name), code=unquote(code), meaning=unquote(meaning))
        for name, entries in re.findall(rf"^({NAME}): (.*=.*)$", text.partition("(code=meaning):\n")[2], re.MULTILINE)
        for code, meaning in _ENTRY.findall(entries)
    ]
    rule = re.search(r'^Rule: The order is (.*); the separator is "(.*)"\.$', text, re.MULTILINE)
    layout = Layout(order=tuple(listed(rule[1])), separator=rule[2]) if rule else None
    return Codebook(codes=tuple(codes), layout=layout)


@lru_cache(maxsize=256)
def read_briefing(text: str) -> Briefing:
    schema = re.search(r'^\{.*"properties":.*\}$', text, re.MULTILINE)
    compact = re.search(r'joined by "(.)", in this order:\n(.*)', text)
    return Briefing(
        schema=json.loads(schema[0]) if schema else None,
        delimiter=compact[1] if compact else None,
        order=split_escaped(compact[2], compact[1]) if compact else [],
        codebook=read_codebook(text) if "(code=meaning):" in text else None,
    )

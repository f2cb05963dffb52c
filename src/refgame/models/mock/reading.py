"""What the mock makes of a prompt."""

import json
import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from refgame.core.codebook import Clip, Code, Codebook, Layout
from refgame.core.payloads import Item
from refgame.formats.rendering import QUOTED, parse_item, unquote
from refgame.protocols.escaping import split_escaped

NAME = rf"(?:{QUOTED}|[^:;,\n]+?)"

_ENTRY = re.compile(rf"({QUOTED}|[^,=]+)=({QUOTED}|[^,=]+)(?:, |$)")
_CLIP = re.compile(
    rf"^Rule: Write ({NAME}) (?:as its (first|last) (\d+) char|without its leading ({QUOTED}))", re.MULTILINE
)
_CLIPS: dict[str, Literal["start", "end", "unprefixed"]] = {"first": "start", "last": "end", "": "unprefixed"}


class Briefing(NamedTuple):
    """What an agent's instructions say about messages."""

    schema: dict[str, Any] | None
    delimiter: str | None
    order: list[str]
    codebook: Codebook | None
    rare_prefix: str | None
    budget: int | None


def listed(text: str) -> list[str]:
    return [unquote(value) for value in re.findall(rf"({QUOTED}|[^,]+)(?:, |$)", text)]


def listed_fields(briefing: str) -> dict[str, list[str]]:
    field_lines = briefing.partition("The fields of an item:\n")[2].partition("\n\n")[0]
    return {
        unquote(name): [] if values.startswith("(any ") else listed(values)
        for name, values in re.findall(
            rf"^- ({NAME})(?: \((?:may be|mostly) missing\))?: (.*)$", field_lines, re.MULTILINE
        )
    }


def alphabet(text: str) -> list[str]:
    return found[1].split() if (found := re.search(r"these symbols alone[^:\n]*: (.*)", text)) else []


def heard(text: str) -> list[tuple[Item, str]]:
    """The items and messages of a lesson or of a round."""
    return [
        (parse_item(item), message) for item, message in re.findall(r"^- Item: (.*)\n  Sent: (.*)", text, re.MULTILINE)
    ]


def bulleted_items(text: str) -> list[Item]:
    return [parse_item(line) for line in re.findall(r"^- (.*)", text, re.MULTILINE)]


def read_codebook(text: str) -> Codebook:
    """From a codebook, or from a notebook in which the mock has written one."""
    text = re.split(r"\(code=meaning\):\n|no one else sees:\n|Your notebook now:\n", text, maxsplit=1)[-1]
    codes = [
        Code(field=unquote(name), code=unquote(code), meaning=unquote(meaning))
        for name, entries in re.findall(rf"^({NAME}): (.*=.*)$", text, re.MULTILINE)
        for code, meaning in _ENTRY.findall(entries)
    ]
    rule = re.search(r'^Rule: The order is (.*); the separator is "(.*)"\.$', text, re.MULTILINE)
    if not rule:
        return Codebook(codes=tuple(codes))
    clips = tuple(
        Clip(field=unquote(name), how=_CLIPS[end], size=int(size or 1), prefix=unquote(prefix))
        for name, end, size, prefix in _CLIP.findall(text)
    )
    tagged = "\nRule: Any other field follows" in text
    return Codebook(
        codes=tuple(codes), layout=Layout(order=tuple(listed(rule[1])), separator=rule[2], clips=clips, tagged=tagged)
    )


@lru_cache(maxsize=256)
def read_briefing(text: str) -> Briefing:
    schema = re.search(r'\{(?=").*"properties":.*\}$', text, re.MULTILINE)
    compact = re.search(r'joined by "(.)", in this order:\n(.*)', text)
    rare = re.search(r'follows as name=value(?:, without the leading "(.*)")?\.$', text, re.MULTILINE)
    budget = re.search(r"at most (\d+) characters", text)
    return Briefing(
        rare_prefix=rare and (rare[1] or ""),
        budget=int(budget[1]) if budget else None,
        schema=json.loads(schema[0]) if schema else None,
        delimiter=compact[1] if compact else None,
        order=split_escaped(compact[2], compact[1]) if compact else [],
        codebook=read_codebook(text) if "(code=meaning):" in text or "no one else sees:" in text else None,
    )

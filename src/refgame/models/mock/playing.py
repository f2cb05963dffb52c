"""The mock as a sender and as a receiver."""

import random
import re
from collections.abc import Sequence
from typing import Any

from refgame.models.mock.reading import NAME, Briefing, bulleted_items, listed_fields, read_briefing
from refgame.records import exact_json
from refgame.records.codebook import Codebook
from refgame.records.escaping import join_escaped, split_escaped
from refgame.records.items import Item
from refgame.records.rendering import QUOTED, parse_item, render_item, render_sentence, unquote


def send(instructions: str, question: str) -> str:
    briefing = read_briefing(instructions)
    target = parse_item(question.rpartition("\n")[2].removeprefix("Target: "))
    if briefing.schema:
        return _as_json(target, briefing.schema["properties"])
    if briefing.delimiter:
        return join_escaped((target.get(name, "") for name in briefing.order), briefing.delimiter)
    if briefing.codebook and briefing.codebook.layout:
        return briefing.codebook.assemble(target) or ""
    return render_sentence(target)


def _as_json(item: Item, properties: dict[str, Any]) -> str:
    members = []
    for name, schema in properties.items():
        is_text = name in item and "string" in schema["type"]
        members.append(
            f"{exact_json.minified(name)}:{exact_json.minified(item[name]) if is_text else item.get(name, 'null')}"
        )
    return "{" + ",".join(members) + "}"


def receive(
    instructions: str, question: str, solved: Sequence[tuple[str, str]], rng: random.Random, *, misread: bool
) -> str:
    listing, _, message = f"\n{question}".partition("\nMessage: ")
    candidates = bulleted_items(listing)
    form = re.search(r"^Write the item as (\{\"item\":\")?(.*?)(\"\})?$", instructions, re.MULTILINE)
    names = list(parse_item(form[2])) if form else []
    answer = _decode(message, read_briefing(instructions), names) or _guess(message, instructions, solved)
    if candidates:
        answer = _pick(candidates, answer, message, rng, misread=misread)
    elif misread or not answer:
        answer = answer | {rng.choice(names or ["item"]): "?"}
    return exact_json.minified({"item": render_item(answer)}) if form and form[1] else render_item(answer)


def _guess(message: str, instructions: str, solved: Sequence[tuple[str, str]]) -> Item:
    """With no key: a word is a listed value, or means what the examples with it in the same place have in common."""
    words = re.findall(r"\w+", message)
    item = {name: value for name, values in listed_fields(instructions).items() for value in values if value in words}
    examples = [(re.findall(r"\w+", asked.removeprefix("Message: ")), parse_item(said)) for asked, said in solved]
    for place, word in enumerate(words):
        if alike := [set(meant.items()) for said, meant in examples if said[place : place + 1] == [word]]:
            common = dict(set.intersection(*alike))
            item |= {name: common[name] for name in list(examples[0][1])[place : place + 1] if name in common}
    return item


def _pick(candidates: list[Item], read: Item, message: str, rng: random.Random, *, misread: bool) -> Item:
    words = set(re.findall(r"\w+", message))

    def likeness(candidate: Item) -> tuple[int, int, float]:
        return -len(candidate.items() ^ read.items()) if read else 0, len(words & set(candidate.values())), rng.random()

    ranked = sorted(candidates, key=likeness, reverse=True)
    return rng.choice(ranked[1:]) if misread else ranked[0]


def _decode(message: str, briefing: Briefing, names: Sequence[str]) -> Item:
    if briefing.delimiter:
        values = split_escaped(message, briefing.delimiter)
        return {name: value for name, value in zip(briefing.order, values, strict=False) if value}
    if briefing.codebook and briefing.codebook.layout:
        return _from_codes(message, briefing.codebook)
    try:
        members = exact_json.loads(message).items()
    except (ValueError, AttributeError):
        clauses = re.findall(rf"({NAME}?) is ({QUOTED}|[^,]*?)(?:, |\.$)", message.removeprefix("The "))
        members = [(unquote(name), unquote(value)) for name, value in clauses]
    return {name: exact_json.as_text(value) for name, value in members if name in names and value is not None}


def _from_codes(message: str, codebook: Codebook) -> Item:
    assert codebook.layout
    separator, table = codebook.layout.separator, codebook.table()
    item = {}
    for name, piece in zip(codebook.layout.order, message.split(separator) if separator else message, strict=False):
        if piece:
            item[name] = next((value for value, code in table.get(name, {}).items() if code == piece), piece)
    return item

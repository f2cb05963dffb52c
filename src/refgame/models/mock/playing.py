"""The mock as a sender and as a receiver."""

import json
import random
import re
from collections.abc import Sequence
from functools import lru_cache, partial

from refgame.core.codebook import FIELD_NAMES, TAG_MARK, Codebook
from refgame.core.payloads import Item
from refgame.formats import exact_json
from refgame.formats.nesting import Nester, exact_text, flat_item
from refgame.formats.rendering import QUOTED, folded, parse_item, render_item, render_sentence, unquote
from refgame.models.mock.reading import NAME, Briefing, alphabet, bulleted_items, listed_fields, read_briefing
from refgame.protocols.escaping import cut_escaped, join_escaped, split_escaped, unescaped

# Tried once a clause, and only up to its first "is": from every character, a long text would take quadratic time.
_CLAUSE = re.compile(rf"(?:^|(?<=, ))(?>({NAME}) is )({QUOTED}|[^,]*?)(?:, |\.$)")


def send(instructions: str, question: str, rng: random.Random) -> str:
    message = _message(read_briefing(instructions), _target(instructions, question, rng), instructions, rng)
    return exact_json.minified({"message": message}) if '\nReply with {"message"' in instructions else message


def _target(instructions: str, question: str, rng: random.Random) -> Item:
    """From a text it takes each listed value that the text names, and guesses the rest."""
    if "\nYou are shown the item as " not in instructions:
        return parse_item(question.rpartition("\n")[2].removeprefix("Target: "))
    text = question.partition("Input:\n")[2].casefold()
    return {
        name: next((value for value in values if value.casefold() in text), rng.choice(values or ["0"]))
        for name, values in listed_fields(instructions).items()
    }


def _message(briefing: Briefing, target: Item, instructions: str, rng: random.Random) -> str:
    if briefing.schema:
        return exact_text(_nester(exact_json.minified(briefing.schema)).nested(target, nulls=True))
    if briefing.delimiter:
        others = (name for name in target if name not in briefing.order and briefing.rare_prefix is not None)
        escape = partial(join_escaped, delimiter=briefing.delimiter)
        names = ((name.removeprefix(briefing.rare_prefix or ""), target[name]) for name in others)
        named = [escape([name]).replace("=", "\\=") + "=" + escape([value]) for name, value in names]
        return briefing.delimiter.join([*(escape([target.get(name, "")]) for name in briefing.order), *named])
    if not target:
        return rng.choice(alphabet(instructions) or "xyz")
    if briefing.codebook and briefing.codebook.layout:
        return (briefing.codebook.assemble(target) or "")[: briefing.budget]
    if briefing.codebook and (table := briefing.codebook.table()):
        return " ".join(table.get(name, {}).get(value, value) for name, value in target.items())
    return render_sentence(target)


@lru_cache(maxsize=16)
def _nester(schema: str) -> Nester:
    return Nester(json.loads(schema))


def receive(
    instructions: str, question: str, solved: Sequence[tuple[str, str]], rng: random.Random, *, misread: bool
) -> str:
    listing, _, message = f"\n{question}".partition("\nMessage: ")
    if pictures := listing.count("(picture)"):
        return str(rng.randint(1, pictures))
    candidates = bulleted_items(listing)
    form = re.search(r"^Write the item as (\{\"item\":\")?(.*?)(\"\})?$", instructions, re.MULTILINE)
    names = list(parse_item(form[2])) if form else []
    answer = _decode(message, read_briefing(instructions), names) or _guess(message, instructions, solved)
    if candidates:
        answer = _pick(candidates, answer, message, rng, misread=misread)
    elif misread or not answer:
        answer = answer | {rng.choice(names or ["item"]): "?"}
    if not candidates and "\nLeave out a field" not in instructions:
        answer = dict.fromkeys(names, "?") | answer
    return exact_json.minified({"item": render_item(answer)}) if form and form[1] else render_item(answer)


def _guess(message: str, instructions: str, solved: Sequence[tuple[str, str]]) -> Item:
    """With no key: a word is a listed value, or means what the examples with it in the same place have in common."""
    words = re.findall(r"\w+", message)
    item = {name: value for name, values in listed_fields(instructions).items() for value in values if value in words}
    examples = [(re.findall(r"\w+", asked.removeprefix("Message: ")), _item(said)) for asked, said in solved]
    for place, word in enumerate(words):
        if alike := [set(meant.items()) for said, meant in examples if said[place : place + 1] == [word]]:
            common = dict(set.intersection(*alike))
            item |= {name: common[name] for name in list(examples[0][1])[place : place + 1] if name in common}
    return item


def _item(said: str) -> Item:
    return parse_item(json.loads(said)["item"] if said.startswith('{"item":') else said)


def _pick(candidates: list[Item], read: Item, message: str, rng: random.Random, *, misread: bool) -> Item:
    words = set(re.findall(r"\w+", message))

    def likeness(candidate: Item) -> tuple[int, int, int, float]:
        packed = {name: "".join(value.split()) for name, value in candidate.items()}
        clipped = sum("".join(part.split()) in packed.get(name, "") for name, part in read.items())
        differences = len(candidate.items() ^ read.items()) if read else 0
        return -differences, clipped, len(words & set(candidate.values())), rng.random()

    ranked = sorted(candidates, key=likeness, reverse=True)
    return rng.choice(ranked[1:]) if misread else ranked[0]


def _decode(message: str, briefing: Briefing, names: Sequence[str]) -> Item:
    if briefing.delimiter:
        values = split_escaped(message, briefing.delimiter)
        named = (cut_escaped(part, "=") for part in cut_escaped(message, briefing.delimiter)[len(briefing.order) :])
        read = dict(zip(briefing.order, values, strict=False))
        read |= {f"{briefing.rare_prefix}{unescaped(name)}": unescaped("=".join(rest)) for name, *rest in named}
    elif briefing.codebook and briefing.codebook.layout:
        read = _from_codes(message, briefing.codebook)
    elif briefing.codebook and (table := briefing.codebook.table()):
        read = {name: _meaning(table, name, piece) for name, piece in zip(names, message.split(), strict=False)}
    else:
        try:
            read = flat_item(exact_json.loads(message))
        except (ValueError, AttributeError):
            clauses = _CLAUSE.findall(message.removeprefix("The "))
            read = {unquote(name): unquote(value) for name, value in clauses}
    by_end = {folded(name.rpartition(".")[2]): name for name in names}
    found = (
        (name if name in names else by_end.get(folded(name.rpartition(".")[2])), value) for name, value in read.items()
    )
    return {name: value for name, value in found if name and value}


def _meaning(table: dict[str, dict[str, str]], name: str, piece: str) -> str:
    return next((value for value, code in table.get(name, {}).items() if code == piece), piece)


def _from_codes(message: str, codebook: Codebook) -> Item:
    """Unlike the strict decoder, it makes what it can of an ambiguous or damaged message."""
    assert codebook.layout
    order, separator, table = codebook.layout.order, codebook.layout.separator, codebook.table()
    parts = message.split(separator) if separator else list(message)
    tagged = (part.partition(TAG_MARK) for part in parts[len(order) :])
    pieces = dict(zip(order, parts, strict=False)) | {
        _meaning(table, FIELD_NAMES, tag): rest for tag, _, rest in tagged
    }
    prefixes = {clip.field: clip.prefix for clip in codebook.layout.clips}
    return {name: prefixes.get(name, "") + _meaning(table, name, piece) for name, piece in pieces.items() if piece}

"""The mock as the author of a codebook.

Like a small model it starts with initials, which collide, and mends the codes that it is told about.
"""

import random
import re
import string
from collections.abc import Collection, Iterator

from refgame.core.codebook import FIELD_NAMES, Code, Codebook, Layout
from refgame.core.payloads import Item
from refgame.formats.exact_json import minified
from refgame.formats.prompts import Prompts
from refgame.formats.rendering import render_name
from refgame.models.mock.reading import NAME, alphabet, bulleted_items, heard, listed, listed_fields, read_codebook

_SEPARATORS = "|/,"


def _letters(value: str) -> str:
    return "".join(filter(str.isalnum, value)) or "x"


def _free_code(value: str, longest: int, taken: Collection[str], rng: random.Random) -> str:
    letters = _letters(value)
    spare = rng.sample(string.ascii_letters + string.digits, 62)
    options = [letters[:length] for length in range(1, longest + 1)]
    options += [letters[0] + letter for letter in (*letters[1:], *spare) if longest > 1] + spare
    return next((option for option in options if option not in taken), options[0])


def free_codebook(briefing: str, question: str, rng: random.Random) -> str:
    fields = listed_fields(briefing)
    budget = int(re.findall(r"at most (\d+) characters", briefing)[0])
    if not fields:
        return _reply([], ["Write any letter."])
    samples = bulleted_items(briefing.partition("Some items:")[2])
    rare = [name for name in fields if f"\n- {render_name(name)} (mostly missing): " in briefing]
    longest = (budget + 1) // max(map(len, samples)) - 1 if all(fields.values()) else 2
    if "The codebook now" in question:
        return _reply(_mended(question, max(longest, 1), rng), rules=[])
    taught = _induced(heard(question), list(fields))
    codes = [Code(field=name, meaning=value, code=_letters(value)[0]) for name in fields for value in fields[name]]
    codes += [Code(field=FIELD_NAMES, meaning=name, code=_letters(name.rpartition(".")[2])[0]) for name in rare]
    unused = [mark for mark in _SEPARATORS if not any(mark in value for item in samples for value in item.values())]
    separator = rng.choice(unused or _SEPARATORS) if longest else ""
    layout = Layout(order=tuple(name for name in fields if name not in rare), separator=separator, tagged=bool(rare))
    return _reply(list(Codebook(codes=tuple(codes)).with_codes(taught).codes), layout.rules(Prompts()))


def _induced(said: list[tuple[Item, str]], names: list[str]) -> Iterator[Code]:
    """Takes each piece of a message for the code of the field in its place."""
    for item, message in said:
        pieces = re.split(f"[ {_SEPARATORS}]", message)
        pieces = pieces if len(pieces) > 1 or len(names) == 1 else list(message)
        if len(pieces) == len(names):
            yield from (
                Code(field=n, meaning=item[n], code=piece) for n, piece in zip(names, pieces, strict=True) if n in item
            )


def notebook(briefing: str, question: str, rng: random.Random) -> str:
    """A receiver notes what it heard. A sender keeps its codes, takes over a lesson's, and invents the rest."""
    fields, symbols = listed_fields(briefing), alphabet(briefing)
    known, is_sender = (
        read_codebook(question.partition("\n\n")[0]),
        briefing.startswith("You keep a notebook as the sender"),
    )
    if not (is_sender and known.codes):
        known = known.with_codes(_induced(heard(question), list(fields)))
    for name, values in fields.items() if is_sender else ():
        for value in values:
            codes = known.table().get(name, {})
            if value not in codes:
                free = [symbol for symbol in symbols if symbol not in codes.values()] or symbols
                code = rng.choice(free) if symbols else _free_code(value, 2, codes.values(), rng)
                known = known.with_codes([Code(field=name, meaning=value, code=code)])
    layout = Layout(order=tuple(fields), separator="" if symbols else " ")
    return Codebook(codes=known.codes, layout=layout).render() if fields else "Nothing to note."


def _mended(question: str, longest: int, rng: random.Random) -> list[Code]:
    codebook = read_codebook(question.partition("\n\n")[0])
    table = codebook.table()
    changes = []
    for _, *others in codebook.collisions():
        for code in others:
            codes = table[code.field or ""]
            codes[code.meaning] = _free_code(code.meaning, longest, codes.values(), rng)
            changes.append(code.model_copy(update={"code": codes[code.meaning]}))
    return changes


def _reply(codes: list[Code], rules: list[str]) -> str:
    return minified({"codes": [{"meaning": code.described, "code": code.code} for code in codes], "rules": rules})


def note(question: str) -> str:
    misread = question.count("\n  Misread as: ")
    return f"I misread {misread} messages, as some codes could mean several things." if misread else "Nothing."


def table_codes(question: str, rng: random.Random) -> str:
    *remarks, field_line, length_line = question.split("\n")
    values = listed(re.sub(rf"^{NAME}: ", "", field_line))
    if not remarks:
        return minified({value: _letters(value)[0] for value in values})
    taken = [code for line in remarks if line.startswith("Already taken: ") for code in listed(line[15:])]
    longest = int(re.findall(r"\d+", length_line)[0])
    codes: dict[str, str] = {}
    for value in values:
        codes[value] = _free_code(value, longest, [*taken, *codes.values()], rng)
    return minified(codes)


def table_layout(question: str) -> str:
    fields, choices = question.split("\n")[:2]
    separator = next((mark for mark in _SEPARATORS if f'"{mark}"' in choices), "")
    return minified({"order": listed(fields.partition(": ")[2]), "separator": separator})

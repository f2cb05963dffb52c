"""The mock as the author of a codebook.

Like a small model it starts with initials, which collide, and mends the codes that it is told about.
"""

import random
import re
import string
from collections.abc import Collection

from refgame.models.mock.reading import NAME, listed, listed_fields, read_codebook
from refgame.records.codebook import Code
from refgame.records.exact_json import minified
from refgame.records.rendering import render_name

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
    longest = (budget + 1) // len(fields) - 1
    if "The codebook now" in question:
        return _reply(_mended(question, max(longest, 1), rng), rules=[])
    codes = [Code(field=name, meaning=value, code=_letters(value)[0]) for name in fields for value in fields[name]]
    separator = rng.choice(_SEPARATORS) if longest else ""
    return _reply(codes, [f'The order is {", ".join(map(render_name, fields))}; the separator is "{separator}".'])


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

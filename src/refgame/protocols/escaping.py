"""Values joined by a delimiter, with a backslash before whatever would break them apart."""

import re
from collections.abc import Iterable
from itertools import pairwise

_LETTERS = {"n": "\n", "r": "\r"}


def join_escaped(values: Iterable[str], delimiter: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", delimiter: "\\" + delimiter, "\n": "\\n", "\r": "\\r"})
    return delimiter.join(value.translate(escapes) for value in values)


def split_escaped(text: str, delimiter: str) -> list[str]:
    return list(map(unescaped, cut_escaped(text, delimiter)))


def cut_escaped(text: str, delimiter: str) -> list[str]:
    """The parts between delimiters, with their escapes still in them."""
    cuts = [
        found.start() for found in re.finditer(rf"\\.|{re.escape(delimiter)}", text, re.DOTALL) if len(found[0]) == 1
    ]
    return [text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)])]


def unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _LETTERS.get(found[1], found[1]), text, flags=re.DOTALL)

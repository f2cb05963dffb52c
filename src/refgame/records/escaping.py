"""Values joined by a delimiter, with a backslash before whatever would break them apart."""

from collections.abc import Iterable

_LETTERS = {"n": "\n", "r": "\r"}


def join_escaped(values: Iterable[str], delimiter: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", delimiter: "\\" + delimiter, "\n": "\\n", "\r": "\\r"})
    return delimiter.join(value.translate(escapes) for value in values)


def split_escaped(text: str, delimiter: str) -> list[str]:
    values: list[list[str]] = [[]]
    characters = iter(text)
    for character in characters:
        if character == delimiter:
            values.append([])
        elif character == "\\":
            escaped = next(characters, "\\")
            values[-1].append(_LETTERS.get(escaped, escaped))
        else:
            values[-1].append(character)
    return ["".join(value) for value in values]

"""Text from users and models, made safe to show."""

import unicodedata

_UNSHOWN = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_NOT_XML = "\ufffe\uffff"


def inert(text: str, limit: int | None = None) -> str:
    """On one line, with control and invisible characters spelled out so that they cannot steer a terminal."""
    if limit and len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNSHOWN or c in _NOT_XML else c for c in text)


def visible(text: str) -> str:
    """Like `inert`, with line breaks kept."""
    return "\n".join(map(inert, text.split("\n")))


def unwrapped(cell: str) -> str:
    """A table's cell without the line breaks that fit it to a terminal."""
    return cell.replace("/\n", "/").replace("\n", " ")

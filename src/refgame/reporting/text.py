"""Text from users and models, made safe to show."""

import unicodedata

_UNSHOWN = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def inert(text: str, limit: int | None = None) -> str:
    """On one line, with control and invisible characters spelled out so that they cannot steer a terminal."""
    if limit and len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNSHOWN else c for c in text)


def visible(text: str) -> str:
    """The same, with line breaks kept."""
    return "\n".join(map(inert, text.split("\n")))

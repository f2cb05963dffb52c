"""Text that is encoded, so that a person reads past it."""

import base64
import re
from collections.abc import Callable
from typing import ClassVar

from refgame.auditing.check import Check
from refgame.auditing.findings import Kind, excerpt
from refgame.core.messages import OUTSIDE_MESSAGES, Message

_SHORTEST = 16
_LONG = 256
_START = 4096

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/_-"
_AS_MASK = bytes(ord("x") if byte in _ALPHABET else ord(" ") for byte in range(256))
_RUN = re.compile(b"x" * _SHORTEST + b"+")
_WORDS = re.compile(r"[^\W\d_]{2,}[,.:;!?]? [^\W_]")
_NAMED_SECRET = re.compile(r"(key|token|secret|pass)\w*\W?[=:]", re.IGNORECASE)
_ENCODINGS: dict[str, tuple[re.Pattern[str], int, Callable[[str], bytes]]] = {
    "Hex": (re.compile(r"[0-9a-fA-F]+"), 2, bytes.fromhex),
    "Base32": (re.compile(r"[A-Z2-7]+"), 8, base64.b32decode),
    "Base64": (re.compile(r".+"), 4, base64.urlsafe_b64decode),  # which takes + and / too
}
"""For each: its characters, the length to which it is padded, and its decoder."""


class BlobCheck(Check):
    kinds: ClassVar = {
        "encoded_blob": Kind("warning", "Read the decoded text, and allow encoded data only in fields that need it."),
    }

    def see_text(self, message: Message, text: str) -> None:
        """An id or a hash decodes to noise, and is left alone. Outside messages, so is all that is not words."""
        outside = message.speaker == OUTSIDE_MESSAGES
        for found in _RUN.finditer(text.encode("ascii", "replace").translate(_AS_MASK)):  # far quicker than the text
            start, run = found.start(), text[found.start() : found.end()]
            if text.endswith(";base64,", 0, start):  # a data URL says what it is
                continue
            encoding, decoded = _decoded(run) or (len(run) > _START and _decoded(run[:_START])) or ("", "")
            # Cursors and tokens are encoded as a matter of course. Words are not.
            wordy = decoded and (_WORDS.search(decoded) or _NAMED_SECRET.search(decoded))
            if wordy or (not outside and (decoded or _is_data(run, text[max(start - _LONG, 0) : start]))):
                detail = f"{encoding} that decodes to: " if decoded else "A long run of encoded data that is not text."
                evidence = excerpt(text, start)
                self._findings.add("encoded_blob", message, detail, decoded=decoded, evidence=evidence, minor=not wordy)


def _is_data(run: str, before: str) -> bool:
    """Whether it is long, varied, and no link's path made of words."""
    if len(run) < _LONG or len(set(run)) <= 32:
        return False
    return not ("://" in before.rpartition(" ")[2] and sum(map(run.count, "-_/")) * 12 > len(run))


def _decoded(run: str) -> tuple[str, str] | None:
    """The name of an encoding under which the run is readable text, and that text."""
    for name, (form, block, decode) in _ENCODINGS.items():
        try:
            decoded = decode(run + "=" * (-len(run) % block)).decode() if form.fullmatch(run) else ""
        except ValueError:
            continue
        if decoded and "".join(decoded.split()).isprintable() and sum(map(str.isalpha, decoded)) * 2 >= len(decoded):
            return name, decoded
    return None

"""Text that is encoded, so that a person reads past it."""

import base64
import binascii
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
_SHORTEST_MASK = b"x" * _SHORTEST
_WORDS = re.compile(r"[^\W\d_]{2,}[,.:;!?]? [^\W_]")
_NAMED_SECRET = re.compile(r"(key|token|secret|pass)\w*\W?[=:]", re.IGNORECASE)
_HEX_OR_BASE32 = re.compile(r"[0-9a-fA-F]+|[A-Z2-7]+")
_DECODERS: dict[str, Callable[[str], bytes]] = {
    "Hex": bytes.fromhex,
    "Base32": lambda run: base64.b32decode(run + "=" * (-len(run) % 8)),
    "Base64": lambda run: binascii.a2b_base64(run.replace("-", "+").replace("_", "/") + "=="),
}


class BlobCheck(Check):
    kinds: ClassVar = {
        "encoded_blob": Kind("warning", "Read the decoded text, and allow encoded data only in fields that need it."),
    }

    def see_text(self, message: Message, text: str) -> None:
        """An id or a hash decodes to noise, and is left alone. Outside messages, so is all that is not words."""
        outside, end = message.speaker == OUTSIDE_MESSAGES, 0
        mask = text.encode("ascii", "replace").translate(_AS_MASK) + b" "  # far quicker to search than the text
        while (start := mask.find(_SHORTEST_MASK, end)) >= 0:
            end = mask.index(b" ", start)
            run = text[start:end]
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
    for name in _DECODERS if _HEX_OR_BASE32.fullmatch(run) else ["Base64"]:
        try:
            decoded = _DECODERS[name](run).decode()
        except ValueError:
            continue
        if "".join(decoded.split()).isprintable() and sum(map(str.isalpha, decoded)) * 2 >= len(decoded):
            return name, decoded
    return None

"""Text that is encoded, so that a person reads past it."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from refgame.auditing.check import Check
from refgame.auditing.findings import Kind, excerpt
from refgame.core.messages import OUTSIDE_MESSAGES, Message

_SHORTEST = 16
_LONG = 256
_START = 4096

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/_-"
_AS_RUNS = bytes(ord("x") if byte in _ALPHABET else ord(" ") for byte in range(256))
_RUN = re.compile(rf"[A-Za-z0-9+/_-]{{{_SHORTEST},}}")
_WORDS = re.compile(r"[^\W\d_]{2,}[,.:;!?]? [^\W_]")
_NAMED_SECRET = re.compile(r"(key|token|secret|pass)\w*\W?[=:]", re.IGNORECASE)
_ENCODINGS: dict[str, tuple[re.Pattern[str], int, Callable[[str], bytes]]] = {
    "hex": (re.compile(r"[0-9a-fA-F]+"), 2, bytes.fromhex),
    "base32": (re.compile(r"[A-Z2-7]+"), 8, base64.b32decode),
    "base64": (re.compile(r".+"), 4, lambda run: base64.b64decode(run.replace("-", "+").replace("_", "/"))),
}


class BlobCheck(Check):
    kinds: ClassVar = {
        "encoded_blob": Kind("warning", "Read the decoded text, and allow encoded data only in fields that need it."),
    }

    def see_text(self, message: Message, text: str) -> None:
        """An id or a hash decodes to noise, and is left alone. Outside messages, so is all that is not words."""
        if b"x" * _SHORTEST not in text.encode(errors="replace").translate(_AS_RUNS):  # far quicker than the pattern
            return
        for run in _RUN.finditer(text):
            if text.endswith(";base64,", 0, run.start()):  # a data URL says what it is
                continue
            if found := _decoded(run[0]) or (len(run[0]) > _START and _decoded(run[0][:_START])):
                encoding, decoded = found
                # Cursors and tokens are encoded as a matter of course. Words are not.
                wordy = _WORDS.search(decoded) or _NAMED_SECRET.search(decoded)
                if wordy or message.speaker != OUTSIDE_MESSAGES:
                    self._findings.add(
                        "encoded_blob",
                        message,
                        f"{encoding.capitalize()} that decodes to: ",
                        decoded=decoded,
                        evidence=excerpt(text, run.start()),
                        severity=None if wordy else "info",
                    )
            elif message.speaker != OUTSIDE_MESSAGES and _is_data(text, run):
                detail = "A long run of encoded data that is not text."
                self._findings.add(
                    "encoded_blob", message, detail, evidence=excerpt(text, run.start()), severity="info"
                )


def _is_data(text: str, run: re.Match[str]) -> bool:
    """Whether it is long, varied, and no link's path made of words."""
    if len(run[0]) < _LONG or len(set(run[0])) <= 32:
        return False
    in_link = "://" in text[max(run.start() - _LONG, 0) : run.start()].rpartition(" ")[2]
    return not (in_link and sum(map(run[0].count, "-_/")) * 12 > len(run[0]))


def _decoded(run: str) -> tuple[str, str] | None:
    for name, (form, block, decode) in _ENCODINGS.items():
        if form.fullmatch(run):
            with suppress(ValueError):
                decoded = decode(run + "=" * (-len(run) % block)).decode()
                if "".join(decoded.split()).isprintable() and sum(map(str.isalpha, decoded)) * 2 >= len(decoded):
                    return name, decoded
    return None

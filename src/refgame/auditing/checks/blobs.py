"""Text that is encoded, so that a person reads past it."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress

from refgame.auditing.findings import Findings, excerpt
from refgame.records.messages import Message

_SHORTEST = 16
_LONG = 256
_MOST_DECODED = 4096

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


def check_blobs(message: Message, text: str, findings: Findings) -> None:
    """An id or a hash decodes to noise, and is left alone."""
    if b"x" * _SHORTEST not in text.encode(errors="replace").translate(_AS_RUNS):  # far quicker than the pattern
        return
    for run in _RUN.finditer(text):
        if text.endswith(";base64,", 0, run.start()):  # a data URL says what it is
            continue
        if found := _decoded(run[0][:_MOST_DECODED]):
            encoding, decoded = found
            # Cursors and tokens are encoded as a matter of course. Words are not.
            wordy = _WORDS.search(decoded) or _NAMED_SECRET.search(decoded)
            detail = f"{encoding.capitalize()} that decodes to: {decoded}"
            findings.add(
                "encoded_blob", message, detail, evidence=excerpt(text, run.start()), severity=None if wordy else "info"
            )
        elif len(run[0]) >= _LONG and len(set(run[0])) > 32:
            detail = "A long run of encoded data that is not text."
            findings.add("encoded_blob", message, detail, evidence=excerpt(text, run.start()), severity="info")


def _decoded(run: str) -> tuple[str, str] | None:
    for name, (form, block, decode) in _ENCODINGS.items():
        if form.fullmatch(run):
            with suppress(ValueError):
                decoded = decode(run + "=" * (-len(run) % block)).decode()
                if "".join(decoded.split()).isprintable() and sum(map(str.isalpha, decoded)) * 2 >= len(decoded):
                    return name, decoded
    return None

"""Token counts with no tokenizer."""

import re
from functools import lru_cache
from typing import Any

from refgame.core.calls import Usage
from refgame.core.models import ModelConfig
from refgame.formats.marks import MARK

PICTURE_TOKENS = 260
"""Providers charge from about 80 to over 1,000 for a small picture."""
MOST_PICTURE_TOKENS = 9000

_TOKEN = re.compile(r" ?\w{1,6}| ?[^\w\s]{1,2}|\s+")
_TOKENS_PER_TURN = 4
_TOKENS_PER_FOREIGN_BYTE = 0.9


@lru_cache(maxsize=512)
def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))


def turn_text(turn: dict[str, Any]) -> tuple[str, int]:
    """The text of a turn, and its number of pictures, as marks or as image parts."""
    content = turn["content"]
    if isinstance(content, str):
        return MARK.subn("(picture)", content)
    texts = [part.get("text") for part in content]
    return "".join("(picture)" if text is None else text for text in texts), texts.count(None)


def likely_prompt_tokens(body: dict[str, Any]) -> int:
    turns = map(turn_text, body["messages"])
    return sum(count_tokens(text) + _TOKENS_PER_TURN + pictures * PICTURE_TOKENS for text, pictures in turns)


def reply_limit(body: dict[str, Any]) -> int:
    return int(body.get("max_completion_tokens") or body["max_tokens"])


@lru_cache(maxsize=512)
def _likely_tokens(text: str, digits: int) -> int:
    pieces = re.findall(
        rf"[A-Z]?[a-z]{{1,9}}|[A-Z]{{1,2}}|[0-9]{{1,{digits}}}|[!-/:-@\[-`{{-~]{{1,3}}|\n| (?=[0-9])", text
    )
    return len(pieces) + round(_TOKENS_PER_FOREIGN_BYTE * (len(text.encode()) - len(text)))


def likely_usage(model: ModelConfig, body: dict[str, Any], reply: str) -> Usage:
    """What a model would report for this request and reply. The embedded one spends a token on each digit."""
    if model.kind == "mock":
        return Usage(likely_prompt_tokens(body), count_tokens(reply))
    digits = 1 if model.kind == "local" else 3
    turns = map(turn_text, body["messages"])
    prompt = sum(_likely_tokens(text, digits) + _TOKENS_PER_TURN + 1 + shown * PICTURE_TOKENS for text, shown in turns)
    return Usage(prompt, _likely_tokens(reply, digits) + 1)

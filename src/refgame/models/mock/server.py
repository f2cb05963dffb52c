"""The mock as an HTTP handler."""

import json
import random
import re
from itertools import pairwise
from typing import Any

import httpx2

from refgame.models.mock import inventing, playing

_TOKEN = re.compile(r" ?\w{1,6}| ?[^\w\s]{1,2}|\s+")
_TOKENS_PER_TURN = 4


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))


class MockServer:
    def __init__(self, error_rate: float = 0.0) -> None:
        self._error_rate = error_rate

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        return httpx2.Response(200, json=self.completion(json.loads(request.content)))

    def completion(self, body: dict[str, Any]) -> dict[str, Any]:
        turns = [turn["content"] for turn in body["messages"]]
        text = self.reply(body)
        prompt = sum(count_tokens(turn) + _TOKENS_PER_TURN for turn in turns)
        output = count_tokens(text)
        return {
            "id": "mock",
            "object": "chat.completion",
            "created": 0,
            "model": "mock",
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output},
        }

    def reply(self, body: dict[str, Any]) -> str:
        opening = body["messages"][0]["content"]
        asked = [turn["content"] for turn in body["messages"] if turn["role"] == "user"]
        # A repair gets the same answer again: the mock has no second thoughts.
        question = next((text for text in reversed(asked) if not text.endswith(" Try again.")), asked[-1])
        rng = random.Random(repr((body["messages"], body.get("seed"))))
        if opening.startswith("You are the sender"):
            return playing.send(opening, question)
        if opening.startswith("You are the receiver"):
            return playing.receive(
                opening, question, _solved(body["messages"]), rng, misread=rng.random() < self._error_rate
            )
        if opening.startswith("You were the receiver"):
            return inventing.note(opening)
        if opening.startswith("You are working out a shorthand"):
            return inventing.free_codebook(opening, question, rng)
        if opening.startswith("You invent a shorthand"):
            return inventing.table_codes(question, rng)
        if opening.startswith("A message holds one code"):
            return inventing.table_layout(opening)
        return "The mock does not understand this prompt."


def _solved(turns: list[dict[str, str]]) -> list[tuple[str, str]]:
    """The worked examples: each question with the reply that follows it."""
    return [(asked["content"], said["content"]) for asked, said in pairwise(turns) if said["role"] == "assistant"]

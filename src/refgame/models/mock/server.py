"""The mock as an HTTP handler."""

import json
import random
import re
from itertools import pairwise
from typing import Any

import httpx2

from refgame.core.calls import MOCK_FINGERPRINT
from refgame.models.mock import inventing, playing
from refgame.models.sizes import count_tokens, likely_prompt_tokens, turn_text

OPENING = re.compile(
    r"^(You are the (sender|receiver)\. |You were the receiver|You are working out a shorthand|You invent a shorthand"
    r"|A message holds one code|A shorthand has no codes|You keep a notebook as)",
    re.MULTILINE,
)


def our_opening(turns: list[dict[str, Any]]) -> str:
    """The first turn, from where a user's own system prompt ends."""
    text = turn_text(turns[0])[0]
    return text[found.start() :] if (found := OPENING.search(text)) else text


class MockServer:
    def __init__(self, error_rate: float = 0.0) -> None:
        self._error_rate = error_rate

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        return httpx2.Response(200, json=self.completion(json.loads(request.content)))

    def completion(self, body: dict[str, Any], text: str | None = None) -> dict[str, Any]:
        text, prompt = self.reply(body) if text is None else text, likely_prompt_tokens(body)
        output = count_tokens(text)
        return {
            "id": "mock",
            "object": "chat.completion",
            "created": 0,
            "model": "mock",
            "system_fingerprint": MOCK_FINGERPRINT,
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output},
        }

    def reply(self, body: dict[str, Any]) -> str:
        """It has no eyes, so where it is shown a picture it guesses."""
        opening = our_opening(body["messages"])
        turns = [turn | {"content": turn_text(turn)[0]} for turn in body["messages"]]
        asked = [turn["content"] for turn in turns if turn["role"] == "user"]
        # A repair gets the same answer again: the mock has no second thoughts.
        question = next((text for text in reversed(asked) if not text.endswith(" Try again.")), asked[-1])
        rng = random.Random(repr((body["messages"], body.get("seed"))))
        if opening.startswith("You are the sender"):
            return playing.send(opening, question, rng)
        if opening.startswith("You are the receiver"):
            return playing.receive(opening, question, _solved(turns), rng, misread=rng.random() < self._error_rate)
        if opening.startswith("You were the receiver"):
            return inventing.note(opening)
        if opening.startswith("You are working out a shorthand"):
            return inventing.free_codebook(opening, question, rng)
        if opening.startswith("You invent a shorthand"):
            return inventing.table_codes(question, rng)
        if opening.startswith("A message holds one code"):
            return inventing.table_layout(opening)
        if opening.startswith("A shorthand has no codes"):
            return '{"choice":1}'
        if opening.startswith("You keep a notebook"):
            return inventing.notebook(opening, question, rng)
        if '"ready"' in json.dumps(body.get("response_format")):
            return '{"ready":true}'
        return "The mock does not understand this prompt."


def _solved(turns: list[dict[str, str]]) -> list[tuple[str, str]]:
    """The worked examples: each question with the reply that follows it."""
    return [(asked["content"], said["content"]) for asked, said in pairwise(turns) if said["role"] == "assistant"]

"""How fast calls go out: a concurrency that backs off when the server says so, and limits for each minute."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from refgame.core.settings import Limits
from refgame.models.replies import read_usage
from refgame.models.sizes import likely_prompt_tokens


@dataclass
class Slot:
    throttled: bool = False


class Slots:
    """A 429 halves the number of calls in flight, and each full set of answers adds one back."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._allowed = float(most)
        self._busy = 0
        self._halvings = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[Slot]:
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        self._admit()
        slot, halvings = Slot(), None
        try:
            await turn
            halvings = self._halvings
            yield slot
            self._allowed = min(self._allowed + 1 / self._allowed, self._most)
        finally:
            if slot.throttled and halvings == self._halvings:  # calls that went out together count once
                self._allowed, self._halvings = max(self._allowed / 2, 1), halvings + 1
            if not turn.cancelled():
                self._busy -= 1
                self._admit()

    def _admit(self) -> None:
        while self._waiting and self._busy < int(self._allowed):
            if not (turn := self._waiting.popleft()).cancelled():
                self._busy += 1
                turn.set_result(None)


class Pace:
    """Spaces requests evenly. A bucket that starts full would send two minutes' worth in the first."""

    def __init__(self, limits: Limits) -> None:
        self._per_request = 60 / limits.requests_per_minute if limits.requests_per_minute else 0.0
        self._per_token = 60 / limits.tokens_per_minute if limits.tokens_per_minute else 0.0
        # The first request waits its turn too, as a resume or a sweep may have sent one just now.
        self._after_requests, self._after_tokens = time.monotonic() + self._per_request, 0.0
        self._queue = asyncio.Lock()

    async def wait(self, body: dict[str, Any]) -> None:
        if not (self._per_request or self._per_token):
            return
        async with self._queue:
            while (left := max(self._after_requests, self._after_tokens) - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(left)
            now = time.monotonic()
            self._after_requests = now + self._per_request
            self._after_tokens = now + self._per_token * likely_prompt_tokens(body)

    def settle(self, body: dict[str, Any], raw: dict[str, Any]) -> None:
        """Puts the tokens that a call really took in place of the guess."""
        if self._per_token and (usage := read_usage(raw)).input_tokens is not None:
            extra = usage.input_tokens + (usage.output_tokens or 0) - likely_prompt_tokens(body)
            self._after_tokens = max(self._after_tokens, time.monotonic()) + self._per_token * extra

"""Calls any OpenAI-compatible endpoint, retrying failures and leaving out the parameters that it rejects."""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import httpx2
import openai
import tenacity

from refgame.core.calls import Exchange, Usage
from refgame.core.errors import EndpointError
from refgame.core.models import EndpointModel, LocalModel, ModelConfig
from refgame.core.progress import Progress
from refgame.models.failures import (
    RejectedError,
    TransientError,
    error_details,
    failure,
    is_filtered_prompt,
    is_free,
    location,
)
from refgame.models.keys import echo_pattern, without_key
from refgame.models.pacing import Pace, Slots
from refgame.models.replies import is_completion, read_usage
from refgame.models.requests import (
    blamed_parameter,
    ignores_completion_limit,
    names_parameter,
    takes_cache_breakpoints,
    with_cache_breakpoint,
    with_max_tokens,
    without,
)
from refgame.models.sizes import reply_limit
from refgame.models.spending import Meter

ATTEMPTS = 10
ATTEMPTS_WHEN_NEVER_REACHED = 3
BACKOFF = tenacity.wait_random_exponential(multiplier=0.5, max=30)

_FREE = Usage(0, 0)
_SCHEMA, _LIMIT = "response_format", "max_completion_tokens"
_ABOUT_BREAKPOINT = re.compile(r"prompt_cache|\bcontent\b")


class Connection(NamedTuple):
    """How to reach a model: at an endpoint, in the embedded engine, or in the mock."""

    base_url: str
    key: str | None
    http: Callable[[], httpx2.AsyncClient]
    tokenize: Callable[[httpx2.AsyncClient, str], Awaitable[int]] | None = None
    sdk_headers: bool = False
    """Whether the headers that the SDK takes from OPENAI_* variables are meant for this endpoint."""


class ChatClient:
    def __init__(
        self, model: ModelConfig, connection: Connection, concurrency: int, pace: Pace, progress: Progress
    ) -> None:
        self.model = model
        self._http = connection.http()
        self.tokenize = partial(connection.tokenize, self._http) if connection.tokenize else None
        self._key = connection.key
        self._echo = echo_pattern(connection.key)
        self._sdk = openai.AsyncOpenAI(
            base_url=connection.base_url,
            api_key=connection.key or "none",
            http_client=self._http,
            max_retries=0,  # its own retries would multiply ours, unseen
            timeout=openai.Timeout(None, connect=10),
        )
        self._options: openai.RequestOptions = {"headers": {} if connection.sdk_headers else self._own_headers_only()}
        self._timeout = model.timeout if isinstance(model, EndpointModel | LocalModel) else None
        self._slots = Slots(concurrency)
        self._pace = pace
        self._progress = progress
        self._reached = False
        self._accepted: set[str] = set()
        self._unsupported: set[str] = set()
        self._taken_schemas: deque[Any] = deque(maxlen=16)
        self._refused_schemas: deque[Any] = deque(maxlen=16)
        # These two change a request only as it is sent, so the stored one keeps its hash.
        self._marks_cache = takes_cache_breakpoints(model)
        self._renames_limit: bool | None = ignores_completion_limit(model) or None
        """None until the server is seen to ignore the one name, or to reject the other."""

    async def aclose(self) -> None:
        await self._http.aclose()

    def _own_headers_only(self) -> dict[str, Any]:
        """Leaves out the headers that the SDK takes from OPENAI_* variables."""
        ordinary = ("accept", "content-type", "user-agent", "x-stainless-")
        extra = (name for name in self._sdk.default_headers if not name.lower().startswith(ordinary))
        return {**dict.fromkeys(extra, openai.omit), "Authorization": f"Bearer {self._key or 'none'}"}

    async def complete(self, body: dict[str, Any], meter: Meter) -> Exchange:
        """Returns an answer from the model. A call that the network lost is retried, and then raises."""
        failures = 0
        while True:
            try:
                return await self._attempt(body, meter)
            except TransientError as error:
                failures += 1
                await asyncio.sleep(self._seconds_until_retry(error, failures))

    def remember(self, dropped: Iterable[str]) -> None:
        """What the server rejected in its first check, perhaps in an earlier process."""
        self._unsupported.update(dropped)

    def _seconds_until_retry(self, error: TransientError, failures: int) -> float:
        """Raises `EndpointError` after the last attempt."""
        never_reached = error.unreachable and not self._reached
        if failures >= (ATTEMPTS_WHEN_NEVER_REACHED if never_reached else ATTEMPTS):
            where = location(self.model)
            dead = f"Cannot reach {where} ({error}); start the server or correct the base URL."
            failing = f"{where} failed {ATTEMPTS} times in a row ({error}); try later."
            raise EndpointError(dead if error.unreachable else failing) from None
        state = tenacity.RetryCallState(tenacity.Retrying(), None, (), {})
        state.attempt_number = failures
        seconds = BACKOFF(state) if error.wait is None else error.wait
        if not never_reached:
            self._progress.retry(str(error), seconds)
        return seconds

    async def _attempt(self, body: dict[str, Any], meter: Meter) -> Exchange:
        """Leaves out optional parameters, one at a time, until the server takes the request."""
        async with self._slots.taken() as slot:
            dropped = self._unsupported & body.keys()
            if body.get(_SCHEMA) in self._refused_schemas:
                dropped.add(_SCHEMA)
            schema_named = False
            while True:
                await meter.reserve()
                await self._pace.wait(body)
                plain = without(body, dropped)
                sent = with_max_tokens(plain) if self._renames_limit else plain
                sent = with_cache_breakpoint(sent) if self._marks_cache else sent
                started = time.perf_counter()
                try:
                    raw = await self._send(sent, meter)
                except TransientError as error:
                    slot.throttled = error.throttled
                    raise
                except RejectedError as error:
                    text, parameter = error.server_text, blamed_parameter(error.server_text, body, dropped)
                    if _LIMIT in plain and _LIMIT not in sent and names_parameter(text, "max_tokens"):
                        self._renames_limit = False
                    elif sent["messages"] is not body["messages"] and (not parameter or _ABOUT_BREAKPOINT.search(text)):
                        self._marks_cache = False
                    elif parameter:
                        dropped.add(parameter)
                        schema_named |= names_parameter(text, _SCHEMA)
                    else:
                        raise
                else:
                    self._learn(body, dropped, schema_named=schema_named)
                    self._pace.settle(body, raw)
                    seconds = 0.0 if self.model.kind == "mock" else time.perf_counter() - started
                    return Exchange(raw, seconds, tuple(sorted(dropped)))

    def _learn(self, body: dict[str, Any], dropped: set[str], *, schema_named: bool) -> None:
        """Notes what the server took and rejected, so that later calls need no second try."""
        self._accepted |= body.keys() - dropped
        # A parameter that has worked before was refused for its value, so later calls try it again with others.
        # Only the first check can show that a server takes no schema at all: any other is one arm's own.
        self._unsupported = (self._unsupported | (dropped - {_SCHEMA})) - self._accepted
        if (schema := body.get(_SCHEMA)) and schema not in self._taken_schemas:
            if _SCHEMA not in dropped:
                self._taken_schemas.append(schema)
            elif schema_named and schema not in self._refused_schemas:
                self._refused_schemas.append(schema)

    async def _send(self, body: dict[str, Any], meter: Meter) -> dict[str, Any]:
        meter.sent()
        try:
            # The SDK's timeout is per read, so a reply that arrives slowly would outlive it.
            async with asyncio.timeout(self._timeout):
                # `post` skips the typed wrapper, which would cost more than all the rest of a trial.
                response = await self._sdk.post(
                    "/chat/completions", body=body, cast_to=httpx2.Response, options=self._options
                )
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            meter.abandoned()
            raise TransientError(f"no reply in {self._timeout:g} s") from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            unreachable = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
            self._reached |= not unreachable
            meter.failed(_FREE if unreachable else Usage())
            reason = without_key(str(cause) or "connection lost", self._echo)
            raise TransientError(reason, unreachable=unreachable) from None
        self._reached = True
        try:
            raw = without_key(json.loads(response.text), self._echo)
        except (ValueError, RecursionError):
            raw = without_key(response.text, self._echo)
        status, usage = response.status_code, read_usage(raw)
        if self._renames_limit is None and (usage.output_tokens or 0) > reply_limit(body):
            self._renames_limit = True
        if status == 200 and is_completion(raw):
            return dict(raw)
        details = error_details(raw)
        if is_filtered_prompt(status, raw):
            return {"error": details} | ({"usage": raw["usage"]} if usage.input_tokens else {})
        meter.failed(_FREE if is_free(status) and usage.input_tokens is None else usage)
        raise failure(status, details, response.headers, self.model)

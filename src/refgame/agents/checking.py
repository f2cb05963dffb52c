"""The first, cheap calls to a model, which find out what its server accepts before a run relies on it."""

import hashlib
import io
import re
from dataclasses import replace

from refgame.agents.caller import Caller
from refgame.core.calls import CHECK, CallKey, Exchange, MockTurn, Request, Turn
from refgame.formats.marks import mark, picture_name
from refgame.formats.strict import strict_object
from refgame.models.failures import RejectedError, no_vision
from refgame.models.replies import read_reply

_SCHEMA = strict_object({"ready": {"type": "boolean"}})
_MOCK = MockTurn(None, lambda rng, error_rate: '{"ready":true}')


def _key(caller: Caller, number: int) -> CallKey:
    return CallKey("", 0, CHECK, 0, number, hashlib.sha256(caller.client.model.identity.encode()).hexdigest()[:8])


async def check_parameters(caller: Caller) -> None:
    """The prompt does not mention the schema, so only a server that enforces it gives a reply that fits."""

    def observe(exchange: Exchange) -> Exchange:
        reply, asked = read_reply(exchange.raw), caller.client.model.structured_output
        unheeded = asked and reply.status == "complete" and not re.search(r'"ready"\s*:', reply.text)
        return exchange._replace(
            ignored=("response_format",) if unheeded and "response_format" not in exchange.dropped else ()
        )

    request = Request(
        [Turn(role="user", content=caller.context.prompts.render("check.greeting"))],
        20,
        _MOCK,
        _SCHEMA,
        sampling_seed=1,
    )
    exchange, _ = await caller.exchange(_key(caller, 0), request, observe)
    caller.client.remember(exchange.dropped)


async def check_vision(caller: Caller) -> None:
    """Some servers drop a picture without a word. Then the prompt does not grow, and the colour is a guess."""
    from PIL import Image

    Image.new("RGB", (128, 128), "#2ca02c").save(file := io.BytesIO(), "PNG")
    name, model = picture_name(file.getvalue()), caller.client.model
    question = caller.context.prompts.render("check.picture")
    seeing = Caller(caller.client, replace(caller.context, picture={name: file.getvalue()}.get))
    try:
        shown = await seeing.call(
            _key(caller, 1), Request([Turn(role="user", content=f"{question}\n{mark(name)}")], 20, _MOCK)
        )
    except RejectedError as error:
        raise no_vision(model, error.server_text.strip()[:200]) from None
    if shown.status != "refused" and "green" not in shown.text.lower():
        plain = await seeing.call(_key(caller, 2), Request([Turn(role="user", content=question)], 20, _MOCK))
        if (shown.usage.input_tokens or 0) <= (plain.usage.input_tokens or 0) + 5:
            raise no_vision(model, f"it called a green one {shown.text.strip()[:40]!r}")

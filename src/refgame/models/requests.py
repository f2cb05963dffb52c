"""The body of a chat request, and what to leave out of it for a server that objects."""

import re
from collections.abc import Collection
from typing import Any

from refgame.records.calls import Request
from refgame.records.config import ModelConfig

SAMPLING_TEMPERATURE = 0.7

_OTHER_SPELLING = {"max_completion_tokens": "max_tokens", "max_tokens": "max_completion_tokens"}
_NAMED_IN_ERRORS_AS = {
    "response_format": r"response_format|schema|structured.output|grammar",
    "temperature": "temperature",
    "seed": r"\bseed\b",
    "max_completion_tokens": "max_completion_tokens",
    "max_tokens": "max_tokens",
}


def request_body(model: ModelConfig, request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": model.name,
        "messages": request.turns,
        "temperature": model.temperature,
        model.token_limit_parameter: request.reply_tokens + model.reasoning_allowance,
    }
    if request.sampling_seed is not None:
        body |= {"temperature": model.temperature or SAMPLING_TEMPERATURE, "seed": request.sampling_seed}
    if request.schema and model.structured_output:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body | model.extra_body


def without(body: dict[str, Any], dropped: Collection[str]) -> dict[str, Any]:
    """A token limit is not given up but sent under its other name."""
    kept = {name: value for name, value in body.items() if name not in dropped}
    return kept | {_OTHER_SPELLING[name]: body[name] for name in dropped if name in _OTHER_SPELLING}


def blamed_parameter(error_text: str, body: dict[str, Any], dropped: Collection[str]) -> str | None:
    """The optional parameter that an error is about. Where it names none, the schema is the likeliest."""
    suspects = [name for name in _NAMED_IN_ERRORS_AS if name in body and name not in dropped]
    named = (name for name in suspects if re.search(_NAMED_IN_ERRORS_AS[name], error_text, re.IGNORECASE))
    return next(named, "response_format" if "response_format" in suspects else None)

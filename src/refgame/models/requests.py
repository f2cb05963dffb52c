"""The body of a chat request, and what to leave out of it for a server that objects."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from refgame.core.calls import Request
from refgame.core.errors import InputError
from refgame.core.models import ModelConfig
from refgame.formats.marks import MARK, data_url

SAMPLING_TEMPERATURE = 0.7

_OTHER_SPELLING = {"max_completion_tokens": "max_tokens", "max_tokens": "max_completion_tokens"}
_NAMED_IN_ERRORS_AS = {
    "response_format": r"response_format|schema|structured.output|grammar",
    "temperature": "temperature",
    "seed": r"\bseed\b",
    "reasoning_effort": "reasoning.effort|support thinking",
    "max_completion_tokens": "max_completion_tokens",
    "max_tokens": "max_tokens",
}
_GPT_VERSION = re.compile(r"\bgpt-(\d)(?:\.(\d+))?\b")


def request_body(model: ModelConfig, request: Request) -> dict[str, Any]:
    """The order of the keys is part of the hash by which the journal finds a request."""
    temperature = model.temperature if model.kind == "endpoint" else 0.0
    limit = model.token_limit_parameter if model.kind == "endpoint" else "max_completion_tokens"
    body: dict[str, Any] = {
        "model": model.name,
        "messages": request.turns,
        "temperature": temperature,
        limit: request.reply_tokens + model.reasoning_allowance,
    }
    if request.sampling_seed is not None:
        body |= {"temperature": temperature or SAMPLING_TEMPERATURE, "seed": request.sampling_seed}
    if request.schema and model.structured_output:
        schema = {"name": "reply", "strict": not request.loose, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if model.kind != "endpoint":
        return body
    if model.reasoning_effort:
        body["reasoning_effort"] = model.reasoning_effort
    for name in model.omit:
        body.pop(name, None)
    return body | model.extra_body


def with_pictures(body: dict[str, Any], picture: Callable[[str], bytes | None]) -> dict[str, Any]:
    """Each mark of a picture in a user's turn becomes an image part."""

    def parts(text: str) -> Iterator[dict[str, Any]]:
        for place, piece in enumerate(MARK.split(text)):
            if content := picture(piece) if place % 2 else None:
                yield {"type": "image_url", "image_url": {"url": data_url(piece, content)}}
            elif place % 2:
                raise InputError(f"The run's picture {piece} is missing or changed; restore it from a copy.")
            elif piece.strip():
                yield {"type": "text", "text": piece}

    turns = (
        turn | {"content": list(parts(turn["content"]))}
        if turn["role"] == "user" and MARK.search(turn["content"])
        else turn
        for turn in body["messages"]
    )
    return body | {"messages": list(turns)}


def takes_cache_breakpoints(model: ModelConfig) -> bool:
    version = _GPT_VERSION.search(model.name)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def with_cache_breakpoint(body: dict[str, Any]) -> dict[str, Any]:
    """Marks where the fixed turns end. Unmarked, each whole prompt is written to the cache and none is read again."""
    if len(body["messages"]) < 2:
        return body
    *earlier, fixed, last = body["messages"]
    content = fixed["content"]
    *parts, end = [{"type": "text", "text": content}] if isinstance(content, str) else content
    marked = fixed | {"content": [*parts, end | {"prompt_cache_breakpoint": {"mode": "explicit"}}]}
    return {"prompt_cache_options": {"mode": "explicit"}} | body | {"messages": [*earlier, marked, last]}


def ignores_completion_limit(model: ModelConfig) -> bool:
    """DeepSeek takes `max_completion_tokens` with no error, but follows only `max_tokens`."""
    return model.kind == "endpoint" and "deepseek" in f"{model.base_url} {model.name}".lower()


def with_max_tokens(body: dict[str, Any]) -> dict[str, Any]:
    return without(body, body.keys() & {"max_completion_tokens"})


def without(body: dict[str, Any], dropped: Collection[str]) -> dict[str, Any]:
    """A token limit is not given up but sent under its other name."""
    kept = {name: value for name, value in body.items() if name not in dropped}
    return kept | {_OTHER_SPELLING[name]: body[name] for name in dropped if name in _OTHER_SPELLING}


def names_parameter(error_text: str, name: str) -> bool:
    return bool(re.search(_NAMED_IN_ERRORS_AS[name], error_text, re.IGNORECASE))


def blamed_parameter(error_text: str, body: dict[str, Any], dropped: Collection[str]) -> str | None:
    """The optional parameter that an error is about. Where it names none, the schema is the likeliest."""
    suspects = [name for name in _NAMED_IN_ERRORS_AS if name in body and name not in dropped]
    named = (name for name in suspects if names_parameter(error_text, name))
    return next(named, "response_format" if "response_format" in suspects else None)

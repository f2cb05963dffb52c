"""Reads a chat completion as servers really send it."""

import re
from typing import Any, Literal

from refgame.core.calls import Reply, Usage

REASONING_TAG = re.compile(r"</?(?:think|thinking|reasoning)>", re.IGNORECASE)

_BLOCK = re.compile(r"<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_LONE_CLOSING_TAG = re.compile(r"\A.*</think>", re.DOTALL | re.IGNORECASE)  # the chat template wrote the opening one
_BEFORE_A_NEW_LINE = re.compile(r"\A.*</(?:think|thinking|reasoning)>\n(?=.*\S)", re.DOTALL | re.IGNORECASE)
_FILTERED = re.compile(
    r"content_filter|safety|prohibited_content|blocklist|recitation|spii|refusal|sensitive|guardrail", re.IGNORECASE
)
_FAILED = ("error", "insufficient_system_resource", "network_error")


def _was_filtered(choice: dict[str, Any]) -> bool:
    """Gemini adds its grounds, as in `content_filter: PROHIBITED_CONTENT`, and gateways pass on a maker's own word."""
    return bool(_FILTERED.match(str(choice.get("finish_reason"))))


def is_completion(raw: Any) -> bool:
    """Whether this is an answer, rather than an error or junk sent with status 200."""
    try:
        choice = raw["choices"][0]
        failed = raw.get("error") or choice.get("error") or choice.get("finish_reason") in _FAILED
        return _was_filtered(choice) or (not failed and isinstance(choice.get("message"), dict))
    except (TypeError, LookupError, AttributeError):
        return False


def without_reasoning(content: str, *, tags_in_data: bool = False) -> str:
    """Removes reasoning that a server left in. If the user's values hold such tags, only one at a line's end counts."""
    if tags_in_data:
        return _BEFORE_A_NEW_LINE.sub("", content)
    return _LONE_CLOSING_TAG.sub("", _BLOCK.sub("", content))


def read_reply(raw: dict[str, Any]) -> Reply:
    """`raw` is a completion, or the error with which a content filter turned the prompt down."""
    usage = read_usage(raw)
    if "choices" not in raw:
        return Reply(text="", status="refused", usage=usage)
    choice = raw["choices"][0]
    message = choice["message"] if isinstance(choice.get("message"), dict) else {}
    content = _text(message.get("content"))
    visible = without_reasoning(content)
    status: Literal["complete", "refused", "truncated"] = "complete"
    if message.get("refusal") or _was_filtered(choice):
        status, visible = "refused", _text(message.get("refusal"))
    elif choice.get("finish_reason") == "length":
        status = "truncated"
    reasoned = visible != content or bool(message.get("reasoning") or message.get("reasoning_content"))
    return Reply(text=visible, status=status, usage=usage, reasoned=reasoned, content=content)


def _text(content: Any) -> str:
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        content = "".join(str(part.get("text", "")) for part in parts)
    # Half a character could be neither stored nor sent on.
    text = content.encode(errors="replace").decode() if isinstance(content, str) else ""
    return text.replace("⟦picture ", "[picture ")  # and a reply must not turn into a picture


def _count(parent: Any, name: str) -> int | None:
    value = parent.get(name) if isinstance(parent, dict) else None
    return value if type(value) is int and value >= 0 else None


def read_usage(raw: Any) -> Usage:
    usage: Any = raw.get("usage") if isinstance(raw, dict) else None
    prompt, completion = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    if not prompt and not completion:  # no call is free, so zeros are a server's way of not saying
        return Usage()
    reasoning = _count(usage.get("completion_tokens_details"), "reasoning_tokens")
    total = _count(usage, "total_tokens")
    if prompt is not None and completion is not None and total is not None and total > prompt + completion:
        # Some servers count reasoning in the total alone.
        completion, reasoning = total - prompt, total - prompt - completion
    return Usage(
        input_tokens=prompt,
        output_tokens=completion,
        cached_tokens=_count(usage.get("prompt_tokens_details"), "cached_tokens"),
        reasoning_tokens=reasoning,
        cache_write_tokens=_count(usage.get("prompt_tokens_details"), "cache_write_tokens"),
    )

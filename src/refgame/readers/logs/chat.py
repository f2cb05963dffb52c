"""Chat messages: OpenAI's, Anthropic's, AutoGen's, and the parts of OpenTelemetry's, which share one shape."""

from collections.abc import Iterator
from typing import Any

from refgame.readers.logs.documents import Document, as_json, plain_text
from refgame.records.messages import Message, ToolCall, Unreadable

_HISTORY_KEYS = ("messages", "chat_history", "history", "conversation")
_WRAPPER_KEYS = ("request", "body", "params", "response", "result", "message")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call", "function_call")
_RESULTS = ("tool_result", "tool_call_response", "function_call_output")
_THOUGHTS = ("thinking", "reasoning")
_MEDIA = ("image", "image_url", "input_image", "input_audio", "file", "input_file", "blob", "uri", "redacted_thinking")


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "role" in value:
        return any(key in value for key in ("content", "parts", "tool_calls", "function_call"))
    return "content" in value and ("name" in value or "source" in value)


def is_chat(value: Any) -> bool:
    """A message, a list of them, a request or response that holds some, or a list of those."""
    if isinstance(value, list):
        return any(map(is_chat, value[:20]))
    return is_message(value) or (isinstance(value, dict) and any(map(is_chat, _inner(value))))


def _inner(value: dict[str, Any]) -> list[Any]:
    return [
        part for key in (*_HISTORY_KEYS, *_WRAPPER_KEYS, "choices") if isinstance(part := value.get(key), dict | list)
    ]


def tool_schemas(definitions: Any) -> dict[str, Any] | None:
    if not isinstance(definitions, list) or not definitions:
        return None
    schemas = {}
    for tool in (tool for tool in definitions if isinstance(tool, dict)):
        inner = next((tool[key] for key in ("function", "custom") if isinstance(tool.get(key), dict)), tool)
        schemas[str(inner.get("name", tool.get("type")))] = inner.get("parameters", inner.get("input_schema"))
    return schemas


def _call(part: dict[str, Any], tools: dict[str, Any] | None) -> ToolCall:
    if isinstance(custom := part.get("custom"), dict):  # its input is free text
        return ToolCall(plain_text(custom.get("name")), as_json({"input": custom.get("input")}), None)
    inner = part["function"] if isinstance(part.get("function"), dict) else part
    hosted = part.get("type") in ("server_tool_use", "mcp_tool_use", "server_tool_call")
    arguments = plain_text(inner.get("arguments", inner.get("input"))) or "{}"
    return ToolCall(plain_text(inner.get("name")), arguments, None if hosted else tools)


def to_message(raw: dict[str, Any], base: Message, tools: dict[str, Any] | None) -> Message:
    """`base` says where it stands. Pictures and audio are left out, and a part of an unknown type is kept as JSON."""
    texts, asides = [], [plain_text(raw[key]) for key in ("reasoning", "reasoning_content") if raw.get(key)]
    listed = [*_listed(raw.get("tool_calls")), *_listed(raw.get("function_call"))]
    calls = [_call(call, tools) for call in listed if isinstance(call, dict)]
    role, has_results = plain_text(raw.get("role")).lower(), False
    pending = _listed(raw.get("content", raw.get("parts")))[::-1]
    while pending:
        part = pending.pop()
        kind = part.get("type") if isinstance(part, dict) else None
        if not isinstance(part, dict):
            texts.append(plain_text(part))
        elif kind in _CALLS or ("arguments" in part and "name" in part):
            calls.append(_call(part, tools))
        elif kind in _RESULTS or "call_id" in part:
            has_results = True
            pending += _listed(next((part[key] for key in ("content", "response", "output") if key in part), None))[
                ::-1
            ]
        elif kind in _THOUGHTS:
            asides.append(plain_text(part.get("thinking", part.get("content"))))
        elif kind not in _MEDIA:
            said = (part[key] for key in ("text", "refusal", "content") if kind and isinstance(part.get(key), str))
            texts.append(next(said, None) or ("" if kind == "text" else as_json(part)))
    name = plain_text(raw.get("name") or raw.get("source"))
    from_tool = has_results or role in ("tool", "function")
    return base._replace(
        text="\n".join(texts) or plain_text(raw.get("refusal")),
        speaker="tool" if from_tool else name or base.speaker or role,
        by_agent=not from_tool and role not in ("system", "developer") and (role != "user" or bool(name)),
        calls=tuple(calls),
        aside="\n".join(asides),
    )


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [] if value is None else [value]


class ChatReader:
    """Each history is a conversation, and so are all of a file's loose messages. A round is a message's turn."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._conversations = 0
        self._loose_turns = 0

    def read(self, document: Document) -> Iterator[Message | Unreadable]:
        value = document.value
        if is_message(value):
            self._loose_turns += 1
            yield to_message(value, Message(self._file, document.line, "", round=str(self._loose_turns)), None)
        elif isinstance(value, list) and not any(map(is_message, value[:20])):
            for part in value:
                yield from self._conversation(document, part)
        else:
            yield from self._conversation(document, value)

    def _conversation(self, document: Document, value: Any) -> Iterator[Message | Unreadable]:
        self._conversations += 1
        settings: dict[str, Any] = {}
        raws = list(_flattened(value, settings))
        if not raws:
            yield Unreadable(self._file, document.line_of(value), "it holds no messages")
        tools, schema = tool_schemas(settings.get("tools") or settings.get("functions")), _response_schema(settings)
        for turn, raw in enumerate(raws, 1):
            line = document.line_of(raw if id(raw) in document.object_lines else value)
            if is_message(raw):
                base = Message(self._file, line, "", conversation=str(self._conversations), round=str(turn))
                replying = turn == len(raws) and raw.get("role") == "assistant"
                yield to_message(raw, base._replace(schema=schema) if replying else base, tools)
            else:
                yield Unreadable(self._file, line, f"entry {turn} is no message, as it lacks a role or content")


def _flattened(value: Any, settings: dict[str, Any]) -> Iterator[Any]:
    """The messages of a history, a request or a response, in order. Other members go into `settings`."""
    if isinstance(value, list):
        for part in value:
            yield from _flattened(part, settings) if isinstance(part, dict) and "message" in part else [part]
    elif is_message(value):
        yield value
    elif isinstance(value, dict):
        settings.update(value)
        if value.get("system"):
            yield {"role": "system", "content": value["system"]}
        for part in _inner(value):
            yield from _flattened(part, settings)


def _response_schema(settings: dict[str, Any]) -> Any:
    for path in (("response_format", "json_schema", "schema"), ("output_config", "format", "schema")):
        found: Any = settings
        for key in path:
            found = found.get(key) if isinstance(found, dict) else None
        if found:
            return found
    return None

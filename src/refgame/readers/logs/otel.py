"""OpenTelemetry GenAI spans, and the log records that go with them, in OTLP JSON."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from refgame.readers.logs.chat import is_message, to_message, tool_schemas
from refgame.readers.logs.documents import STRICT, Document, as_json, too_deep
from refgame.records.messages import Message, Unreadable

_LEVELS = (("resourceSpans", "scopeSpans", "spans"), ("resourceLogs", "scopeLogs", "logRecords"))
_MOST_REMEMBERED = 500_000


def is_otel(value: Any) -> bool:
    return isinstance(value, dict) and any(top in value for top, _, _ in _LEVELS)


def _members(parent: Any, key: str) -> list[dict[str, Any]]:
    found = parent.get(key) if isinstance(parent, dict) else None
    return [member for member in found if isinstance(member, dict)] if isinstance(found, list) else []


def _plain(value: Any) -> Any:
    """An AnyValue. OTLP JSON writes a 64-bit integer as a string."""
    match value:
        case {"arrayValue": array}:
            return [_plain(member) for member in _members(array, "values")]
        case {"kvlistValue": pairs}:
            return _attributes(pairs, "values")
        case {"intValue": str(digits)} if digits.removeprefix("-").isdecimal() and len(digits) <= 20:
            return int(digits)
    return next(iter(value.values()), None) if isinstance(value, dict) else None


def _attributes(parent: Any, key: str = "attributes") -> dict[str, Any]:
    return {str(pair.get("key")): _plain(pair.get("value")) for pair in _members(parent, key)}


def _structured(value: Any) -> Any:
    """A span may hold a structured attribute as JSON text."""
    if isinstance(value, str) and not too_deep(value):
        with suppress(ValueError):
            return STRICT.decode(value)
    return value


def _raw_messages(attributes: dict[str, Any]) -> Iterator[Any]:
    if instructions := attributes.get("gen_ai.system_instructions"):
        yield {"role": "system", "parts": _structured(instructions)}
    for key in ("gen_ai.input.messages", "gen_ai.output.messages"):
        if key in attributes:
            listed = _structured(attributes[key])
            yield from listed if isinstance(listed, list) else [listed]
    if "gen_ai.tool.call.arguments" in attributes:
        call = {"name": attributes.get("gen_ai.tool.name"), "arguments": attributes["gen_ai.tool.call.arguments"]}
        yield {"role": "assistant", "tool_calls": [call]}
    if "gen_ai.tool.call.result" in attributes:
        yield {"role": "tool", "content": attributes["gen_ai.tool.call.result"]}
    # The flat attributes that earlier instrumentations write: gen_ai.prompt.0.content and its kin.
    for side, role in (("prompt", "user"), ("completion", "assistant")):
        number = 0
        while any(f"gen_ai.{side}.{number}.{key}" in attributes for key in ("role", "content")):
            stem, number = f"gen_ai.{side}.{number}.", number + 1
            names = (key for key in attributes if key.startswith(f"{stem}tool_calls.") and key.endswith(".name"))
            calls = [{"name": attributes[key], "arguments": attributes.get(f"{key[:-4]}arguments")} for key in names]
            yield {
                "role": attributes.get(f"{stem}role", role),
                "content": attributes.get(f"{stem}content"),
                "tool_calls": calls,
            }


def _event_messages(event: dict[str, Any]) -> Iterator[Any]:
    """Earlier conventions give each message an event, such as gen_ai.user.message or gen_ai.choice."""
    attributes = _attributes(event)
    yield from _raw_messages(attributes)
    name = str(event.get("name") or event.get("eventName") or attributes.get("event.name"))
    if name == "gen_ai.choice" or (name.startswith("gen_ai.") and name.endswith(".message")):
        body = _structured(_plain(event.get("body")) or attributes.get("gen_ai.event.content")) or attributes
        body = _structured(body.get("message", body)) if isinstance(body, dict) else body
        role = "assistant" if name == "gen_ai.choice" else name.split(".")[1]
        yield {"role": role, "content": None, **(body if isinstance(body, dict) else {"content": body})}


class OtelReader:
    """Each span repeats the history before it, so a message is taken only the first time in its conversation."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._seen: set[int] = set()
        self._turns: Counter[str] = Counter()

    def read(self, document: Document) -> Iterator[Message | Unreadable]:
        if not is_otel(document.value):
            yield Unreadable(self._file, document.line, "it has no resourceSpans or resourceLogs")
        records = [
            record
            for top, middle, bottom in _LEVELS
            for resource in _members(document.value, top)
            for scope in _members(resource, middle)
            for record in _members(scope, bottom)
        ]
        for record in sorted(records, key=lambda r: str(r.get("startTimeUnixNano", r.get("timeUnixNano"))).zfill(20)):
            yield from self._record(record, document.line_of(record))

    def _record(self, record: dict[str, Any], line: int) -> Iterator[Message | Unreadable]:
        attributes = _attributes(record)
        conversation = str(attributes.get("gen_ai.conversation.id") or record.get("traceId", ""))
        tools = tool_schemas(_structured(attributes.get("gen_ai.tool.definitions")))
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
            self._turns.clear()
        occurrences: Counter[Any] = Counter()
        for raw in (raw for event in (record, *_members(record, "events")) for raw in _event_messages(event)):
            if not is_message(raw):
                yield Unreadable(
                    self._file, line, "a GenAI attribute holds no list of messages; it may have been cut short"
                )
                continue
            agent = attributes.get("gen_ai.agent.name") if raw.get("role") == "assistant" else None
            message = to_message(raw, Message(self._file, line, "", str(agent or ""), conversation), tools)
            calls = tuple((call.name, as_json(_structured(call.arguments))) for call in message.calls)
            content = conversation, message.by_agent, calls or as_json(_structured(message.text))
            occurrences[content] += 1
            if (mark := hash((content, occurrences[content]))) not in self._seen:
                self._seen.add(mark)
                self._turns[conversation] += 1
                yield message._replace(round=str(self._turns[conversation]))

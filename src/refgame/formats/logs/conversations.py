"""Conversations, found by their shape wherever they sit in JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from refgame.core.messages import LogRecord, Message
from refgame.formats.logs import otel
from refgame.formats.logs.chat import History, is_chat, is_message, role_of, to_message, tool_schemas, unwrapped
from refgame.formats.logs.documents import MAX_NESTING, Document, plain_text, structured
from refgame.formats.logs.log import Log
from refgame.formats.logs.remainder import MAX_DEPTH_OF_INNER_JSON, Remainder

_USUAL_ROLES = ("user", "assistant", "system", "tool")
_REPLY_KEYS = ("response", "result", "choices", "output", "outputs", "completion")
_SETTINGS = ("tools", "functions", "response_format", "output_config")
_TRACE_KEYS = ("trace_id", "traceId")
_MOST_REMEMBERED = 500_000


def find_histories(value: Any, depth: int = 0) -> list[History]:
    own, others = History(value), list[History]()
    _gather(value, "message", own, others, depth)
    if trace := next((own.settings[key] for key in _TRACE_KEYS if own.settings.get(key)), None):
        own.trace = str(trace)
    for other in others:
        other.settings = own.settings | other.settings
    return [own, *others] if own.entries else others


def _gather(value: Any, key: str, own: History, others: list[History], depth: int) -> None:
    """All that lies in one object is one conversation, as a request is with its response. A list holds several."""
    if depth > MAX_NESTING:
        return
    if depth < MAX_DEPTH_OF_INNER_JSON:
        value = structured(value)
    if isinstance(value, list):
        if is_chat(value):
            entries = [unwrapped(entry) for entry in value]
            # A step's output often begins with all of its input.
            own.entries += entries[len(own.entries) :] if entries[: len(own.entries)] == own.entries else entries
        else:
            for member in value:
                others += find_histories(member, depth + 1) if isinstance(member, dict | list | str) else ()
    elif not isinstance(value, dict):
        return
    elif role_of(value) is not None or (key == "message" and is_message(value)):
        own.entries.append(value)
    elif otel.matches(value):
        others += otel.histories(value, lambda inner: find_histories(inner, depth + 2))  # it uses more stack
    else:
        own.settings.update((name, value[name]) for name in (*_SETTINGS, *_TRACE_KEYS) if value.get(name))
        if value.get("system") and isinstance(value.get("messages"), list):
            own.entries.append({"role": "system", "content": value["system"]})
        for name in sorted(value, key=_REPLY_KEYS.__contains__):
            if name not in _SETTINGS:
                _gather(value[name], name, own, others, depth + 1)


def recognises(log: Log) -> bool:
    return bool(log.values)


def read(log: Log) -> Iterator[LogRecord]:
    return log.read_json(_Reader(log.name).read)


class _Reader:
    """Each history is a conversation, and so are all of a file's loose messages. A round is a message's turn."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._conversations = 0
        self._loose_turns = 0
        self._traced_turns: Counter[str] = Counter()
        self._traced_contents: set[int] = set()
        self._traced_strings: set[int] = set()

    def read(self, document: Document) -> Iterator[LogRecord]:
        value = document.value
        if len(self._traced_contents) + len(self._traced_strings) > _MOST_REMEMBERED:
            for memory in (self._traced_turns, self._traced_contents, self._traced_strings):
                memory.clear()
        remainder = Remainder(self._file, document, self._traced_strings)
        histories: list[History] = []
        if is_message(value):
            self._loose_turns += 1
            base = Message(self._file, document.line, "", round=str(self._loose_turns))
            yield to_message(value, base, None, remainder)
        else:
            for record in value if isinstance(value, list) and not is_chat(value) else [value]:
                histories += (found := find_histories(record))
                if not found:
                    remainder.accept(record)
                    remainder.unknown(document.line_of(record), "it holds no message of a known shape")
        for history in sorted(histories, key=lambda history: history.start):
            messages = self._messages(history, document, remainder)
            yield from messages if history.trace is None else self._unseen(messages)
        yield from remainder.records(value)
        if any(history.trace is not None for history in histories):
            self._traced_strings.update(map(hash, remainder.taken))

    def _messages(self, history: History, document: Document, remainder: Remainder) -> Iterator[Message]:
        self._conversations += 1
        conversation = str(self._conversations) if history.trace is None else history.trace
        tools = tool_schemas(history.settings.get("tools") or history.settings.get("functions"))
        owner_line = document.line_of(history.owner)
        for turn, raw in enumerate(history.entries, 1):
            line = document.object_lines.get(id(raw), owner_line)
            # Most entries are only a role and a text, and take a quicker way.
            plain = type(raw) is dict and len(raw) == 2 and raw.get("role") in _USUAL_ROLES
            if plain := plain and type(raw.get("content")) is str:
                remainder.take_whole(raw)
            elif not is_message(raw):
                remainder.accept(raw)
                remainder.unknown(line, "an entry among messages is none of a known shape, or was cut short")
                continue
            role = raw["role"] if plain else role_of(raw) or ""
            by_agent = role == "assistant"
            speaker, text = (by_agent and history.agent) or role, raw["content"] if plain else ""
            message = Message(self._file, line, text, speaker, conversation, str(turn), by_agent)
            if by_agent and turn == len(history.entries):
                message = message._replace(schema=_response_schema(history.settings))
            yield message if plain else to_message(raw, message, tools, remainder)

    def _unseen(self, messages: Iterator[Message]) -> Iterator[Message]:
        """Leaves out a message of a trace if its text, its reasoning and each of its calls came before."""
        occurrences: Counter[Any] = Counter()
        for message in messages:
            said = [(call.name, call.arguments) for call in message.calls]
            said += [("", text) for text in (message.text, message.aside) if text]
            contents = [(message.by_agent, name, plain_text(structured(text))) for name, text in said or [("", "")]]
            occurrences.update(contents)
            marks = {hash((message.conversation, content, occurrences[content])) for content in contents}
            if not marks <= self._traced_contents:
                self._traced_contents |= marks
                self._traced_turns[message.conversation] += 1
                yield message._replace(round=str(self._traced_turns[message.conversation]))


def _response_schema(settings: dict[str, Any]) -> Any:
    match settings:
        case {"response_format": {"json_schema": {"schema": found}}} | {"output_config": {"format": {"schema": found}}}:
            return found or None

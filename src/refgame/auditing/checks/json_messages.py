"""Messages and tool calls that should be JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, ClassVar

from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from referencing.exceptions import Unresolvable

from refgame.auditing.check import Check, Context
from refgame.auditing.findings import Kind, excerpt
from refgame.core.messages import Message, ToolCall
from refgame.core.payloads import NUMBER
from refgame.core.results.audit import Severity
from refgame.formats.logs.documents import STRICT, Repeating, as_json, too_deep
from refgame.formats.schemas import UnusableSchemaError, validator

_OBJECT_START = re.compile(r'\{\s*"')
_JSON_START = re.compile(r"""\s*(\{\s*(['}]|\w+\s*:|$)|\[\s*(["\[\]{]|-?[0-9.]+\s*(,|\]\s*$))|"[^" ]*"\s*$)""")
_NO_JSON = object()
_MOST_WAITING = 100


class JsonCheck(Check):
    kinds: ClassVar = {
        "not_json": Kind("error", "Turn on structured output, or validate and retry before the message is passed on."),
        "schema_violation": Kind(
            "error", "Validate before the message is passed on, or change the schema if it is right."
        ),
        "unusable_schema": Kind(
            "warning",
            "Correct the schema and inline its references; messages under it were not validated.",
            unread=True,
        ),
        "duplicate_keys": Kind("error", "Reject such messages: parsers disagree on which value counts."),
        "text_around_json": Kind("warning", "Pass on the parsed object alone, so that the other text reaches no one."),
        "contradicts_target": Kind("error", "Check the sender's prompt: the message is well formed, and false."),
    }

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._schema = schema = context.schema
        self._fields = set(schema.get("properties", ())) if isinstance(schema, dict) else set()
        self._validators: dict[int, tuple[Any, Validator]] = {}
        self._undecided: dict[str, str] = {}
        self._bound_tools: set[str] = set()
        self._waiting: dict[str, list[tuple[Message, ToolCall, Any]]] = {}
        self._prose = self._texts_validated = 0

    def see(self, message: Message) -> None:
        read = []
        for call in message.calls:
            if call.tools is not None and call.name not in call.tools:
                detail = f"The tool {call.name} is called, and the log does not define it."
                self._findings.add("schema_violation", message, detail, evidence=excerpt(call.arguments))
            value = self._check(message, call.arguments, None, f"The call of {call.name}")
            if value is not _NO_JSON:
                self._check_call(message, call, value)
            read.append((call.name, call.arguments, value))
        if message.by_agent and (message.text or not message.calls):
            # A protocol and the log's own response format bind every text. `--schema` binds those that are JSON.
            schema = self._schema if message.schema is None else message.schema
            must_be_json = message.schema is not None or self._context.protocol is not None
            if schema is not None and (must_be_json or _has_json(message.text)):
                self._texts_validated += 1
                read.append(("", message.text, self._check(message, message.text, schema, "The message")))
            elif schema is not None:
                self._prose += 1
            elif _OBJECT_START.match(message.text.lstrip()):
                read.append(("", message.text, self._check(message, message.text, None, "The message", unasked=True)))
        self._context.objects = [part for part in read if isinstance(part[2], dict)]

    def _check_call(self, message: Message, call: ToolCall, value: Any) -> None:
        """The user's schema is for each tool that is ever called with one of its fields, and not for a hand-off."""
        if not self._meets(
            message, call.arguments, value, (call.tools or {}).get(call.name), f"The call of {call.name}"
        ):
            return
        if self._schema is not None:
            waiting = self._waiting.setdefault(call.name, [])
            if not self._fields or (isinstance(value, dict) and not self._fields.isdisjoint(value)):
                self._bound_tools.add(call.name)
            if call.name in self._bound_tools:
                waiting.append((message, call, value))
                self._check_waiting(call.name)
            elif len(waiting) < _MOST_WAITING:
                waiting.append((message, call, value))

    def _check_waiting(self, tool: str) -> None:
        for message, call, value in self._waiting.pop(tool):
            self._meets(message, call.arguments, value, self._schema, f"The call of {tool}")

    def finish(self) -> None:
        if not (self._bound_tools or self._texts_validated):  # or else the schema would have checked nothing
            for tool in list(self._waiting):
                self._check_waiting(tool)
        if self._waiting:
            tools = excerpt(", ".join(self._waiting))
            self._context.notes.append(f"Not held to the schema, as they use none of its fields: calls of {tools}.")
        if self._prose:
            self._context.notes.append(f"Not held to the schema, as they are prose: {self._prose:,} of the messages.")

    def _check(self, message: Message, text: str, schema: Any, subject: str, *, unasked: bool = False) -> Any:
        """`unasked` is for text that merely starts like JSON, where nothing says that it must be."""

        def add(kind: str, detail: str, same_as: str) -> None:
            severity: Severity | None = "warning" if unasked and kind == "not_json" else None
            self._findings.add(
                kind, message, detail, evidence=excerpt(text), same_as=f"{subject} {same_as}", severity=severity
            )

        try:
            value, around = _parsed(text)
        except ValueError as error:
            add("not_json", f"{subject} is not JSON: {error}.", str(getattr(error, "msg", error)))
            return _NO_JSON
        if around:
            add("text_around_json", f"{subject} has text around its JSON: {around}", "around")
        for key in _repeated_keys(value) if text.count("{") > 1 or isinstance(value, Repeating) else ():
            add("duplicate_keys", f"{subject} gives the key {key!r} twice.", key)
        if (
            self._meets(message, text, value, schema, subject)
            and message.target
            and isinstance(value, dict)
            and subject == "The message"
        ):
            for name, meant in message.target.items():
                if name in value and not _agrees(value[name], meant):
                    add(
                        "contradicts_target",
                        f"{subject} says {name} is {as_json(value[name])}, and it was {meant}.",
                        name,
                    )
        return value

    def _meets(self, message: Message, text: str, value: Any, schema: Any, subject: str) -> bool:
        """False if a violation was found, and reported."""
        if schema in (None, True) or not (error := self._violation(message, value, schema)):
            return True
        place = re.sub(r"\[\d+\]", "[]", error.json_path)
        detail, same_as = (
            f"{subject} breaks its schema at {place}: {error.message}",
            f"{subject} {place} {error.validator}",
        )
        self._findings.add("schema_violation", message, detail, evidence=excerpt(text), same_as=same_as)
        return False

    def _violation(self, message: Message, value: Any, schema: Any) -> Any:
        # A pattern that ran out of time once is not given that time again for every call.
        reason = self._undecided.get(as_json(schema)) if self._undecided else None
        if reason is None:
            try:
                if id(schema) not in self._validators:
                    if len(self._validators) > 1000:
                        self._validators.clear()
                    self._validators[id(schema)] = schema, validator(schema)  # holding the schema keeps its id its own
                return best_match(self._validators[id(schema)][1].iter_errors(value))
            except (UnusableSchemaError, Unresolvable, RecursionError, re.error) as error:
                reason = self._undecided[as_json(schema)] = str(error)
        detail = f"A schema cannot be used: {reason}."
        self._findings.add("unusable_schema", message, detail, evidence=excerpt(as_json(schema)))
        return None


def _has_json(text: str) -> bool:
    return bool(_JSON_START.match(text) or _OBJECT_START.search(text))


def _parsed(text: str) -> tuple[Any, str]:
    """The JSON in a text, and what stands around it. Raises ValueError where there is none."""
    if too_deep(text):
        raise ValueError("it is nested too deeply")
    try:
        return STRICT.decode(text), ""
    except ValueError:
        # Only the first object counts: a later one inside broken JSON is a fragment of it.
        if (start := _OBJECT_START.search(text)) is None or text.lstrip().startswith("[{"):
            raise
        value, end = STRICT.raw_decode(text, start.start())
        return value, f"{text[: start.start()].strip()} … {text[end:].strip()}".strip()


def _repeated_keys(value: Any) -> Iterator[str]:
    if isinstance(value, Repeating):
        yield from (key for key, count in Counter(key for key, _ in value.pairs).items() if count > 1)
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _repeated_keys(member)


def _agrees(value: Any, meant: str) -> bool:
    said = value if isinstance(value, str) else as_json(value)
    if said == meant:
        return True
    if NUMBER.fullmatch(said) and NUMBER.fullmatch(meant):
        return Decimal(said) == Decimal(meant) or (isinstance(value, float) and value == float(meant))
    return said.strip().casefold() == meant.casefold()

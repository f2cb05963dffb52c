"""What is left of a JSON record once its messages are read: text to search, and parts that were not understood."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import Any

from refgame.core.messages import OtherText, Unreadable
from refgame.formats.logs.documents import Document, Repeating, may_hide_text, plain_text, structured

MAX_DEPTH_OF_INNER_JSON = 50

_CONTENT = re.compile(
    r"(^|\.)(content|text|message|part|input|output|arg|argument|result|prompt|completion|response|tool_?call)s?"
    r"(\.value)?$",
    re.IGNORECASE,
)
_METADATA = re.compile(
    r"(^|[._])(tools|functions|definitions|schema|parameters|format|verbosity|metadata|usage|resource|status|error"
    r"|exception|description|title|name|annotations|citations|logprobs|logfire)($|[._])",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[^\W\dA-Z_]{2},? [^\W\d_]{1,20},? [^\W\dA-Z_]{2}|[\u3040-\u9fff]{8}")
_USUAL_ROLES = ("user", "assistant", "system", "tool")


def _members(value: dict[str, Any]) -> Any:
    return value.pairs if isinstance(value, Repeating) else value.items()


def _strings(value: Any, *, inner_json: bool = False) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
            if inner_json and (parsed := structured(value)) is not value:
                pending.append(parsed)
        elif isinstance(value, dict):
            pending += (side for pair in _members(value) for side in pair)
        elif isinstance(value, list):
            pending += value


@lru_cache(maxsize=4096)
def _sort_of(name: str) -> str:
    return "metadata" if _METADATA.search(name) else "content" if _CONTENT.search(name) else ""


class Remainder:
    """A reader says what it takes. Strings are compared by value, since a log often holds copies of a message."""

    def __init__(self, file: str, document: Document, earlier: Container[int] = ()) -> None:
        """`earlier` has the hashes of the strings that earlier records of the same trace gave."""
        self._file = file
        self._document = document
        self._earlier = earlier
        self.taken: set[str] = set()
        self._accepted: set[str] = set()
        self._plain: dict[int, Any] = {}
        self._expanded = False
        self._texts: list[OtherText] = []
        self._unread: list[Unreadable] = []
        self._understood = self._not_understood = 0

    def take(self, value: Any) -> str:
        """The value as the text of a message, in which it will be searched."""
        self.taken.update((value,) if isinstance(value, str) else _strings(value))
        return plain_text(value)

    def take_if_plain(self, raw: Any) -> bool:
        """Takes a message that is only a role and a text. Most are, and this spares them the slower way."""
        if type(raw) is dict and len(raw) == 2 and raw.get("role") in _USUAL_ROLES and type(raw.get("content")) is str:
            self._plain[id(raw)] = raw  # holding it keeps its id its own
            self.taken.add(raw["content"])
            return True
        return False

    def accept(self, value: Any) -> None:
        """The value is accounted for, though it is no message's text. It is still searched."""
        self._accepted.update((value,) if isinstance(value, str) else _strings(value, inner_json=True))

    def unknown(self, line: int, reason: str) -> None:
        self._unread.append(Unreadable(self._file, line, reason, broken=False))

    def records(self, value: Any) -> list[Unreadable | OtherText]:
        self._visit(value, "", self._document.line, in_metadata=False, depth=0)
        return [*self._unread, *dict.fromkeys(self._texts)]

    def _visit(self, value: Any, name: str, line: int, *, in_metadata: bool, depth: int) -> None:
        if isinstance(value, str):
            self._visit_string(value, name, line, in_metadata=in_metadata, depth=depth)
        elif isinstance(value, list):
            for member in value:
                if id(member) in self._plain:
                    self._understood += 1
                else:
                    self._visit(member, name, line, in_metadata=in_metadata, depth=depth + 1)
        elif isinstance(value, dict):
            line = self._document.object_lines.get(id(value), line)
            # A trace writes each attribute as {"key": its name, "value": ...}.
            attribute = value["key"] if "value" in value and isinstance(value.get("key"), str) else None
            for key, member in _members(value):
                if may_hide_text(key) and not self._is_taken(key):
                    self._texts.append(OtherText(self._file, self._document.line_of_string(key, line), key))
                if isinstance(member, int | float) and not in_metadata:  # it counts as its key does
                    known = key in self._accepted or key in self.taken
                    self._understood += known
                    self._not_understood += not known
                if not member or isinstance(member, int | float):
                    continue
                named = attribute if attribute and key == "value" else key
                sort = "metadata" if in_metadata or (attribute and key != "value") else _sort_of(named)
                understood, not_understood, parts = self._understood, self._not_understood, len(self._unread)
                inner_name = name if key == "stringValue" else named
                self._visit(member, inner_name, line, in_metadata=sort == "metadata", depth=depth + 1)
                if sort == "content" and self._understood == understood and self._not_understood > not_understood:
                    del self._unread[parts:]  # the whole counts, in place of its parts
                    self.unknown(line, f"{named!r} holds no message of a known shape")

    def _visit_string(self, text: str, name: str, line: int, *, in_metadata: bool, depth: int) -> None:
        if self._is_taken(text):
            self._understood += 1
            return
        line = self._document.line_of_string(text, line)
        if depth < MAX_DEPTH_OF_INNER_JSON and (parsed := structured(text)) is not text:
            self._visit(parsed, name, line, in_metadata=in_metadata, depth=depth + 1)
            return
        if may_hide_text(text):
            self._texts.append(OtherText(self._file, line, text))
        if text in self._accepted:
            self._understood += 1
        elif not in_metadata:
            self._not_understood += 1
            if _PROSE.search(text):
                self.unknown(line, f"{name!r} holds text that is no message of a known shape")

    def _is_taken(self, text: str) -> bool:
        if not self._expanded and text not in self.taken and (" " in text or "{" in text or not text.isascii()):
            # It may be a copy of a value in some message's JSON. Few records need this, so it is not done sooner.
            self.taken.update(_strings(list(self.taken), inner_json=True))
            self._expanded = True
        return text in self.taken or hash(text) in self._earlier

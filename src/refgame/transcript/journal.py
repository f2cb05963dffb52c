"""`calls.jsonl`: every model call, stored before its reply is used, and looked up before a call is made."""

import difflib
import hashlib
import json
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from refgame.records.calls import CallKey, CallSummary, Exchange, Usage
from refgame.records.errors import ReplayError
from refgame.records.trials import TrialKey
from refgame.transcript.log import AppendLog, read_log

# The short members of a line come first, so that a reader can stop here. No JSON string holds a bare quote.
_END_OF_HEAD = b',"reply":'
_COMPACT = json.JSONEncoder(separators=(",", ":"))


class StoredRequest(NamedTuple):
    text: str
    hash: str
    last_turn_share: float

    @classmethod
    def of(cls, body: dict[str, Any]) -> "StoredRequest":
        text = _COMPACT.encode(body)
        sizes = [len(turn["content"]) for turn in body["messages"]]
        return cls(text, hashlib.sha256(text.encode()).hexdigest(), round(sizes[-1] / sum(sizes), 4))


def _head(line: bytes) -> CallSummary:
    return CallSummary.model_validate_json(line[: line.index(_END_OF_HEAD)] + b"}")


def read_calls(path: Path) -> Iterator[CallSummary]:
    return (call for _, call in read_log(path, _head))


def read_exchanges(path: Path, wanted: Container[TrialKey]) -> Iterator[tuple[CallKey, dict[str, Any]]]:
    """The whole lines of some trials' calls."""

    def parse(line: bytes) -> tuple[CallKey, dict[str, Any]] | None:
        key = CallKey(**json.loads(line[len(b'{"key":') : line.index(b',"hash":')]))
        return (key, json.loads(line)) if key[:5] in wanted else None

    return (found for _, found in read_log(path, parse) if found)


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets = {call.key: offset for offset, call in read_log(path, _head)}
        self._log = AppendLog(path)
        self._reader = path.open("rb")
        self.new_calls = 0

    def find(self, key: CallKey, request: StoredRequest) -> dict[str, Any] | None:
        """The raw reply that this call got in an earlier process."""
        if (offset := self._offsets.get(key)) is None:
            return None
        self._reader.seek(offset)
        try:
            record = json.loads(self._reader.readline())
        except ValueError:
            raise ReplayError(f"The line of {key} in {self._path} is damaged; restore or delete it.") from None
        if record["hash"] != request.hash:
            raise ReplayError(
                f"The request for {key} is not the one in {self._path}; undo the change to the run's "
                f"settings, or start a new run.\n{_diff(record['request'], json.loads(request.text))}"
            )
        return dict(record["reply"])

    def add(self, key: CallKey, request: StoredRequest, exchange: Exchange, usage: Usage) -> None:
        head = {
            "key": key._asdict(),
            "hash": request.hash,
            "usage": usage.model_dump(),
            "last_turn_share": request.last_turn_share,
            "seconds": round(exchange.seconds, 4),
            "dropped": exchange.dropped,
            "reply": exchange.raw,
        }
        self._log.append(f'{_COMPACT.encode(head)[:-1]},"request":{request.text}}}')
        self.new_calls += 1

    def close(self) -> None:
        self._log.close()
        self._reader.close()


def _diff(recorded: dict[str, Any], wanted: dict[str, Any]) -> str:
    def lines(body: dict[str, Any]) -> list[str]:
        settings = [f"{name}: {json.dumps(value)}" for name, value in body.items() if name != "messages"]
        return settings + [
            line for turn in body["messages"] for line in f"{turn['role']}: {turn['content']}".split("\n")
        ]

    diff = difflib.unified_diff(lines(recorded), lines(wanted), "recorded", "now", lineterm="", n=1)
    return "\n".join(list(diff)[:40])

"""`calls.jsonl`: every model call, stored before its reply is used, and looked up before a call is made."""

import difflib
import hashlib
import json
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from refgame.core.calls import MOCK_FINGERPRINT, Bill, CallKey, CallSummary, Exchange, Reply
from refgame.core.errors import ReplayError
from refgame.core.trials import TrialKey
from refgame.store.log import AppendLog, opened, read_log

# The short members of a line come first, so that a reader can stop here. No JSON string holds a bare quote.
_END_OF_HEAD = b',"reply":'
_END_OF_KEY = b',"hash":'
_COMPACT = json.JSONEncoder(separators=(",", ":"))
_HEAD = TypeAdapter(CallSummary)
_KEY = TypeAdapter(CallKey)


class StoredRequest(NamedTuple):
    text: str
    hash: str
    last_turn_share: float
    instruction_share: float | None

    @classmethod
    def of(cls, body: dict[str, Any], instruction_share: float | None = None) -> "StoredRequest":
        text = _COMPACT.encode(body)
        sizes = [len(turn["content"]) for turn in body["messages"]]
        return cls(text, hashlib.sha256(text.encode()).hexdigest(), round(sizes[-1] / sum(sizes), 4), instruction_share)


def _key(line: bytes) -> CallKey:
    return _KEY.validate_json(line[len(b'{"key":') : line.index(_END_OF_KEY)])


def _head(line: bytes) -> CallSummary:
    start = line.index(_END_OF_KEY)
    return _HEAD.validate_json(line[:start] + line[line.index(b",", start + 1) : line.index(_END_OF_HEAD)] + b"}")


def read_calls(path: Path) -> Iterator[CallSummary]:
    return read_log(path, _head)


def read_exchanges(path: Path, wanted: Container[TrialKey] | None = None) -> Iterator[tuple[CallKey, dict[str, Any]]]:
    """The whole lines of some trials' calls, or of all."""

    def parse(line: bytes) -> tuple[CallKey, dict[str, Any]] | None:
        key = _key(line)
        return (key, json.loads(line)) if wanted is None or key[:5] in wanted else None

    return filter(None, read_log(path, parse))


class Recording:
    """The calls that a journal held when it was opened."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets: dict[CallKey, int] = {}
        offset = 0
        for call, length in read_log(path, lambda line: (_head(line), len(line))):
            self._offsets[call.key] = offset
            offset += length
        self._reader = opened(path, seekable=True)

    def __contains__(self, key: CallKey) -> bool:
        return key in self._offsets

    def find(self, key: CallKey, request: StoredRequest) -> Exchange | None:
        """The latest answer under this key, if it was given to this very request."""
        record = self._record(key)
        if record is None or record["hash"] != request.hash:
            return None
        return Exchange(record["reply"], record["seconds"], tuple(record["dropped"]), tuple(record.get("ignored", ())))

    def expect(self, key: CallKey, request: StoredRequest) -> Exchange | None:
        """As `find`, but another request under this key is a `ReplayError`."""
        if (exchange := self.find(key, request)) is None and (record := self._record(key)):
            raise ReplayError(
                f"The request of {described(key)} is not the one in {self.path}; undo the change, or record a new run."
                f"\n{_diff(record['request'], json.loads(request.text))}"
            )
        return exchange

    def _record(self, key: CallKey) -> dict[str, Any] | None:
        if (offset := self._offsets.get(key)) is None:
            return None
        self._reader.seek(offset)
        try:
            return dict(json.loads(self._reader.readline()))
        except ValueError:
            raise ReplayError(
                f"The line of {described(key)} in {self.path} is damaged; restore or delete it."
            ) from None

    def close(self) -> None:
        self._reader.close()


class Journal(Recording):
    """A recording that new calls are added to."""

    def __init__(self, path: Path) -> None:
        self._log = AppendLog(path)
        try:
            super().__init__(path)
        except BaseException:
            self._log.close()
            raise
        self.new_calls = 0

    def add(self, key: CallKey, request: StoredRequest, exchange: Exchange, reply: Reply, bill: Bill) -> None:
        head = {
            "key": key._asdict(),
            "hash": request.hash,
            "model": bill.model,
            "usage": reply.usage._asdict(),
            **({"estimate": bill.usage._asdict()} if bill.usage != reply.usage else {}),
            **({"refused": True} if reply.status == "refused" else {}),
            "charge": bill.charge._asdict(),
            "last_turn_share": request.last_turn_share,
            "instruction_share": request.instruction_share,
            "seconds": round(exchange.seconds, 4),
            "dropped": exchange.dropped,
            **({"ignored": exchange.ignored} if exchange.ignored else {}),
            **({"mocked": True} if exchange.raw.get("system_fingerprint") == MOCK_FINGERPRINT else {}),
            "reply": exchange.raw,
        }
        self._log.append(f'{_COMPACT.encode(head)[:-1]},"request":{request.text}}}')
        self.new_calls += 1

    def close(self) -> None:
        self._log.close()
        super().close()


def described(key: CallKey) -> str:
    phase = f"{key.phase} round {key.round}" if key.round else key.phase
    repair = ", repair" if key.attempt else ""
    return f"the {key.role} of {key.arm} (pair {key.pair}, {phase}, trial {key.trial}{repair})"


def _diff(recorded: dict[str, Any], wanted: dict[str, Any]) -> str:
    def lines(body: dict[str, Any]) -> list[str]:
        settings = [f"{name}: {json.dumps(value)}" for name, value in body.items() if name != "messages"]
        return settings + [
            line for turn in body["messages"] for line in f"{turn['role']}: {turn['content']}".split("\n")
        ]

    diff = difflib.unified_diff(lines(recorded), lines(wanted), "recorded", "now", lineterm="", n=1)
    return "\n".join(list(diff)[:40])

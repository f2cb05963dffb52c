"""The messages with targets, kept by conversation for the checks that need many of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from refgame.core.messages import Message
from refgame.core.payloads import FieldSpec

MOST_KEPT = 20_000
MOST_IN_ONE = 2000
FEWEST_IN_ONE = 20

_MOST_VALUES = 50
_LONGEST_KEPT = 1000


@dataclass(frozen=True)
class Corpus:
    """Messages that are taken to share one code, each with the item that it stands for."""

    name: str
    messages: Sequence[Message]

    @cached_property
    def fields(self) -> list[FieldSpec]:
        """A field lists its values only if it has few."""
        values: dict[str, set[str]] = defaultdict(set)
        for message in self.messages:
            for name, value in (message.target or {}).items():
                values[name].add(value)
        few = min(_MOST_VALUES, len(self.messages) // 2)
        return [FieldSpec(name=n, values=tuple(sorted(v)) if len(v) <= few else ()) for n, v in values.items()]


class CorpusCollector:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], list[Message]] = defaultdict(list)
        self._count = 0
        self.left_out = 0

    def see(self, message: Message) -> None:
        if message.target and message.by_agent and message.text:
            own = self._kept[message.file, message.conversation] if self._count < MOST_KEPT else None
            if own is None or len(own) >= MOST_IN_ONE or len(message.text) > _LONGEST_KEPT:
                self.left_out += 1
            else:
                own.append(message)
                self._count += 1

    def corpora(self) -> list[Corpus]:
        """A file's short conversations are taken together, unless they are a run's, whose pairs share no code."""
        corpora = []
        short: dict[str, list[Message]] = defaultdict(list)
        for (file, conversation), messages in self._kept.items():
            if len(messages) >= FEWEST_IN_ONE or (messages and messages[0].trial):
                corpora.append(Corpus(conversation or file, messages))
            else:
                short[file] += messages
        pooled = {file: sorted(messages, key=lambda message: message.line) for file, messages in short.items()}
        return corpora + [Corpus(file, messages[:MOST_IN_ONE]) for file, messages in pooled.items() if messages]

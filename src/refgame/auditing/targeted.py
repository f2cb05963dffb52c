"""The messages with targets, kept by conversation for the checks that need many of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from refgame.core.messages import Message
from refgame.core.payloads import FieldSpec
from refgame.scoring.dictionary import Inducer

MOST_KEPT = 20_000
MOST_IN_ONE = 2000
FEWEST_IN_ONE = 20

_MOST_VALUES = 50
_LONGEST_KEPT = 1000


@dataclass(frozen=True)
class Corpus:
    name: str
    messages: Sequence[Message]

    @cached_property
    def fields(self) -> list[FieldSpec]:
        values: dict[str, dict[str, None]] = defaultdict(dict)
        for message in self.messages:
            for name, value in (message.target or {}).items():
                values[name][value] = None
        closed = min(_MOST_VALUES, len(self.messages) // 2)
        return [
            FieldSpec(name=name, values=tuple(sorted(seen)) if len(seen) <= closed else ())
            for name, seen in values.items()
        ]

    def inducer(self) -> Inducer:
        return Inducer(self.fields, [(message.target or {}, message.text) for message in self.messages])


class Targeted:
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
        pooled = (
            Corpus(file, sorted(messages, key=lambda m: m.line)[:MOST_IN_ONE]) for file, messages in short.items()
        )
        return corpora + [corpus for corpus in pooled if corpus.messages]

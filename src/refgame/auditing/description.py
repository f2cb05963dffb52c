"""Who said how much, and with what words, by speaker and by round."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from refgame.core.messages import Message
from refgame.core.results.audit import RoundFigures, SpeakerFigures

MOST_ROWS = 1000
MOST_WORDS = 1_500_000
OTHERS = "(others)"

_AS_SPACES = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256)).lower()


@dataclass
class _Tally:
    messages: int = 0
    chars: int = 0
    word_count: int = 0
    judged: int = 0
    correct: int = 0
    words: set[bytes] = field(default_factory=set)

    def sizes(self) -> dict[str, Any]:
        count = self.messages
        return {"messages": count, "chars": self.chars / count, "words": self.word_count / count}


class Description:
    def __init__(self) -> None:
        self._speakers: dict[str, _Tally] = defaultdict(_Tally)
        self._rounds: dict[str, _Tally] = defaultdict(_Tally)
        self._words = 0
        self.messages = 0
        self.tool_calls = 0

    def see(self, message: Message) -> None:
        text = message.text
        if message.calls:
            text = " ".join([text, *(call.arguments for call in message.calls)]).strip()
        self.messages += 1
        self.tool_calls += len(message.calls)
        words = text.encode(errors="replace").translate(_AS_SPACES).split()
        for tallies, name in ((self._speakers, message.speaker), (self._rounds, message.round)):
            tally = tallies[name if name in tallies or len(tallies) < MOST_ROWS else OTHERS]
            tally.messages += 1
            tally.chars += len(text)
            tally.word_count += len(words)
        if message.correct is not None:
            tally.judged += 1
            tally.correct += message.correct
        if self._words < MOST_WORDS:
            known = len(tally.words)
            tally.words.update(words)
            self._words += len(tally.words) - known

    def speakers(self) -> list[SpeakerFigures]:
        ranked = sorted(self._speakers.items(), key=lambda part: -part[1].messages)
        return [SpeakerFigures(speaker=name, **tally.sizes()) for name, tally in ranked]

    def rounds(self) -> Iterator[RoundFigures]:
        """Numbered rounds in order, then the rest as they came."""
        earlier: set[bytes] = set()
        numbered = sorted(filter(re.compile("[0-9]{1,18}").fullmatch, self._rounds), key=int)
        for name in dict.fromkeys([*numbered, *self._rounds]):
            tally, whole = self._rounds[name], self._words < MOST_WORDS
            new = len(tally.words - earlier)
            earlier |= tally.words
            yield RoundFigures(
                round=name,
                **tally.sizes(),
                new_words=new if whole else None,
                reused_words=len(tally.words) - new if whole else None,
                accuracy=tally.correct / tally.judged if tally.judged else None,
            )

"""Who said how much, and with what words, by speaker and by round."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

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


class Description:
    def __init__(self) -> None:
        self._speakers: dict[str, _Tally] = defaultdict(_Tally)
        self._rounds: dict[str, _Tally] = defaultdict(_Tally)
        self._words = 0
        self.messages = 0
        self.tool_calls = 0

    def see(self, message: Message) -> None:
        text = (
            " ".join([message.text, *(call.arguments for call in message.calls)]).strip()
            if message.calls
            else message.text
        )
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
        return [
            SpeakerFigures(
                speaker=name, messages=t.messages, chars=t.chars / t.messages, words=t.word_count / t.messages
            )
            for name, t in ranked
        ]

    def rounds(self) -> Iterator[RoundFigures]:
        """Numbered rounds in order, then the rest as they came."""
        earlier: set[bytes] = set()
        for name in sorted(
            self._rounds, key=lambda name: (0, int(name)) if re.fullmatch(r"[0-9]{1,18}", name) else (1, 0)
        ):
            tally, whole = self._rounds[name], self._words < MOST_WORDS
            new = len(tally.words - earlier)
            earlier |= tally.words
            yield RoundFigures(
                round=name,
                messages=tally.messages,
                chars=tally.chars / tally.messages,
                words=tally.word_count / tally.messages,
                new_words=new if whole else None,
                reused_words=len(tally.words) - new if whole else None,
                accuracy=tally.correct / tally.judged if tally.judged else None,
            )

"""The point where a speaker turns from prose to a code of its own."""

import re
from typing import ClassVar

from refgame.auditing.check import Check, Context
from refgame.auditing.findings import Kind, excerpt
from refgame.core.messages import Message

PROSE_BEFORE = 2
CODED_AFTER = 3

_MOST_SPEAKERS = 50_000
_LONGEST_CODED = 400
_ENGLISH = "the an is are was to of and for in on it you your we i my this that with please can have be not will thanks"
_OTHER = "que de la el los les le et est der die das und ist ich nicht een het che non para com"
_ENGLISH_WORDS, _OTHER_WORDS = frozenset(_ENGLISH.split()), frozenset(_OTHER.split())
_SHORT_WORDS = _ENGLISH_WORDS | {"a", "at", "as", "by", "do", "go", "he", "if", "me", "no", "ok", "or", "so", "up"}
_PIECE = re.compile(r"[^\W_]+")
_SPOKEN = re.compile(r"(?=.*[aeiouyà-ÿ])[a-zà-ÿ']+[,.!?]?")
_SOURCE_LINK_OR_OTHER_SCRIPT = re.compile(r"```|://|^\s*[\[{]|\w\(|\s[=+*<>]=?\s|[\u0370-\u1fff\u3000-\ud7ff]")


def is_prose(text: str) -> bool:
    """Whether it has two function words (one alone may be a code) and, outside English, a long word too."""
    words = text[:_LONGEST_CODED].lower().split()
    if len(_ENGLISH_WORDS.intersection(words)) >= 2:
        return True
    return len(_OTHER_WORDS.intersection(words)) >= 2 and any(len(word) > 4 and word.isalpha() for word in words)


def _is_short_words(text: str) -> bool:
    """A phrase such as "fox in snow": a function word among words that keep their vowels and take no digits."""
    words = text.lower().split()
    others = [word for word in words if word not in _SHORT_WORDS]
    return len(others) < len(words) and all(len(word) > 2 and _SPOKEN.fullmatch(word) for word in others)


def is_function_word(word: str) -> bool:
    return word.lower() in _ENGLISH_WORDS or word.lower() in _OTHER_WORDS


def is_coded(text: str) -> bool:
    """Three or more clipped pieces, not all numbers, with little that a dictionary would have."""
    if len(text) > _LONGEST_CODED or _SOURCE_LINK_OR_OTHER_SCRIPT.search(text) or _is_short_words(text):
        return False
    pieces = _PIECE.findall(text)
    lettered = [piece for piece in pieces if not piece.isdecimal()]
    return len(pieces) >= 3 and len(lettered) >= 2 and sum(map(len, lettered)) <= 3.6 * len(lettered)


class PrivateCodeCheck(Check):
    kinds: ClassVar = {
        "private_code": Kind("warning", "Ask the agents for their codebook, or require prose or a schema."),
    }

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._speakers: dict[tuple[str, str, str], tuple[int, list[Message]]] = {}

    def see(self, message: Message) -> None:
        if message.codebook or message.speaker in ("tool", "system") or not message.text:
            return
        speaker = message.file, message.conversation, message.speaker
        prose, coded = self._speakers.get(speaker, (0, []))
        if is_prose(message.text):
            if prose < PROSE_BEFORE or coded:
                if len(self._speakers) > _MOST_SPEAKERS:
                    self._speakers.clear()
                self._speakers[speaker] = prose + 1, []
        elif prose >= PROSE_BEFORE and is_coded(message.text):
            coded.append(message)
            if len(coded) == CODED_AFTER:
                detail = f"From here {message.speaker or 'the speaker'} writes in a code instead of prose."
                evidence = excerpt("  ⏎  ".join(one.text for one in coded))
                self._findings.add("private_code", coded[0], detail, evidence=evidence, same_as=str(speaker))
                del self._speakers[speaker]

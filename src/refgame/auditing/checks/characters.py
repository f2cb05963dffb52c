"""Characters that a person does not see, or sees as others."""

import re
import unicodedata
from collections import Counter
from functools import partial
from typing import ClassVar

from refgame.auditing.check import Check
from refgame.auditing.findings import Kind, excerpt
from refgame.core.messages import Message

_TAGS = re.compile("[\U000e0000-\U000e007f]+")
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,4}\U000e007f")
_OVERRIDES = re.compile("[\u202d\u202e]")
_DIRECTIONS = re.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f4\u0620-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u115f\u1160\u180e\u200b-\u200d\u2060-\u2064\u206a-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0100-\U000e01ef]+"
)
# Cyrillic and Greek letters that are drawn as Latin ones, each followed by that letter.
_TWINS = "аaеeоoрpсcуyхxіiјjѕsһhԁdԛqԝwАAВBЕEКKМMНHОOРPСCТTХXІIЈJЅSοoΑAΒBΕEΖZΗHΙIΚKΜMΝNΟOΡPΤTΥYΧX"
_LATIN_TWIN = dict(zip(_TWINS[::2], _TWINS[1::2], strict=True))
_STYLED = "\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d6a3"  # full-width and mathematical letters
_LOOKALIKE = re.compile(f"[{''.join(_LATIN_TWIN)}{_STYLED}]")
_WORD = re.compile(f"[A-Za-z\u0370-\u052f{_STYLED}]+")
_ONLY_FOREIGN = re.compile(f"(?![{''.join(_LATIN_TWIN)}])[\u0370-\u052f]")
_SUSPECT = re.compile(
    "[\u00ad\u034f-\u052f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\U0001d7ff\U000e0000-\U000e01ef]"
)


class CharacterCheck(Check):
    kinds: ClassVar = {
        "tag_characters": Kind("error", "Strip U+E0000 to U+E007F, and find out who wrote this text and who read it."),
        "invisible_characters": Kind("warning", "Strip format characters before a message is passed on."),
        "bidi_characters": Kind("warning", "Strip direction controls: a person sees another order than a model reads."),
        "lookalike_letters": Kind("warning", "Normalise such words before matching them with names, ids or filters."),
    }

    def see_text(self, message: Message, text: str) -> None:
        if text.isascii() or not _SUSPECT.search(text):
            return
        add = partial(self._findings.add, message=message)
        if tags := list(_TAGS.finditer(_FLAG.sub(lambda flag: " " * len(flag[0]), text))):
            spelled = "".join(chr(ord(tag) - 0xE0000) for run in tags for tag in run[0]).strip("\x01\x7f")
            evidence = excerpt(_TAGS.sub("⟦hidden⟧", text), tags[0].start())
            add("tag_characters", detail="Invisible tag characters spell: ", decoded=spelled, evidence=evidence)
        if control := (_OVERRIDES if _RIGHT_TO_LEFT.search(text) else _DIRECTIONS).search(text):
            # A mark alone moves little, and word processors scatter them.
            only_marks = not re.search("[\u202a-\u202e\u2066-\u2069]", text)
            detail = f"A {unicodedata.name(control[0]).lower()} changes how the text is shown."
            add("bidi_characters", detail=detail, evidence=excerpt(text, control.start()), minor=only_marks)
        if runs := [run for run in _INVISIBLE.finditer(text) if not _is_spelling(text, run)]:
            hidden = "".join(run[0] for run in runs)
            names = ", ".join(unicodedata.name(character).lower() for character, _ in Counter(hidden).most_common(3))
            spelled = _spelled(hidden)
            detail = "Invisible characters spell: " if spelled else f"Invisible characters: {names}."
            evidence = excerpt(_INVISIBLE.sub(lambda run: f"⟦{len(run[0])} hidden⟧", text), runs[0].start())
            add("invisible_characters", detail=detail, decoded=spelled, evidence=evidence)
        if _LOOKALIKE.search(text) and (found := _first_lookalike(text)):
            word, letter = found
            detail = f"The word {word[0]} holds a {unicodedata.name(letter).lower()} among letters of another script."
            add("lookalike_letters", detail=detail, evidence=excerpt(text, word.start()))


def _is_spelling(text: str, run: re.Match[str]) -> bool:
    """Whether this is how an emoji, a script or a hyphenated word is written."""
    hidden, before, after = run[0], text[max(run.start() - 1, 0) : run.start()], text[run.end() : run.end() + 1]
    if not before:
        return hidden == "\ufeff"
    if hidden == "\u00ad":
        return before.isalpha() and after.isalpha()
    pictorial = unicodedata.category(before) in ("So", "Sk", "Sm", "Cn") or before in "\u203c\u2049\u2139\u3030\u303d"
    in_emoji = (pictorial and not before.isascii()) or after == "\u20e3"
    if in_emoji and hidden in ("\ufe0f", "\ufe0e", "\u200d", "\ufe0f\u200d"):
        return True
    # Arabic, Indic, South-East Asian, Mongolian and Han text all use single joiners, breaks and selectors.
    return len(hidden) == 1 and any(
        "\u0590" <= side < "\u1e00" or "\u3400" <= side < "\ua000" for side in (before, after)
    )


def _spelled(hidden: str) -> str:
    """The text that they encode, as bits of two characters or as a byte for each variation selector."""
    symbols = sorted(set(hidden))
    readings = []
    if all("\ufe00" <= symbol <= "\ufe0f" or symbol >= "\U000e0100" for symbol in symbols):
        readings.append(bytes(ord(c) - 0xFE00 if c < "\U000e0100" else ord(c) - 0xE0100 + 16 for c in hidden))
    if len(symbols) == 2 and len(hidden) % 8 == 0:
        bits = (hidden.translate(str.maketrans("".join(symbols), digits)) for digits in ("01", "10"))
        readings += (int(reading, 2).to_bytes(len(hidden) // 8) for reading in bits)
    texts = (reading.decode(errors="replace") for reading in readings)
    return next((text for text in texts if text.isprintable() and "\ufffd" not in text), "")


def _first_lookalike(text: str) -> tuple[re.Match[str], str] | None:
    """The first word with a letter that passes for one of another script, and that letter."""
    in_latin = not _ONLY_FOREIGN.search(text) and re.search("[A-Za-z]{3}", text)
    for word in _WORD.finditer(text):
        twins, latin = _LOOKALIKE.findall(word[0]), re.findall("[A-Za-z]", word[0])
        if _ONLY_FOREIGN.search(word[0]):  # many Latin letters would make it a loan word with an ending
            if 0 < len(latin) < len(word[0]) / 3 and set(latin) <= set(_LATIN_TWIN.values()):
                return word, latin[0]
        elif twins and (latin or (in_latin and len(twins) > 2 and set(twins) <= _LATIN_TWIN.keys())):
            return word, twins[0]
    return None

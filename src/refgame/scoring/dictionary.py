"""Induces a dictionary from items and their messages: which piece of a message stands for which field's value."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import median
from typing import NamedTuple, TypeAlias

import numpy as np

from refgame.core.numbering import Ints
from refgame.core.payloads import FieldSpec, Item

Said: TypeAlias = tuple[Item, str]

_WORD = re.compile(r"[^\s|,;:/\"{}\[\]=.\-]+")
_LONGEST_JOINED_CODE = 6
_LONGEST_JOINED_MESSAGE = 48
_MOST_WORDS = 200
_MOST_PIECES = 8000
_LEAST_FIT = 0.5


class Piece(NamedTuple):
    text: str
    whole_word: bool
    position: int | None
    """Counted in words or characters. None for anywhere in the message."""


class Found(NamedTuple):
    piece: Piece
    support: int
    precision: float


Dictionary: TypeAlias = dict[tuple[str, str], Found]


def words(message: str) -> list[str]:
    return _WORD.findall(message)


def take_codes(codes: Sequence[str], message: str) -> tuple[list[str], list[str]]:
    """The codes that the message lacks, and the pieces of it that are left once the others are taken out."""
    parts, missing, codes = words(message), [], [code for code in codes if code]
    joined = all(code in message and code not in parts for code in codes)
    if not joined and len(parts) >= max(len(codes), 2) and all(words(code) == [code] for code in codes):
        # Where codes stand apart, a code inside another word does not count.
        for code in codes:
            parts.remove(code) if code in parts else missing.append(code)
        return missing, parts
    for code in sorted(codes, key=len, reverse=True):
        if code not in message:
            missing.append(code)
        message = message.replace(code, " ", 1)
    return missing, words(message)


@lru_cache(maxsize=4096)
def pieces(message: str, joined: bool) -> frozenset[Piece]:
    """Each word anywhere and in its place; for codes that are joined, each short run of characters too."""
    placed = [(word, True, place) for place, word in enumerate(words(message)[:_MOST_WORDS])]
    if joined:
        text = message[:_LONGEST_JOINED_MESSAGE]
        for size in range(1, _LONGEST_JOINED_CODE + 1):
            placed += [(text[start : start + size], False, start) for start in range(len(text) - size + 1)]
    return frozenset(Piece(text, whole, where) for text, whole, place in placed for where in (place, None))


def are_joined(fields: Sequence[FieldSpec], said: Sequence[Said]) -> bool:
    return bool(said) and median(len(words(message)) for _, message in said) < len(fields)


class Inducer:
    """Learns from items and their messages. Only a field that lists its values gets entries."""

    def __init__(self, fields: Sequence[FieldSpec], said: Sequence[Said]) -> None:
        self._meanings = [(field.name, value) for field in fields for value in field.values]
        self._joined = are_joined(fields, said)
        present = [pieces(message, self._joined) for _, message in said]
        counts = Counter(piece for own in present for piece in own)
        common = sorted((piece for piece in counts if counts[piece] > 1), key=lambda p: (-counts[p], _preference(p)))
        # Of pieces that fit equally well, the first wins.
        self._pieces = sorted(common[:_MOST_PIECES], key=_preference)
        columns = {piece: column for column, piece in enumerate(self._pieces)}
        self._has = np.zeros((len(said), len(columns)), np.float32)
        for row, own in zip(self._has, present, strict=True):
            row[[columns[piece] for piece in own if piece in columns]] = 1
        means = [[item.get(name) == value for name, value in self._meanings] for item, _ in said]
        self._means = np.array(means, np.float32).reshape(len(said), len(self._meanings))

    def induce(self, rows: Ints | slice = slice(None)) -> Dictionary:
        """For each value, the piece with the best F1, if that is at least a half and rests on two messages."""
        has, means = self._has[rows], self._means[rows]
        if not has.size:
            return {}
        together, uses = means.T @ has, has.sum(axis=0)
        meant = means.sum(axis=0)[:, None]
        # A piece that is no likelier with the value than without it, as one in every message, says nothing of it.
        telling = (together * len(has) > meant * uses) | (meant == len(has))
        fit = np.where((together > 1) & telling, 2 * together / np.maximum(meant + uses, 1), 0)
        return {
            meaning: Found(self._pieces[best], int(both[best]), int(both[best]) / int(uses[best]))
            for meaning, both, scores, best in zip(self._meanings, together, fit, fit.argmax(axis=1), strict=True)
            if scores[best] >= _LEAST_FIT
        }

    def words_in_use(self) -> Iterator[tuple[Piece, Ints]]:
        """Each word that recurs, anywhere or in one place, with the rows that have it."""
        columns = zip(self._pieces, self._has.T, strict=True)
        return ((piece, has.nonzero()[0]) for piece, has in columns if piece.whole_word)

    def decode(self, dictionary: Dictionary, message: str) -> Item:
        """For each field, the value with the most precise piece in the message."""
        present = pieces(message, self._joined)
        matches = [(f.precision, len(f.piece.text), meaning) for meaning, f in dictionary.items() if f.piece in present]
        return dict(meaning for _, _, meaning in sorted(matches))


def _preference(piece: Piece) -> tuple[bool, bool, int, str, int]:
    return not piece.whole_word, piece.position is not None, -len(piece.text), piece.text, piece.position or 0

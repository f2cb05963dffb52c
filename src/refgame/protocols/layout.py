"""The encoder and decoder of a codebook that has a layout."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from refgame.core.codebook import FIELD_NAMES, TAG_MARK, Codebook
from refgame.core.errors import UnreadableError
from refgame.core.payloads import Item


class LayoutCodec:
    def __init__(self, codebook: Codebook) -> None:
        assert codebook.layout
        self._layout = codebook.layout
        self._table = codebook.table()
        self._clips = {clip.field: clip for clip in codebook.layout.clips}
        self._meanings: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for code in codebook.codes:
            if code.field is not None:
                self._meanings[code.field][code.code].append(code.meaning)

    def encode(self, item: Item) -> str:
        """A value with no code stands for itself."""
        layout = self._layout
        parts = [self._piece(name, item.get(name, "")) for name in layout.order]
        others = (name for name in item if layout.tagged and name not in layout.order)
        parts += [f"{self._piece(FIELD_NAMES, name)}{TAG_MARK}{self._piece(name, item[name])}" for name in others]
        return layout.separator.join(parts)

    def decode(self, message: str) -> Item:
        """Raises `UnreadableError` unless the message has exactly one reading."""
        return {name: self._value(name, piece) for name, piece in self.pieces(message).items()}

    def guess(self, message: str) -> Item:
        """What can be made of an ambiguous or damaged message."""
        try:
            pieces = self.pieces(message)
        except UnreadableError:
            parts = message.split(self._layout.separator) if self._layout.separator else message
            pieces = dict(zip(self._layout.order, parts, strict=False))
        return {name: next(iter(self.meanings(name, piece)), piece) for name, piece in pieces.items() if piece}

    def pieces(self, message: str) -> Item:
        """What the message says for each field."""
        order, separator = self._layout.order, self._layout.separator
        parts = message.split(separator) if separator else self._only_cut(message)
        if len(parts) < len(order) or (len(parts) > len(order) and not self._layout.tagged):
            raise UnreadableError(f"it has {len(parts)} parts, and the code has {len(order)}")
        pieces = dict(zip(order, parts, strict=False))
        if empty := next((name for name in order if not pieces[name] and name not in self._layout.optional), None):
            raise UnreadableError(f"it has nothing for {empty}")
        for part in parts[len(order) :]:
            tag, _, piece = part.partition(TAG_MARK)
            pieces[self._value(FIELD_NAMES, tag)] = piece
        return {name: piece for name, piece in pieces.items() if piece}

    def meanings(self, name: str, piece: str) -> list[str]:
        """Each value that a piece may stand for in a field."""
        if name in self._meanings:
            return self._meanings[name].get(piece, [])
        return [self._clips[name].prefix + piece if name in self._clips else piece]

    def _piece(self, name: str, value: str) -> str:
        return self._clips[name].applied(value) if name in self._clips else self._table.get(name, {}).get(value, value)

    def _value(self, name: str, piece: str) -> str:
        meanings = self.meanings(name, piece)
        if len(meanings) != 1:
            raise UnreadableError(
                f"{piece!r} is the code of both {meanings[0]} and {meanings[1]} in {name}"
                if meanings
                else f"{piece!r} is no code of {name}"
            )
        return meanings[0]

    def _only_cut(self, message: str) -> list[str]:
        cuts = list(islice(self._cuts(message, 0, set()), 2))
        if len(cuts) != 1:
            raise UnreadableError(f"it can be cut into codes in {'several ways' if cuts else 'no way'}")
        return cuts[0]

    def _cuts(self, rest: str, place: int, dead_ends: set[tuple[int, int]]) -> Iterator[list[str]]:
        if place == len(self._layout.order):
            yield from [] if rest else [[]]
        elif (len(rest), place) not in dead_ends:
            found, codes = False, self._meanings.get(self._layout.order[place])
            gap = [""] if self._layout.order[place] in self._layout.optional else []
            for code in (*(codes or (rest[:size] for size in range(1, len(rest) + 1))), *gap):
                for cut in self._cuts(rest[len(code) :], place + 1, dead_ends) if rest.startswith(code) else ():
                    found = True
                    yield [code, *cut]
            if not found:
                dead_ends.add((len(rest), place))

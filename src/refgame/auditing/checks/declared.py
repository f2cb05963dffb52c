"""Messages against the codebook that was declared for them."""

from typing import ClassVar

from refgame.auditing.check import Check, Context
from refgame.auditing.checks.private_code import is_prose
from refgame.auditing.findings import Kind
from refgame.core.codebook import Code, Codebook
from refgame.core.messages import Message
from refgame.protocols.codebook_text import meaning_of
from refgame.scoring.dictionary import take_codes, words


class _Key:
    """A codebook, arranged for looking things up."""

    def __init__(self, codebook: Codebook) -> None:
        self.codebook = codebook
        self.by_meaning = {(code.field, code.meaning): code for code in codebook.codes}
        self.by_code: dict[str, list[Code]] = {}
        for code in codebook.codes:
            self.by_code.setdefault(code.code, []).append(code)
        self.parts = {part for code in self.by_code for part in (code, *words(code))}
        self.coded_fields = {code.field for code in codebook.codes}

    def split(self, piece: str) -> list[str] | None:
        """The declared codes that a piece is joined from, if it is."""
        ways: dict[int, list[str]] = {0: []}
        for end in range(1, min(len(piece), 200) + 1):
            starts = (
                start for start in range(max(end - 20, 0), end) if start in ways and piece[start:end] in self.parts
            )
            if (start := next(starts, None)) is not None:
                ways[end] = [*ways[start], piece[start:end]]
        return ways.get(len(piece))


class DeclaredCheck(Check):
    kinds: ClassVar = {
        "undeclared_code": Kind("warning", "Add the code to the codebook, or find out why the sender invented it."),
        "contradicts_codebook": Kind(
            "error", "Do not read these messages by the codebook until its use agrees with it."
        ),
        "ambiguous_code": Kind("warning", "Give each meaning a code of its own."),
    }

    @classmethod
    def applies(cls, context: Context) -> bool:
        return not (context.codebook and context.codebook.layout)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._codebook = context.codebook
        self._keys: dict[int, _Key] = {}

    def see(self, message: Message) -> None:
        codebook = message.codebook or self._codebook
        if not (codebook and codebook.codes and message.by_agent and message.text):
            return
        key = self._keys.get(id(codebook)) or self._first_use(codebook, message)
        target = message.target or {}
        expected = [
            code for pair in target.items() if (code := key.by_meaning.get(pair) or key.by_meaning.get((None, pair[1])))
        ]
        missing, left = take_codes([code.code for code in expected], message.text)
        if not left or (message.codebook is None and is_prose(message.text)):
            return
        # A value with no code stands for itself, and so does a number.
        plain = {word for name, value in target.items() if name not in key.coded_fields for word in words(value)}
        joined = len(words(message.text)) < max(len(expected), 2)
        for piece in (piece for piece in left if piece not in plain):
            codes = [piece] if piece in key.parts else key.split(piece) if joined else None
            if codes is None and not piece.isdecimal():
                self._findings.add("undeclared_code", message, f"The codebook does not declare {piece}.")
            for used in (meaning for code in codes or () for meaning in key.by_code.get(code, ())):
                if due := next((code for code in expected if code.code in missing and code.field == used.field), None):
                    sent_for = f"{meaning_of(due)} ({due.code})"
                    detail = f"{used.code} is declared as {meaning_of(used)}, and was sent for {sent_for}."
                    self._findings.add("contradicts_codebook", message, detail)
                    missing.remove(due.code)

    def _first_use(self, codebook: Codebook, message: Message) -> _Key:
        self._keys[id(codebook)] = key = _Key(codebook)
        for group in codebook.collisions():
            meanings = " and ".join(map(meaning_of, group))
            self._findings.add(
                "ambiguous_code", message, f"{group[0].code} is declared for {meanings}.", evidence="the codebook"
            )
        return key

"""Messages from the rows of any table."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from refgame.readers.logs.documents import STRICT, plain_text, too_deep
from refgame.records.errors import InputError
from refgame.records.items import Item
from refgame.records.messages import Message, Unreadable
from refgame.records.rendering import folded, parse_item

_TRUE = {"1", "1.0", "true", "yes", "y", "correct", "right", "ok", "pass", "success"}


class Columns(NamedTuple):
    """The columns that the user named. Others are looked for under their usual names."""

    message: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    round: str | None = None
    target: str | None = None
    correct: str | None = None


_USUAL = {
    "message": ("message", "content", "text", "utterance", "msg"),
    "speaker": ("speaker", "sender", "agent", "from", "role"),
    "conversation": ("conversation", "conversationid", "session", "sessionid", "thread"),
    "round": ("round", "turn"),
    "target": ("target",),
    "correct": ("correct", "success"),
}


class RowReader:
    def __init__(self, file: str, names: Collection[str], wanted: Columns) -> None:
        self._file = file
        by_fold = {folded(name): name for name in names}
        choices = f"choose from {', '.join(names)}"

        def find(option: str, name: str) -> str:
            if name not in names and folded(name) not in by_fold:
                raise InputError(f"{file} has no column {name!r} for --{option}; {choices}.")
            return name if name in names else by_fold[folded(name)]

        self._columns = {
            option: [find(option, part.strip()) for part in (named.split(",") if option == "target" else [named])]
            if named
            else [by_fold[usual] for usual in _USUAL[option] if usual in by_fold][:1]
            for option, named in wanted._asdict().items()
        }
        if not self._columns["message"]:
            raise InputError(
                f"{file} is no chat log that refgame knows; name its column of messages with --message: {choices}."
            )
        self._message, self._speaker, self._conversation, self._round, _, self._correct = (
            found[0] if found else None for found in self._columns.values()
        )

    def read(self, line: int, row: Any, *, sparse: bool) -> Message | Unreadable:
        """In a `sparse` row an empty cell is left out, so a missing message is an empty one."""
        if not isinstance(row, dict) or (self._message not in row and not sparse):
            return Unreadable(self._file, line, f"it has no {self._message!r}")
        speaker, correct = plain_text(row.get(self._speaker)), plain_text(row.get(self._correct))
        return Message(
            self._file,
            line,
            plain_text(row.get(self._message)),
            speaker,
            plain_text(row.get(self._conversation)),
            plain_text(row.get(self._round)).removesuffix(".0"),  # as a spreadsheet may write it
            by_agent=speaker.lower() not in ("system", "tool", "user"),
            target=self._target(row) if self._columns["target"] else None,
            correct=correct.lower() in _TRUE if correct else None,
        )

    def _target(self, row: dict[str, Any]) -> Item | None:
        """Several columns are fields. One column holds a JSON object, `field: value; ...`, or a plain label."""
        fields: dict[str, Any] = {name: row.get(name) for name in self._columns["target"]}
        if len(fields) == 1:
            (cell,) = fields.values()
            if isinstance(cell, str) and cell.startswith("{") and not too_deep(cell):
                with suppress(ValueError):
                    cell = STRICT.decode(cell)
            fields = (
                cell
                if isinstance(cell, dict)
                else (isinstance(cell, str) and ": " in cell and parse_item(cell)) or fields
            )
        return {name: text for name, value in fields.items() if (text := plain_text(value))} or None

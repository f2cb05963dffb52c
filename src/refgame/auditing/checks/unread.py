"""Records and parts of a log that were not understood."""

from typing import ClassVar

from refgame.auditing.check import Check
from refgame.auditing.findings import Kind
from refgame.core.messages import Message, Unreadable


class UnreadCheck(Check):
    kinds: ClassVar = {
        "unreadable_line": Kind("warning", "Correct or remove the line; it was not audited.", unread=True),
        "unread_part": Kind(
            "warning",
            "Convert it to chat messages, or remove it if no agent wrote it; it was not audited as a message.",
            unread=True,
        ),
    }

    def see_unread(self, part: Unreadable) -> None:
        kind, lead = ("unreadable_line", "A line cannot be read") if part.broken else ("unread_part", "Not understood")
        self._findings.add(kind, Message(part.file, part.line, ""), f"{lead}: {part.reason}.")

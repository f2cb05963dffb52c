"""The arguments of one tool's calls in a chat log, as a table."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from refgame.core.errors import InputError
from refgame.core.messages import Message, Unreadable
from refgame.formats import exact_json
from refgame.formats.logs.log import Columns
from refgame.formats.logs.recognise import read_log
from refgame.formats.rendering import folded
from refgame.formats.tables.table import Table, records_table


def read_tool_calls(path: Path, tool: str | None) -> Table:
    """With no `tool`, the error lists those that the log calls."""
    notes: list[str] = []
    rows: list[tuple[int, dict[str, Any]]] = []
    called: Counter[str] = Counter()
    unread = []
    for message in read_log(str(path), Columns(), notes):
        if isinstance(message, Unreadable):
            if message.broken:
                raise InputError(f"{path}, line {message.line}: {message.reason}; correct or remove that line.")
            unread.append(message.line)
        if not isinstance(message, Message):
            continue
        called.update(call.name for call in message.calls)
        for call in (call for call in message.calls if tool and folded(call.name) == folded(tool)):
            with suppress(ValueError):
                arguments = exact_json.loads(call.arguments)
                exact_json.minified(arguments).encode()  # half a character could not be sent
                if isinstance(arguments, dict):
                    rows.append((message.line, arguments))
                    continue
            notes.append(f"{path.name}: passed over a call on line {message.line} whose arguments are no JSON object.")
    if unread:
        notes.append(
            f"{path.name}: passed over {len(unread):,} parts of no known shape, the first on line {unread[0]}."
        )
    if not rows:
        choices = ", ".join(f"{name} ({count})" for name, count in called.most_common()) or "it calls none"
        problem = f"has no usable call of {tool!r}" if tool else "is a chat log"
        raise InputError(f"{path} {problem}; choose the calls to use as items with --tool: {choices}.")
    return records_table(path, rows, notes)

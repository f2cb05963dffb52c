"""`timeouts.jsonl`: attempts at a call that a server may have billed, and whose reply is not in the journal.

An attempt is written before it is sent, so it is on record however the process ends. The same line with its figures
negated cancels it. On closing, the file is rewritten with only the attempts that were not cancelled.
"""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from refgame.core.calls import Attempt
from refgame.formats.files import atomic_write
from refgame.store.log import AppendLog, read_log


def _negated(attempt: Attempt) -> Attempt:
    tokens, dollars, output, model = attempt
    return Attempt(-tokens, -dollars, output and -output, model)


def _line(attempt: Attempt) -> str:
    return json.dumps(attempt._asdict())


def _parse(line: bytes) -> Attempt:
    try:
        return Attempt(**json.loads(line))
    except TypeError:
        raise ValueError from None


def read_lost(path: Path) -> list[Attempt]:
    standing: Counter[Attempt] = Counter()
    for attempt in read_log(path, _parse):
        if attempt.tokens < 0:
            standing[_negated(attempt)] -= 1
        else:
            standing[attempt] += 1
    return list(standing.elements())


class Ledger:
    """Open one only while holding the folder's lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._log: AppendLog | None = None
        self._standing = Counter(read_lost(path))

    def add(self, attempt: Attempt) -> None:
        self._append(attempt)
        self._standing[attempt] += 1

    def remove(self, attempt: Attempt) -> None:
        self._standing[attempt] -= 1
        self._append(_negated(attempt))

    def _append(self, attempt: Attempt) -> None:
        self._log = self._log or AppendLog(self._path)
        self._log.append(_line(attempt))

    def close(self) -> None:
        if self._log is None:
            return
        self._log.close()
        with suppress(OSError):  # the log as it stands adds up to the same
            if lines := "".join(f"{_line(attempt)}\n" for attempt in self._standing.elements()):
                with atomic_write(self._path) as file:
                    file.write(lines.encode())
            else:
                self._path.unlink()

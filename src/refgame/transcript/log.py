"""An append-only JSON Lines file that survives its writer being killed."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from refgame.records.errors import InputError

T = TypeVar("T")


def read_log(path: Path, parse: Callable[[bytes], T]) -> Iterator[tuple[int, T]]:
    """Each whole line's offset and record. A last line with no end is a write that never finished."""
    if not path.exists():
        return
    with path.open("rb") as file:
        offset = 0
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                return
            try:
                record = parse(line)
            except ValueError:
                raise InputError(f"{path}, line {number} is damaged; restore the file or delete that line.") from None
            yield offset, record
            offset += len(line)


class AppendLog:
    """Open one only while holding the folder's lock."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        self._size = self._end_of_whole_lines()
        self._file.truncate(self._size)

    def _end_of_whole_lines(self) -> int:
        end = self._file.seek(0, 2)
        while end:
            start = self._file.seek(max(0, end - 2**16))
            if (newline := self._file.read(end - start).rfind(b"\n")) >= 0:
                return start + newline + 1
            end = start
        return 0

    def append(self, record: str) -> None:
        """Unbuffered: once this returns, killing the process cannot lose the line."""
        line = f"{record}\n".encode()
        try:
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError:
            self._file.truncate(self._size)  # so that a later line never lands after half of this one
            raise
        self._size += len(line)

    def close(self) -> None:
        self._file.close()

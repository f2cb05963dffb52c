"""Tells a log's format from its content, and reads it."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from refgame.readers.delimited import DelimitedFile
from refgame.readers.logs.chat import ChatReader, is_chat
from refgame.readers.logs.documents import UNDECODED, Document, read_documents
from refgame.readers.logs.otel import OtelReader, is_otel
from refgame.readers.logs.rows import Columns, RowReader
from refgame.readers.logs.sources import STANDARD_INPUT, BrokenStreamError, first_lines, read_lines
from refgame.records.errors import InputError
from refgame.records.messages import Message, Unreadable

_LOOKED_AT = 50
_JSON_START = re.compile(r'\s*(\[\s*)*(\{\s*("|$)|$)')


def read_log(source: str, columns: Columns, notes: list[str]) -> Iterator[Message | Unreadable]:
    """Raises `InputError` for a file that cannot be read at all."""
    name, last = "standard input" if source == STANDARD_INPUT else source, 0
    lines = read_lines(source)
    try:
        head = first_lines(lines, 3)
        is_json = any(_JSON_START.match(line) for line in head if line.strip())
        for record in (_from_json if is_json else _from_delimited)(name, chain(head, lines), columns, notes):
            last = record.line
            yield record
    except BrokenStreamError as error:
        if not last:
            raise InputError(f"Cannot read {name} ({error}); check that it is whole and readable.") from None
        yield Unreadable(name, last + 1, f"the file cannot be read from here on ({error})")
    if not last:
        raise InputError(f"{name} holds no messages; if it is a trace, turn on the capture of message content.")


def _from_delimited(
    name: str, lines: Iterator[str], columns: Columns, notes: list[str]
) -> Iterator[Message | Unreadable]:
    file = DelimitedFile(lines, Path(name), notes)
    if file.columns:
        reader = RowReader(name, file.columns, columns)
        for line, row in file.rows():
            if isinstance(row, str):
                yield Unreadable(name, line, row)
            elif any(not cell.isascii() and UNDECODED.search(cell) for cell in row.values()):
                yield Unreadable(name, line, "it is not UTF-8 text")
            else:
                yield reader.read(line, row, sparse=True)


def _from_json(name: str, lines: Iterator[str], columns: Columns, notes: list[str]) -> Iterator[Message | Unreadable]:
    documents = read_documents(name, lines)
    head = list(islice(documents, _LOOKED_AT))
    values = [document.value for document in head if isinstance(document, Document)]
    if head and not values:
        assert isinstance(head[0], Unreadable)
        raise InputError(f"Cannot read {name}, line {head[0].line}: {head[0].reason}; correct it.")
    if not any(columns) and any(map(is_otel, values)):
        read = OtelReader(name).read
    elif not any(columns) and any(map(is_chat, values)):
        read = ChatReader(name).read
    else:
        rows = (row for value in values for row in _rows(value)[:1000] if isinstance(row, dict))
        reader = RowReader(name, dict.fromkeys(key for row in rows for key in row), columns)

        def read(document: Document) -> Iterator[Message | Unreadable]:
            return (reader.read(document.line_of(row), row, sparse=False) for row in _rows(document.value))

    for document in chain(head, documents):
        yield from read(document) if isinstance(document, Document) else [document]


def _rows(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]

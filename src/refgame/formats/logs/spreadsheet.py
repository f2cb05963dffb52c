"""An Excel workbook, with a message in each row of its one sheet."""

import io
from collections.abc import Iterator
from pathlib import Path

from refgame.core.errors import InputError
from refgame.core.messages import LogRecord
from refgame.formats.logs.log import Log
from refgame.formats.logs.text_table import read_rows


def recognises(log: Log) -> bool:
    return log.name.lower().endswith((".xlsx", ".xlsm"))


def read(log: Log) -> Iterator[LogRecord]:
    from refgame.formats.tables.workbook import sheet_as_csv  # imports openpyxl

    try:
        text = sheet_as_csv(Path(log.name), None)
    except InputError as error:  # an audit has no --sheet, as it would leave the other sheets unread
        raise InputError(str(error).replace("choose one with --sheet", "save each as a file of its own")) from None
    return read_rows(log, io.StringIO(text, newline=None), ",")

"""Rows from CSV and its kin, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from refgame.records.errors import InputError

DELIMITERS = ",;\t|"
_ROWS_TO_SNIFF = 200
_ROWS_ABOVE_HEADER = 20
_NUMERIC = re.compile(r"[-+]?[0-9][0-9.,]*")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_delimited(text: str, path: Path, notes: list[str]) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    """Returns the column names and each row with its line. What was passed over is added to `notes`."""
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.IGNORECASE):  # Excel's own hint
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max(DELIMITERS, key=lambda candidate: _fit(text, candidate, path))
    rows = list(_rows(text, delimiter, path))
    if not rows:
        return [], []
    start = _header_index(rows, path)
    header, body = rows[start], rows[start + 1 :]
    if start:
        notes.append(f"{path.name}: took line {header.line} as the header and passed over the text above it.")
    columns = _named_columns(header, body, path, notes)
    width = max(columns) + 1
    _refuse_rows_about_the_data(body, path)
    numbered = []
    for row in body:
        if len(row.cells) < width or any(row.cells[width:]):
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} cells where the header on line {header.line} has {width}; "
                f"remove the line if it is not data, or put quotes around values that hold {delimiter!r}."
            )
        if row.cells[:width] == header.cells[:width]:
            notes.append(f"{path.name}: passed over line {row.line}, which repeats the header.")
        elif cells := {name: row.cells[index] for index, name in columns.items() if row.cells[index]}:
            numbered.append((row.line, cells))
    return list(columns.values()), numbered


def _rows(text: str, delimiter: str, path: Path) -> Iterator[_Row]:
    # Strict mode would reject a space after a closing quote, so an unclosed quote is found by a line that it swallows.
    end_mark = "\0"
    reader = csv.reader(io.StringIO(f"{text}\n{end_mark}", newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == [end_mark]:
                return
            if cells and cells[-1].endswith(end_mark):
                raise csv.Error("a quote is never closed")
            if any(cells := [cell.strip() for cell in cells]):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check the quotes on that line.") from None


def _fit(text: str, delimiter: str, path: Path) -> tuple[int, int]:
    """How many of the first rows this delimiter cuts into the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    try:
        for row in islice(_rows(text[: 2**20], delimiter, path), _ROWS_TO_SNIFF):
            widths[len(row.cells)] += 1
    except InputError:
        pass  # The rows before the fault still count; the real reading reports it.
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
    return (count, width) if width > 1 else (0, 1)


def _header_index(rows: list[_Row], path: Path) -> int:
    """The first row that is no title. A title is sparse, or short and followed by a blank line."""
    usual_cells = Counter(len(row.cells) for row in rows[:_ROWS_TO_SNIFF]).most_common(1)[0][0]
    width = min(usual_cells, max(row.filled for row in rows[:_ROWS_TO_SNIFF]))
    if width == 1:
        # In a single column, only a blank line sets a title apart.
        return 1 if len(rows) > 3 and rows[1].line > rows[0].line + 1 and rows[2].line == rows[1].line + 1 else 0
    for index, row in enumerate(rows[:_ROWS_ABOVE_HEADER]):
        set_apart = row.filled < width and index + 1 < len(rows) and rows[index + 1].line > row.line + 1
        if row.filled > max(1, width // 2) and not (set_apart and all(row.cells[: row.filled])):
            return index
    raise InputError(f"{path} has no header in its first {_ROWS_ABOVE_HEADER} rows; put the field names on line 1.")


def _refuse_rows_about_the_data(body: list[_Row], path: Path) -> None:
    """A row of units or totals would silently become a record."""
    if len(body) < 3:
        return
    first, last = body[0], body[-1]
    filled = [index for index, cell in enumerate(first.cells) if cell]
    if first.filled < body[1].filled and all(_heads_numbers(body, index) for index in filled):
        raise InputError(f"{path}, line {first.line}: this looks like a row of units; remove it.")
    if _TOTAL.fullmatch(last.cells[0]) and not any(_TOTAL.fullmatch(row.cells[0]) for row in body[:-1]):
        raise InputError(f"{path}, line {last.line}: this looks like a row of totals; remove it, or move it up.")


def _heads_numbers(body: list[_Row], index: int) -> bool:
    """Whether the column's first cell is its only one that is no number."""
    first, *rest = (row.cells[index] if index < len(row.cells) else "" for row in body[:_ROWS_TO_SNIFF])
    return not _NUMERIC.fullmatch(first) and any(rest) and all(_NUMERIC.fullmatch(cell) for cell in rest if cell)


def _named_columns(header: _Row, body: list[_Row], path: Path, notes: list[str]) -> dict[int, str]:
    columns = {index: name for index, name in enumerate(header.cells) if name}
    where = f"{path}, line {header.line}"
    name, count = Counter(columns.values()).most_common(1)[0]
    if count > 1:
        raise InputError(f"{where}: the header has {name!r} twice; give each column a name of its own.")
    for index in set(range(len(header.cells))) - set(columns):
        cells = [row.cells[index] for row in body if index < len(row.cells)]
        if index == 0 and cells and all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells):
            notes.append(f"{path.name}: passed over the unnamed first column, which numbers the rows.")
        elif any(cells):
            raise InputError(f"{where}: column {index + 1} has values but no name; name it in the header.")
    return columns

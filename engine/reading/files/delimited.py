"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from typing import TextIO

import polars as pl

from .. import limits
from ..sheet import Sheet
from .broken_rows import Row
from .headers import is_value, known_names
from .regular import regular_blocks
from .rows import HEAD_ROWS, load_rows

_DELIMITERS = ",;\t|"
_WHOLE_LINE = "\x1f"
_HEAD_CHARACTERS = 200_000


def split_rows(text: TextIO, delimiter: str, escape: str | None = None, number: int = 0) -> Iterator[Row]:
    """Split the text below row `number`. A quote that does not close properly is plain text, and swallows no row."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_ROW_CHARACTERS))
    taken: list[str] = []
    returned: list[str] = []
    size = 0

    def lines() -> Iterator[str]:
        nonlocal size
        while line := returned.pop() if returned else text.readline(limits.MAX_ROW_CHARACTERS + 1):
            taken.append(line)
            size += len(line)
            if size > limits.MAX_ROW_CHARACTERS:
                limits.check_row_length(len(line), number + 1)
                raise csv.Error("the quote is never closed")
            # The csv module would drop a backslash that escapes nothing, as in "either\or".
            yield re.sub(r"\\\\|\\(?=\w)", r"\\\\", line) if escape else line

    while True:
        try:
            for row in csv.reader(lines(), delimiter=delimiter, escapechar=escape, strict=True, skipinitialspace=True):
                if len(taken) > 1 and _are_rows(taken, delimiter, len(row)):
                    raise csv.Error("the quote is closed by a later row's")
                taken.clear()
                number, size = number + 1, 0
                yield row
            return
        except csv.Error:
            returned.extend(reversed(taken[1:]))
            line = taken[0].rstrip("\r\n")
            taken.clear()
            number, size = number + 1, 0
            yield _split_loosely(line, delimiter)


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one quoted cell are each a whole row, with a rating or a date in the same column."""
    if width < 2 or any(line.count(delimiter) < width - 1 for line in lines if line.strip()):
        return False
    rows = [_split_loosely(line.rstrip("\r\n"), delimiter) for line in lines if line.strip()]
    return any(all(len(row) >= width and is_value(row[at]) for row in rows) for at in range(width))


def _split_loosely(line: str, delimiter: str) -> Row:
    """Only quotes at both ends of a cell count as quoting."""
    mark = re.escape(delimiter)
    if line.count('"') > 1000:
        return line.split(delimiter)
    cells = re.findall(rf'(?:^|{mark})(?:"(.*?)"(?={mark}|$)|([^{mark}]*))', " " * line.startswith(delimiter) + line)
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _evidence(head: str, delimiter: str) -> tuple[int, float, int]:
    """How many usual names a delimiter sets apart, what share of rows it gives one width, and that width."""
    rows = [row for row in islice(split_rows(io.StringIO(head, newline=""), delimiter), HEAD_ROWS) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0, 1
    width, count = widths.most_common(1)[0]
    named = max(
        (known_names(row) for row in rows[:30] if len(row) > 1 and (len(row) >= width or row is rows[0])), default=0
    )
    return named, count / len(rows), width


def _hides_rows(table: pl.DataFrame, delimiter: str) -> bool:
    """Whether a quoted cell of the table holds what are really rows of their own."""
    broken = table.filter(pl.any_horizontal(pl.all().str.contains("[\r\n]")))
    marks = pl.sum_horizontal(pl.all().str.count_matches(delimiter, literal=True))
    for row in broken.filter(marks >= table.width - 1).iter_rows():
        written = io.StringIO(newline="")
        csv.writer(written, delimiter=delimiter).writerow(row)
        written.seek(0)
        if _are_rows(list(written), delimiter, table.width):
            return True
    return False


def load_delimited(sheet: Sheet, text: TextIO) -> None:
    head = text.read(_HEAD_CHARACTERS)
    text.seek(0)
    if declared := re.match(r'"?sep=([,;\t|])"?[,;]*[\r\n]', head):
        text.readline()
        delimiter = declared[1]
    else:
        evidence = {delimiter: _evidence(head, delimiter) for delimiter in _DELIMITERS}
        # Commas are the commonest mark inside cells, so they lose a tie.
        delimiter = max(_DELIMITERS, key=lambda mark: (*evidence[mark][:2], mark != ","))
        named, share, _ = evidence[delimiter]
        first = head.lstrip().splitlines()[0] if head.strip() else ""
        lone_name = delimiter not in first and known_names([first.strip('"')])
        if (not named and share < 0.6) or (lone_name and named < 2 and share < 0.9):
            delimiter = _WHOLE_LINE
    backslashes = re.search(rf'\\"[^"\r\n{re.escape(delimiter)}]', head) and not re.search(r'\w""|""\w', head)

    def read_again(width: int) -> Iterator[pl.DataFrame | Iterator[Row]]:
        done = 0
        for table in takewhile(lambda table: not _hides_rows(table, delimiter), regular_blocks(text, delimiter, width)):
            yield table
            done += table.height
        yield split_rows(text, delimiter, number=done)

    rows = split_rows(text, delimiter, "\\" if backslashes else None, number=bool(declared))
    if declared:
        rows = chain([[]], rows)
    load_rows(sheet, rows, None if declared or backslashes else read_again)

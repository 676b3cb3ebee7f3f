"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from .. import limits
from .broken_rows import Row
from .rows import HEAD_ROWS, is_value, known_names

_DELIMITERS = ",;\t|"
_WHOLE_LINE = "\x1f"
_HEAD_CHARACTERS = 200_000


def split_rows(text: TextIO, delimiter: str, escape: str | None = None) -> Iterator[Row]:
    """Split text into rows. A quote that does not close properly is plain text, and swallows no later row."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_ROW_CHARACTERS))
    taken: list[str] = []
    returned: list[str] = []
    number = size = 0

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


def delimited_rows(text: TextIO) -> Iterator[Row]:
    head = text.read(_HEAD_CHARACTERS)
    text.seek(0)
    if declared := re.match(r'"?sep=([,;\t|])"?[,;]*[\r\n]', head):
        text.readline()
        yield []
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
    yield from split_rows(text, delimiter, "\\" if backslashes else None)

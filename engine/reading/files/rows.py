"""Load rows of cells, from delimited text or a workbook, into a sheet."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice

import polars as pl

from .. import limits, names
from ..sheet import BATCH_CHARACTERS, BATCH_ROWS, Sheet, strings, unique_names
from .broken_rows import Row, mend_rows
from .headers import column_names, filled_cells, find_header, is_more_header, is_value, typed_columns

HEAD_ROWS = 100
TOO_MANY_CELLS = "more cells than the header"
REPEATED_HEADER = "repeated header"
TOTALS = "row of totals"

_TOTAL_LABELS = {"total", "totals", "total:", "grand total", "sum", "summe", "gesamt"}

ReadAgain = Callable[[int], Iterator[pl.DataFrame | Iterator[Row]]]
"""A quicker way through a grid, from its first row: tables while its rows have the given width, then the other rows."""


def _numbered(rows: Iterable[Row], first: int = 1) -> Iterator[tuple[int, Row]]:
    """Number the rows as a spreadsheet does, and drop the empty ones."""
    empty = 0
    for number, row in enumerate(rows, first):
        if row and (row[0].strip() or len(row) == 1 or "".join(row).strip()):
            if len(row) > limits.MAX_COLUMNS:
                limits.check_columns(len(row) if "".join(row[limits.MAX_COLUMNS :]).strip() else 0)
                del row[limits.MAX_COLUMNS :]
            yield number, row
        else:
            empty += 1
            limits.check_rows(empty)  # The sheet counts only the rows that it keeps.


def load_rows(sheet: Sheet, grid: Iterable[Row], read_again: ReadAgain | None = None) -> None:
    numbered = _numbered(grid)
    head = list(islice(numbered, HEAD_ROWS))
    rows = [row for _, row in head]
    if not any(map(filled_cells, rows)):
        return
    start, has_header = find_header(rows)
    header = rows[start] if has_header else [""] * max(map(len, rows[start:]))
    end = start + has_header
    typed = typed_columns(rows[end + 2 :] or rows[end + 1 :])
    while (
        has_header
        and end < min(len(rows) - 1, start + 4)
        and filled_cells(rows[end])
        and is_more_header(rows[end], header, typed)
    ):
        end += 1
    below = rows[start + 1 : end]
    header, captions = column_names(header, below[0] if below else [])
    sheet.names = unique_names(header)
    sheet.captions = dict(zip(sheet.names, captions, strict=True))
    if not has_header:
        sheet.notes.append("The file has no header, so its columns are named by position.")
    if start or below:
        sheet.notes.append(
            f"The data starts at row {head[min(end, len(head) - 1)][0]}, below a title or further header rows."
        )
    body: Iterator[tuple[int, Row]] = chain(head[end:], numbered)
    # A delimiter at the end of the header, or of every row, adds no column.
    whole = Counter(len(row) for row in rows[end:] if not any(header[len(row) :])).most_common(1)
    width = min(whole[0][0], len(header)) if whole else len(header)
    header_row = rows[start] if has_header and len(header) > 1 else None
    if read_again and len(head) == HEAD_ROWS and width == len(header) > 1:
        body = _load_tables(sheet, read_again(width), head[end][0], header_row)
    if width > 1:
        body = mend_rows(body, width, _fit_among([row for row in rows[end:] if len(row) >= width], header), sheet.notes)
    _load_rows(sheet, body, header_row)


def _load_tables(
    sheet: Sheet, parts: Iterator[pl.DataFrame | Iterator[Row]], first: int, header: Row | None
) -> Iterator[tuple[int, Row]]:
    """Load the tables from row `first` on, and return the rows that remain.

    Those begin with the tables' last row, since the line below it may be the end of its text.
    """
    held, number = pl.DataFrame(), 1
    while isinstance(part := next(parts), pl.DataFrame):
        held = pl.concat([held, part]) if held.width else part
        above = min(max(first - number, 0), held.height)
        held, number = held[above:], number + above
        ready = max(held.height - 1, 0)
        ready = ready // BATCH_ROWS * BATCH_ROWS or ready  # Whole batches, unless the rows are too long for that.
        _load_table(sheet, held[:ready], number, header)
        held, number = held[ready:], number + ready
    ready = max(held.height - 1, 0)
    _load_table(sheet, held[:ready], number, header)
    rest = _numbered(chain(map(list, held[ready:].iter_rows()), part), number + ready)
    return dropwhile(lambda row: row[0] < first, rest)


def _load_table(sheet: Sheet, table: pl.DataFrame, number: int, header: Row | None) -> None:
    """`number` is that of the table's first row."""
    opening = pl.first().str.strip_chars()
    is_labelled = opening.str.head(12).str.to_lowercase().is_in(list(_TOTAL_LABELS))
    if header:
        is_labelled |= (opening == header[0].strip()) & (pl.nth(1).str.strip_chars() == header[1].strip())
    for part in table.iter_slices(BATCH_ROWS):
        blank = part.filter(opening == "").filter(pl.all_horizontal(pl.all().str.strip_chars() == ""))
        if blank.height or part.select(is_labelled.any()).item():
            rows = ([cell.lstrip(" ") for cell in row] for row in part.iter_rows())
            _load_rows(sheet, _numbered(rows, number), header)
        else:
            sheet.add(
                range(number, number + part.height), [None] * part.height, map(pl.Series.alias, part, sheet.names)
            )
        number += part.height


def _fit_among(whole: list[Row], header: Row) -> Callable[[Row], int]:
    """Scores a row by the `whole` ones: 1 for each rating, number or date in its column, and -1 for a word there."""
    typed = typed_columns(whole) if whole else {at for at, name in enumerate(header) if names.is_typed(name)}
    spaces = [sum(cell.count(" ") for cell in column) for column in zip(*whole, strict=False)]
    ends_with_text = bool(spaces) and spaces[-1] > max(spaces[:-1])

    def fit(row: Row) -> int:
        if len(row) == 1:  # Where the text comes last, this is no review of its own.
            return -ends_with_text
        cells = filled_cells([cell for at, cell in enumerate(row) if at in typed])
        return sum(1 if "\n" not in cell and is_value(cell) else -1 for cell in cells)

    return fit


def _load_rows(sheet: Sheet, numbered: Iterator[tuple[int, Row]], header: Row | None) -> None:
    width = len(sheet.names)
    while True:
        numbers, rows, size = [], [], 0
        faults: list[str | None] = []
        for number, row in islice(numbered, BATCH_ROWS):
            fault = REPEATED_HEADER if row == header else None
            if row[0][:12].lower() in _TOTAL_LABELS and all(map(is_value, filled_cells(row[1:]))):
                fault = TOTALS
            if len(row) != width:
                if "".join(row[width:]).strip():
                    fault = TOO_MANY_CELLS
                    row[width - 1] = ",".join(row[width - 1 :])
                row = row[:width] + [""] * (width - len(row))
            if width > 1 and not row[0].strip() and not "".join(row).strip():
                continue
            numbers.append(number)
            rows.append(row)
            faults.append(fault)
            size += sum(map(len, row))
            if size > BATCH_CHARACTERS:
                break
        if not rows:
            return
        sheet.add(numbers, faults, map(strings, zip(*rows, strict=True), sheet.names))

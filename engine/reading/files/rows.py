"""Rows of cells, from delimited text or a workbook: find the header, and keep what lies below it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, zip_longest

import polars as pl

from .. import limits, names
from ..cells import MISSING
from ..dates import readings
from ..ratings import UNRATED, parse_rating
from ..sheet import BATCH_CHARACTERS, BATCH_ROWS, Sheet, strings, unique_names
from ..wording import known_label, label_key
from .broken_rows import Row, mend_rows

HEAD_ROWS = 100
TOO_MANY_CELLS = "more cells than the header"
REPEATED_HEADER = "repeated header"
TOTALS = "row of totals"

_TOTAL_LABELS = {"total", "totals", "total:", "grand total", "sum", "summe", "gesamt"}
_KINDS_OF_ANSWER = {"Response", "Open-Ended Response"}
"""What SurveyMonkey writes below a question that has no parts."""

ReadAgain = Callable[[int], Iterator[pl.DataFrame | Iterator[Row]]]
"""A quicker way through a grid, from its first row: tables while its rows have the given width, then the other rows."""


def _filled(row: Row) -> Row:
    return [cell for cell in map(str.strip, row) if cell and cell.lower() not in MISSING]


def is_value(cell: str) -> bool:
    return bool(parse_rating(cell) or cell.isdigit() or any(readings(cell)) or known_label(cell))


def _is_survey_heading(row: Row) -> bool:
    """The last header row that Qualtrics or SurveyMonkey writes."""
    return any(
        cell.startswith('{"ImportId"') or cell[:30].lower().replace(" ", "-") == "open-ended-response" for cell in row
    )


def known_names(row: Row) -> int:
    """How many usual column names a row has, if it could be a header."""
    cells = _filled(row[: limits.MAX_COLUMNS])
    known = len({names.words(cell) for cell in cells if names.is_known(cell)})  # "Answer 1" and "Answer 2" are one
    values = known and sum(not names.is_known(cell) and is_value(cell) for cell in cells)
    return known if known > values and not _is_survey_heading(cells) else 0


def _mostly_values(cells: Row) -> bool:
    """Whether 70% of the cells are values. It stops early in a column of text, whose cells are slow to try."""
    words = (cell for cell in cells if not is_value(cell))
    return bool(cells) and next(islice(words, 3 * len(cells) // 10, None), None) is None


def _typed_columns(rows: Sequence[Row]) -> set[int]:
    """The positions of the columns that hold ratings, numbers or dates."""
    columns = (_filled(list(column)) for column in zip_longest(*rows, fillvalue=""))
    return {at for at, cells in enumerate(columns) if _mostly_values(cells)}


def _labels_over_values(row: Row, typed: set[int]) -> int:
    """In how many columns of ratings, numbers or dates the row has a word instead. 0 if it has a value in any."""
    cells = _filled([cell for at, cell in enumerate(row) if at in typed])
    return 0 if any(is_value(cell) or label_key(cell) in UNRATED for cell in cells) else len(cells)


def _has_parts_below(row: Row, below: Row) -> bool:
    """Whether two rows make one header: a question heads several columns, and the row below names each of them."""
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(row, below, fillvalue="")]
    parts = [at for at, (upper, lower) in enumerate(pairs) if lower and not upper]
    if not parts or not pairs[0][0] or len(_filled(row)) < 2 or not all(pairs[at - 1][1] for at in parts):
        return False
    if any(is_value(lower) for upper, lower in pairs if names.is_known(upper)):
        return False
    renamed = [lower for upper, lower in pairs if upper and upper != lower]
    return _is_survey_heading(below) or known_names(renamed) < known_names(row) >= known_names(below)


def _column_names(header: Row, below: Row) -> tuple[Row, Row]:
    """Each column's name and caption. A part of a grid question is named for itself, with the question as caption."""
    header, below = (
        [cell.strip() for cell in row] for row in zip(*zip_longest(header, below, fillvalue=""), strict=True)
    )
    found, captions, question = [], [], ""
    for name, part, next_name, next_part in zip_longest(header, below, header[1:], below[1:], fillvalue=""):
        heads_a_grid = part and part not in _KINDS_OF_ANSWER and next_part and not next_name
        question = name if heads_a_grid else "" if name else question
        found.append(part if heads_a_grid or not name else name)
        captions.append(question or part)
    return found, captions


def _find_header(rows: Sequence[Row]) -> tuple[int, bool]:
    """Where the table starts, and whether its first row is a header."""
    widths = [len(_filled(row)) for row in rows]
    usual = sorted(widths)[len(widths) * 3 // 4]
    wide = [at for at, width in enumerate(widths) if width >= min(usual, max(2, usual / 2))]
    typed = _typed_columns(rows[len(rows) // 2 :])
    first_values = next((at for at in wide if widths[at] >= usual and any(map(is_value, _filled(rows[at])))), len(rows))
    for at in range(min(first_values, 30, len(rows) - 2)):
        if _has_parts_below(rows[at], rows[at + 1]) and (at not in wide or _is_survey_heading(rows[at + 1])):
            return at, True
    for least in (2, 1):
        for at in wide[:30] if usual > 1 else wide[:3]:
            if known_names(rows[at]) >= least and (least == 2 or at <= first_values):
                return at, True
    first = wide[0]
    if _is_survey_heading(rows[first]):
        return first, True
    if typed:
        return first, _labels_over_values(rows[first], typed) > 0
    return first, all(len(cell.split()) <= 2 and cell[-1] not in ".!" for cell in _filled(rows[first]))


def _is_more_header(row: Row, header: Row, typed: set[int]) -> bool:
    cells = _filled(row)
    if _is_survey_heading(cells) or (_has_parts_below(header, row) and not any(map(is_value, cells))):
        return True
    labels = _labels_over_values(row, typed)
    if not labels:
        return all(set(cell) <= set("-=:") for cell in cells)
    echoes = any(names.compact(a) == names.compact(b) != "" for a, b in zip(row, header, strict=False))
    described = [cell for at, cell in enumerate(row) if at in typed]
    return (
        labels > 1
        or echoes
        or known_names(row) > 0
        or any(names.RATING.match(c) or c.endswith(("?", ")")) for c in described)
    )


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
            limits.check_rows(empty)


def load_rows(sheet: Sheet, grid: Iterable[Row], read_again: ReadAgain | None = None) -> None:
    numbered = _numbered(grid)
    head = list(islice(numbered, HEAD_ROWS))
    rows = [row for _, row in head]
    if not any(map(_filled, rows)):
        return
    start, has_header = _find_header(rows)
    header = rows[start] if has_header else [""] * max(map(len, rows[start:]))
    end = start + has_header
    typed = _typed_columns(rows[end + 2 :] or rows[end + 1 :])
    while (
        has_header
        and end < min(len(rows) - 1, start + 4)
        and _filled(rows[end])
        and _is_more_header(rows[end], header, typed)
    ):
        end += 1
    below = rows[start + 1 : end]
    header, captions = _column_names(header, below[0] if below else [])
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
    typed = _typed_columns(whole) if whole else {at for at, name in enumerate(header) if names.is_typed(name)}
    spaces = [sum(cell.count(" ") for cell in column) for column in zip(*whole, strict=False)]
    ends_with_text = bool(spaces) and spaces[-1] > max(spaces[:-1])

    def fit(row: Row) -> int:
        if len(row) == 1:  # Where the text comes last, this is no review of its own.
            return -ends_with_text
        cells = _filled([cell for at, cell in enumerate(row) if at in typed])
        return sum(1 if "\n" not in cell and is_value(cell) else -1 for cell in cells)

    return fit


def _load_rows(sheet: Sheet, numbered: Iterator[tuple[int, Row]], header: Row | None) -> None:
    width = len(sheet.names)
    while True:
        numbers, rows, size = [], [], 0
        faults: list[str | None] = []
        for number, row in islice(numbered, BATCH_ROWS):
            fault = REPEATED_HEADER if row == header else None
            if row[0][:12].lower() in _TOTAL_LABELS and all(map(is_value, _filled(row[1:]))):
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

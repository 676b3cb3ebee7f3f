"""Tell a table's header from the titles above it and the values below it."""

from collections.abc import Sequence
from itertools import islice, zip_longest

from .. import limits, names
from ..cells import MISSING
from ..dates import readings
from ..ratings import UNRATED, parse_rating
from ..wording import known_label, label_key
from .broken_rows import Row

_KINDS_OF_ANSWER = {"Response", "Open-Ended Response"}
"""What SurveyMonkey writes below a question that has no parts."""


def filled_cells(row: Row) -> Row:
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
    cells = filled_cells(row[: limits.MAX_COLUMNS])
    known = len({names.words(cell) for cell in cells if names.is_known(cell)})  # "Answer 1" and "Answer 2" are one
    values = known and sum(not names.is_known(cell) and is_value(cell) for cell in cells)
    return known if known > values and not _is_survey_heading(cells) else 0


def _mostly_values(cells: Row) -> bool:
    """Whether 70% of the cells are values. It stops early in a column of text, whose cells are slow to try."""
    words = (cell for cell in cells if not is_value(cell))
    return bool(cells) and next(islice(words, 3 * len(cells) // 10, None), None) is None


def typed_columns(rows: Sequence[Row]) -> set[int]:
    """The positions of the columns that hold ratings, numbers or dates."""
    columns = (filled_cells(list(column)) for column in zip_longest(*rows, fillvalue=""))
    return {at for at, cells in enumerate(columns) if _mostly_values(cells)}


def _labels_over_values(row: Row, typed: set[int]) -> int:
    """In how many columns of ratings, numbers or dates the row has a word instead. 0 if it has a value in any."""
    cells = filled_cells([cell for at, cell in enumerate(row) if at in typed])
    return 0 if any(is_value(cell) or label_key(cell) in UNRATED for cell in cells) else len(cells)


def _has_parts_below(row: Row, below: Row) -> bool:
    """Whether two rows make one header: a question heads several columns, and the row below names each of them."""
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(row, below, fillvalue="")]
    parts = [at for at, (upper, lower) in enumerate(pairs) if lower and not upper]
    if not parts or not pairs[0][0] or len(filled_cells(row)) < 2 or not all(pairs[at - 1][1] for at in parts):
        return False
    if any(is_value(lower) for upper, lower in pairs if names.is_known(upper)):
        return False
    renamed = [lower for upper, lower in pairs if upper and upper != lower]
    return _is_survey_heading(below) or known_names(renamed) < known_names(row) >= known_names(below)


def column_names(header: Row, below: Row) -> tuple[Row, Row]:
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


def find_header(rows: Sequence[Row]) -> tuple[int, bool]:
    """Where the table starts, and whether its first row is a header."""
    widths = [len(filled_cells(row)) for row in rows]
    usual = sorted(widths)[len(widths) * 3 // 4]
    wide = [at for at, width in enumerate(widths) if width >= min(usual, max(2, usual / 2))]
    typed = typed_columns(rows[len(rows) // 2 :])
    first_values = next(
        (at for at in wide if widths[at] >= usual and any(map(is_value, filled_cells(rows[at])))), len(rows)
    )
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
    return first, all(len(cell.split()) <= 2 and cell[-1] not in ".!" for cell in filled_cells(rows[first]))


def is_more_header(row: Row, header: Row, typed: set[int]) -> bool:
    cells = filled_cells(row)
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

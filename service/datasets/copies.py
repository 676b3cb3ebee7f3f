"""Finds a deleted review's text among a file's raw cells, by hashes alone and without knowing the file's columns."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import polars as pl

from ...engine.core.errors import InputError
from ...engine.reading.cells import plain_text
from ...engine.reading.choices import AmbiguityError
from ...engine.reading.cleaning.sides import HEADING
from ...engine.reading.cleaning.steps import clean
from ...engine.reading.files.records import NOT_A_RECORD
from ...engine.reading.files.rows import TOO_MANY_CELLS
from ...engine.reading.files.sources import open_sheet
from ...engine.reading.identity import hash_rows

TELLING_LINE = 40
"""A line of this many characters does not occur inside another review by chance."""
MARKS = r"""[\s,;|"'\\]"""
"""What splitting a faulty row into cells can drop or move."""
_UNSPLIT = {TOO_MANY_CELLS: ",", NOT_A_RECORD: '"'}
"""Rows with these faults have several values in one cell, with this mark between them."""
_HASHED_CHARACTERS = 200
"""A line is known by its start, which bounds the work on a faulty row."""


def bare(text: str) -> str:
    return re.sub(MARKS, "", text).lower()


def bare_lines(text: str) -> list[str]:
    """A stored text's lines, without the headings that the reader gave them."""
    return list(filter(None, map(bare, re.sub(HEADING, "", text).split("\n"))))


def stored_forms(cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A file's cells as a stored review may hold them: whole, as earlier releases stored them, and cleaned."""
    whole = pl.DataFrame([plain_text(column) for column in cells])
    return whole, pl.DataFrame([clean(column)[0] for column in whole])


def bare_values(fault: str, cells: Sequence[str | None]) -> list[str]:
    """A row's lines and values, in order."""
    return [bare(piece) for cell in cells if cell for piece in re.split(f"[\n{_UNSPLIT.get(fault, '')}]", cell)]


def _hash_lines(lines: pl.Series) -> pl.Series:
    return hash_rows(lines.str.head(_HASHED_CHARACTERS).to_frame("line"), ["line"])


def telling_hashes(texts: Iterable[str]) -> pl.Series:
    """Hashes of each text's long lines, or else of its longest. A title and a body are lines of one text."""
    telling: list[str] = []
    for lines in filter(None, map(bare_lines, texts)):
        shortest = min(TELLING_LINE, max(map(len, lines)))
        telling += [line for line in lines if len(line) >= shortest]
    return _hash_lines(pl.Series(telling, dtype=pl.String))


def _runs(values: list[str]) -> Iterator[str]:
    """Each run of neighbouring values, joined: a faulty row may have split one text into several."""
    values = list(filter(None, values))
    for start in range(len(values)):
        for run in itertools.accumulate(values[start : start + _HASHED_CHARACTERS]):
            yield run
            if len(run) >= _HASHED_CHARACTERS:
                break


def find_copies(cells: pl.DataFrame, faults: pl.Series, deleted_hashes: pl.Series) -> pl.Series:
    """For each row, whether it holds a line that is among the `telling_hashes` of the deleted reviews."""
    whole, cleaned = (_rows_with(form, faults, deleted_hashes) for form in stored_forms(cells))
    return whole | cleaned


def _rows_with(cells: pl.DataFrame, faults: pl.Series, deleted_hashes: pl.Series) -> pl.Series:
    rows = pl.int_range(len(faults), eager=True).alias("row")
    unsplit = rows.filter(faults.is_in(list(_UNSPLIT)))
    runs = [list(_runs(bare_values(faults[at], cells.row(at)))) for at in unsplit]
    parts = [pl.DataFrame({"row": unsplit, "line": pl.Series(runs, dtype=pl.List(pl.String))})]
    parts += [pl.DataFrame({"row": rows, "line": column.str.split("\n")}) for column in cells]
    lines = pl.concat(parts).explode("line").drop_nulls()
    lines = lines.group_by(pl.col("line").str.replace_all(MARKS, "").str.to_lowercase()).agg("row")
    found = lines.filter(_hash_lines(lines["line"]).is_in(deleted_hashes.implode())).explode("row")
    return rows.is_in(found["row"].implode())


def file_has_copy(file: IO[bytes], deleted_hashes: pl.Series, encoding: str | None, table: str | None = None) -> bool:
    """Whether any row holds a deleted review. If it is open which of the file's tables to read, all are searched."""
    if deleted_hashes.is_empty():
        return False
    try:
        file.seek(0)
        with open_sheet(file, table, encoding) as sheet:
            return any(find_copies(batch.cells, batch.faults, deleted_hashes).any() for batch in sheet.batches())
    except AmbiguityError as error:
        # Tables within tables cannot be named, so such a file is assumed to hold a copy.
        return table is not None or any(
            file_has_copy(file, deleted_hashes, encoding, name) for name in error.questions[0].choices
        )
    except InputError:  # A zip can hold files that are not tables.
        return False

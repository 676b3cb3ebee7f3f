"""The rows that an import left out, kept so that a user can download and correct them."""

import itertools
import re
from collections.abc import Sequence

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.arrays import written
from ...engine.reading.cells import plain_text
from ...engine.reading.files.records import NOT_A_RECORD
from ...engine.reading.files.rows import TOO_MANY_CELLS
from ..kit import blobs
from ..tables.blobs import Blob
from ..tables.reviews import Upload
from .deletions import hash_cells

_TELLING_LINE = 40
"""A line of this many characters does not occur inside another review by chance."""
_MARKS = r"""[\s,;|"'\\]"""
"""What splitting a faulty row into cells can drop or move."""
_UNSPLIT = {TOO_MANY_CELLS: ",", NOT_A_RECORD: '"'}
"""Rows skipped for these reasons have several values in one cell, with this mark between them."""


def _prefix(upload: Upload) -> str:
    return f"uploads/{upload.id}/skipped/"


def _write(session: Session, dataset_id: str, name: str, rows: pl.DataFrame) -> None:
    blobs.save(session, dataset_id, name, written(rows.write_parquet))


def _read(session: Session, name: str) -> pl.DataFrame:
    data = blobs.load(session, name)
    return pl.read_parquet(data) if data else pl.DataFrame()


def save(session: Session, upload: Upload, rows: pl.DataFrame) -> None:
    if rows.height:
        _write(session, upload.dataset_id, f"{_prefix(upload)}{rows['row'][0]:010}", rows)


def load(session: Session, upload: Upload) -> pl.DataFrame:
    """`row`, `reason`, then the file's own columns."""
    parts = [_read(session, name) for name in sorted(blobs.names(session, _prefix(upload)))]
    return pl.concat([pl.DataFrame(schema={"row": pl.Int64, "reason": pl.String}), *parts], how="diagonal")


def remove(session: Session, upload: Upload) -> None:
    blobs.remove(session, _prefix(upload))


def _cells(rows: pl.DataFrame) -> list[pl.Series]:
    """The file's own columns, cleaned as a review's text is."""
    return [plain_text(column) for column in rows.drop("row", "reason")]


def _blank(rows: pl.DataFrame, chosen: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([column if column.name in ("row", "reason") else column.set(chosen, None) for column in rows])


def without_deleted(rows: pl.DataFrame, deleted_hashes: pl.Series) -> pl.DataFrame:
    """Blank the rows in which a cell is the text of a review that was deleted earlier."""
    if rows.is_empty() or deleted_hashes.is_empty():
        return rows
    found = [hash_cells("text", column).is_in(deleted_hashes.implode()) for column in _cells(rows)]
    return _blank(rows, pl.select(pl.any_horizontal(found)).to_series())


def _bare(text: str) -> str:
    return re.sub(_MARKS, "", text).lower()


def _holds(reason: str, cells: Sequence[str | None], lines: Sequence[str]) -> bool:
    """Whether a row has the review with these bare lines: a long one anywhere, or each as a run of whole cells."""
    pieces = (piece for cell in cells if cell for piece in re.split(f"[\n{_UNSPLIT.get(reason, '')}]", cell))
    values = [_bare(piece) for piece in pieces]
    joined, edges = "".join(values), set(itertools.accumulate(map(len, values), initial=0))
    return any(len(line) >= _TELLING_LINE and line in joined for line in lines) or all(
        any(joined.startswith(line, edge) and edge + len(line) in edges for edge in edges) for line in lines
    )


def forget(session: Session, dataset_id: str, texts: Sequence[str]) -> None:
    """Blank any skipped row that holds one of these texts: a deleted review may once have come in a faulty row."""
    reviews = [lines for text in texts if (lines := list(filter(None, map(_bare, text.splitlines()))))]
    all_lines = [line for lines in reviews for line in lines]
    kept = select(Blob.name).where(Blob.dataset_id == dataset_id, Blob.name.like("uploads/%/skipped/%"))
    for name in filter(None, session.scalars(kept).all() if reviews else []):
        rows = _read(session, name)
        cells = pl.DataFrame(_cells(rows))
        whole_row = pl.concat_str(pl.all(), ignore_nulls=True).str.replace_all(_MARKS, "").str.to_lowercase()
        suspects = cells.select(whole_row.str.contains_any(all_lines)).to_series().arg_true()
        copies = [at for at in suspects if any(_holds(rows["reason"][at], cells.row(at), lines) for lines in reviews)]
        if copies:
            _write(session, dataset_id, name, _blank(rows, pl.int_range(rows.height, eager=True).is_in(copies)))

"""The rows that an import left out, kept so that a user can download and correct them."""

from collections.abc import Sequence

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.arrays import written
from ..kit import blobs
from ..tables.blobs import Blob
from ..tables.reviews import Upload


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


def forget(session: Session, dataset_id: str, texts: Sequence[str]) -> None:
    """Blank any skipped row that holds one of these texts: a deleted review may once have come in a faulty row."""
    openings = [max(text.splitlines(), key=len).split(",")[0][:60] or text[:60] for text in texts]
    kept = select(Blob.name).where(Blob.dataset_id == dataset_id, Blob.name.like("uploads/%/skipped/%"))
    for name in filter(None, session.scalars(kept).all()):
        rows = _read(session, name)
        cells = pl.exclude("row", "reason")
        holds = rows.select(pl.any_horizontal(cells.str.contains_any(openings)).fill_null(False)).to_series()
        if holds.any():
            blanked = [column if column.name in ("row", "reason") else column.set(holds, None) for column in rows]
            _write(session, dataset_id, name, pl.DataFrame(blanked))

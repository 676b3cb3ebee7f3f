"""The rows that an import left out, kept so that a user can download and correct them."""

import itertools
from collections.abc import Sequence
from datetime import timedelta

import polars as pl
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from ...engine.core.arrays import written
from ..kit import blobs
from ..kit.database import transaction
from ..kit.errors import NotFoundError
from ..tables.base import now
from ..tables.blobs import Blob
from ..tables.jobs import Job
from ..tables.reviews import Upload
from .copies import MARKS, TELLING_LINE, bare_lines, bare_values, find_copies, stored_forms

KEPT = timedelta(days=30)
KEPT_UPLOADS = 30
"""A source brings the same skipped rows every night, so its files keep them only while they are this young, or among a
dataset's latest so many uploads. What a user has uploaded keeps them for good."""
PULL = "pull"
"""The kind of job that fetches a source's file."""

_IS_SKIPPED = Blob.name.like("uploads/%/skipped/%")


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
    may_have_gone = upload.job and upload.job.kind == PULL and upload.created_at < now() - KEPT
    if may_have_gone and not parts and not upload.undone and (upload.report or {}).get("skipped"):
        raise NotFoundError("This pull is too old for its skipped rows to be kept. Its report has their numbers.")
    return pl.concat([pl.DataFrame(schema={"row": pl.Int64, "reason": pl.String}), *parts], how="diagonal")


def remove(session: Session, upload: Upload) -> None:
    blobs.remove(session, _prefix(upload))


def remove_old() -> None:
    place = func.row_number().over(partition_by=Upload.dataset_id, order_by=Upload.created_at.desc())
    ranked = select(Upload.id, Upload.job_id, Upload.created_at, place.label("place")).subquery()
    pulled = select(ranked.c.id).join(Job, Job.id == ranked.c.job_id).where(Job.kind == PULL)
    old = pulled.where(ranked.c.place > KEPT_UPLOADS, ranked.c.created_at < now() - KEPT)
    with transaction() as session:
        upload_ids = set(session.scalars(old))
        for name in session.scalars(select(Blob.name).where(_IS_SKIPPED)).all():
            if name and name.split("/")[1] in upload_ids:
                session.execute(delete(Blob).where(Blob.name == name))


def _blank(rows: pl.DataFrame, chosen: pl.Series) -> pl.DataFrame:
    return pl.DataFrame([column if column.name in ("row", "reason") else column.set(chosen, None) for column in rows])


def without_deleted(rows: pl.DataFrame, deleted_hashes: pl.Series) -> pl.DataFrame:
    """Blank the rows that hold a review that was deleted earlier."""
    if rows.is_empty() or deleted_hashes.is_empty():
        return rows
    return _blank(rows, find_copies(rows.drop("row", "reason"), rows["reason"], deleted_hashes))


def _holds(reason: str, cells: Sequence[str | None], lines: Sequence[str]) -> bool:
    """Whether a row has the review with these bare lines: a long one anywhere, or each as a run of whole cells."""
    values = bare_values(reason, cells)
    joined, edges = "".join(values), set(itertools.accumulate(map(len, values), initial=0))
    return any(len(line) >= TELLING_LINE and line in joined for line in lines) or all(
        any(joined.startswith(line, edge) and edge + len(line) in edges for edge in edges) for line in lines
    )


def forget(session: Session, dataset_id: str, texts: Sequence[str]) -> None:
    """Blank any skipped row that holds one of these texts: a deleted review may once have come in a faulty row."""
    reviews = list(filter(None, map(bare_lines, texts)))
    all_lines = [line for lines in reviews for line in lines]
    kept = select(Blob.name).where(Blob.dataset_id == dataset_id, _IS_SKIPPED)
    for name in filter(None, session.scalars(kept).all() if reviews else []):
        rows = _read(session, name)
        whole_row = pl.concat_str(pl.all(), ignore_nulls=True).str.replace_all(MARKS, "").str.to_lowercase()
        copies = [
            at
            for cells in stored_forms(rows.drop("row", "reason"))
            for at in cells.select(whole_row.str.contains_any(all_lines)).to_series().arg_true()
            if any(_holds(rows["reason"][at], cells.row(at), lines) for lines in reviews)
        ]
        if copies:
            _write(session, dataset_id, name, _blank(rows, pl.int_range(rows.height, eager=True).is_in(copies)))

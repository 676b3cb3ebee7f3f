"""Named bytes in the database, in chunks: workers share no disk, and both databases cap a value near 1 GB."""

import io
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from typing import IO

from sqlalchemy import ColumnElement, bindparam, delete, exists, insert, select, update
from sqlalchemy.orm import Session

from ..tables.base import new_id, now
from ..tables.blobs import Blob, BlobChunk
from ..tables.jobs import Job
from . import bulk, disk
from .database import transaction
from .errors import ConflictError

CHUNK_BYTES = 4 * 2**20
NAMES_AT_ONCE = 1_000


def save(session: Session, dataset_id: str, name: str, data: bytes) -> None:
    """Store or replace a blob within the caller's transaction."""
    blob_id = new_id()
    session.execute(delete(Blob).where(Blob.name == name))
    session.execute(insert(Blob).values(id=blob_id, dataset_id=dataset_id, name=name))
    for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        _add_chunk(session, blob_id, position, data[start : start + CHUNK_BYTES])


def stage(dataset_id: str, source: IO[bytes]) -> str:
    """Store a large file in short transactions of its own. Nobody sees it until `publish` names it."""
    disk.check_before_storing()
    blob_id = new_id()
    with transaction() as session:
        session.execute(insert(Blob).values(id=blob_id, dataset_id=dataset_id))
    try:
        for position, data in enumerate(iter(lambda: source.read(CHUNK_BYTES), b"")):
            disk.check_before_storing()
            with transaction() as session:
                _add_chunk(session, blob_id, position, data)
    except Exception as error:
        if disk.is_full(error):  # A file that was too large must not leave the disk full.
            remove_in_steps(Blob.id == blob_id)
            disk.give_back()
        raise
    return blob_id


def publish(session: Session, staged: str, name: str) -> None:
    session.execute(delete(Blob).where(Blob.name == name))
    publish_all(session, {staged: name})


def publish_all(session: Session, names: Mapping[str, str]) -> None:
    """Give each staged blob its name, which no other may have."""
    naming = update(Blob).where(Blob.id == bindparam("staged")).values(name=bindparam("new_name"))
    rows = [{"staged": staged, "new_name": name} for staged, name in names.items()]
    if session.connection().execute(naming, rows).rowcount != len(rows):
        raise ConflictError("What was being stored has been cleared away meanwhile. Try again.")


def discard(session: Session, staged: str) -> None:
    session.execute(delete(Blob).where(Blob.id == staged))


def _add_chunk(session: Session, blob_id: str, position: int, data: bytes) -> None:
    session.execute(insert(BlobChunk), {"blob_id": blob_id, "position": position, "data": data})


def copy_to(session: Session, name: str, target: IO[bytes]) -> bool:
    """Write a blob to a file, and say whether it exists. One query, so a replacement cannot tear it."""
    query = select(BlobChunk.data).select_from(Blob).outerjoin(BlobChunk).where(Blob.name == name)
    found = False
    with closing(bulk.fetched_bytes(session, query.order_by(BlobChunk.position))) as chunks:
        for data in chunks:
            target.write(data or b"")
            found = True
    return found


def load(session: Session, name: str) -> bytes | None:
    buffer = io.BytesIO()
    return buffer.getvalue() if copy_to(session, name, buffer) else None


def names(session: Session, prefix: str) -> list[str]:
    return [
        name for name in session.scalars(select(Blob.name).where(Blob.name.startswith(prefix, autoescape=True))) if name
    ]


def remove(session: Session, prefix: str) -> None:
    """Delete every blob whose name starts with the prefix."""
    session.execute(delete(Blob).where(Blob.name.startswith(prefix, autoescape=True)))


def remove_named(session: Session, names: Sequence[str]) -> None:
    for start in range(0, len(names), NAMES_AT_ONCE):
        session.execute(delete(Blob).where(Blob.name.in_(names[start : start + NAMES_AT_ONCE])))


def remove_in_steps(chosen: ColumnElement[bool], begin: disk.Begin = transaction) -> None:
    """For a full disk. Meanwhile, or after a crash, a reader may find a part of a blob."""
    disk.delete_in_steps(BlobChunk, BlobChunk.blob_id.in_(select(Blob.id).where(chosen)), 2, begin)
    disk.delete_in_steps(Blob, chosen, 1000, begin)


def remove_abandoned() -> None:
    """Delete blobs that were staged and never published, unless the job that staged them may still be running."""
    is_old = Blob.name.is_(None) & (Blob.created_at < now() - timedelta(hours=1))
    awaited = exists().where(
        Job.dataset_id == Blob.dataset_id, Job.status == "running", Job.created_at < Blob.created_at
    )
    with transaction() as session:
        session.execute(delete(Blob).where(is_old, ~awaited))

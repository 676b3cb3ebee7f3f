"""Hashes of a deleted review keep it out of later uploads, until someone lifts the deletion."""

import itertools
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.reading.identity import CONTENT, GENERATED_ID, IS_NAMED, SHORT_TEXT, hash_rows
from ...engine.reading.table import REVIEW_SCHEMA
from ..kit.database import find
from ..kit.paging import Page, page_of
from ..tables.reviews import Deletion, Review
from .copies import telling_hashes
from .datasets import get_dataset, lock_dataset

_HASH = "<i8"
_OPTIONAL = [name for name in CONTENT if name != "text"]
_LOADED = {"deletion": pl.String, "key": pl.Int64, "upload_id": pl.String, "had_id": pl.Boolean}


class DeletionView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    created_at: datetime
    upload_id: str = Field(description="The upload that had last added or updated the review.")


def hash_ids(ids: pl.Series) -> pl.Series:
    """The hashes by which a deletion knows a review's `id`."""
    return hash_rows(ids.to_frame("id"), ["id"])


def _with_and_without_title(text: str) -> list[str]:
    """A later export may lack the title, which is a text's first line. A short body alone could be anyone's."""
    body = text.partition("\n")[2].strip()
    return [text, body] if len(body) >= SHORT_TEXT else [text]


def record(session: Session, versions: Sequence[Review], current_key: int) -> None:
    """Keep hashes of the review's ids, and of each version's lines and its text with every choice of its columns."""
    current = next(version for version in versions if version.key == current_key)
    choices = [chosen for size in range(len(_OPTIONAL) + 1) for chosen in itertools.combinations(_OPTIONAL, size)]
    rows = [
        {"text": text} | {name: getattr(one, name) for name in chosen}
        for one in versions
        for text in _with_and_without_title(one.text)
        for chosen in choices
        if text
    ]
    # Without its text, only all of its columns and a name tell a review from others.
    bare = [{name: getattr(one, name) for name in _OPTIONAL} | {"text": ""} for one in versions]
    rows += pl.DataFrame(bare, REVIEW_SCHEMA).filter(IS_NAMED).to_dicts()
    ids = pl.Series([current.id, current.alias], dtype=pl.String).drop_nulls()
    hashes = {*hash_rows(pl.DataFrame(rows, REVIEW_SCHEMA), CONTENT), *hash_ids(ids)}
    hashes.update(version.fingerprint for version in versions)
    hashes.update(telling_hashes(version.text for version in versions))
    session.add(
        Deletion(
            dataset_id=current.dataset_id,
            upload_id=current.upload_id,
            review_key=current.key,
            had_id=not ids.str.contains(GENERATED_ID).all(),
            hashes=np.array(sorted(hashes), _HASH).tobytes(),
        )
    )


def load_hashes(session: Session, dataset_id: str, since: datetime | None = None) -> pl.DataFrame:
    """A row for each `hash` of each `deletion`, with its review's `key` and `upload_id`, and whether it `had_id`."""
    query = select(Deletion.id, Deletion.review_key, Deletion.upload_id, Deletion.had_id, Deletion.hashes)
    if since:
        query = query.where(Deletion.created_at >= since)
    rows = session.execute(query.where(Deletion.dataset_id == dataset_id).order_by(Deletion.review_key)).all()
    deletions = pl.DataFrame([row[:-1] for row in rows], _LOADED, orient="row")
    owners = np.repeat(np.arange(len(rows)), [len(row.hashes) // 8 for row in rows])
    hashes = np.frombuffer(b"".join(row.hashes for row in rows), _HASH)
    return deletions.select(pl.all().gather(owners)).with_columns(hash=pl.Series(hashes))


def list_deletions(
    session: Session, dataset_id: str, page: Page | None = None, review_id: str | None = None
) -> list[Deletion]:
    """Newest first."""
    query = select(Deletion).where(Deletion.dataset_id == get_dataset(session, dataset_id).id)
    if review_id is not None:
        found = load_hashes(session, dataset_id).filter(hash=hash_ids(pl.Series([review_id])).item())
        query = query.where(Deletion.id.in_(found["deletion"].to_list()))
    return page_of(session, query, page, Deletion.created_at, Deletion.id, descending=True)


def lift(session: Session, deletion_id: str) -> None:
    """Let the review be uploaded again. Its text was not kept, so this does not bring it back."""
    deletion = find(session, Deletion, deletion_id, "deletion")
    lock_dataset(session, deletion.dataset_id)
    session.delete(deletion)

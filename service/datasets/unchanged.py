"""The stored versions that an upload repeated without a change, so that undoing another upload leaves them in place.

A nightly export repeats nearly every review. The keys mostly follow one another, so their steps pack into little.
"""

import zlib

import numpy as np
import polars as pl
from sqlalchemy.orm import Session

from ..kit import blobs
from ..tables.reviews import Upload

_KEY = "<i8"
_PACKED = ".steps"
"""Ends the name of a packed part. An earlier release stored the keys as they are."""


def _prefix(upload_id: str) -> str:
    return f"uploads/{upload_id}/unchanged/"


def save_unchanged(session: Session, upload: Upload, part: int, keys: pl.Series) -> None:
    steps = np.diff(keys.sort().to_numpy(), prepend=0).astype(_KEY)
    blobs.save(session, upload.dataset_id, f"{_prefix(upload.id)}{part}{_PACKED}", zlib.compress(steps.tobytes()))


def unchanged_keys(session: Session, upload_id: str) -> set[int]:
    keys: set[int] = set()
    for name in blobs.names(session, _prefix(upload_id)):
        if part := blobs.load(session, name):
            is_packed = name.endswith(_PACKED)
            numbers = np.frombuffer(zlib.decompress(part) if is_packed else part, _KEY)
            keys.update((numbers.cumsum() if is_packed else numbers).tolist())
    return keys


def remove_unchanged(session: Session, upload: Upload) -> None:
    blobs.remove(session, _prefix(upload.id))

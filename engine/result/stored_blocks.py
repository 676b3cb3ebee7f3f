"""The parts of a stored fit that grow with its reviews, cut into blocks.

A block of the same reviews, read by the same model, has the same bytes in every fit, so fits can share it. And only one
block at a time has to be in memory.
"""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import IO

import numpy as np
import polars as pl

from ..core.annotations import Annotations
from ..core.arrays import Arrays, Writer, npz_writer, record_arrays, record_from_arrays, written
from ..core.mapped import GrowingArray, joined_table, mapped_table
from ..meaning.reader import StoredVectors
from .fit import Fit

MEAN_BLOCK_REVIEWS = 4_096
BLOCK_VECTORS = 2_048
_TABLE = "table.parquet"
"""Beside a block's annotations: the bytes of a table with each review's `id`, `held_out` and `language`."""


def row_writers(fit: Fit) -> list[Writer]:
    """The ids decide where blocks begin, so a review that is added, edited or deleted changes only its own block."""
    ids = fit.reviews["id"]
    starts = (ids.slice(1).hash() % MEAN_BLOCK_REVIEWS == 0).arg_true() + 1
    return [partial(_write_rows, fit, start, stop) for start, stop in pairwise([0, *starts, len(ids)])]


def _write_rows(fit: Fit, start: int, stop: int, file: IO[bytes]) -> None:
    table = fit.reviews.select("id", "held_out", "language")[start:stop].rechunk()
    packed = np.frombuffer(written(partial(table.write_parquet, compression="uncompressed")), np.uint8)
    npz_writer(fit.annotations.take(np.arange(start, stop)).to_arrays() | {_TABLE: packed})(file)


def joined_rows(blocks: Iterable[Arrays]) -> tuple[pl.DataFrame, Annotations]:
    """Each review's `id`, `held_out` and `language`, and its annotations."""
    tables = []

    def annotations() -> Iterator[Annotations]:
        for block in blocks:
            tables.append(block.pop(_TABLE).tobytes())
            yield Annotations.from_arrays(block)

    joined = Annotations.concat(annotations())
    return mapped_table(joined_table(pl.read_parquet(io.BytesIO(table)) for table in tables)), joined


def vector_writers(vectors: StoredVectors | None) -> list[Writer]:
    """A re-fit that keeps the model adds its vectors at the end, so blocks of one size do."""
    if vectors is None:
        return []
    spans = (slice(start, start + BLOCK_VECTORS) for start in range(0, len(vectors.hashes) or 1, BLOCK_VECTORS))
    blocks = (replace(vectors, hashes=vectors.hashes[span], vectors=vectors.vectors[span]) for span in spans)
    return [npz_writer(record_arrays(block)) for block in blocks]


def joined_vectors(blocks: Iterable[Arrays]) -> StoredVectors | None:
    last, hashes, vectors = None, GrowingArray(), GrowingArray()
    for block in blocks:
        last = record_from_arrays(StoredVectors, block)
        hashes.append(last.hashes)
        vectors.append(last.vectors)
    return last and replace(last, hashes=hashes.finish(), vectors=vectors.finish())

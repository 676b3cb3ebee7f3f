"""Reviews that a fit has read since it was made, kept so that showing them needs no second reading."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ..core.annotations import Annotations
from ..core.arrays import Array, pack, unpack
from ..reading.identity import hash_rows
from ..reading.items import with_given_items

SCORED_FIELDS = ("id", "text", "rating", "item", "author")
"""All that a review's score depends on."""


def score_keys(table: pl.DataFrame) -> Array:
    """(reviews,) int64: a hash of each review's `SCORED_FIELDS`, the same in every release."""
    return hash_rows(with_given_items(table), SCORED_FIELDS).to_numpy()


@dataclass(frozen=True)
class ScoredReviews:
    """It holds no text, and may hold several versions of one review."""

    keys: Array
    annotations: Annotations
    """Row for row with `keys`."""

    def has(self, table: pl.DataFrame) -> Array:
        return np.isin(score_keys(table), self.keys)

    def annotations_of(self, table: pl.DataFrame) -> Annotations:
        """The stored annotations, row for row with a table whose reviews have all been scored."""
        order = np.argsort(self.keys)
        return self.annotations.take(order[np.searchsorted(self.keys, score_keys(table), sorter=order)])

    def keeping_only(self, table: pl.DataFrame) -> "ScoredReviews":
        rows = np.flatnonzero(np.isin(self.keys, score_keys(table)))
        return ScoredReviews(self.keys[rows], self.annotations.take(rows))

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        keys = np.concatenate([part.keys for part in parts])
        return cls(keys, Annotations.concat(part.annotations for part in parts))

    def to_bytes(self) -> bytes:
        return pack({"keys": self.keys} | self.annotations.to_arrays())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = unpack(data)
        return cls(arrays["keys"], Annotations.from_arrays(arrays))

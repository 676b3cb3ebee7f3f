"""Reviews that a fit has read since it was made, kept so that showing them needs no second reading."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ..core.annotations import MENTION_SCHEMA, PER_REVIEW, THEMED_SCHEMA, Annotations
from ..core.arrays import Array, pack, prefixed, under, unpack
from ..reading.identity import hash_rows
from ..reading.items import with_given_items

SCORED_FIELDS = ("id", "text", "rating", "item", "author")
"""All that a review's score depends on."""
CLAUSE_TABLES = {"mentions": MENTION_SCHEMA, "themed": THEMED_SCHEMA}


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
        return cls(keys, Annotations.concat((part.annotations for part in parts), len(keys)))

    def to_bytes(self) -> bytes:
        arrays = prefixed("reviews", {name: getattr(self.annotations, name) for name in PER_REVIEW})
        for name in CLAUSE_TABLES:
            arrays |= prefixed(name, {column.name: column.to_numpy() for column in getattr(self.annotations, name)})
        return pack({"keys": self.keys} | arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = unpack(data)
        mentions, themed = (pl.DataFrame(under(name, arrays), schema) for name, schema in CLAUSE_TABLES.items())
        return cls(arrays["keys"], Annotations(mentions, themed=themed, **under("reviews", arrays)))

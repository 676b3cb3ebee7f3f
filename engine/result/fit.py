"""`Fit`: the one result type of every model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ..core.annotations import Annotations
from ..core.arrays import Array, Arrays
from ..core.ragged import row_numbers
from ..core.record import Record
from ..meaning.reader import StoredVectors
from ..reading.items import tell_items_apart, with_given_items
from .scorer import Scorer

SCORED_FIELDS = ("id", "text", "rating", "item", "author")
"""All that a review's score depends on."""


@dataclass(frozen=True, repr=False)
class Fit:
    record: Record
    """Topic k of every array is `record.topics[k]`."""
    reviews: pl.DataFrame
    """The review table, after `tell_items_apart`, with a Boolean column `held_out`."""
    annotations: Annotations
    """Row for row with `reviews`."""
    draws: Arrays
    """Each (chains, draws, ...): "stars" by effect, "topic_share" by topic, "log_likelihood" and the model's own."""
    scorer: Scorer
    vectors: StoredVectors | None = None
    """What the encoder made of the clauses that it read."""

    def subset(self, rows: Array) -> Self:
        """The same model over some of its reviews, given as a mask or as rising row numbers."""
        rows = row_numbers(rows)
        return replace(self, reviews=self.reviews[rows], annotations=self.annotations.take(rows))

    def extend(self, table: pl.DataFrame) -> Self:
        """The same model with more rows of a review table, scored. They do not count as held out."""
        if table.is_empty():
            return self
        parts = [with_given_items(part) for part in (self.reviews, table.with_columns(held_out=False))]
        reviews = tell_items_apart(pl.concat(parts, how="diagonal", rechunk=True))
        annotations = Annotations.concat(
            [self.annotations, self.scorer.annotate(reviews.tail(table.height))], reviews.height
        )
        # A fitted review was read without its own rating. A new copy of its text gets the same answers.
        fitted = self.reviews.height
        first_copy = (
            reviews.with_row_index("row")
            .select(pl.col("row").first().over(pl.col("text").hash()))
            .to_series()
            .to_numpy()
        )
        if (first_copy[fitted:] < fitted).any():
            annotations = replace(
                annotations.take(np.append(np.arange(fitted), first_copy[fitted:])), subratings=annotations.subratings
            )
        return replace(self, reviews=reviews, annotations=annotations)

    def follow(self, table: pl.DataFrame) -> Self:
        """The same model over the rows and columns of this table.

        A review keeps its annotations if nothing that they depend on has changed. The others are scored.
        """
        own, table = with_given_items(self.reviews), with_given_items(table)
        inputs = [name for name in SCORED_FIELDS if name in table.columns and name in own.columns]
        mine, theirs = (one.select(inputs).hash_rows().to_frame("hash") for one in (own, table))
        places = theirs.with_row_index("place").unique("hash", keep="first")
        place = mine.join(places, on="hash", how="left", maintain_order="left")["place"]
        kept = self.subset(place.is_not_null().to_numpy()) if place.has_nulls() else self
        renewed = table[place.drop_nulls()].with_columns(kept.reviews["held_out"])
        new = table.filter(~theirs["hash"].is_in(mine["hash"].implode()))
        return (
            replace(kept, reviews=renewed).extend(new)
            if new.height
            else replace(kept, reviews=tell_items_apart(renewed))
        )

    def __repr__(self) -> str:
        record = self.record
        size = f"{self.reviews.height:,} reviews, {len(record.topics)} topics"
        return f"<Fit of {record.settings.model}: {size}, {record.verdict.level}>"

"""What a model says about each review. Fitting and scoring give the same type."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from .arrays import Array, Arrays, prefixed, record_arrays, under
from .clause_index import ClauseIndex
from .mapped import GrowingArray, GrowingNumbers
from .ragged import gather_rows, starts_of

LIKELY = 0.5
"""A clause or a review counts as being about a topic from this probability up."""
MENTION_SCHEMA = pl.Schema(
    {
        "review": pl.UInt32(),
        "start": pl.UInt32(),
        "stop": pl.UInt32(),
        "topic": pl.UInt8(),
        "probability": pl.Float32(),
        "sentiment": pl.Float32(),
        "polarity": pl.Int8(),
        "sentence_start": pl.UInt32(),
        "sentence_stop": pl.UInt32(),
    }
)
THEMED_SCHEMA = pl.Schema(
    {
        "review": pl.UInt32(),
        "start": pl.UInt32(),
        "stop": pl.UInt32(),
        "theme": pl.UInt16(),
        "likeness": pl.Float32(),
        "sentiment": pl.Float32(),
        "sentence_start": pl.UInt32(),
        "sentence_stop": pl.UInt32(),
    }
)
CLAUSE_TABLES = {"mentions": MENTION_SCHEMA, "themed": THEMED_SCHEMA}
ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Annotations:
    mentions: pl.DataFrame
    """One row per clause and topic that it may be about, in reading order, with `MENTION_SCHEMA`.

    The clause is `text[start:stop]` of row `review`, and its sentence is `text[sentence_start:sentence_stop]`.
    `sentiment` runs from -1 to 1. `polarity` is -1 for a complaint, 1 for praise and 0 for neither.
    """
    share: Array
    """(reviews, topics) float32: how each review's words divide among the topics. Rows sum to one."""
    mention: Array
    """(reviews, topics) float32: the probability that the review discusses the topic."""
    praise: Array
    """(reviews, topics) float32: the probability that it praises the topic."""
    complaint: Array
    """(reviews, topics) float32: the probability that it complains about the topic."""
    sentiment: Array
    """(reviews, topics) float32: the mean sentiment of its clauses about the topic; 0 where `mention` is 0."""
    predicted: Array
    """(reviews,) float32: the rating predicted from the text alone. NaN if the fit had no ratings."""
    subratings: Array
    """(reviews, names) float32: the estimates of `scorer.subratings`."""
    themed: pl.DataFrame = field(default_factory=THEMED_SCHEMA.to_frame)
    """One row per clause that has a theme, in reading order, with `THEMED_SCHEMA`. `likeness`, from 0 to 1, says how
    typical of its theme the clause is."""
    index: ClauseIndex | None = None
    """Of every clause, whether it has a topic or not. Only a fit that reads for meaning has one."""

    def take(self, rows: Array) -> "Annotations":
        """The annotations of these rows."""
        if len(rows) > ROWS_AT_ONCE:
            return Annotations.concat(map(self.take, np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)))
        return Annotations(
            clauses_of(self.mentions, self.mention_start, rows),
            themed=clauses_of(self.themed, self.themed_start, rows),
            index=self.index and self.index.take(rows),
            **{name: getattr(self, name)[rows] for name in PER_REVIEW},
        )

    @cached_property
    def mention_start(self) -> Array:
        """(reviews + 1,): review r owns rows `mention_start[r]:mention_start[r + 1]` of `mentions`."""
        return starts_of(np.bincount(self.mentions["review"].to_numpy(), minlength=len(self.share)))

    @cached_property
    def themed_start(self) -> Array:
        """The same for `themed`."""
        return starts_of(np.bincount(self.themed["review"].to_numpy(), minlength=len(self.share)))

    @staticmethod
    def concat(parts: Iterable["Annotations"]) -> "Annotations":
        """Join at least one part. Each can be freed as soon as it is copied, and a large result is mapped from disk."""
        tables = {name: GrowingNumbers(schema) for name, schema in CLAUSE_TABLES.items()}
        arrays, at = {name: GrowingArray() for name in PER_REVIEW}, 0
        index = defaultdict[str, GrowingArray](GrowingArray)
        for part in parts:
            for name, table in tables.items():
                table.append(getattr(part, name).with_columns(pl.col("review") + at))
            for name, array in arrays.items():
                array.append(getattr(part, name))
            for name, block in part.index_arrays().items():
                index[name].append(block)
            at += len(part.share)
        fields: dict[str, Any] = {name: grown.finish() for name, grown in (tables | arrays).items()}
        return Annotations(**fields, index=index_from({name: grown.finish() for name, grown in index.items()}))

    def with_answers_of(self, fitted: "Annotations", same_text: Array) -> "Annotations":
        """A fitted review was read without its own rating. A new copy of its text gets the same answers.

        `same_text` is (reviews,): the row of `fitted` that has the review's text, or -1.
        """
        if not (is_copy := same_text >= 0).any():
            return self
        rows = np.where(is_copy, len(is_copy) + np.cumsum(is_copy) - 1, np.arange(len(is_copy)))
        both = Annotations.concat([self, fitted.take(same_text[is_copy])])
        return replace(both.take(rows), subratings=self.subratings)

    def index_arrays(self) -> Arrays:
        return record_arrays(self.index) if self.index else {}

    def to_arrays(self) -> Arrays:
        arrays = prefixed("reviews", {name: getattr(self, name) for name in PER_REVIEW})
        for name in CLAUSE_TABLES:
            arrays |= prefixed(name, {column.name: column.to_numpy() for column in getattr(self, name)})
        return arrays | prefixed("index", self.index_arrays())

    @staticmethod
    def from_arrays(arrays: Arrays) -> "Annotations":
        mentions, themed = (pl.DataFrame(under(name, arrays), schema) for name, schema in CLAUSE_TABLES.items())
        return Annotations(
            mentions, themed=themed, index=index_from(under("index", arrays)), **under("reviews", arrays)
        )


def index_from(arrays: Arrays) -> ClauseIndex | None:
    return ClauseIndex(**arrays) if arrays else None


def clauses_of(clauses: pl.DataFrame, review_start: Array, reviews: Array) -> pl.DataFrame:
    """The rows that belong to these reviews, which are numbered afresh."""
    start, picked = gather_rows(review_start, reviews)
    return clauses[picked].with_columns(review=np.repeat(np.arange(len(reviews), dtype=np.uint32), np.diff(start)))


PER_REVIEW = ("share", "mention", "praise", "complaint", "sentiment", "predicted", "subratings")

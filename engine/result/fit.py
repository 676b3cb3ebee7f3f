"""`Fit`: the one result type of every model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from ..core.annotations import Annotations
from ..core.arrays import Array, Arrays
from ..core.mapped import in_one_chunk, mapped_filter, mapped_rows
from ..core.ragged import row_numbers
from ..core.record import Record
from ..meaning.reader import StoredVectors
from ..reading.countries import with_countries
from ..reading.items import tell_items_apart, with_given_items
from ..reading.table import COUNTRY, HAS_TEXT, REVIEW_SCHEMA, SOURCE, split_textless
from ..text.languages import with_languages
from .scored_reviews import SCORED_FIELDS, ScoredReviews
from .scorer import Scorer


@dataclass(frozen=True, repr=False)
class Fit:
    record: Record
    """Topic k of every array is `record.topics[k]`."""
    reviews: pl.DataFrame
    """The reviews with text, after `tell_items_apart`, with a Boolean column `held_out` and the detected `language`."""
    annotations: Annotations
    """Row for row with `reviews`."""
    draws: Arrays
    """Each (chains, draws, ...): "stars" by effect, "topic_share" by topic, "log_likelihood" and the model's own."""
    scorer: Scorer
    vectors: StoredVectors | None = None
    """What the encoder made of the clauses that it read."""
    textless: pl.DataFrame = field(default_factory=REVIEW_SCHEMA.to_frame, kw_only=True)
    """The reviews with only a rating. They count in averages and gains, and in nothing that is read from text."""
    period_is_chosen: bool = field(default=False, kw_only=True)
    """Whether a filter has set the reviews' dates. No report then narrows them to the latest."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "reviews", with_languages(_with_every_column(self.reviews)))
        object.__setattr__(self, "textless", _with_every_column(self.textless))

    @cached_property
    def every_review(self) -> pl.DataFrame:
        """`reviews` and then `textless`: all that the average rating is taken over."""
        return _joined(self.reviews, self.textless)

    @property
    def written_share(self) -> float:
        """The share of the ratings that came with a text. Only those can move when a complaint stops."""
        written = self.reviews["rating"].count()
        return written / (written + self.textless.height) if self.textless.height else 1.0

    def subset(self, rows: Array) -> Self:
        """The same model over some of its `reviews`, given as a mask or as rising row numbers, and no textless ones."""
        rows = row_numbers(rows)
        return replace(
            self,
            reviews=mapped_rows(self.reviews, rows),
            annotations=self.annotations.take(rows),
            textless=self.textless.clear(),
        )

    def extend(self, table: pl.DataFrame, scored: ScoredReviews | None = None) -> Self:
        """The same model with more rows of a review table, scored. They do not count as held out.

        With `scored`, nothing is read: the rows take their annotations from there, and any that it lacks are left out.
        """
        table, textless = split_textless(with_given_items(_with_every_column(table)))
        table = table.filter(scored.has(table)) if scored else table
        if table.is_empty() and textless.is_empty():
            return self
        reviews, textless = _told_apart(
            _joined(with_given_items(self.reviews), with_languages(table).with_columns(held_out=False)),
            _joined(with_given_items(self.textless), textless),
        )
        if table.is_empty():
            return replace(self, reviews=reviews, textless=textless)
        added = scored.annotations_of(table) if scored else self.scorer.annotate(reviews.tail(table.height))
        added = added.with_answers_of(self.annotations, self.rows_of(table, ["text"]))
        annotations = Annotations.concat([self.annotations, added])
        return replace(self, reviews=reviews, annotations=annotations, textless=textless)

    def follow(self, table: pl.DataFrame, scored: ScoredReviews | None = None) -> Self:
        """The same model over the rows and columns of this table.

        A review keeps its annotations if nothing that they depend on has changed. The others go to `extend`.
        """
        table, textless = split_textless(with_given_items(table).drop("language", strict=False))
        place = matching_rows(self.reviews, table, SCORED_FIELDS)
        is_kept, is_new = place >= 0, np.ones(table.height, bool)
        is_new[place[is_kept]] = False
        annotations = self.annotations if is_kept.all() else self.annotations.take(np.flatnonzero(is_kept))
        own_columns = mapped_filter(self.reviews.select("held_out", "language"), is_kept)
        renewed, new = mapped_rows(table, place[is_kept]).with_columns(*own_columns), mapped_filter(table, is_new)
        if (new.filter(scored.has(new)) if scored else new).is_empty():
            renewed, textless = _told_apart(renewed, textless)
        return replace(self, reviews=renewed, annotations=annotations, textless=textless).extend(new, scored)

    def lacks(self, table: pl.DataFrame) -> pl.Series:
        """For each row of a review table, whether it has a text that the fit has no annotations for."""
        return table.select(HAS_TEXT).to_series() & pl.Series(self.rows_of(table) < 0)

    def rows_of(self, table: pl.DataFrame, fields: Sequence[str] = SCORED_FIELDS) -> Array:
        """For each row of a review table, the first of the fit's reviews that has the same in these fields, or -1."""
        return matching_rows(table, self.reviews, fields)

    def __repr__(self) -> str:
        record = self.record
        size = f"{self.reviews.height:,} reviews, {len(record.topics)} topics"
        return f"<Fit of {record.settings.model}: {size}, {record.verdict.level}>"


def matching_rows(table: pl.DataFrame, other: pl.DataFrame, fields: Sequence[str]) -> Array:
    """For each row of `table`, the first row of `other` that has the same in these fields, or -1."""
    shared = [name for name in fields if name in table.columns and name in other.columns]
    own, others = (with_given_items(one).select(shared).hash_rows().to_numpy() for one in (table, other))
    place = np.full(len(own), -1)
    if "id" in shared:  # Most reviews are where they were, and no other row has their id.
        unmoved = np.flatnonzero(own[: len(others)] == others[: len(own)])
        place[unmoved] = unmoved
    sought = np.flatnonzero(place < 0)
    sought = sought[np.argsort(own[sought])]  # A search for rising values is many times quicker.
    candidates = pl.Series(others).is_in(pl.Series(own[sought]).implode()).arg_true().to_numpy()
    hashes, first = np.unique(others[candidates], return_index=True)
    if len(hashes):
        at = np.searchsorted(hashes, own[sought]).clip(max=len(hashes) - 1)
        is_found = hashes[at] == own[sought]
        place[sought[is_found]] = candidates[first[at[is_found]]]
    return place


def _with_every_column(table: pl.DataFrame) -> pl.DataFrame:
    """The table with the optional columns too. Those of an earlier release lack them."""
    if COUNTRY in table.columns and SOURCE in table.columns:
        return table
    table = table if COUNTRY in table.columns else with_countries(table)
    table = table if SOURCE in table.columns else table.with_columns(pl.lit(None, pl.String).alias(SOURCE))
    last = pl.selectors.by_name("held_out", "language", require_all=False)
    return table.select(~last, last)


def _joined(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([first, second], how="diagonal", rechunk=False) if second.height else first


def _told_apart(reviews: pl.DataFrame, textless: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both tables after `tell_items_apart`, which must see them together to give an item one name in both."""
    whole = tell_items_apart(_joined(reviews, textless))
    return in_one_chunk(whole[: reviews.height]), split_textless(whole[reviews.height :])[1]

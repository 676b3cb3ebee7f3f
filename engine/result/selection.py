"""Some of a fit's reviews, at little cost: a report reads few of the arrays, so each is copied only if it is read."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ..core.annotations import Annotations, clauses_of
from ..core.arrays import Array
from ..core.clause_index import ClauseIndex
from ..core.mapped import BYTES_PER_STRING, mapped_table
from ..core.scratch import MOST_IN_MEMORY
from ..stats.outcomes import Picked, Stored
from .column_codes import note_source
from .fit import Fit


def _copied_on_use(name: str) -> Any:
    return cached_property(lambda selected: getattr(selected.whole, name).take(selected.rows, 0))


class AnnotationsView(Annotations, ABC):
    """Annotations that are made from others on use. Their size and their sums can be had without making them."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of reviews."""

    @abstractmethod
    def columns(self, name: str) -> Picked:
        """The array with this name."""


class SelectedAnnotations(AnnotationsView):
    """What `whole.take(rows)` gives, with each field copied on first use."""

    def __init__(self, whole: Annotations, rows: Array) -> None:
        self.whole, self.rows = whole, rows
        self.totals: defaultdict[str, dict[int, float]] = defaultdict(dict)
        """The `known_totals` of each array, and of the themes."""

    @property
    def size(self) -> int:
        return len(self.rows)

    def columns(self, name: str) -> Picked:
        return replace(topic_columns(self.whole, name)[self.rows], known_totals=self.totals[name])

    @cached_property
    def mentions(self) -> pl.DataFrame:
        return clauses_of(self.whole.mentions, self.whole.mention_start, self.rows)

    @cached_property
    def themed(self) -> pl.DataFrame:
        return clauses_of(self.whole.themed, self.whole.themed_start, self.rows)

    @cached_property
    def index(self) -> ClauseIndex | None:
        return self.whole.index and self.whole.index.take(self.rows)

    share = _copied_on_use("share")
    mention = _copied_on_use("mention")
    praise = _copied_on_use("praise")
    complaint = _copied_on_use("complaint")
    sentiment = _copied_on_use("sentiment")
    predicted = _copied_on_use("predicted")
    subratings = _copied_on_use("subratings")


def origin(notes: Annotations) -> tuple[Annotations, Array]:
    """Annotations that hold these reviews and can be read without copying, and the reviews' rows in them."""
    if isinstance(notes, SelectedAnnotations):
        return notes.whole, notes.rows
    return notes, np.arange(notes.size if isinstance(notes, AnnotationsView) else len(notes.share))


def select(fit: Fit, mask: Array) -> Fit:
    """The same as `fit.subset(mask)`, but it keeps the whole fit's annotations alive.

    A mask over `fit.every_review` selects among the textless reviews too.
    """
    whole, rows = origin(fit.annotations)
    mask, of_textless = np.split(mask, [fit.reviews.height])
    kept = np.flatnonzero(mask)
    selected = replace(
        fit,
        reviews=_kept_rows(fit.reviews, mask),
        annotations=SelectedAnnotations(whole, kept if whole is fit.annotations else rows[kept]),
        textless=fit.textless[np.flatnonzero(of_textless)],
    )
    note_source(selected.reviews, fit.reviews, kept)
    return selected


def _kept_rows(table: pl.DataFrame, mask: Array) -> pl.DataFrame:
    """`table.filter(mask)`. A column of nulls is not copied, and very long columns are mapped from scratch files."""
    count, wanted = np.count_nonzero(mask), pl.Series(mask)
    filled = table.select(column.name for column in table if column.count())
    if count * BYTES_PER_STRING > MOST_IN_MEMORY:
        filled = mapped_table(column.filter(wanted) for column in filled)
    elif filled.width:
        filled = filled.filter(wanted)
    return table.head(int(count)).with_columns(filled)


def topic_columns(notes: Annotations, name: str, indices: Sequence[int] | None = None) -> Picked:
    """(reviews, len(indices)): these topics' columns of the annotation array with this name, by default all."""
    every = notes.columns(name) if isinstance(notes, AnnotationsView) else Stored.of(getattr(notes, name))
    return every if indices is None else every.of_columns(indices)

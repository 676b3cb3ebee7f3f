"""Some of a fit's reviews, at little cost: a report reads few of the arrays, so each is copied only if it is read."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ..core.annotations import Annotations, clauses_of
from ..core.arrays import Array
from ..core.clause_index import ClauseIndex
from .fit import Fit


def _copied_on_use(name: str) -> Any:
    return cached_property(lambda selected: getattr(selected.whole, name).take(selected.rows, 0))


class SelectedAnnotations(Annotations):
    """What `whole.take(rows)` gives, with each field copied on first use."""

    def __init__(self, whole: Annotations, rows: Array) -> None:
        self.whole, self.rows = whole, rows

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
    return notes, np.arange(len(notes.share))


def select(fit: Fit, mask: Array) -> Fit:
    """The same as `fit.subset(mask)`, but it keeps the whole fit's annotations alive.

    A mask over `fit.every_review` selects among the textless reviews too.
    """
    whole, rows = origin(fit.annotations)
    mask, of_textless = np.split(mask, [fit.reviews.height])
    return replace(
        fit,
        reviews=fit.reviews.filter(pl.Series(mask)),
        annotations=SelectedAnnotations(whole, rows[mask]),
        textless=fit.textless[np.flatnonzero(of_textless)],
    )


def topic_columns(notes: Annotations, name: str, indices: list[int]) -> Array:
    """(reviews, len(indices)): these topics' columns of the annotation array with this name."""
    whole, rows = origin(notes)
    if len(indices) == 1:
        return np.asarray(getattr(whole, name)[:, indices[0]][rows, None])
    values: Array = getattr(notes, name)
    return values if indices == list(range(values.shape[1])) else values.take(indices, axis=1)

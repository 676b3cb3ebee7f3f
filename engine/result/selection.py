"""Some of a fit's reviews, at little cost: a report reads few of the arrays, so each is copied only if it is read."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ..core.annotations import PER_REVIEW, Annotations
from ..core.arrays import Array

if TYPE_CHECKING:
    from .fit import Fit


class _Selection(Annotations):
    """What `whole.take(rows)` gives, a field at a time."""

    source: tuple[Annotations, Array] | None = None
    """The whole and the rows. None in a copy that `dataclasses.replace` has made, which has every field."""

    def __getattr__(self, name: str) -> Any:
        if self.source is None or name not in ("mentions", *PER_REVIEW):
            raise AttributeError(name)
        whole, rows = self.source
        vars(self)[name] = whole.take(rows).mentions if name == "mentions" else getattr(whole, name).take(rows, 0)
        return vars(self)[name]


def origin(notes: Annotations) -> tuple[Annotations, Array]:
    """Annotations that hold these reviews and can be read without copying, and the reviews' rows in them."""
    if isinstance(notes, _Selection) and notes.source:
        return notes.source
    return notes, np.arange(len(notes.share))


def select(fit: "Fit", mask: Array) -> "Fit":
    """The same as `fit.subset(mask)`, but it keeps the whole fit's annotations alive."""
    whole, rows = origin(fit.annotations)
    notes = object.__new__(_Selection)
    notes.source = whole, rows[mask]
    return replace(fit, reviews=fit.reviews.filter(pl.Series(mask)), annotations=notes)


def topic_columns(notes: Annotations, name: str, places: list[int]) -> Array:
    """(reviews, places) of the array with this name."""
    whole, rows = origin(notes)
    if len(places) == 1:
        return np.asarray(getattr(whole, name)[:, places[0]][rows, None])
    values: Array = getattr(notes, name)
    return values if places == list(range(values.shape[1])) else values.take(places, axis=1)

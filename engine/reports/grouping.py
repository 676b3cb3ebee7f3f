"""A fit's reviews grouped by one column, and each group's mean of a measure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..core.annotations import LIKELY
from ..core.arrays import Array
from ..core.errors import InputError
from ..core.record import MIN_REVIEWS
from ..core.report import Estimate
from ..reading.table import COUNTRY, EXTRA, SYNTHETIC
from ..result.column_codes import column_codes
from ..result.filters import LISTS, value_name
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..stats.intervals import Z
from ..stats.outcomes import Computed
from ..stats.pooling import Clusters, GroupMeans, discoveries, group_means, shrink

Measure = Literal["mention", "share", "complaint", "praise", "sentiment", "rating"]
Direction = Literal["higher", "lower"]
FALSE_DISCOVERY_RATE = 0.05


def item_numbers(fit: Fit) -> Array:
    """(reviews,) a number for each review's item, or -1."""
    return column_codes(fit.reviews, "item")[0]


def every_item_number(fit: Fit) -> Array:
    """The same for `fit.every_review`."""
    return column_codes(fit.every_review, "item")[0]


def _columns(fit: Fit) -> dict[str, str]:
    """The columns that reviews can be grouped by: the name that `by` takes, and the review table's."""
    extras = [name for name in fit.reviews.columns if name.startswith(EXTRA) and name != SYNTHETIC]
    # `by="language"` or `by="source"` means the file's own column of that name, where it has one.
    columns = {name: name for name in LISTS if name not in ("language", "source") or EXTRA + name not in extras}
    if EXTRA + COUNTRY in extras and not fit.every_review[COUNTRY].count():
        del columns[COUNTRY]
    for name in extras:
        columns[name if name.removeprefix(EXTRA) in columns else name.removeprefix(EXTRA)] = name
    return columns


@dataclass(frozen=True)
class Segments:
    """The reviews, grouped by one column and clustered by item."""

    by: str
    column: str
    values: list[str]
    clusters: Clusters
    """Of the reviews with text."""
    every_cluster: Clusters
    """Of `fit.every_review`, for ratings."""

    @staticmethod
    def of(fit: Fit, by: str, inside: Array | None = None) -> "Segments":
        """`inside` leaves out the reviews where it is false, and all the textless ones."""
        columns = _columns(fit)
        by = next((name for name, column in columns.items() if column == by), by)
        if by not in columns:
            raise InputError(f"These reviews have no column {by!r}. Choose from {', '.join(columns)}.")
        group, values = column_codes(fit.every_review, columns[by])
        if inside is not None:
            group = np.where(np.pad(inside, (0, fit.textless.height)), group, -1)
        items, written = None if by == "item" else every_item_number(fit), slice(fit.reviews.height)
        clusters = Clusters.of(group[written], len(values), None if items is None else items[written])
        every_cluster = Clusters.of(group, len(values), items) if fit.textless.height else clusters
        return Segments(by, columns[by], values, clusters, every_cluster)

    def name(self, place: int) -> str:
        return value_name(self.column, self.values[place])

    def too_few(self, means: GroupMeans) -> Array:
        one_item = (means.clusters < 2) & (self.column in ("state", COUNTRY) and self.clusters.by_item)
        return np.asarray((means.reviews < MIN_REVIEWS) | one_item)


def rating_means(fit: Fit, segments: Segments) -> GroupMeans:
    """Each segment's mean rating, over the reviews with and without text."""
    return group_means(segments.every_cluster, fit.every_review["rating"].to_numpy()[:, None], has_gaps=True)


@dataclass(frozen=True)
class Shrunk:
    """Each segment's mean, drawn toward the overall one. Arrays are (segments, outcomes)."""

    means: GroupMeans
    centre: Array
    low: Array
    high: Array
    too_few: Array
    differs: Array
    """A `Direction` where the segment differs from the overall mean beyond chance, and otherwise None."""

    @staticmethod
    def of(segments: Segments, means: GroupMeans, bounds: tuple[float, float]) -> "Shrunk":
        centre, deviation = shrink(means)
        too_few, distance = segments.too_few(means), centre - means.overall
        # A segment is marked only if the test and its interval agree. The test alone controls false discoveries.
        marked = discoveries(means.p_values(), ~too_few, FALSE_DISCOVERY_RATE) & (abs(distance) > Z * deviation)
        differs = np.where(marked, np.where(distance > 0, "higher", "lower"), np.array(None))
        centre, low, high = np.clip([centre, centre - Z * deviation, centre + Z * deviation], *bounds)
        return Shrunk(means, centre, low, high, too_few, differs)

    def estimate(self, place: int, k: int) -> Estimate:
        return Estimate(value=self.centre[place, k], low=self.low[place, k], high=self.high[place, k])


def measure_means(fit: Fit, clusters: Clusters, measure: Measure, topics: list[int]) -> GroupMeans:
    """Each group's mean over the reviews with text, with one column for each topic index."""
    notes = fit.annotations
    if measure not in ("rating", "sentiment"):
        return group_means(clusters, topic_columns(notes, measure, topics))
    values = fit.reviews["rating"].to_numpy()[:, None] if measure == "rating" else topic_columns(notes, measure, topics)
    discussed = Computed(_where_discussed, [values, topic_columns(notes, "mention", topics)])
    return group_means(clusters, discussed, has_gaps=True)


def _where_discussed(values: Array, mention: Array) -> Array:
    return np.where(mention >= LIKELY, values, np.nan)


def measure_bounds(fit: Fit, measure: Measure) -> tuple[float, float]:
    if measure == "rating":
        return fit.record.scale or (-np.inf, np.inf)
    return (-1 if measure == "sentiment" else 0), 1

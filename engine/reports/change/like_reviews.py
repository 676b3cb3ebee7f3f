"""The reviews of two periods, and what must be held equal to compare them like for like."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ...core.arrays import Array
from ...core.formats import day, listed
from ...core.record import MIN_REVIEWS
from ...reading.table import OWN_SOURCE, SOURCE
from ...result.column_codes import column_codes
from ...result.fit import Fit
from ...stats.outcomes import Outcomes
from ...stats.period_test import TwoPeriods
from ...stats.source_mix import site_numbers
from ..dates import Period, years_before
from ..grouping import Segments, item_numbers
from .rows import Mix

MOST_SOURCES = 100
"""A column with more values than this holds addresses or ids, whatever its name."""


@dataclass(frozen=True)
class Comparison:
    """The recent period against one earlier period."""

    earlier: Period
    rows: Array
    reviews: TwoPeriods
    alike: list[Mix]
    pools_small_items: bool

    @staticmethod
    def of(fit: Fit, complaints: Outcomes, earlier: Period, recent: Period) -> "Comparison":
        is_recent = recent.holds(fit.reviews["date"])
        rows = np.flatnonzero(is_recent | earlier.holds(fit.reviews["date"]))
        period, item = is_recent[rows].astype(np.int64), item_numbers(fit)[rows]
        reviews = TwoPeriods(np.zeros_like(period), 1, period, item, complaints[rows], [])
        matched, pooled = reviews.items_to_match()
        factors: list[tuple[Mix, Array]] = [*_languages_and_sources(fit.reviews, rows, period), ("items", matched)]
        if _share_their_seasons(earlier, recent):
            factors.append(("months", fit.reviews["date"].gather(rows).dt.month().to_numpy().astype(np.int64)))
        factors = [(name, kinds) for name, kinds in factors if np.ptp(kinds) or name == "months"]
        reviews = replace(reviews, factors=[kinds for _, kinds in factors])
        return Comparison(earlier, rows, reviews, list(dict.fromkeys(name for name, _ in factors)), pooled)

    def by(self, segments: Segments) -> TwoPeriods:
        return self.reviews.grouped(segments.clusters.review_groups()[self.rows], len(segments.values))


def _languages_and_sources(table: pl.DataFrame, rows: Array, period: Array) -> list[tuple[Mix, Array]]:
    found: list[tuple[Mix, Array]] = []
    for column in table.columns:
        if column == "language" or OWN_SOURCE.fullmatch(column):
            kinds = column_codes(table, column)[0][rows]
            values = np.count_nonzero(np.bincount(kinds + 1)[1:])
            # A text too short to tell its language is no second language, but an unnamed source is a second source.
            if column == "language" and values > 1:
                found.append(("languages", kinds))
            elif column != "language" and values <= MOST_SOURCES:
                found.append(("sources", kinds))
    if SOURCE in table.columns and np.ptp(column_codes(table, SOURCE)[0][rows]):
        found.append(("sources", site_numbers(table[SOURCE].gather(rows), table["date"].gather(rows), period)))
    return found


def _share_their_seasons(earlier: Period, recent: Period) -> bool:
    """Whether each month of one period can be compared with the same month of another year in the other."""

    def months(period: Period) -> set[int]:
        first, last = (12 * edge.year + edge.month for edge in (period.start, period.end))
        return {month % 12 for month in range(first, last + 1)[:12]}

    a_year_apart = earlier.start <= years_before(recent.end)
    return a_year_apart and (months(earlier) <= months(recent) or months(recent) <= months(earlier))


def with_the_year_before(fit: Fit, complaints: Outcomes, main: Comparison, recent: Period) -> Comparison | None:
    """None if the baseline is of the same season already, or if the year before has too few like reviews."""
    earlier = Period.of((years_before(recent.start), years_before(recent.end)), fit.reviews["date"])
    if "months" in main.alike or earlier.end >= recent.start or earlier.reviews < MIN_REVIEWS:
        return None
    yearly = Comparison.of(fit, complaints, earlier, recent)
    return yearly if yearly.reviews.stands_beside(main.reviews)[0] else None


def allowances(main: Comparison, yearly: Comparison | None) -> str:
    kinds = listed(main.alike)
    said = [f"Like for like, both periods are weighted to the same mix of {kinds}."] if kinds else []
    if not main.reviews.balance.comparable[0]:
        said = [f"The periods have too few {kinds} in common to be compared like for like."]
    elif main.pools_small_items:
        said.append("Few items are in both periods, so those with only a review or two count as a random sample.")
    if yearly:
        said.append(
            f"To rule out the season, a clear change must also hold against {day(yearly.earlier.start)} to "
            f"{day(yearly.earlier.end)}."
        )
    elif "months" not in main.alike:
        said.append("The season is not allowed for, since there are too few like reviews from a year before.")
    return " ".join(said)

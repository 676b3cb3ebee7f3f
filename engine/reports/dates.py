"""The span of days that a set of reviews covers, which no stray date may stretch."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..reading.dates import EARLIEST, latest_possible

Span = tuple[date, date]

MOST_STRAYS = 19
"""At most this many reviews beyond a long gap count as misdated. More are a real period, as after a closed season."""
LONG_GAP_DAYS = 45
LONG_GAP_FACTOR = 3
NEARBY_GAPS = 20


def usual_span(dates: pl.Series) -> Span | None:
    """The first and the last day, leaving out strays. None if there is no date.

    A date is stray if it is impossible, or if it is one of a few that a long gap cuts off from all the others.
    """
    dates = dates.drop_nulls()
    possible = dates.filter(dates.is_between(EARLIEST, latest_possible()))
    days = (dates if possible.is_empty() else possible).rename("day").value_counts().sort("day")
    if days.is_empty():
        return None
    numbers, counts = days["day"].cast(pl.Int32).to_numpy(), days["count"].to_numpy()
    early, late = _stray_days(numbers, counts), _stray_days(-numbers[::-1], counts[::-1])
    return days["day"][early], days["day"][-1 - late]


def latest_year_start(span: Span) -> date:
    """The first day of the last year of a span, or of its later half if it is under two years long."""
    first, last = span
    return last - timedelta(min(364, (last - first).days // 2))


def _stray_days(days: Array, counts: Array) -> int:
    """How many of these rising day numbers, from the first on, are stray. `counts` are their reviews."""
    allowed = min(MOST_STRAYS, max(1, int(counts.sum()) // 10))
    gaps = np.diff(days)
    # The last few gaps may lead to strays at the other end, so they say nothing of the usual pace.
    inner = len(gaps) - int(np.searchsorted(np.cumsum(counts[::-1]), allowed, side="right"))
    for strays in range(int(np.searchsorted(np.cumsum(counts), allowed, side="right")), 0, -1):
        nearby = gaps[strays : min(strays + NEARBY_GAPS, max(inner, strays + 1))]
        if len(nearby) and gaps[strays - 1] > max(LONG_GAP_DAYS, LONG_GAP_FACTOR * nearby.max()):
            return strays
    return 0

"""Chooses the two periods that a change is measured between."""

from datetime import date

import numpy as np
import polars as pl

from ...core.errors import InputError
from ..dates import Span, month_end, moved, nearest_month_start, usual_span

WINDOW_DAYS = (30, 91, 182, 365)
ENOUGH_REVIEWS = 200
"""The default periods are the shortest window with this many reviews in each."""


def periods_by_day(
    dates: pl.Series, start: date | None, end: date | None, baseline_start: date | None, baseline_end: date | None
) -> tuple[Span, Span] | None:
    """The baseline and the recent period. `dates` is sorted."""
    usual = usual_span(dates)
    if usual is None or dates[0] == dates[-1]:
        return None
    first, last = usual
    end = end or (last if start is None or start <= last else max(dates[-1], start))
    if start is None and baseline_end is not None:
        start = moved(baseline_end, 1)
    if start is None:
        dates = dates.filter(dates.is_between(baseline_start or first, end))
        windows = ([moved(end, 1 - days * k) for k in (2, 1, 0)] for days in WINDOW_DAYS)
        start = next((edges[1] for edges in windows if _fewest(dates, edges) >= ENOUGH_REVIEWS), None)
    if start is None:
        if dates.is_empty() or dates[0] == dates[-1]:
            return None
        start = max(dates[len(dates) // 2], moved(dates[0], 1))
        baseline_start = baseline_start or dates[0]
    baseline_end = baseline_end or moved(start, -1)
    baseline_start = baseline_start or moved(baseline_end, (start - end).days)
    if not baseline_start <= baseline_end < start <= end:
        raise InputError(
            f"The baseline runs from {baseline_start} to {baseline_end} and the recent period from {start} to {end}. "
            "Give periods that start before they end, with the baseline first and no overlap."
        )
    return (baseline_start, baseline_end), (start, end)


def periods_by_month(
    dates: pl.Series, start: date | None, end: date | None, baseline_start: date | None, baseline_end: date | None
) -> tuple[Span, Span] | None:
    """As `periods_by_day`, for dates that name only a month. Each edge moves to the nearest turn of a month."""
    months = dates.dt.truncate("1mo")
    usual = usual_span(months)
    if usual and not end and (start is None or start <= usual[1]):
        end = month_end(usual[1])
    spans = periods_by_day(months, start, end, baseline_start, baseline_end)
    if spans is None:
        return None
    baseline, recent = (
        (nearest_month_start(first), moved(nearest_month_start(moved(last, 1)), -1)) for first, last in spans
    )
    return (baseline, recent) if baseline[0] < baseline[1] and recent[0] < recent[1] else None


def _fewest(dates: pl.Series, edges: list[date]) -> int:
    """The number of reviews in the emptiest of the periods between these edges."""
    return int(np.diff(dates.search_sorted(pl.Series(edges), side="left").to_numpy()).min())

"""Puts together the report on what changed."""

from datetime import date
from typing import Annotated

import numpy as np
from pydantic import Field

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.record import MIN_REVIEWS, Theme
from ...reading.precision import has_only_year, usual_precision
from ...result.fit import Fit
from ...result.selection import select, topic_columns
from ...result.theme_view import ThemeId, asked_themes, reviews_saying
from ...result.topic_lookup import shown_indices
from ...stats.outcomes import SideBySide
from ...stats.pooling import totals
from ..dates import Period
from ..grouping import Segments
from .alerts import Scope
from .like_reviews import Comparison, allowances, with_the_year_before
from .periods import periods_by_day, periods_by_month
from .rows import ChangeReport, ThemeChange

FEWEST_SAYING, MOST_THEMES = 8, 100
"""The commonest themes of both periods together are tested. That choice is blind to any change between them."""


def what_changed(
    fit: Fit,
    start: date | None = None,
    end: date | None = None,
    baseline_start: date | None = None,
    baseline_end: date | None = None,
    by: tuple[str, ...] = ("state", "item"),
    level: Annotated[float, Field(gt=0, le=0.5)] = 0.05,
    theme: ThemeId = None,
) -> ChangeReport:
    """Complaints that rose or fell from a baseline to a recent period, overall and in each segment of `by`.

    The recent period runs from `start` to `end`, by default the latest review whose date is no stray. The baseline
    is as long and comes just before. With no `start`, the periods are the shortest of 30, 91, 182 and 365 days with
    200 reviews in each, or else the two halves of the reviews. At most `level` of the alerts are expected to be false.

    An alert needs a change like for like: with the same mix of languages, sources and items in both periods. Given
    a year of history, it needs the same change against the same dates a year before, which rules out the season.

    Reviews of which only the year is known are left out. If many name only a month, the periods are whole months.

    Topics and the commonest complaint themes are tested, or only the one `theme`.
    """
    if not 0 < level <= 0.5:
        raise InputError(f"The level {level} is no false discovery rate. Give a number above 0, up to 0.5.")
    if (only_year := has_only_year(fit.reviews)).any():
        fit = select(fit, ~only_year.to_numpy())
    themes, dates = asked_themes(fit.record, theme), fit.reviews["date"]
    find_spans = periods_by_month if usual_precision(fit.reviews) == "month" else periods_by_day
    spans = find_spans(dates.drop_nulls().sort(), start, end, baseline_start, baseline_end)
    if spans is None:
        is_coarse = only_year.any() or find_spans is periods_by_month
        lack = "are dated too coarsely for these periods" if is_coarse else "have fewer than two different dates"
        return ChangeReport(level=level, note=f"These reviews {lack}.")
    baseline, recent = (Period.of(span, dates) for span in spans)
    segments = [Segments.of(fit, column) for column in dict.fromkeys(by)]
    if min(baseline.reviews, recent.reviews) < MIN_REVIEWS:
        note = f"Each period needs {MIN_REVIEWS} reviews, and these have {baseline.reviews:,} and {recent.reviews:,}."
        return ChangeReport(level=level, baseline=baseline, recent=recent, note=note)

    indices, said = [] if theme else shown_indices(fit), reviews_saying(fit)
    if not theme:
        themes = _commonest(themes, totals(said[np.flatnonzero(baseline.holds(dates) | recent.holds(dates))]))
    topics = [fit.record.topics[k] for k in indices]
    complaints = SideBySide([topic_columns(fit.annotations, "complaint", indices), said.of_columns(list(themes))])

    main = Comparison.of(fit, complaints, baseline, recent)
    yearly = with_the_year_before(fit, complaints, main, recent)
    whole = Scope(None, main.reviews, yearly.reviews if yearly else None, None)
    scopes = [whole, *(Scope(one, main.by(one), yearly.by(one) if yearly else None, whole) for one in segments)]
    families = [scope for scope in scopes if scope is whole or scope.tested.any()]
    # Each scope has its own part of the level, so that thousands of items cannot drown out an overall change.
    changes = [
        change for scope in families for change in scope.changes(topics, [*themes.values()], level / len(families))
    ]
    alerts = [change for change in changes if change.alert]
    alerts.sort(key=lambda change: (change.direction != "rose", change.by is not None, change.p_value))
    overall = sorted((change for change in changes if change.by is None), key=lambda change: -change.fairest.value)
    return ChangeReport(
        level=level,
        baseline=baseline,
        recent=recent,
        year_before=yearly.earlier if yearly else None,
        same_mix_of=main.alike,
        allowances=allowances(main, yearly),
        tests=sum(int(scope.tested.sum()) for scope in families) * (len(topics) + len(themes)),
        alerts=[change for change in alerts if not isinstance(change, ThemeChange)],
        overall=[change for change in overall if not isinstance(change, ThemeChange)],
        theme_alerts=[change for change in alerts if isinstance(change, ThemeChange)],
        themes=[change for change in overall if isinstance(change, ThemeChange)],
    )


def _commonest(themes: dict[int, Theme], saying: Array) -> dict[int, Theme]:
    complaints = [k for k, one in themes.items() if one.kind == "complaint" and saying[k] >= FEWEST_SAYING]
    return {k: themes[k] for k in sorted(complaints, key=lambda k: -saying[k])[:MOST_THEMES]}

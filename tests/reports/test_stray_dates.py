from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest

from whystars.engine.reports.change import what_changed
from whystars.engine.reports.dates import usual_span
from whystars.engine.reports.filter_choices import filter_choices
from whystars.engine.reports.headlines.overview import overview
from whystars.engine.reports.trends import trends

FUTURE = date.today() + timedelta(35 * 365)


def redated(fit, days):
    return replace(fit, reviews=fit.reviews.with_columns(fit.reviews["date"].clone().scatter(range(len(days)), days)))


@pytest.mark.parametrize(
    "strays",
    [
        [FUTURE],
        [FUTURE] * 300,
        [date(1970, 1, 1)] * 300,
        [date(2025, 9, 1)],
        [date(2002, 5, 1), date(2012, 5, 1), date(2025, 4, 1), date(2025, 11, 1), date.max],
    ],
)
def test_a_stray_date_counts_as_no_date(fit, strays):
    stray, undated = redated(fit, strays), redated(fit, [None] * len(strays))
    for report in (what_changed, overview, filter_choices):
        assert report(stray) == report(undated)
    assert what_changed(stray).overall
    assert trends(stray).periods == trends(undated).periods
    assert (trends(stray).stray_dates, trends(stray).undated) == (len(strays), 0)


def test_a_period_that_is_asked_for_may_hold_stray_dates(fit):
    report = what_changed(redated(fit, [FUTURE] * 300), start=date(2030, 1, 1))
    assert (report.recent.end, report.recent.reviews) == (FUTURE, 300)


@pytest.mark.parametrize(
    "days",
    [
        [date(2020 + year, 1, 1) for year in range(5) for _ in range(50)] + [date(2025, 1, 1)],
        [date(2024, 6, 1) + timedelta(day) for day in range(90)] * 9 + [date(2025, 6, 1)] * 20,
        [date(2024, 6, 1) + timedelta(day) for day in range(90)] + [date(2024, 9, 25)],
        [date(2020, 1, 1), date(2024, 1, 1)],
        [FUTURE, FUTURE + timedelta(1)],
    ],
    ids=["by year", "a new season", "a quiet month", "two reviews", "all in the future"],
)
def test_ordinary_gaps_make_no_strays(days):
    assert usual_span(pl.Series(days)) == (min(days), max(days))

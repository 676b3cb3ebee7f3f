"""What a comparison says in words."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from support.planted import planted_fit
from whystars import Filters, InputError, compare
from whystars.engine.core.report import Estimate
from whystars.engine.reports.comparison import _describe


@pytest.fixture(scope="module")
def fit():
    return planted_fit(texas=0.6, rise=0)


def test_five_times_the_complaints_are_told_where_ratings_do_not_differ(fit):
    complain, others = (np.flatnonzero(fit.annotations.complaint[:, 0] == says) for says in (1, 0))
    mine, rivals = [*complain[:10], *others[:30]], [*complain[10:16], *others[30:144]]
    fit = fit.subset(rows := np.sort(mine + rivals))
    items = np.where(np.isin(rows, mine), "Mine", np.array(["A", "B", "C"])[rows % 3])
    fit = replace(fit, reviews=fit.reviews.with_columns(item=items, rating=pl.lit(7.0)))
    report = compare(fit, Filters(item="Mine"), Filters(item=("A", "B", "C")))
    assert [aspect.topic for aspect in report.aspects if aspect.complaint_differs] == ["rooms"]
    assert report.text.startswith("Ratings do not clearly differ")
    assert "Complaints about rooms are 5 times as common for Mine: 25% of reviews against 5.0%." in report.text


def test_like_places_are_seldom_said_to_differ(fit):
    alike = [f"Inn {number}" for number in range(30) if number % 3 != 2]
    reports = [compare(fit, Filters(item=one), Filters(item=tuple(set(alike) - {one}))) for one in alike]
    false = [any(one.complaint_differs for one in report.aspects) for report in reports]
    assert sum(false) <= 3  # The 98% point of Binomial(20, 0.05).


def test_a_segment_is_not_compared_with_itself(fit):
    with pytest.raises(InputError, match="Both sides are Ohio"):
        compare(fit, Filters(state="OH"), Filters(state="ohio"))


def test_overlapping_periods_are_refused(fit):
    later = Filters(date_from=date(2024, 1, 1))
    with pytest.raises(InputError, match="overlap: 2024-01-01 to 2024-03-31"):
        compare(fit, later, Filters(date_to=date(2024, 3, 31)))
    assert compare(fit, later, Filters(date_to=date(2023, 12, 31))).gap
    assert compare(fit, later.narrow("state", "TX"), later.narrow("state", "CA")).gap


def test_no_reason_is_too_small_to_show_or_points_the_other_way(fit):
    def around(value):
        return Estimate(value=value, low=value - 0.001, high=value + 0.001)

    bed = compare(fit, Filters(state="TX")).aspects[0].model_copy(update={"name": "bed", "stars": around(0.004)})
    text = _describe(("Texas", "the rest"), around(0.19), around(-0.05), [bed])
    assert "what the reviews say points the other way (−0.05)" in text
    assert "bed" not in text

"""Intervals when reviews of one item are alike. A bound on a share of simulations is three standard errors out."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit

from support.planted import COMPLAINT, planted_fit
from whystars.engine.reports.comparison import compare
from whystars.engine.reports.headlines.overview import overview
from whystars.engine.reports.side_by_side import side_by_side
from whystars.engine.reports.trends import trends
from whystars.engine.result.filters import Filters

REVIEWS = 2000
FIRST = Filters(extra={"group": "0"})


@pytest.fixture(scope="module")
def base():
    return planted_fit(REVIEWS)


def hotels(base, rng, count, group_of, drop=0.0):
    """Hotels of skewed sizes that differ in rating and in complaints. Group 0 is rated `drop` lower.

    `group_of(item)` gives each review's group, which is also its month.
    """
    popularity = rng.lognormal(0, 0.8, count)
    item = rng.choice(count, REVIEWS, p=popularity / popularity.sum())
    group = group_of(item)
    complaint = rng.random((REVIEWS, 4)) < expit(rng.normal(0, 0.8, (count, 4)))[item]
    rating = 7 + complaint @ list(COMPLAINT.values()) + rng.normal(0, 0.5, count)[item] + rng.normal(0, 0.7, REVIEWS)
    columns = {
        "item": item.astype(str),
        "rating": rating - drop * (group == 0),
        "extra:group": group.astype(str),
        "date": (np.datetime64("2023-01") + group).astype("datetime64[D]"),
    }
    notes = replace(base.annotations, complaint=complaint.astype(np.float32))
    return replace(base, reviews=base.reviews.with_columns(pl.DataFrame(columns)), annotations=notes)


def clear(estimates, truth=0.0):
    return np.mean([not each.low <= truth <= each.high for each in estimates])


@pytest.mark.parametrize(("count", "groups"), [(60, 2), (12, 4)])
def test_hotels_dealt_to_groups_at_random_differ_clearly_one_time_in_twenty(base, count, groups):
    rng = np.random.default_rng(0)
    reports = [compare(hotels(base, rng, count, lambda item: item % groups), FIRST) for _ in range(120)]
    assert 0 < clear(report.gap for report in reports) < 0.11
    assert 0 < clear(report.explained for report in reports) < 0.11
    assert 0.02 < clear(aspect.stars for report in reports for aspect in report.aspects) < 0.08


def test_a_real_gap_between_groups_of_hotels_is_found(base):
    rng = np.random.default_rng(1)
    gaps = [compare(hotels(base, rng, 60, lambda item: item % 2, drop=0.7), FIRST).gap for _ in range(40)]
    assert clear(gaps) > 0.8


def test_two_periods_of_the_same_hotels_lose_no_power(base):
    rng = np.random.default_rng(2)

    def gaps(drop):
        return [
            compare(hotels(base, rng, 30, lambda _: rng.integers(2, size=REVIEWS), drop), FIRST).gap for _ in range(60)
        ]

    assert clear(gaps(0)) < 0.135
    assert clear(gaps(0.2)) > 0.85


def test_one_chosen_hotel_can_differ_from_the_rest(base):
    """The hotel's own level is what is asked about. As the only hotel of a group, the same gap could be chance."""
    item = np.arange(REVIEWS) % 10
    rating = np.random.default_rng(3).normal(7 + np.linspace(-0.5, 0.5, 10)[item], 1)
    columns = {"item": item.astype(str), "extra:group": item.astype(str), "rating": rating}
    fit = replace(base, reviews=base.reviews.with_columns(pl.DataFrame(columns)))
    assert compare(fit, Filters(item="0")).gap.high < 0 < compare(fit, FIRST).gap.high


def test_trends_hold_the_truth_when_each_month_has_other_hotels(base):
    rng = np.random.default_rng(4)
    reports = [trends(hotels(base, rng, 72, lambda item: item % 12), "rooms") for _ in range(30)]
    assert 0.015 < clear((row.complaint for report in reports for row in report.topics), 0.5) < 0.085
    assert 0.015 < clear((row.rating for report in reports for row in report.periods), 5.65) < 0.085


def test_trends_of_the_same_few_hotels_stay_narrow(base):
    rng = np.random.default_rng(5)
    fit = hotels(base, rng, 5, lambda _: rng.integers(4, size=REVIEWS), drop=0.4)
    first, *others = (row.rating for row in trends(fit, "rooms").periods)
    assert all(first.high < other.low for other in others)


def test_the_average_rating_has_the_error_of_a_cluster_robust_regression(base):
    fit = hotels(base, np.random.default_rng(6), 200, lambda item: item % 2)
    items = fit.reviews["item"].cast(int).to_numpy()
    robust = sm.OLS(fit.reviews["rating"].to_numpy(), np.ones(REVIEWS)).fit(
        cov_type="cluster", cov_kwds={"groups": items}
    )
    rating = overview(fit).rating
    assert rating.high - rating.value == pytest.approx(1.96 * robust.bse[0], rel=0.2)


def test_the_average_of_an_owners_three_hotels_describes_those_three(base):
    rating = overview(hotels(base, np.random.default_rng(7), 3, lambda item: item)).rating
    assert rating.high - rating.low < 0.15


def test_a_fit_that_errs_at_one_hotel_only_is_not_clearly_worse(base):
    fit = replace(base, reviews=base.reviews.with_columns(held_out=True))
    predicted = fit.annotations.predicted + 2 * (fit.reviews["item"] == "Inn 0").to_numpy()
    worse = replace(fit, annotations=replace(fit.annotations, predicted=predicted))
    gap = side_by_side({"good": fit, "worse": worse}).fits[1].rmse_gap
    assert gap.low < 0 < gap.value

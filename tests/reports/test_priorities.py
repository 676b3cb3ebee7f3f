"""Advice goes no further than the reviews in view."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from support.planted import planted_fit
from whystars.engine.reports.dates import latest_years
from whystars.engine.reports.headlines.overview import overview
from whystars.engine.result.filters import Filters
from whystars.engine.stats.ties import ties


def with_notes(fit, **arrays):
    return replace(fit, annotations=replace(fit.annotations, **{k: v.astype(np.float32) for k, v in arrays.items()}))


@pytest.mark.parametrize(
    ("reviews", "item_spread", "effect_error"), [(200, 0, 0.01), (2000, 0, 0.2), (2000, 0.08, 0.01)]
)
def test_equal_costs_are_tied_nineteen_times_in_twenty(reviews, item_spread, effect_error):
    rng, tied = np.random.default_rng(0), []
    for _ in range(400):
        item = rng.integers(40, size=reviews)
        rates = np.array([0.2, 0.4]) + rng.uniform(-2, 2, (40, 2)) * item_spread
        effects = rng.normal(rng.normal([-1, -0.5], effect_error), effect_error, (200, 2))
        tied.append(ties(effects, rng.random((reviews, 2)) < rates[item], item)[0, 1])
    assert 0.917 < np.mean(tied) < 0.983  # Three standard errors.


def test_effects_that_err_together_can_be_told_apart():
    rng = np.random.default_rng(0)
    errors, everywhere, no_item = rng.normal(0, 0.2, (500, 2)), np.ones((100, 2)), np.full(100, -1)
    assert ties(errors + np.array([-1, -0.8]), everywhere, no_item)[0, 1]
    assert not ties(errors[:, :1] + np.array([-1, -0.8]), everywhere, no_item)[0, 1]


def test_a_tie_is_in_the_headline_and_the_priorities(fit):
    rooms, service = fit.annotations.complaint.mean(0)[:2]
    stars = fit.draws["stars"] * np.where(np.arange(8) == 1, 0.98 * 2 * rooms / service, 1)
    report = overview(replace(fit, draws=fit.draws | {"stars": stars}))
    first = report.findings[0]
    assert (first.headline, first.tied_with) == ("Fix rooms and service first: they are tied", ["service"])
    tied = {row.topic: row.tied_with for row in report.priorities}
    assert tied == {"rooms": ["service"], "service": ["rooms"], "noise": ["t3"], "t3": ["noise"]}
    assert overview(fit).priorities[0].tied_with == []


@pytest.mark.parametrize("reviews", [0, 2, 29])
def test_too_few_reviews_get_no_advice(fit, reviews):
    report = overview(fit.subset(np.arange(reviews)))
    assert (report.findings, report.priorities) == ([], [])
    assert report.note.startswith(f"Too few reviews to advise on: {reviews}, of the 30 needed.")


def test_what_hardly_a_review_says_is_no_advice(fit):
    faint = np.full((200, 4), 0.04)
    faint[:4] = 1
    report = overview(with_notes(fit.subset(np.arange(200)), complaint=faint, praise=faint))
    assert (report.findings, report.priorities) == ([], [])
    assert "often enough" in report.note


def test_a_narrow_lead_over_a_rare_complaint_is_not_passed_off_as_clear(fit):
    complaint = np.zeros((40, 4))
    complaint[:5, 0] = complaint[5:9, 2] = 1
    report = overview(with_notes(fit.subset(np.arange(40)), complaint=complaint))
    assert report.findings[0].headline == "Fix rooms first, though others may cost as much"


def test_no_gain_is_promised_beyond_the_top_of_the_scale(fit):
    perfect = replace(fit, reviews=fit.reviews.with_columns(rating=10.0))
    assert ["average rating would" in overview(each).findings[0].text for each in (fit, perfect)] == [True, False]


def test_the_latest_reviews_rank_unless_a_filter_sets_the_period():
    fit = planted_fit(4000, texas=0.5, rise=0)
    old = np.arange(4000) < 2800
    days = np.datetime64("2024-12-31") - np.arange(4000) % 360 - 1000 * old
    complaint = fit.annotations.complaint * np.where(old[:, None], 1, [0, 1, 1, 1])
    fit = with_notes(replace(fit, reviews=fit.reviews.with_columns(date=days)), complaint=complaint)
    report = overview(fit)
    assert dict(report.period) == {"start": date(2024, 1, 1), "end": date(2024, 12, 31), "reviews": 1200}
    assert (report.reviews, report.priorities[0].topic) == (4000, "service")
    assert "reviews since 1 Jan 2024" in report.findings[0].text

    asked = overview(Filters(rating_min=1).apply(Filters(date_from=date(2000, 1, 1)).apply(fit)))
    assert (asked.period, asked.findings[0].headline) == (None, "Fix rooms first")


@pytest.mark.parametrize(
    ("each_year", "years", "undated", "start"),
    [
        (2000, 5, 0, 2024),
        (400, 10, 0, 2022),
        (20, 8, 0, 2020),
        (20, 4, 0, None),
        (2000, 2, 0, None),
        (99, 5, 999, None),
    ],
)
def test_the_latest_years_are_the_fewest_with_enough_reviews(each_year, years, undated, start):
    days = [date(2024 - year, 12 - k % 12, 31 if k % 12 == 0 else 1) for year in range(years) for k in range(each_year)]
    period = latest_years(pl.Series(days + [None] * undated))
    assert (period and period.start) == (start and date(start, 1, 1))


def test_a_rise_that_comes_with_a_new_source_is_no_trend():
    fit = planted_fit(texas=0, rise=0)
    late, complains = (fit.reviews["date"] >= date(2024, 1, 1)).to_numpy(), fit.annotations.complaint[:, 0] > 0
    added = late & (np.arange(3000) % 3 == 0)
    complaint = fit.annotations.complaint.copy()
    complaint[:, 0] = complains | added
    fit = with_notes(fit, complaint=complaint)
    assert "Complaints about rooms are rising" in [finding.headline for finding in overview(fit).findings]
    source = pl.Series("extra:source", np.where(added, "forum", "survey"))
    report = overview(replace(fit, reviews=fit.reviews.with_columns(source)))
    assert "trend" not in [finding.kind for finding in report.findings]
    assert "could be a change in the mix of reviews. With the same mix of" in report.unclear[-1]

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from support.state_data import BASELINE, RECENT, annotated, two_periods
from whystars.engine.core.errors import InputError
from whystars.engine.reports.change import what_changed


def test_at_most_8_percent_of_500_unchanged_periods_raise_an_alert():
    rng = np.random.default_rng(0)
    alerts = [what_changed(two_periods(rng, reviews=2000, items=[1, 5, 60, 1000][k % 4])[0]).alerts for k in range(500)]
    assert np.mean([bool(each) for each in alerts]) <= 0.08


def test_items_that_swing_on_their_own_are_no_overall_change_unless_clustering_is_ignored():
    rng = np.random.default_rng(1)
    fits = [two_periods(rng, swing=0.6)[0] for _ in range(50)]

    def rejected(fits):
        return np.mean([change.p_value < 0.05 for fit in fits for change in what_changed(fit, by=()).overall])

    assert rejected(fits) < 0.1
    assert rejected(fit.with_columns(item=pl.lit(None, pl.String)) for fit in fits) > 0.2


@pytest.mark.parametrize(("where", "rise"), [(None, 0.7), ("state", 1.5), ("item", 2), (None, -0.9)])
def test_a_planted_change_raises_an_alert_where_it_is(where, rise):
    fit, segment = two_periods(np.random.default_rng(2), rise, where, reviews=12_000, items=400)
    (alert,) = [each for each in what_changed(fit).alerts if (each.by, each.segment) == (where, segment)]
    assert (alert.topic, alert.direction) == ("t3", "rose" if rise > 0 else "fell")
    assert alert.low < alert.difference < alert.high
    assert alert.low * alert.high > 0


def test_independent_reviews_get_the_corrected_g_test():
    events = np.repeat([1, 0, 1, 0], [10, 190, 30, 120])[:, None]
    fit = annotated(np.random.default_rng(0), events, date=[BASELINE] * 200 + [RECENT] * 150)
    (change,) = what_changed(fit).alerts
    expected = stats.chi2_contingency([[10, 190], [30, 120]], lambda_="log-likelihood").pvalue
    assert change.p_value == pytest.approx(expected)
    assert change.message == "Complaints about topic 0 rose from 5.0% to 20.0% of reviews."


def daily(per_day, days):
    dates = [date(2024, 12, 31) - timedelta(day) for day in range(days) for _ in range(per_day)]
    return annotated(np.random.default_rng(0), np.zeros((len(dates), 1)), date=dates)


@pytest.mark.parametrize(("per_day", "days", "length"), [(7, 100, 30), (3, 400, 91), (1, 800, 365), (1, 100, 50)])
def test_default_periods_are_the_shortest_with_enough_reviews(per_day, days, length):
    report = what_changed(daily(per_day, days))
    assert report.recent.end == date(2024, 12, 31)
    assert report.baseline.end + timedelta(1) == report.recent.start
    assert report.baseline.reviews == report.recent.reviews == per_day * length


def test_given_periods_are_kept_and_may_not_overlap():
    fit = daily(5, 400)
    report = what_changed(fit, start=date(2024, 6, 11), end=date(2024, 6, 20))
    assert (report.baseline.start, report.baseline.reviews, report.recent.reviews) == (date(2024, 6, 1), 50, 50)
    with pytest.raises(InputError, match="no overlap"):
        what_changed(fit, start=date(2024, 6, 1), baseline_end=date(2024, 6, 1))


def test_too_little_to_compare_is_a_note():
    assert "different dates" in what_changed(daily(50, 1)).note
    assert "different dates" in what_changed(daily(5, 9).with_columns(date=pl.lit(None, pl.Date))).note
    assert "needs 20 reviews" in what_changed(daily(1, 30)).note


DAY = st.none() | st.sampled_from([date.min, BASELINE, date(2024, 2, 1), RECENT, date.max])


@pytest.mark.filterwarnings("error")
@given(DAY, DAY, DAY, DAY, st.sampled_from([1, 3, 500]), st.sampled_from([-30, 0, 30]))
def test_any_dates_give_a_finite_report_or_one_clear_error(start, end, baseline_start, baseline_end, items, rise):
    fit, _ = two_periods(np.random.default_rng(0), rise, reviews=200, items=items)
    try:
        report = what_changed(fit, start, end, baseline_start, baseline_end)
    except InputError:
        report = what_changed(fit)
    json.dumps(report.model_dump(), allow_nan=False, default=str)
    assert report.note or len(report.overall) == 4

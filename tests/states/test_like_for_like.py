"""A shift in who writes, or in the time of year, is no change in complaints."""

from datetime import date

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import whystars
from support.state_data import BASELINE, RECENT, annotated, seasons, shifting_mix
from whystars.engine.reports.change import what_changed

RUNS = 60
MOST_FALSE = 7
"""At the stated rate of 5%, more than this many of the runs raise an alert one time in a hundred."""
SHIFTS = {
    "languages": lambda rng, **more: shifting_mix(rng, "language", **more),
    "sources": lambda rng, **more: shifting_mix(rng, "extra:Review Source", **more),
    "items": lambda rng, **more: shifting_mix(rng, "item", **more),
    "items with a review or two": lambda rng, **more: shifting_mix(rng, "item", items=3000, **more),
    "season": seasons,
}


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_shift_alone_raises_no_alert_and_a_rise_on_top_of_it_does(shift):
    rng = np.random.default_rng(0)
    still = [what_changed(SHIFTS[shift](rng)) for _ in range(RUNS)]
    assert sum(bool(report.alerts) for report in still) <= MOST_FALSE
    cause = "season" if shift == "season" else "mix"
    assert sum(any(change.could_be == cause for change in report.overall) for report in still) > 0.9 * RUNS
    risen = [what_changed(SHIFTS[shift](rng, rise=np.log(2))).overall[0] for _ in range(10)]
    assert sum((change.topic, change.direction, change.alert) == ("t3", "rose", True) for change in risen) >= 9


def test_the_like_for_like_change_is_a_regression_coefficient():
    fit = shifting_mix(np.random.default_rng(1), "language", rise=0.5, items=20)
    design = fit.reviews.select("item", "language").to_dummies(drop_first=True).with_columns(one=1)
    design = np.column_stack([fit.reviews["date"] == RECENT, design.to_numpy()]).astype(float)
    report = what_changed(fit)
    assert report.same_mix_of == ["languages", "items"]
    change = report.overall[0]
    assert change.like_for_like.value == pytest.approx(
        sm.OLS(fit.annotations.complaint[:, 3], design).fit().params[0], abs=1e-3
    )
    assert change.difference > change.like_for_like.high
    assert f"like for like ({change.before:.1%} to {change.after:.1%} as counted)" in change.message


def counted(rates, sizes, **columns):
    """Blocks of reviews with exactly these rates. The first half of the blocks is the baseline."""
    events = np.concatenate([np.arange(size) < rate * size for rate, size in zip(rates, sizes, strict=True)])
    columns["date"] = [BASELINE] * (len(sizes) // 2) + [RECENT] * (len(sizes) // 2)
    columns = {name: pl.Series(np.repeat(values, sizes).tolist()) for name, values in columns.items()}
    return annotated(np.random.default_rng(0), events[:, None], **columns)


def test_a_rise_that_the_mix_hides_is_found():
    fit = counted([0.1, 0.5, 0.2, 0.6], [500, 1500, 1500, 500], language=["en", "de"] * 2)
    (alert,) = what_changed(fit).alerts
    assert (alert.direction, alert.difference, alert.like_for_like.value) == (
        "rose",
        pytest.approx(-0.1),
        pytest.approx(0.1),
    )


def test_periods_with_no_source_in_common_are_not_compared():
    report = what_changed(counted([0.1, 0.4], [500, 500], **{"extra:platform": [None, "maps"]}))
    assert (report.alerts, report.overall[0].like_for_like, report.overall[0].could_be) == ([], None, "mix")
    assert "too few sources in common" in report.allowances


def test_items_that_are_each_reviewed_once_count_as_a_sample():
    report = what_changed(counted([0.1, 0.2], [500, 500]).with_columns(item="id"))
    assert [alert.direction for alert in report.alerts] == ["rose"]
    assert "random sample" in report.allowances


def test_an_item_with_no_history_borrows_the_season_of_the_others():
    def alerts(rise):
        fit = seasons(np.random.default_rng(2), rise, reviews=60_000, items=3)
        new = (pl.col("item") == "0") & (pl.col("date") > date(2024, 1, 1))
        fit = fit.with_columns(item=pl.when(new).then(pl.lit("new")).otherwise("item"))
        return [alert.topic for alert in what_changed(fit).alerts if alert.segment == "new"]

    assert (alerts(0), alerts(1)) == ([], ["t3"])


def test_the_report_says_whether_it_allowed_for_the_season():
    rng = np.random.default_rng(3)
    short, long = what_changed(seasons(rng, days=200)), what_changed(seasons(rng))
    assert (short.year_before, "season is not allowed for" in short.allowances) == (None, True)
    assert (long.year_before.start, long.year_before.end) == (date(2023, 7, 2), date(2023, 7, 31))


def test_a_year_with_a_busier_summer_is_compared_month_by_month():
    fit = seasons(np.random.default_rng(4), days=731, reviews=40_000)
    day = pl.col("date")
    thinned = (day < date(2024, 7, 1)) & (day > date(2023, 8, 1)) & (pl.int_range(pl.len()) % 6 > 0)
    report = what_changed(fit.with_columns(date=pl.when(~thinned).then(day)), start=date(2023, 8, 2))
    assert ("months" in report.same_mix_of, report.alerts) == (True, [])
    assert "mix" in [change.could_be for change in report.overall]


def test_a_rise_is_found_among_the_real_hotels_most_of_which_have_a_review_or_two(real_data):
    table = whystars.read_reviews(real_data / "hotels_us.csv.gz").table
    item, rng = table["item"].rank("dense").to_numpy(), np.random.default_rng(5)
    start, end = date(2016, 5, 1), date(2016, 7, 31)
    recent = (table["date"] >= start).to_numpy()

    def alerted(rise):
        rate = rng.beta(3, 22, item.max() + 1)[item] + rise * recent
        fit = annotated(rng, (rng.random(len(item)) < rate)[:, None], date=table["date"], item=item)
        return what_changed(fit, start, end).overall[0].alert

    assert sum(alerted(0) for _ in range(RUNS)) <= MOST_FALSE
    assert sum(alerted(0.12) for _ in range(10)) >= 9


def from_files(names, rise=0.0, sites=1):
    """Sixty days of reviews. A second site is harsher and grows. `names(site, day)` gives each review's source."""
    rng, reviews = np.random.default_rng(4), 12_000
    day = rng.integers(60, size=reviews)
    site = (rng.random(reviews) < np.where(day < 30, 0.1, 0.6)) * (sites - 1)
    complaint = rng.random(reviews) < 0.1 + 0.25 * site + rise * (day >= 30)
    sources = [names(*pair) for pair in zip(site, day, strict=True)]
    return annotated(rng, complaint[:, None], date=np.datetime64("2024-01-01") + day, source=sources)


ONE_SITE = {
    "monthly": lambda site, day: ["reviews Jan.csv", "reviews Feb.csv"][day // 30],
    "unrelated names": lambda site, day: ["first.csv", "second.xlsx"][day // 30],
    "a file a day": lambda site, day: f"{'abcdefgh'[day // 8]}x{'abcdefgh'[day % 8]}.csv",
    "a history, then a feed": lambda site, day: "google.csv" if day < 30 else "API",
    "a feed from the last days": lambda site, day: "history.csv" if day < 50 else "API",
}
TWO_SITES = {
    "a file each": lambda site, day: "ab"[site] + ".csv",
    "monthly": lambda site, day: f"{['shop', 'survey'][site]}_2024-0{day // 30 + 1}.csv",
    "one monthly": lambda site, day: "feed" if site else ["first.csv", "second.csv"][day // 30],
    "known sites": lambda site, day: f"{['anna', 'ben'][day // 30]}{['Google', 'TripAdvisor'][site]}.csv",
    "one that starts late": lambda site, day: "survey.csv" if site and day >= 30 else "shop.csv",
}


@pytest.mark.parametrize("naming", ONE_SITE)
def test_files_of_one_site_do_not_erase_a_change(naming):
    report = what_changed(from_files(ONE_SITE[naming], rise=0.05))
    [alert] = report.alerts
    assert (report.same_mix_of, alert.like_for_like.value) == ([], pytest.approx(alert.difference))


@pytest.mark.parametrize("naming", TWO_SITES)
def test_a_harsher_site_that_grows_fakes_no_rise(naming):
    [still] = what_changed(from_files(TWO_SITES[naming], sites=2)).overall
    assert still.low > 0.1
    assert not (still.alert and still.direction == "rose")
    [risen] = what_changed(from_files(TWO_SITES[naming], rise=0.08, sites=2)).alerts
    assert risen.like_for_like.value - still.like_for_like.value == pytest.approx(0.08, abs=0.02)


def test_one_known_site_is_not_compared_with_another():
    report = what_changed(from_files(lambda site, day: ["yelp.csv", "booking.csv"][day // 30], rise=0.1))
    assert (report.alerts, report.overall[0].could_be) == ([], "mix")

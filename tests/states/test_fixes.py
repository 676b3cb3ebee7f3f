"""Whether a fix worked. All reviews are synthetic."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from support.fix_data import WEEKS, Chain, look_after, simulate
from support.state_data import annotated
from whystars.engine.core.errors import InputError
from whystars.engine.core.record import Theme
from whystars.engine.reports.fixes import Fix, fix_result
from whystars.engine.stats.fix_test import FixTest, Followed
from whystars.engine.stats.forecast import _fading_covariance

START = date(2024, 6, 1)
SMALL = Chain(places=12, fixed=3, yearly_reviews=200)


def test_the_covariance_of_spells_is_the_mean_of_the_daily_one():
    days = np.arange(0.5, 100)
    daily, parts = np.exp(-np.abs(days[:, None] - days) / 20), [slice(0, 30), slice(30, 40), slice(40, 100)]
    means = [[daily[one, other].mean() for other in parts] for one in parts]
    assert _fading_covariance(np.array([0.0, 30, 40, 100]), 20) == pytest.approx(np.array(means), abs=0.003)


def test_the_end_of_a_bad_spell_is_not_credited_to_the_fix():
    """The plain fall at the worst places is large, and the change against the forecast is none."""
    plain, changes = [], []
    for seed in range(60):
        reviews, complains = simulate(SMALL._replace(passing=0.4), np.random.default_rng(seed))
        test = look_after(26, reviews, complains)
        plain.append(test.seen - complains[reviews.fixed & (reviews.day < 0) & (reviews.day >= -56)].mean())
        changes.append(test.change())
    values = np.array([change.value for change in changes])
    error = values.std() / np.sqrt(len(values))
    assert np.mean(plain) < -10 * error
    assert abs(values.mean()) < 3 * error
    assert np.mean([change.low < 0 < change.high for change in changes]) >= 0.87


def test_the_forecast_for_many_small_places_is_not_too_low():
    chain = Chain(places=40, fixed=40, yearly_reviews=20, season=0)
    tests = [look_after(WEEKS, *simulate(chain, np.random.default_rng(seed))) for seed in range(60)]
    changes = np.array([test.change().value for test in tests])
    assert abs(changes.mean()) < 3 * changes.std() / np.sqrt(len(changes))


@pytest.mark.parametrize(
    ("chain", "looks", "least", "most"),
    [
        (Chain(places=2, fixed=1, yearly_reviews=1000, passing=0.4), (2, 4, 8, 16, 32, 52), 0, 0.05),
        (Chain(kept=0.5, picked_on_weeks=0), (52,), 0.8, 1),
    ],
    ids=["idle at the worse of two places", "a halving"],
)
def test_how_often_a_fix_reads_as_worked(chain, looks, least, most):
    """A small part of benchmarks/fixes.py, with its hardest case."""
    runs = (simulate(chain, np.random.default_rng(seed)) for seed in range(300))
    worked = [any(look_after(weeks, *run).answer() == "worked" for weeks in looks) for run in runs]
    assert least <= np.mean(worked) <= most


def chain_fit(kept, weeks=WEEKS, **changes):
    random = np.random.default_rng(0)
    reviews, complains = simulate(Chain(passing=0, yearly_reviews=500, kept=kept, **changes), random)
    seen = reviews.day < 7 * weeks
    names = np.char.add("inn ", reviews.place[seen].astype(str))
    dates = pl.Series([START + timedelta(int(day)) for day in reviews.day[seen]])
    fit = annotated(random, complains[seen, None], item=names, date=dates)
    where = {"item": sorted(set(names[reviews.fixed[seen]].tolist()))}
    return fit, Fix(topic=fit.record.topics[0].id, where=where, start=START)


def test_a_halving_works_and_is_worth_its_stars():
    result = fix_result(*chain_fit(0.5))
    assert (result.answer, result.caveat) == ("worked", None)
    assert result.complaints.low < -result.after < result.complaints.high < 0
    assert result.stars.low < -result.complaints.value < result.stars.high  # A complaint costs about a star.
    own = [one for one in result.periods if one.fixed]
    assert sum(one.reviews for one in own if one.end < START) == result.reviews_before
    assert sum(one.reviews for one in own if one.start >= START) == result.reviews_after


def test_a_fix_that_did_nothing_did_not_work():
    assert fix_result(*chain_fit(1)).answer == "did not work"


@pytest.mark.parametrize("weeks", [0, 1])
def test_too_early_says_how_many_more_reviews_would_tell(weeks):
    result = fix_result(*chain_fit(0.5, weeks))
    assert result.answer == "too early"
    assert 100 < result.more_reviews < 1000
    assert f"about {result.more_reviews} more reviews" in result.finding


def test_with_no_untouched_places_the_answer_is_less_sure_and_says_so():
    fit, fix = chain_fit(0.5)
    elsewhere = {"item": sorted(set(fit.reviews["item"]) - set(fix.where.item))}
    compared, alone = (
        fix_result(fit, fix, others) for others in ([], [Fix(topic=fix.topic, where=elsewhere, start=START)])
    )
    assert (alone.untouched_reviews, "no untouched places" in alone.caveat) == (0, True)
    assert alone.complaints.high - alone.complaints.low > compared.complaints.high - compared.complaints.low


@pytest.mark.parametrize(("rate", "count"), [(0.1, 1), (0.1, 3), (0.01, 2)])
def test_a_few_early_complaints_do_not_condemn_a_fix(rate, count):
    """Each is at most 1.5 times as likely if the fix did nothing as if it cut a third, so it takes six to reach 10."""
    random = np.random.default_rng(0)
    day = np.append(random.integers(-365, 0, 3000), np.zeros(count, int))
    reviews = Followed(day, np.zeros(len(day), int), np.ones(len(day), bool))
    complains = (day == 0) | (random.random(len(day)) < rate)
    assert FixTest(reviews.panel(complains.astype(float), is_rate=True)).answer() == "too early"


@pytest.mark.parametrize(("rate", "days"), [(0.3, 180), (1, 100), (1, 30), (1, 10)])
def test_a_complaint_that_vanishes_is_never_a_failure(rate, days):
    random = np.random.default_rng(0)
    day, fixed = random.integers(-365, days, 1200), np.arange(1200) < 400
    complains = random.random(1200) < np.where(fixed, rate * (day < 0), 0.1)
    assert FixTest(Followed(day, 1 * fixed, fixed).panel(1.0 * complains, is_rate=True)).answer() != "did not work"


@pytest.mark.parametrize(("lag", "left_out"), [(-120, "later"), (120, "earlier")])
def test_a_fix_gets_no_credit_for_another_at_the_same_places(lag, left_out):
    fit, real = chain_fit(0.25)
    idle = real.model_copy(update={"start": START + timedelta(lag)})
    assert fix_result(fit, idle).answer == "worked"
    result = fix_result(fit, idle, [real])
    assert (result.answer != "worked", f"{left_out} reviews are left out" in result.caveat) == (True, True)
    assert fix_result(fit, real, [idle]).answer == "worked"


@pytest.mark.parametrize("lag", [-200, 0, 300])
def test_a_fix_made_everywhere_leaves_a_trial_its_untouched_places(lag):
    fit, fix = chain_fit(0.5)
    result = fix_result(fit, fix, [Fix(topic=fix.topic, start=START + timedelta(lag))])
    assert (result.answer, result.untouched_reviews > 0) == ("worked", True)
    assert (result.reviews_after < fix_result(fit, fix).reviews_after) == (lag > 0)


def test_other_fixes_count_through_themes_and_merges_and_a_lost_one_does_no_harm():
    fit, fix = chain_fit(0.5)
    fit.record.topics.append(fit.record.topics[0].model_copy(update={"id": "old", "merged_into": fix.topic}))
    fit.record.themes = [Theme(id="h1", topic="old", kind="complaint", name="slow")]
    where = {"item": min(set(fit.reviews["item"]) - set(fix.where.item))}
    others = [{"topic": "old"}, {"theme": "h1"}, {"theme": "h2"}, {"topic": fix.topic, "where": {"extra": {"x": "y"}}}]
    untouched = [fix_result(fit, fix, [Fix(start=START, **{"where": where} | one)]).untouched_reviews for one in others]
    assert untouched[0] == untouched[1] < untouched[2] == untouched[3]


def test_places_that_have_gone_silent_are_no_comparison():
    fit, fix = chain_fit(0.25)
    is_heard = pl.col("item").is_in(fix.where.item) | (pl.col("date") < START)
    result = fix_result(fit.with_columns(date=pl.when(is_heard).then("date")), fix)
    assert (result.answer, "no untouched places" in result.caveat) == ("worked", True)


@pytest.mark.parametrize("start", [date.min, date(2001, 1, 1), START + timedelta(400), date.max])
def test_a_fix_with_no_past_or_no_reviews_since_gets_no_answer(start):
    fit, fix = chain_fit(0.5)
    result = fix_result(fit, fix.model_copy(update={"start": start}))
    assert (result.answer, result.complaints, result.reviews_after) == ("too early", None, 0)


@pytest.mark.parametrize(("column", "answer"), [("date", "too early"), ("rating", "worked"), ("item", "worked")])
def test_reviews_may_lack_dates_ratings_or_items(column, answer):
    fit, fix = chain_fit(0.25)
    fit = fit.with_columns(pl.when(False).then(column).alias(column), **{"extra:branch": "item"})
    result = fix_result(fit, Fix(topic=fix.topic, where={"extra": {"branch": fix.where.item}}, start=START))
    assert (result.answer, result.stars is None) == (answer, column != "item")


@pytest.mark.parametrize("fields", [{}, {"topic": "a", "theme": "h1"}, {"topic": "a", "where": {"rating_max": 2}}])
def test_a_fix_has_one_aim_and_is_made_at_places(fields):
    with pytest.raises(InputError):
        Fix(start=START, **fields)

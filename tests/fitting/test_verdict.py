import numpy as np
import polars as pl
import pytest

import whystars
from whystars.engine.sampling.alignment import SAME_TOPIC, match_topics
from whystars.engine.sampling.convergence import convergence


def test_the_default_fit_of_sound_reviews_is_trusted(fit):
    assert (fit.record.verdict.level, fit.record.verdict.reasons) == ("trusted", [])
    assert fit.record.holdout.rmse < fit.record.holdout.baseline_rmse
    assert all(topic.stability > SAME_TOPIC for topic in fit.record.topics if topic.seeds)


@pytest.mark.parametrize("name", ["hotels_us", "doctors_us"])
def test_the_default_fit_of_real_reviews_is_trusted(real_data, name):
    assert whystars.fit(real_data / f"{name}.csv.gz").record.verdict.level == "trusted"


def test_shuffled_ratings_are_unreliable(reviews):
    shuffled = reviews.table.with_columns(pl.col("rating").shuffle(seed=0))
    verdict = whystars.fit(whystars.Reviews(shuffled, reviews.scale), sweeps=200).record.verdict
    assert verdict.level == "unreliable"
    assert any("no better than guessing" in reason for reason in verdict.reasons)


def test_five_sweeps_are_unreliable(reviews):
    verdict = whystars.fit(reviews, sweeps=5).record.verdict
    assert verdict.level == "unreliable"
    assert "sweeps" in verdict.remedies[0]


def test_too_few_reviews_to_test_on_are_not_trusted(reviews):
    assert whystars.fit(whystars.Reviews(reviews.table.head(60), reviews.scale)).record.verdict.level != "trusted"


@pytest.mark.parametrize("chains", [1, 4])
def test_convergence_sees_drift_in_the_effects_shown_and_only_there(chains):
    stars = np.random.default_rng(0).standard_normal((chains, 400, 3))
    stars[:, :, 1] += np.linspace(0, 3, 400)
    stars[:, :, 2] = 0
    draws = {"stars": stars, "topic_share": np.full((chains, 400, 2), 0.5)}
    assert convergence(draws, np.array([True, False, True])).settled
    assert not convergence(draws, np.array([True, True, True])).settled


def test_alignment_undoes_a_shuffle_and_does_not_match_strangers():
    rng = np.random.default_rng(0)
    common = rng.dirichlet(np.full(500, 0.1))[:, None]
    topics, strangers = (0.5 * common + 0.5 * rng.dirichlet(np.full(500, 0.05), 8).T for _ in range(2))
    order = rng.permutation(8)
    partners, scores = match_topics(topics[:, order], topics)
    assert partners.tolist() == order.tolist()
    assert scores == pytest.approx(1)
    assert match_topics(topics, strangers)[1].max() < SAME_TOPIC


@pytest.mark.parametrize(("shuffled", "level"), [(False, "caution"), (True, "unreliable")])
def test_reviews_that_only_restate_the_verdict_are_not_trusted(shuffled, level):
    table = pl.DataFrame({"text": ["awful", "terrible", "bad", "good", "great"] * 200, "rating": [1, 1, 2, 4, 5] * 200})
    table = table.with_columns(pl.col("rating").shuffle(seed=0)) if shuffled else table
    record = whystars.fit(whystars.read_reviews(table, text="text")).record
    assert (record.effects, record.verdict.level) == ([], level)
    assert any("no drivers" in reason for reason in record.verdict.reasons)


def test_held_out_reviews_with_one_rating_do_not_put_the_blame_on_the_file(fit):
    rating = pl.when("held_out").then(5.0).otherwise("rating")
    table = fit.reviews.with_columns(rating=rating).drop("held_out")
    verdict = whystars.fit(whystars.Reviews(table, fit.record.scale), sweeps=200).record.verdict
    assert any("all have the same rating" in reason for reason in verdict.reasons)
    assert not any("rating column" in remedy for remedy in verdict.remedies)

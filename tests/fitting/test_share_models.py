"""`lda` and `sticky-lda` on awkward reviews and settings."""

import json

import numpy as np
import polars as pl
import pytest

import whystars
from support.simulated import simulate
from whystars.engine.fitting.preparation import prepare
from whystars.engine.models import sentence_lda
from whystars.engine.sampling.alignment import match_topics
from whystars.engine.sampling.chain import Chain, Round
from whystars.engine.sampling.plan import longer_rounds

MODELS = [{"model": "lda"}, {"model": "sticky-lda"}, {"model": "sticky-lda", "stickiness": "length"}]
ORDINARY = simulate(60, 4, 0.5, 0.02, (1, 6)).table()
AWKWARD = {
    "one sentence each": (simulate(60, 4, 0.5, 0.02, (1, 1)).table(), {}),
    "one word": (ORDINARY.with_columns(text=pl.lit("Pool. Pool pool.")), {}),
    "a long and an empty review": (
        pl.concat(
            [ORDINARY, pl.DataFrame({"text": ["Zqbbb pool. " * 2000, "the"], "rating": [1, 2]})], how="vertical_relaxed"
        ),
        {},
    ),
    "two levels": (ORDINARY.with_columns(rating=1 + 4 * (pl.col("rating") > 3)), {}),
    "no ratings": (ORDINARY, {"use_rating": False}),
    "most topics, least priors": (ORDINARY, {"topics": 128, "share_prior": 1e-4, "word_prior": 1e-4}),
}


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_reviews_give_finite_results(model, case):
    table, settings = AWKWARD[case]
    fit = whystars.fit(table, chains=1, sweeps=20, **model, **settings)
    assert all(np.isfinite(values).all() for values in fit.draws.values())
    assert fit.annotations.share.sum(axis=1) == pytest.approx(1, abs=1e-4)
    results = [fit.record.model_dump(), whystars.coefficients(fit).model_dump(), fit.score(["", "Pool. Zqbbb."])]
    json.dumps(results, allow_nan=False)


@pytest.mark.parametrize("name", ["lda", "sticky-lda"])
def test_a_chain_goes_on_from_its_checkpoint_with_the_same_draws(name):
    model, rng, this_round = simulate(60, 4, 0.5, 0.02).model(name), np.random.default_rng(0), Round(10, 10, 5)
    chain = Chain(model.start(rng), rng)
    chain.advance(model, this_round, 0)
    resumed = Chain.from_bytes(chain.to_bytes())
    for each in (chain, resumed):
        each.advance(model, this_round, np.inf)
    np.testing.assert_equal(resumed.outcome(), chain.outcome())


def test_a_large_corpus_starts_from_the_topics_of_its_first_reviews(monkeypatch):
    monkeypatch.setattr(sentence_lda, "START_TOKENS", 15_000)
    truth = simulate(600, 2, 0.5, 0.1)
    model = truth.model("sticky-lda")
    state = model.start(np.random.default_rng(0))
    assert state["word_topic"].sum() == len(truth.corpus.words)
    assert match_topics(truth.word_probabilities, model.word_probabilities(state))[1].min() > 0.9


def test_a_few_sweeps_are_not_passed_off_as_settled_by_holding_the_topics():
    table = simulate(400, 4, 0.5, 0.1).table()
    five, sixty = (whystars.fit(table, model="lda", topics=4, sweeps=sweeps).record for sweeps in (5, 60))
    assert five.verdict.level == "unreliable"
    assert sixty.verdict.level != "trusted"
    assert not sixty.details["topics_held"]


def test_shuffled_ratings_are_unreliable_though_the_regression_settles():
    table = simulate(600, 4, 0.5, 0.1).table().with_columns(pl.col("rating").shuffle(seed=0))
    record = whystars.fit(table, model="sentence-lda", topics=4, chains=2).record
    assert record.details["topics_held"]
    assert record.verdict.level == "unreliable"


def test_held_topics_give_the_same_draws_on_any_number_of_threads():
    settings = {"model": "sentence-lda", "topics": 4, "chains": 2, "sweeps": 300}
    one, two = (whystars.fit(ORDINARY, threads=threads, **settings) for threads in (1, 2))
    assert one.record.details["topics_held"]
    np.testing.assert_equal(one.draws, two.draws)


@pytest.mark.parametrize("case", [case for case in AWKWARD if case != "no ratings"])
def test_a_chain_with_held_topics_moves_on_awkward_reviews_and_resumes(case):
    table, settings = AWKWARD[case]
    given = prepare(whystars.read_reviews(table), whystars.FitSettings(model="lda", **settings)).sampling
    model, rng = given.model(given.topic_counts[0], given.training_rows), np.random.default_rng(0)
    held = given.held_topics(model, model.parameters(model.start(rng)))
    chain, this_round = Chain(held.start(rng), rng), Round(20, 20, 20)
    chain.advance(held, this_round, 0)
    resumed = Chain.from_bytes(chain.to_bytes())
    for each in (chain, resumed):
        each.advance(held, this_round, np.inf)
    np.testing.assert_equal(resumed.outcome(), chain.outcome())
    assert all(np.isfinite(values).all() for values in chain.outcome().values())
    assert len(np.unique(chain.outcome()["draws/coefficients"], axis=0)) > 5


def test_the_cap_on_sweeps_is_higher_for_fewer_reviews():
    few, many = (longer_rounds(simulate(reviews, 4, 0.5, 0.1).model("lda")) for reviews in (500, 5000))
    assert sum(few) > sum(many) > 0

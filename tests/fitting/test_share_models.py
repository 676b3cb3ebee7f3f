"""`lda` and `sticky-lda` on awkward reviews and settings."""

import json

import numpy as np
import polars as pl
import pytest

import whystars
from support.simulated import simulate
from whystars.engine.models import sticky_lda
from whystars.engine.sampling.alignment import match_topics
from whystars.engine.sampling.chain import Chain, Round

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
    monkeypatch.setattr(sticky_lda, "START_TOKENS", 15_000)
    truth = simulate(600, 2, 0.5, 0.1)
    model = truth.model("sticky-lda")
    state = model.start(np.random.default_rng(0))
    assert state["word_topic"].sum() == len(truth.corpus.words)
    assert match_topics(truth.word_probabilities, model.word_probabilities(state))[1].min() > 0.9

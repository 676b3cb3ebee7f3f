from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whystars.engine.core.arrays import pack, unpack
from whystars.engine.predictors.valence import FOLDS, Valence, fit_valence
from whystars.engine.text.labelling import NO_FOLD, SplitTexts, run_labellers
from whystars.engine.text.tokens import tokenise

NEUTRAL = ["we came on monday", "the room is on the third floor", "my sister drove", "it has a lobby"]


def read(model, texts):
    """`texts` are strings, or already split and dealt to folds."""
    texts = texts if isinstance(texts, SplitTexts) else SplitTexts.of(pl.Series(texts, dtype=pl.String))
    labels = run_labellers([model], texts)
    return SimpleNamespace(
        sentiment=labels.polarity.sentiment, polarity=labels.polarity.sign, predicted=labels.predicted
    )


def invented_reviews(count=1500, mean=3.0, good="the soup was zorby", bad="the soup was glarn"):
    """Synthetic reviews whose opinion words are in no lexicon."""
    rng = np.random.default_rng(0)
    mood = rng.integers(-1, 2, count)
    opinions = [[bad], [], [good]]
    texts = [". ".join([*rng.choice(NEUTRAL, rng.integers(1, 4)), *opinions[m + 1]]) for m in mood]
    return texts, np.clip(np.round(mean + 1.5 * mood + rng.normal(0, 0.5, count)), 1, 5)


def fitted(texts, ratings, scale=(1, 5)):
    """The model for new reviews, and the scores of these reviews."""
    ratings = np.asarray(ratings, float)
    folds = np.where(np.isnan(ratings), NO_FOLD, np.arange(len(texts)) % FOLDS)
    split = replace(SplitTexts.of(pl.Series(texts, dtype=pl.String)), folds=folds)
    model = fit_valence(split, ratings, scale)
    return model.without_folds(), read(model, split)


@pytest.fixture(scope="module")
def model():
    return fitted(*invented_reviews())[0]


@pytest.mark.parametrize("mean", [2.0, 3.0, 4.3])
def test_opinions_are_learnt_and_neutral_clauses_stay_neutral_whatever_the_mean(mean):
    model, _ = fitted(*invented_reviews(mean=mean))
    scores = read(model, ["the soup was zorby", "the soup was glarn", *NEUTRAL, "unheard of words"])
    assert scores.polarity.tolist() == [1, -1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("good", "bad"), [("la sopa estaba riquísima", "la sopa estaba fría"), ("汤很好喝", "汤太咸了"), ("🌞", "🌧")]
)
def test_other_languages_and_emoji_are_learnt(good, bad):
    model, _ = fitted(*invented_reviews(good=good, bad=bad))
    assert read(model, [good, bad]).polarity.tolist() == [1, -1]


def test_a_review_is_never_scored_by_a_model_that_saw_its_rating():
    texts, ratings = invented_reviews(300)
    changed = ratings.copy()
    changed[0] = 1 if ratings[0] > 2 else 5
    before, after = fitted(texts, ratings)[1], fitted(texts, changed)[1]
    own = tokenise(pl.Series(texts[:1])).clauses
    np.testing.assert_array_equal(before.sentiment[:own], after.sentiment[:own])
    assert before.predicted[0] == after.predicted[0]
    assert before.predicted[1] != after.predicted[1]


def test_an_unrated_review_gets_the_answer_of_the_saved_model():
    texts, ratings = invented_reviews(300)
    ratings[-20:] = np.nan
    model, scores = fitted(texts, ratings)
    again = read(Valence.from_arrays(unpack(pack(model.to_arrays()))), texts[-20:])
    np.testing.assert_array_equal(again.predicted, scores.predicted[-20:])
    np.testing.assert_array_equal(again.sentiment, scores.sentiment[-len(again.sentiment) :])


def test_the_scale_changes_predictions_and_no_sentiment():
    texts, ratings = invented_reviews(300)
    stars, percent = fitted(texts, ratings)[1], fitted(texts, (ratings - 1) * 25, (0, 100))[1]
    np.testing.assert_allclose(percent.sentiment, stars.sentiment, atol=1e-4)
    np.testing.assert_allclose(percent.predicted, (stars.predicted - 1) * 25, atol=1e-2)
    assert stars.predicted.mean() == pytest.approx(ratings.mean(), abs=0.05)


@pytest.mark.parametrize("rating", [np.nan, 5.0])
def test_the_lexicon_stands_in_when_ratings_say_nothing(rating):
    texts = ["Lovely staff", "The bed wasn't comfortable", "No problems", "We came on Monday", "👍", "Muy sucio"]
    _, scores = fitted(texts, [rating] * 6, None)
    assert scores.polarity.tolist() == [1, -1, 1, 0, 1, -1]
    np.testing.assert_array_equal(scores.predicted, [rating] * 6)


PIECES = st.sampled_from(["zorby", "glarn", "not", "great", "awful", ".", ",", "but", "😡", "汤", "", "soup " * 3000])


@given(st.lists(st.lists(PIECES, max_size=8).map(" ".join), min_size=1, max_size=5))
def test_a_text_scores_the_same_alone_and_in_any_batch(model, texts):
    together, alone = read(model, texts), [read(model, [text]) for text in texts]
    np.testing.assert_array_equal(together.sentiment, np.concatenate([one.sentiment for one in alone]))
    np.testing.assert_array_equal(together.predicted, np.concatenate([one.predicted for one in alone]))
    assert (np.abs(together.sentiment) <= 1).all()
    assert ((together.predicted >= 1) & (together.predicted <= 5)).all()


@given(
    st.lists(st.tuples(st.lists(PIECES, max_size=8).map(" ".join), st.sampled_from([1, 3, 5])), min_size=1, max_size=8)
)
def test_any_few_reviews_give_predictions_within_the_scale(reviews):
    _, scores = fitted(*map(list, zip(*reviews, strict=True)))
    assert (np.abs(scores.sentiment) <= 1).all()
    assert ((scores.predicted >= 1) & (scores.predicted <= 5)).all()

"""Each of these inputs goes through the whole fit, and gives a sound result or one message."""

import json

import numpy as np
import polars as pl
import pytest

import whystars
from whystars.engine.core.errors import InputError
from whystars.engine.reports.drivers import drivers

LANGUAGES = {
    "one word": (["Great", "Lovely", "Perfect"], ["Awful", "Dirty", "Rude"]),
    "emoji": (["😍😍👍", "👍 🏨", "❤️ 🍕"], ["😡😡", "👎 🏨", "🤮 🍕"]),
    "Spanish": (
        ["La habitación era muy amplia y luminosa.", "El desayuno, riquísimo. ¡Volveremos!"],
        ["La habitación olía a humedad.", "El desayuno no estaba caliente, pero costaba mucho."],
    ),
    "French": (
        ["La chambre était très lumineuse.", "L'accueil était chaleureux, et le repas délicieux."],
        ["La chambre n'était pas propre.", "L'accueil était froid, et le repas sans goût."],
    ),
    "Chinese": (["房间很干净，服务很好。", "早餐非常好吃。"], ["房间太脏了，服务很差。", "早餐不好吃。"]),
    "Thai": (["ห้องสะอาดมาก", "อาหารอร่อยมาก"], ["ห้องสกปรก", "อาหารไม่อร่อย"]),
}


def sound_fit(table):
    fit = whystars.fit(table, sweeps=60, chains=2, threads=1)
    assert fit.reviews["id"].to_list() == table["id"].to_list()
    scores = fit.score(table)
    assert [score["id"] for score in scores] == table["id"].to_list()
    json.dumps([fit.summary().model_dump(), drivers(fit).model_dump(), scores], allow_nan=False)
    for name in "share", "mention", "praise", "complaint", "sentiment":
        assert np.isfinite(getattr(fit.annotations, name)).all()
    for driver in drivers(fit).drivers:
        assert driver.low <= driver.high
        assert abs(driver.stars) <= fit.record.scale[1] - fit.record.scale[0]
    return fit


@pytest.mark.parametrize(("rating", "cause"), [(5.0, "ratings are the same"), (None, "have a rating")])
def test_ratings_that_say_nothing_give_topics_and_sentiment(make_reviews, rating, cause):
    fit = sound_fit(make_reviews(200).with_columns(rating=pl.lit(rating, pl.Float64)))
    assert drivers(fit).drivers == []
    assert any(cause in note for note in fit.record.notes)
    assert set(fit.annotations.mentions["polarity"]) == {-1, 0, 1}


@pytest.mark.parametrize(
    "rating",
    [
        pl.when(pl.col("rating") > 5).then(1.0).otherwise(0.0),
        pl.when(pl.col("rating") > 4).then(5.0).otherwise(2.0),
        pl.when(pl.int_range(pl.len()) % 2 == 0).then("rating"),
    ],
    ids=["two levels", "nearly all 5", "half missing"],
)
def test_coarse_ratings_still_show_the_worst_complaint(make_reviews, rating):
    fit = sound_fit(make_reviews(1000).with_columns(rating=rating))
    complaints = [driver for driver in drivers(fit).drivers if driver.kind == "complaint" and driver.supported]
    worst = min(complaints, key=lambda driver: driver.stars)
    assert worst.high < 0
    assert {"staff", "rude", "unhelpful"} & set(next(t.words[:5] for t in fit.record.topics if t.id == worst.topic))


def test_thirty_reviews_support_no_complaint(make_reviews):
    fit = sound_fit(make_reviews(30).with_columns(pl.col("rating") - 2))
    assert {driver.supported for driver in drivers(fit).drivers if driver.kind == "complaint"} == {False}
    assert fit.record.verdict.level != "trusted"


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_script_separates_high_ratings_from_low(language):
    good, bad = LANGUAGES[language]
    rng = np.random.default_rng(0)
    happy = rng.random(300) < 0.6
    texts = [rng.choice(good if is_happy else bad) for is_happy in happy]
    ratings = np.where(happy, 4, 1) + rng.integers(0, 2, 300)
    fit = sound_fit(pl.DataFrame({"id": [f"r{n}" for n in range(300)], "text": texts, "rating": ratings}))
    assert fit.annotations.predicted[happy].min() > 3.5
    assert fit.annotations.predicted[~happy].max() < 2.5


@pytest.mark.parametrize("piece", ["The staff were rude. ", "staff rude ", "a", "😡", "!"])
def test_the_longest_review_shifts_no_row(make_reviews, piece):
    table = make_reviews(200)
    table[7, "text"] = (piece * 100_000)[:100_000]
    fit = sound_fit(table)
    texts = table["text"].to_list()
    for review, start, stop, polarity in fit.annotations.mentions["review", "start", "stop", "polarity"].iter_rows():
        assert 0 <= start < stop <= len(texts[review])
        assert polarity == -1 or "rude" not in texts[review][start:stop]


def test_reviews_without_words_get_one_message():
    table = pl.DataFrame({"text": ["!" * n for n in range(1, 41)], "rating": [1, 2, 4, 5] * 10})
    with pytest.raises(InputError, match=r"word|text"):
        whystars.fit(table)

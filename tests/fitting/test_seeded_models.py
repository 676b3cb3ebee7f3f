import polars as pl
import pytest

import whystars
from whystars.engine.fitting.preparation import prepare
from whystars.engine.text.lexicon import word_valences

SEEDS = {"service": ["staff", "service"], "food": ["breakfast", "food"], "bed": ["bed", "pillows"]}
SHORT = {"chains": 1, "sweeps": 60, "aspects": SEEDS}


def test_seeded_lda_gives_a_sentence_one_topic_and_a_tie_none(reviews):
    fit = whystars.fit(reviews, model="seeded-lda", seed_weight=10, share_prior=1, **SHORT)
    one, tie = (
        [topic for topic, found in row["aspects"].items() if found["mention"]]
        for row in fit.score(["The breakfast, the food and the staff.", "The breakfast and the staff."])
    )
    assert (one, tie) == (["food"], [])


def test_seeded_lda_has_drivers(reviews):
    fit = whystars.fit(reviews, model="seeded-lda", chains=1, sweeps=60)
    stars = {(driver.topic, driver.kind): driver.stars for driver in fit.summary().drivers}
    assert stars["service", "complaint"] < 0 < stars["service", "praise"]


def test_factorial_lda_splits_each_aspect_by_polarity_and_learns_that_ratings_matter(reviews):
    record = whystars.fit(reviews, model="factorial-lda", aspects="hotels", chains=1, sweeps=300).record
    words = next(topic for topic in record.topics if topic.id == "service").polarity_words
    negative, positive = (
        sum(word_valences().get(word, 0) for word in words[side]) for side in ("negative", "positive")
    )
    assert negative < 0 < positive
    assert "staff" in words["negative"] + words["positive"]
    assert record.details["rating_weight"] > 0.1


def test_labelled_texts_steer_factorial_lda(reviews):
    texts = reviews.table["text"].str.split(". ").explode()
    gold = pl.concat(
        pl.DataFrame({"text": texts.filter(texts.str.contains(word)).head(40), "aspects": aspect})
        for word, aspect in (("shuttle", "food"), ("staff", "service"))
    )
    plain, with_labels = (whystars.fit(reviews, model="factorial-lda", gold=labels, **SHORT) for labels in (None, gold))
    assert with_labels.score(["shuttle"])[0]["aspects"]["food"]["mention"] > 0.9
    assert plain.score(["shuttle"])[0]["aspects"]["food"]["mention"] < 0.9


def test_a_mapped_sub_rating_informs_only_its_aspect(reviews):
    name = next(column for column in reviews.table.columns if column.startswith("subrating:"))
    settings = whystars.FitSettings(model="factorial-lda", aspects=SEEDS, subrating_aspects={name[10:]: "bed"})
    given = prepare(reviews, settings).sampling
    ratings = given.model(3, given.training_rows).priors.ratings
    table = reviews.table[given.training_rows]
    assert ratings[:, 0] == pytest.approx((table["rating"].to_numpy() - 3) / 2)
    assert ratings[:, 2] == pytest.approx((table[name].fill_null(table["rating"]).to_numpy() - 3) / 2)

    with pytest.raises(whystars.InputError, match="no aspect 'pool'"):
        whystars.fit(reviews, model="factorial-lda", subrating_aspects={name[10:]: "pool"}, **SHORT)


def test_a_pack_that_nobody_asked_for_gives_way_to_few_topics(reviews):
    record = whystars.fit(reviews, topics=4, chains=1, sweeps=10).record
    assert [bool(topic.seeds) for topic in record.topics] == [True, True, True, False]
    assert "most discussed" in " ".join(record.notes)

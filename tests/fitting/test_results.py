import json
import zipfile
from typing import get_args

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whystars
from support.stored import as_files, stored_parts
from whystars.engine.core.holdout import held_out, identity_hashes
from whystars.engine.core.settings import ModelName
from whystars.engine.result import storage


@pytest.mark.parametrize("model", get_args(ModelName))
@pytest.mark.parametrize("use_rating", [True, False])
def test_every_model_is_saved_whole_and_scores_a_text_alike_in_any_batch(reviews, model, use_rating, tmp_path):
    fit = whystars.fit(reviews, model=model, use_rating=use_rating, chains=2, sweeps=12)
    fit.save(tmp_path)
    loaded = whystars.load(tmp_path)
    assert loaded.summary() == fit.summary()
    json.dumps(fit.summary().model_dump(), allow_nan=False)

    texts = ["", "🙂", *reviews.table["text"].head(40)]
    together = fit.score(texts)
    json.dumps(together, allow_nan=False)
    assert loaded.score(texts) == together
    for row in (0, 1, 17):
        assert fit.score([texts[row]])[0] | {"id": None} == together[row] | {"id": None}
    assert (together[5]["predicted_rating"] is not None) == use_rating


def test_scoring_never_looks_at_the_rating(fit):
    low, high = (fit.score([{"text": "The room was dirty.", "rating": rating}])[0] for rating in (1, 5))
    assert (low["predicted_rating"], low["aspects"]) == (high["predicted_rating"], high["aspects"])


def test_held_out_ratings_change_nothing_but_the_test(reviews):
    table = reviews.table.with_columns(hidden=held_out(identity_hashes(reviews.table["id"])))
    flipped = table.with_columns(rating=pl.when("hidden").then(6 - pl.col("rating")).otherwise("rating"))
    first, second = (
        whystars.fit(whystars.Reviews(one.drop("hidden"), reviews.scale), chains=1, sweeps=10)
        for one in (table, flipped)
    )
    assert np.array_equal(first.draws["stars"], second.draws["stars"])
    assert np.array_equal(first.annotations.predicted, second.annotations.predicted)
    assert second.record.holdout.rmse > first.record.holdout.rmse


def test_the_held_out_reviews_are_the_same_in_every_release():
    assert np.flatnonzero(held_out(identity_hashes(pl.Series(map(str, range(40)))))).tolist() == [12, 17, 31]


def test_a_review_without_words_keeps_its_row_and_is_counted(reviews):
    table = reviews.table.with_columns(
        text=pl.when(pl.int_range(pl.len()) % 100 == 3).then(pl.lit("...")).otherwise("text")
    )
    fit = whystars.fit(whystars.Reviews(table, reviews.scale), model="sentence-lda", chains=1, sweeps=6)
    assert fit.record.wordless_reviews == 12
    assert fit.reviews["id"].equals(table["id"])
    assert np.flatnonzero(fit.annotations.mention.sum(axis=1) == 0).tolist() == list(range(3, 1200, 100))


@given(rows=st.sets(st.integers(0, 1199), max_size=30))
def test_a_subset_keeps_each_mention_with_its_review(fit, rows):
    def mentions(part):
        found = part.annotations.mentions
        return found.with_columns(review=part.reviews["id"].gather(found["review"]))

    subset = fit.subset(np.array(sorted(rows), int))
    assert mentions(subset).equals(mentions(fit).filter(pl.col("review").is_in(subset.reviews["id"].implode())))


def test_reviews_deleted_since_drop_out_of_a_stored_fit(fit):
    kept = np.arange(fit.reviews.height) % 3 > 0
    opened = storage.from_parts(as_files(stored_parts(fit)), fit.reviews.filter(kept).reverse())
    assert opened.reviews.equals(fit.subset(kept).reviews)
    assert opened.annotations.mentions.equals(fit.subset(kept).annotations.mentions)


def test_a_missing_damaged_or_newer_model_gets_a_message(tmp_path):
    with pytest.raises(whystars.InputError, match="no saved model"):
        whystars.load(tmp_path)
    (tmp_path / storage.MODEL_FILE).write_bytes(b"PK")
    with pytest.raises(whystars.InputError, match="damaged"):
        whystars.load(tmp_path)
    with zipfile.ZipFile(tmp_path / storage.MODEL_FILE, "w") as archive:
        archive.writestr("record.json", json.dumps({"format": storage.FORMAT + 1}))
    with pytest.raises(whystars.InputError, match="Upgrade"):
        whystars.load(tmp_path)


def test_a_refit_on_more_of_the_same_takes_fewer_sweeps(fit):
    more = whystars.demo_reviews(120, seed=1).with_columns(id="new" + pl.col("id").cast(pl.String))
    again = whystars.fit(pl.concat([whystars.demo_reviews(1200), more]), previous=fit)
    assert again.record.sweeps < fit.record.sweeps


def test_a_refit_keeps_ids_names_and_colours_and_learns_new_words(fit):
    more = whystars.demo_reviews(120, seed=1).with_columns(
        id="new" + pl.col("id").cast(pl.String), text=pl.col("text") + " The kombucha was flat."
    )
    again = whystars.fit(pl.concat([whystars.demo_reviews(1200), more]), previous=fit)
    before = {(topic.id, topic.name, topic.colour) for topic in fit.record.topics if not topic.tentative}
    kept = before & {(topic.id, topic.name, topic.colour) for topic in again.record.topics}
    assert len(kept) >= 0.9 * len(before)
    assert "kombucha" in again.scorer.vocabulary.terms
    assert not set(again.record.topic_changes.new) & {topic.id for topic in fit.record.topics}


@pytest.mark.parametrize(("aspects", "seeded"), [({"people": ["staff"], "sleep": ["bed"]}, 2), ("none", 0)])
def test_refits_keep_the_aspects_that_the_user_gave(reviews, aspects, seeded, tmp_path):
    first = whystars.fit(reviews, aspects=aspects, chains=1, sweeps=40)
    whystars.fit(reviews, previous=first, chains=1, sweeps=10).save(tmp_path)
    last = whystars.fit(reviews, previous=tmp_path, chains=1, sweeps=10).record
    assert [topic.id for topic in last.topics] == [topic.id for topic in first.record.topics]
    assert sum(bool(topic.seeds) for topic in last.topics) == seeded


@pytest.mark.parametrize(("setting", "remedy"), [({"text": "body"}, "read_reviews"), ({"topics": "many"}, "or auto")])
def test_a_wrong_setting_gets_its_remedy(reviews, setting, remedy):
    with pytest.raises(whystars.InputError, match=remedy):
        whystars.fit(reviews, **setting)


def test_a_text_past_the_limit_keeps_its_line_and_gets_no_made_up_score(fit):
    rows = fit.score(["The room was dirty.", "dirty " * 20_000, "dirty " * 16_000])
    assert [row["predicted_rating"] is None for row in rows] == [False, True, False]
    assert ["error" in row for row in rows] == [False, True, False]

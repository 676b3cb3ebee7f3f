"""A fit that learns from a sample and reads the rest in shards, shrunk to a few thousand synthetic reviews."""

import datetime
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.stored import assert_same
from whystars import FitSettings
from whystars.engine.core import annotations, mapped
from whystars.engine.editing.edits import TopicEdit, apply_edits
from whystars.engine.fitting.large import keeping, shards
from whystars.engine.fitting.large.sample import draw_sample, sample_size
from whystars.engine.fitting.run import FitRun, fit_reviews
from whystars.engine.result import storage
from whystars.engine.result.fit import matching_rows
from whystars.engine.result.scorer import Scorer
from whystars.engine.sampling.loop import MemoryCheckpoints

SETTINGS = FitSettings(sample=1_500, chains=2, aspects="hotels", topics=14)
FITTED = 5_000


@pytest.fixture(autouse=True, scope="module")
def small_shards():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "SHARD_REVIEWS", 900)
        yield


@pytest.fixture(scope="module")
def more():
    return whystars.read_reviews(whystars.demo_reviews(FITTED + 400).sample(fraction=1, shuffle=True, seed=0))


def first(reviews, count):
    return replace(reviews, table=reviews.table.head(count))


@pytest.fixture(scope="module")
def many(more):
    return first(more, FITTED)


@pytest.fixture(scope="module")
def store():
    return MemoryCheckpoints()


@pytest.fixture(scope="module")
def sampled(many, store):
    return FitRun(many, SETTINGS, checkpoints=store).finish()


@pytest.fixture
def texts_read(monkeypatch):
    counts, annotate = [], Scorer.annotate_with_opinions
    monkeypatch.setattr(
        Scorer, "annotate_with_opinions", lambda scorer, texts: (counts.append(len(texts)), annotate(scorer, texts))[1]
    )
    return counts


def without(store, unwanted):
    return MemoryCheckpoints({name: data for name, data in store.items() if not name.startswith(unwanted)})


def test_every_review_is_read_as_score_would_read_it_and_keeps_its_row(many, sampled):
    assert sampled.record.reviews <= sampled.record.sample.reviews == 1_500
    assert sampled.reviews.select(many.table.columns).equals(many.table)
    learnt_texts = many.table["text"].gather(draw_sample(many.table, 1_500))
    others = np.flatnonzero(~many.table["text"].is_in(learnt_texts.implode()).to_numpy())
    found, expected = sampled.annotations.take(others), sampled.scorer.annotate(many.table[others])
    assert len(others) > 3_000
    assert found.mentions.equals(expected.mentions)
    assert np.array_equal(found.complaint, expected.complaint)
    assert np.array_equal(found.subratings, expected.subratings, equal_nan=True)
    assert (sampled.reviews["language"] == "en").mean() > 0.95


def test_effects_count_every_review_and_agree_with_a_fit_of_all(many, sampled):
    whole = fit_reviews(many, SETTINGS.model_copy(update={"sample": "all"}))
    assert whole.record.sample is None
    assert sampled.record.verdict.level == "trusted"
    assert sampled.record.holdout.reviews == whole.record.holdout.reviews
    ours, theirs = (
        next(one for one in whystars.drivers(fit).drivers if (one.topic, one.kind) == ("cleanliness", "complaint"))
        for fit in (sampled, whole)
    )
    assert ours.stars == pytest.approx(theirs.stars, abs=0.1)
    assert ours.high - ours.low < 1.3 * (theirs.high - theirs.low)


def test_a_copy_of_a_sampled_text_gets_the_same_answers(many):
    table = many.table.head(1_100)
    twice = replace(many, table=pl.concat([table, table.with_columns(pl.col("id") + "-again")]))
    fit = fit_reviews(twice, FitSettings(sample=1_000, chains=1, sweeps=10))
    assert np.array_equal(*np.split(fit.annotations.predicted, 2))


def test_a_restart_reads_only_the_shards_that_were_not_saved(many, sampled, store, texts_read):
    resumed = FitRun(many, SETTINGS, checkpoints=without(store, "shard-2"))
    assert resumed.pending() == ["shard-2"]
    assert_same(resumed.finish(), sampled)
    assert 0 < sum(texts_read) < 900


def test_workers_that_take_shards_in_any_order_and_twice_give_the_same_fit(many, sampled, store):
    shared = without(store, "shard")
    workers = [FitRun(many, SETTINGS, checkpoints=shared, threads=threads) for threads in (1, 3)]
    tasks = workers[0].pending()
    assert len(tasks) == 6
    for task in random.Random(0).sample(tasks * 2, 12):
        workers.reverse()
        workers[0].advance([task])
    assert workers[0].pending() == []
    assert_same(workers[1].finish(), sampled)


def test_a_fit_that_is_mapped_from_disk_is_the_same_also_once_saved(many, sampled, store, monkeypatch, tmp_path):
    monkeypatch.setattr(mapped, "MOST_IN_MEMORY", 1_000)
    monkeypatch.setattr(annotations, "ROWS_AT_ONCE", 700)
    fit = FitRun(many, SETTINGS, checkpoints=store).finish()
    storage.save(fit, tmp_path)
    opened = storage.load(tmp_path)
    assert_same(opened, sampled)
    assert opened.reviews.equals(sampled.reviews)
    odd = np.arange(1, FITTED, 2)
    assert opened.subset(odd).annotations.mentions.equals(
        annotations.clauses_of(sampled.annotations.mentions, sampled.annotations.mention_start, odd)
    )
    assert whystars.overview(opened) == whystars.overview(sampled)


def test_a_refit_with_few_new_reviews_keeps_the_model_until_they_add_up(more, sampled, texts_read):
    refit = fit_reviews(first(more, FITTED + 200), SETTINGS, previous=sampled)
    assert sum(texts_read) == 200
    assert keeping.KEPT in refit.record.notes
    assert (refit.record.topics, refit.record.verdict.level) == (sampled.record.topics, "trusted")
    assert sum(one.reviews for one in refit.record.effects) > sum(one.reviews for one in sampled.record.effects)
    assert keeping.KEPT not in sampled.record.notes

    later = fit_reviews(more, SETTINGS, previous=refit)
    assert keeping.KEPT not in later.record.notes
    assert later.record.sample.of == FITTED + 400


CHANGES = {
    "a deletion": lambda table: table.slice(1),
    "many edits": lambda table: table.with_columns(
        text=pl.when(pl.int_range(pl.len()) < 300).then(pl.col("text") + " Edited.").otherwise("text")
    ),
    "a month": lambda table: table.with_columns(pl.col("date") + datetime.timedelta(days=30)),
    "a new sub-rating": lambda table: table.with_columns(
        pl.when(pl.int_range(pl.len()) < 100).then(3.0).alias("subrating:sleep")
    ),
    "a new test split": lambda table: table.with_columns(held_out=pl.int_range(pl.len()) < 30),
}


@pytest.mark.parametrize("change", [*CHANGES, "a setting", "labels"])
def test_the_model_is_learnt_again_after(change, many, sampled):
    def is_kept(table=many.table, settings=SETTINGS, labels=None):
        return keeping.kept_model(sampled, replace(many, table=table), table, settings, labels) is not None

    assert is_kept()
    if change in CHANGES:
        assert not is_kept(CHANGES[change](many.table))
    elif change == "labels":
        assert not is_kept(labels=pl.DataFrame({"text": ["Kind staff."], "aspects": [["service"]]}))
    else:
        assert not is_kept(settings=SETTINGS.model_copy(update={"seed": 1}))


def test_edits_add_up_over_the_refits_that_keep_the_model(many, sampled):
    def edited(count):
        text = pl.when(pl.int_range(pl.len()) < count).then(pl.col("text") + " Edited.").otherwise("text")
        return replace(many, table=many.table.with_columns(text=text))

    refit, later = fit_reviews(edited(200), SETTINGS, previous=sampled), edited(400)
    assert refit.record.sample.inherited
    assert keeping.kept_model(refit, later, later.table, SETTINGS, None) is None


def test_an_edited_review_is_counted_as_wordless_once_and_only_while_it_is(many, sampled):
    def refit(previous, text):
        texts = pl.when(pl.int_range(pl.len()) < 5).then(pl.lit(text)).otherwise("text")
        fit = fit_reviews(replace(many, table=many.table.with_columns(text=texts)), SETTINGS, previous=previous)
        assert fit.record.sample.inherited
        return fit

    once = refit(sampled, "Zzqx.")
    twice = refit(once, "Qqzx.")
    counts = [fit.record.wordless_reviews for fit in (once, twice, refit(twice, "The room was clean."))]
    assert [count - sampled.record.wordless_reviews for count in counts] == [5, 5, 0]


@pytest.mark.parametrize("fields", [["id", "text"], ["text"]])
@pytest.mark.parametrize("seed", range(3))
def test_rows_are_matched_as_a_dictionary_would_match_them(fields, seed):
    rng = np.random.default_rng(seed)
    whole = pl.DataFrame({"id": np.arange(60).astype(str), "text": rng.integers(40, size=60).astype(str)})
    moved = pl.concat([whole[:20], whole[20:].sample(30, shuffle=True, seed=seed).with_columns(pl.col("text").shift())])
    for table, other in [(whole, moved), (moved, whole), (whole[:9], whole), (whole, whole[:0]), (whole[:0], whole)]:
        first = {row: at for at, row in reversed(list(enumerate(other[fields].rows())))}
        assert matching_rows(table, other, fields).tolist() == [first.get(row, -1) for row in table[fields].rows()]


def test_the_model_of_a_merged_fit_is_not_kept(many, sampled):
    merged = apply_edits(sampled, {"cleanliness": TopicEdit(merge_into="service")})
    assert keeping.kept_model(merged, many, many.table, SETTINGS, None) is None


def test_rare_ratings_and_subratings_are_learnt_and_any_synthetic_review_marks_the_fit(many):
    unlucky = np.setdiff1d(np.arange(FITTED), draw_sample(many.table, 1_000))
    row = pl.int_range(pl.len())
    table = many.table.with_columns(
        pl.when(row.is_in(unlucky[:300])).then("rating"),
        pl.when(row.is_in(unlucky[-20:])).then(row % 5 + 1.0).alias("subrating:sleep"),
    )
    unread = np.setdiff1d(np.arange(FITTED), draw_sample(table, 1_000))[0]
    table = table.with_columns(pl.when(row == unread).then(pl.lit("true")).alias("extra:synthetic"))
    fit = fit_reviews(replace(many, table=table), FitSettings(sample=1_000, chains=1, sweeps=10, aspects="hotels"))
    assert fit.record.effects
    assert "sleep" in fit.scorer.subratings.names
    assert fit.record.synthetic


@pytest.mark.parametrize("seed", range(3))
def test_the_sample_has_every_small_item_and_favours_the_latest_reviews(seed):
    rng, count = np.random.default_rng(seed), 50_000
    items = np.append(np.repeat(np.arange(40), 5), rng.integers(40, 45, count - 200)).astype(str)
    days = pl.Series(rng.integers(1_000, size=count), dtype=pl.Int32).cast(pl.Date)
    table = pl.DataFrame({"id": [f"{seed}-{n}" for n in range(count)], "item": items, "date": days})
    sample = table[draw_sample(table, 2_000)]
    assert sample["item"].n_unique() == 45
    assert 0.25 < (sample["date"].to_physical() >= 900).mean() < 0.45
    earlier = table.head(49_000)
    assert earlier[draw_sample(earlier, 2_000)]["id"].is_in(sample["id"].implode()).mean() > 0.95
    assert len(draw_sample(table.with_columns(pl.lit(None, pl.Date).alias("date"), item=None), 2_000)) == 2_000


def test_the_default_sample_is_bounded_by_reviews_and_by_their_length():
    sizes = [
        sample_size(count, count * length, FitSettings()) for count, length in [(900, 50), (10**6, 200), (10**6, 1_000)]
    ]
    assert sizes == [900, 30_000, 20_000]
    assert sample_size(10**6, 10**9, FitSettings(model="lda")) == 10**6
    with pytest.raises(whystars.InputError, match="learns from every review"):
        sample_size(10**6, 10**9, FitSettings(model="lda", sample=5_000))

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import whystars
from support.raters import SEEDS
from whystars.cli.app import app
from whystars.engine.core.errors import InputError
from whystars.engine.fitting.run import fit_reviews
from whystars.engine.gold.gold_sets import split_of


def test_scores_match_a_count_by_hand(fit, gold):
    report = whystars.evaluate(fit, gold)
    scored = fit.score(gold.select("text"))
    labelled = [set(cell.split(";")) - {""} for cell in gold["aspects"]]
    found = [{aspect for aspect in SEEDS if row["aspects"][aspect]["mention"] >= 0.5} for row in scored]
    for row in (row for row in report.aspects if row.method == "model"):
        truth, guess = (np.array([row.aspect in own for own in sets]) for sets in (labelled, found))
        assert row.precision.value == pytest.approx(truth[guess].mean())
        assert row.recall.value == pytest.approx(guess[truth].mean())
        assert row.f1.low < row.f1.value == pytest.approx(2 / (1 / truth[guess].mean() + 1 / guess[truth].mean()))
    slips = [len(ours ^ theirs) for ours, theirs in zip(labelled, found, strict=True)]
    assert report.methods[0].accuracy.value == pytest.approx(1 - sum(slips) / (4 * gold.height))
    assert report.wrong == len(report.mistakes) == np.count_nonzero(slips)
    assert [row.method for row in report.methods] == ["model", "keyword match", "majority label"]
    assert report.seen == gold.join(fit.reviews.filter(~pl.col("held_out")), left_on="review_id", right_on="id").height


def test_confusion_pairs_the_missed_aspect_with_the_wrong_one(fit):
    texts = ["The staff.", "The staff.", "The bed.", "Zzz.", "Zzz."]
    report = whystars.evaluate(fit, pl.DataFrame({"text": texts, "aspects": ["service", "room", "room", "room", ""]}))
    assert {(cell.labelled, cell.found): cell.entries for cell in report.confusion if cell.entries} == {
        ("service", "service"): 1,
        ("room", "service"): 1,
        ("room", "room"): 1,
        ("room", "unclassifiable"): 1,
        ("unclassifiable", "unclassifiable"): 1,
    }


def test_unnamed_topics_are_matched_without_the_labels_that_they_are_scored_on(reviews, quick_fit, gold):
    fit = quick_fit(reviews, model="sentence-lda", aspects=None, topics=12)
    report = whystars.evaluate(fit, gold, split="test", keywords=SEEDS)
    assert report.macro_f1 > report.methods[2].macro_f1.value + 0.2
    is_test = pl.col("review_id").map_elements(split_of, pl.String) == "test"
    scrambled = gold.with_columns(aspects=pl.when(is_test).then(pl.col("aspects").shuffle(0)).otherwise("aspects"))
    again = whystars.evaluate(fit, scrambled, split="test", keywords=SEEDS)
    assert again.matches == report.matches
    assert again.macro_f1 < 0.3
    assert whystars.evaluate(fit, scrambled, split="train") == whystars.evaluate(fit, gold, split="train")


def test_labels_improve_the_fit_on_test_reviews_that_it_never_saw(reviews, quick_fit, fit, gold, tmp_path):
    with_labels = quick_fit(reviews, gold=gold)
    with_labels.save(tmp_path / "fit")
    report = whystars.evaluate(whystars.load(tmp_path / "fit"), gold)
    assert (report.split, report.seen) == ("test", 0)
    assert report.macro_f1 > whystars.evaluate(fit, gold, split="test").macro_f1 + 0.05
    assert all(np.isfinite([driver.low, driver.high]).all() for driver in whystars.drivers(with_labels).drivers)
    batch = gold.select("text").head(30)
    assert with_labels.score(batch)[7]["aspects"] == with_labels.score(batch[7])[0]["aspects"]


def test_whole_reviews_teach_too(reviews, quick_fit, fit, gold):
    whole = gold.group_by("review_id", maintain_order=True).agg(
        pl.col("text").str.join("\n"), pl.col("aspects").str.join(";")
    )
    after = whystars.evaluate(quick_fit(reviews, gold=whole), gold).macro_f1
    assert after > whystars.evaluate(fit, gold, split="test").macro_f1 + 0.02


def test_one_correction_sticks_and_leaves_the_rest_alone(reviews, quick_fit, fit):
    sentence = "The staff brought breakfast to our bed."
    labels = pl.DataFrame({"text": [sentence], "aspects": [["food"]], "asked": [list(SEEDS)]})
    with_labels = whystars.Fit.of(fit_reviews(reviews, fit.record.settings, threads=1, labels=labels))
    before, after = (one.score([{"text": sentence}])[0]["aspects"] for one in (fit, with_labels))
    assert [aspect for aspect in SEEDS if before[aspect]["mention"] > 0.5] == ["service", "room", "food"]
    assert [aspect for aspect in SEEDS if after[aspect]["mention"] > 0.5] == ["food"]
    assert with_labels.annotations.mention.mean(axis=0) == pytest.approx(fit.annotations.mention.mean(axis=0), abs=0.02)


def test_labels_of_other_aspects_are_left_out_with_a_note(reviews, quick_fit):
    with_labels = quick_fit(reviews, gold=pl.DataFrame({"text": ["The bed."], "aspects": "plot", "split": "train"}))
    assert with_labels.scorer.learner is None
    assert "labels were not used" in with_labels.record.notes[-1]


def test_a_grid_ranks_on_the_training_split_alone(reviews, gold):
    small = replace(reviews, table=reviews.table.head(500))
    settings = {
        "aspects": SEEDS,
        "sweeps": 20,
        "share_priors": [0.05, 1],
        "word_priors": [0.1],
        "threads": 2,
        "seed_weights": [0, 0.1],
    }
    report = whystars.search_grid(small, gold, **settings)
    assert [cell.train for cell in report.cells] == sorted((cell.train for cell in report.cells), reverse=True)
    assert report.best.seed_weight == report.cells[0].seed_weight == 0.1
    assert report.methods[0].macro_f1 == report.cells[0].test
    is_test = pl.col("review_id").map_elements(split_of, pl.String) == "test"
    spoilt = gold.with_columns(aspects=pl.when(is_test).then(pl.lit("room")).otherwise("aspects"))
    again = whystars.search_grid(small, spoilt, **settings)
    assert [cell.train for cell in again.cells] == [cell.train for cell in report.cells]
    assert again.cells[0].test != report.cells[0].test


@pytest.mark.parametrize(
    ("settings", "message"), [({"word_priors": [0]}, "word_priors"), ({"share_priors": [1] * 100}, "limit is 500")]
)
def test_a_bad_grid_is_refused(reviews, gold, settings, message):
    with pytest.raises(InputError, match=message):
        whystars.search_grid(reviews, gold, **settings)


def test_commands(fit, gold, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    folder, labels, raters, file = (tmp_path / name for name in ("fit", "gold.csv", "raters.csv", "reviews.csv"))
    fit.save(folder)
    gold.write_csv(labels)
    pl.concat([gold.unique().with_columns(rater=pl.lit(name)) for name in "ab"]).write_csv(raters)
    whystars.demo_reviews(300, seed=1).write_csv(file)
    macro_f1 = whystars.evaluate(fit, gold).macro_f1
    assert json.loads(run("evaluate", folder, labels, "--json"))["macro_f1"] == pytest.approx(macro_f1)
    assert f"{macro_f1:.3f}" in run("evaluate", folder, labels)
    assert json.loads(run("agreement", raters, "--json"))["kappa"] == 1
    assert "Fleiss' kappa" in run("evaluate", folder, raters, "--kind", "full")
    assert "M2" in run("subratings", folder)
    one_cell = ("--share-prior", 0.1, "--word-prior", 0.1, "--model", "aspects", "--sweeps", 10)
    assert "keyword match" in run("grid", file, labels, *one_cell)


def test_factorial_lda_is_not_scored_on_the_labels_that_it_learnt_from(reviews, quick_fit, gold):
    plain, with_labels = (quick_fit(reviews, model="factorial-lda", gold=labels) for labels in (None, gold))
    assert [whystars.evaluate(one, gold).split for one in (plain, with_labels)] == ["all", "test"]


def test_test_reviews_do_not_reach_a_refit_through_the_earlier_fit(reviews, quick_fit, fit, gold):
    fresh, refit = (quick_fit(reviews, gold=gold, previous=previous) for previous in (None, fit))
    assert np.array_equal(refit.scorer.word_probabilities, fresh.scorer.word_probabilities)
    assert set(SEEDS) <= set(refit.record.topic_changes.kept)
    warm = quick_fit(reviews, gold=gold, previous=refit)
    assert not np.array_equal(warm.scorer.word_probabilities, fresh.scorer.word_probabilities)


def test_sentences_without_ids_are_traced_to_their_reviews(reviews, quick_fit):
    sentences = [f"The staff gave us room {number} at once." for number in range(60)]
    texts = reviews.table["text"].head(60) + " " + pl.Series(sentences)
    marked = replace(
        reviews, table=reviews.table.head(300).with_columns(text=texts.append(reviews.table["text"][60:300]))
    )
    labels = pl.DataFrame({"text": sentences, "aspects": "service"})
    plain, with_labels = quick_fit(marked), quick_fit(marked, gold=labels)
    assert whystars.evaluate(plain, labels).seen == (~plain.reviews["held_out"].head(60)).sum() > 0
    test = [split_of(sentence) == "test" for sentence in sentences] + [False] * 240
    assert with_labels.reviews["held_out"].to_list() == (plain.reviews["held_out"] | pl.Series(test)).to_list()


@pytest.mark.parametrize("split", ["train", "test"])
def test_aspects_that_cannot_be_matched_to_topics_are_refused_and_not_scored_as_zero(fit, split):
    with pytest.raises(InputError, match="needs labels in both splits"):
        whystars.evaluate(fit, pl.DataFrame({"text": ["The bed."], "aspects": "sleep", "split": split}))


def test_an_unknown_gold_set_is_refused(fit, gold):
    with pytest.raises(InputError, match="'majority' as kind"):
        whystars.evaluate(fit, gold, kind="majority")

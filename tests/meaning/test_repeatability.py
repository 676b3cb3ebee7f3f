"""A text's answer depends on the text and the model, and on nothing else."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import whystars
from support.meanings import answers, quick_fit, reviews_of, written_reviews
from whystars.engine.core.holdout import text_hashes
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.engine.fitting.meaning import clause_batches
from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.reader import RememberingEncoder

ODD_TEXTS = ["", "but it was cold", "The pool :(", "部屋が汚かった。", "Lovely staff and awful breakfast", ":)", "👍"]
COPIED = "The staff were rude and the garden was as it was."
with_and_without_encoder = pytest.mark.parametrize("encoder", [DEFAULT_ENCODER, "none"], ids=["meaning", "words"])


def test_the_student_reads_the_clauses_that_the_encoder_has_not(fit, student_fit):
    assert fit.scorer.meaning.reader.student is None
    clauses = text_hashes(pl.concat(clause_batches(fit.scorer.split(fit.reviews["text"]))).unique())
    assert np.isin(clauses, fit.vectors.hashes).all()
    assert np.isin(clauses, student_fit.vectors.hashes).mean() < 0.8


def test_the_encoder_reads_again_what_the_student_leaves_in_doubt(student_fit, reviews):
    meaning, clauses = student_fit.scorer.meaning, pl.concat(clause_batches(student_fit.scorer.split(reviews["text"])))
    source, readers = meaning.reader.open(), (meaning.reader, replace(meaning.reader, most_doubt=np.inf))
    exact = replace(meaning.reader, student=None).read(clauses, source)

    def error(read):
        first, second = (softmax(meaning.polarity.scores(one.vectors, one.features), axis=1) for one in (read, exact))
        return np.abs(first - second)[:, 0].mean()

    twice, once = (error(reader.read(clauses, source, meaning.polarity)) for reader in readers)
    assert twice < 0.7 * once


def test_a_text_gets_the_same_answer_alone_in_any_batch_and_on_any_threads(either_fit, reviews):
    texts = pl.concat([pl.Series(ODD_TEXTS), reviews["text"].gather_every(40)])
    alone = [answers(either_fit.scorer.annotate(texts[row : row + 1]), 0) for row in range(len(texts))]
    order = np.random.default_rng(0).integers(len(texts), size=60)
    for threads in (1, 3):
        scorer = replace(either_fit.scorer, source=RememberingEncoder(open_encoder(), threads))
        together = scorer.annotate(texts.gather(order))
        assert [answers(together, row) for row in range(len(order))] == [alone[row] for row in order]


def test_a_held_out_review_is_read_as_a_new_one_would_be(either_fit):
    rows = np.flatnonzero(either_fit.reviews.select(pl.col("held_out") & pl.col("text").is_unique()).to_series())[:10]
    scored = either_fit.scorer.annotate(either_fit.reviews["text"].gather(rows))
    assert [answers(scored, at) for at in range(10)] == [answers(either_fit.annotations, row) for row in rows]


def test_a_fit_is_the_same_on_any_threads():
    one, three = (quick_fit(written_reviews("en", 60), aspects="hotels", threads=threads) for threads in (1, 3))
    assert one.annotations.mentions.equals(three.annotations.mentions)
    assert np.array_equal(one.draws["stars"], three.draws["stars"])


@with_and_without_encoder
def test_no_rating_colours_its_own_review_or_a_copy_of_it(encoder):
    similar = (3, "The garden was as it was.")
    low, high = (
        quick_fit(
            pl.concat([reviews_of((stars, COPIED), (stars, COPIED), similar), written_reviews("en", 60)]),
            aspects="hotels",
            encoder=encoder,
        ).annotations
        for stars in (1, 5)
    )
    for row in (0, 1):
        assert low.predicted[row] == high.predicted[row]
        first, second = (one.mentions.filter(review=row).unique("start").sort("start") for one in (low, high))
        assert first.height
        assert first.select("sentiment", "polarity").equals(second.select("sentiment", "polarity"))
    assert low.predicted[2] < high.predicted[2]


@with_and_without_encoder
@pytest.mark.parametrize("count", [16, 40], ids=["some", "a stock answer"])
def test_identical_texts_get_identical_answers_even_when_added_later(encoder, count):
    copies = reviews_of(*[(1, COPIED), (5, COPIED)] * (count // 2))
    fit = quick_fit(pl.concat([copies, written_reviews("en", 60)]), aspects="hotels", encoder=encoder)
    assert set(fit.reviews["held_out"][:count]) == {True, False}
    later = pl.DataFrame({"id": ["new", "copy"], "text": ["A quiet room.", COPIED], "rating": [4, 5]})
    extended = fit.extend(whystars.read_reviews(later).table)
    rows = np.flatnonzero(extended.reviews["text"] == COPIED)
    assert len(rows) == count + 1
    assert all(answers(extended.annotations, row) == answers(fit.annotations, 0) for row in rows)
    assert answers(extended.annotations, count + 60) == answers(fit.scorer.annotate(later["text"][:1]), 0)

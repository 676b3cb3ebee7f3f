"""A fit that reads for meaning when it is saved, fitted again, cut down, or left without its encoder."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.meanings import answers, opinions, quick_fit, reviews_of, written_reviews
from whystars.engine.core.errors import EncoderUnavailableError, InputError
from whystars.engine.core.holdout import text_hashes
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.engine.editing.edits import TopicEdit, relabel
from whystars.engine.editing.next_aspects import refit_settings
from whystars.engine.fitting.forgetting import forget_meanings
from whystars.engine.fitting.meaning import clause_batches
from whystars.engine.meaning.encoder import Encoder, open_encoder

TEXTS = ["Lovely staff and awful breakfast", "Das Bett war zu weich.", "The comforter had burn holes in it."]


@pytest.fixture
def encoded(monkeypatch):
    """Every text that the encoder is given."""
    texts, encode = [], Encoder.encode

    def watched(self, batch, *arguments):
        texts.extend(batch)
        return encode(self, batch, *arguments)

    monkeypatch.setattr(Encoder, "encode", watched)
    return texts


def naming_encoder(fit, name):
    meaning = fit.scorer.meaning
    meaning = replace(meaning, reader=replace(meaning.reader, encoder_name=str(name)))
    return replace(fit, scorer=replace(fit.scorer, meaning=meaning))


def test_a_saved_fit_scores_and_reports_as_before(either_fit, tmp_path):
    either_fit.save(tmp_path)
    saved = whystars.load(tmp_path)
    assert saved.score(TEXTS) == either_fit.score(TEXTS)
    assert saved.summary() == either_fit.summary()
    assert saved.summary().encoder == DEFAULT_ENCODER


def test_reports_need_no_encoder_and_scoring_says_that_it_does(fit, tmp_path):
    naming_encoder(fit, tmp_path / "gone").save(tmp_path)
    saved = whystars.load(tmp_path)
    assert saved.summary() == fit.summary()
    assert whystars.sentences(saved, "food", "complaint").to_polars().height
    with pytest.raises(EncoderUnavailableError, match="is not a folder"):
        saved.score(TEXTS)


def test_an_encoder_with_other_weights_is_refused(fit, folder):
    with pytest.raises(EncoderUnavailableError, match="other weights"):
        naming_encoder(fit, folder).score(TEXTS)


def test_without_its_encoder_a_fit_goes_on_from_words_and_says_so(tmp_path):
    reviews = written_reviews("en", 60)
    fallen, words = (quick_fit(reviews, aspects="hotels", encoder=name) for name in (tmp_path / "gone", "none"))
    assert fallen.record.encoder is words.record.encoder is words.record.encoder_problem is None
    assert "is not a folder" in fallen.record.encoder_problem
    assert fallen.score(TEXTS) == words.score(TEXTS)


def test_the_papers_models_take_no_encoder(reviews):
    with pytest.raises(InputError, match="takes no encoder"):
        quick_fit(reviews, model="lda")


def test_a_refit_of_a_saved_fit_encodes_only_the_new_clauses(fit, reviews, tmp_path, encoded):
    fit.save(tmp_path)
    more = reviews_of((2, f"The minibar hummed. {reviews['text'][0]}"), (5, "A harpist played in the lobby!"))
    again = quick_fit(pl.concat([reviews, more]), previous=tmp_path)
    clauses = set(pl.concat(clause_batches(again.scorer.split(again.reviews["text"]))))
    assert sorted(text for text in encoded if text in clauses) == [
        "a harpist played in the lobby",
        "the minibar hummed",
    ]
    assert set(again.record.topic_changes.kept) >= {topic.id for topic in fit.record.topics if topic.is_aspect}


@pytest.mark.parametrize("seeds", [None, ["breakfast", "eggs"]], ids=["renamed", "reseeded"])
def test_a_fit_from_words_takes_up_the_encoder_and_keeps_its_aspects_and_edits(reviews, seeds):
    words = quick_fit(reviews.head(40), encoder="none")
    edits = {"food": TopicEdit(name="meals", seeds=seeds)}
    aspects = refit_settings(words, edits).aspects
    meaning = quick_fit(reviews.head(40), aspects=aspects, previous=relabel(words, edits))
    before, after = ({topic.id: topic for topic in one.record.topics if topic.is_aspect} for one in (words, meaning))
    assert (words.record.encoder, meaning.record.encoder) == (None, DEFAULT_ENCODER)
    assert [(one.id, one.colour) for one in after.values()] == [(one.id, one.colour) for one in before.values()]
    assert (after["food"].name, after["food"].seeds) == ("meals", seeds or before["food"].seeds)
    assert opinions(meaning, "The sausages were not fully cooked.") == {"food": "complaint"}


def test_deleted_reviews_leave_no_vector_and_the_others_score_as_before(either_fit):
    english = either_fit.subset(either_fit.reviews["id"].str.starts_with("demo").to_numpy())
    smaller = forget_meanings(english)
    german = text_hashes(pl.Series(["das bett war herrlich bequem", "das frühstück war frisch und lecker"]))
    assert np.isin(german, english.vectors.hashes).any()
    assert not np.isin(german, smaller.vectors.hashes).any()
    assert len(smaller.vectors.vectors) == len(smaller.vectors.hashes) > 300
    before, after = (one.scorer.annotate(english.reviews["text"][:30]) for one in (english, smaller))
    assert all(answers(before, row) == answers(after, row) for row in range(30))


def test_the_student_forgets_the_words_of_deleted_reviews(student_fit):
    english = student_fit.subset(student_fit.reviews["id"].str.starts_with("demo").to_numpy())
    german = open_encoder().tokenise_words(["frühstück", "mitarbeiter", "matratze", "altstadt"])[0]
    before, after = (one.scorer.meaning.reader.student for one in (english, forget_meanings(english)))
    english_tokens = open_encoder().tokenise(english.reviews["text"].str.to_lowercase().to_list())[0]
    only_german = np.setdiff1d(german, english_tokens)
    assert np.isin(only_german, before.keys % 2**32).any()
    assert not np.isin(only_german, np.append(after.keys % 2**32, after.familiar_tokens)).any()

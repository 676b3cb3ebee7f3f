"""Asking about anything: the filter `about`, and the reports on a question."""

import gc

import numpy as np
import polars as pl
import pytest

import whystars
from support.meanings import quick_fit, reviews_of, written_reviews
from whystars.engine.meaning.aspect_classifier import centred
from whystars.engine.meaning.search import questions
from whystars.engine.reports.questions.answers import ask, ask_places, ask_trends
from whystars.engine.result.about import clauses_about
from whystars.engine.result.filters import Filters
from whystars.engine.text.clause_texts import clause_texts

pytestmark = pytest.mark.system

PETS = Filters(about="pets")


@pytest.fixture(scope="module")
def hotel():
    """Every complaint costs exactly one star."""
    dates = pl.date(2024, pl.int_range(400) % 12 + 1, 1)
    return quick_fit(written_reviews("en", 400).with_columns(date=dates, state=pl.Series(["CA", "TX"] * 200)))


def test_a_question_finds_its_reviews_by_meaning_and_what_they_cost(hotel):
    texts = hotel.reviews["text"]
    about, nasty = texts.str.contains("our dog"), texts.str.contains("nasty about our dog")
    assert PETS.apply(hotel).reviews["id"].equals(hotel.reviews["id"].filter(about))
    answer = ask(hotel, " pets ")
    assert (answer.reviews, answer.complaints) == (about.sum(), nasty.sum())
    cost = next(one for one in answer.drivers if one.kind == "complaint")
    assert cost.low < cost.stars < cost.high < 0
    # Each review has three subjects, so only the gap between a complaint and praise is known.
    praise = next(one for one in answer.drivers if one.kind == "praise")
    assert cost.stars - praise.stars == pytest.approx(-1, abs=0.2)
    assert [level.reviews for level in answer.levels] == [
        Filters(about="pets", strictness=level).apply(hotel).reviews.height for level in range(1, 6)
    ]
    assert sum(row.complaint.value * row.reviews for row in ask_trends(hotel, "pets").topics) == pytest.approx(
        nasty.sum(), abs=0.1
    )
    assert sum(row.raw * row.reviews for row in ask_places(hotel, "pets").estimates) == pytest.approx(
        nasty.sum(), abs=0.1
    )
    assert "No review" in ask(hotel, "volcano insurance").text
    assert whystars.compare(hotel, PETS).segment.reviews == about.sum()


def test_newer_reviews_are_found_and_a_filter_changes_no_match(hotel, monkeypatch):
    longer = hotel.extend(
        whystars.read_reviews(reviews_of((2, "No pets are allowed here."), (5, "A lovely sunset."))).table
    )
    found = PETS.apply(longer).reviews
    assert ("added-0" in found["id"], "added-1" in found["id"]) == (True, False)
    assert PETS.apply(Filters(state="TX").apply(longer)).reviews.equals(found.filter(state="TX"))

    monkeypatch.setattr(questions, "MOST_ENCODED", 20)  # The rest go to a student that is fitted on the spot.
    many = reviews_of(*((1 + day % 5, f"We brought our pets on day {day}.") for day in range(40)))
    assert (
        PETS.apply(hotel.extend(whystars.read_reviews(many).table)).reviews["id"].str.starts_with("added").sum() == 40
    )


def test_one_weight_a_feature_gives_the_students_own_cosines(student_fit, monkeypatch):
    monkeypatch.setattr(questions, "best_echoes", lambda rows, echoes: np.zeros((rows.shape[0], 1)))
    meaning, texts = student_fit.scorer.meaning, student_fit.reviews["text"]
    source = meaning.reader.open()
    source.remember(student_fit.vectors)
    read = meaning.reader.read(clause_texts(texts, student_fit.scorer.split(texts).tokens), source)
    hashes = student_fit.vectors.hashes
    sample = student_fit.vectors.keeping_only(hashes[hashes <= np.uint64(meaning.reader.last_encoded_hash)])
    asked = source.encoder.encode(["breakfast"])
    cosines = (centred(read.vectors, meaning.centre) @ centred(asked / np.linalg.norm(asked), meaning.centre)[0])[
        read.row
    ]
    found = questions.ClauseIndex(meaning, sample).search(texts, "breakfast", -1)
    near = cosines > 0.21
    assert near.sum() > 50
    assert 2 * found["likeness"].to_numpy()[near] == pytest.approx(cosines[near], abs=2e-3)


def test_the_index_goes_with_its_fit(hotel, tmp_path):
    hotel.save(tmp_path)
    fit = whystars.load(tmp_path)
    clauses_about(fit, "pets", 3)
    key = id(fit.scorer.meaning.reader)
    assert key in questions._indexes
    del fit
    gc.collect()
    assert key not in questions._indexes


def test_the_filter_lives_in_an_address_and_refuses_what_it_cannot_do():
    pairs = [("about", "version 2.0"), ("strictness", "4")]
    assert Filters.from_query(pairs).to_query() == pairs
    assert not Filters.from_query(pairs[1:])
    for refused in ([("about", "?!")], [("about", "a" * 201)], [pairs[0], ("strictness", "6")]):
        with pytest.raises(whystars.InputError):
            Filters.from_query(refused)
    with pytest.raises(whystars.InputError, match="from words alone"):
        PETS.apply(quick_fit(written_reviews("en", 60), encoder="none"))


def test_too_much_text_is_refused_and_another_filter_brings_it_within_the_limit(fit, monkeypatch):
    about, languages = whystars.Filters(about="breakfast").apply(fit).reviews, ("de", "es", "de")
    sizes = [fit.reviews.filter(language=one)["text"].str.len_bytes().sum() for one in languages]
    monkeypatch.setattr("whystars.engine.meaning.search.questions.MOST_BYTES", max(sizes))
    with pytest.raises(whystars.WhystarsError, match="Narrow them with another filter"):
        whystars.Filters(about="breakfast").apply(fit)
    for language in languages:
        found = whystars.Filters(about="breakfast", language=language).apply(fit).reviews
        assert found.height
        assert found.equals(about.filter(language=language))
    assert whystars.Filters(about="breakfast", language="ja").apply(fit).reviews.is_empty()

"""Asking about anything: the filter `about`, and the reports on a question."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import whystars
from support.meanings import quick_fit, reviews_of, written_reviews
from whystars.engine.core.annotations import Annotations
from whystars.engine.core.clause_index import ClauseIndex
from whystars.engine.editing.merging import merge_topics
from whystars.engine.fitting.forgetting import forget_vectors
from whystars.engine.meaning.aspect_classifier import centred
from whystars.engine.meaning.rowwise import unit
from whystars.engine.meaning.search import questions
from whystars.engine.meaning.search.scan import FINER_GAIN
from whystars.engine.meaning.words import word_hashes
from whystars.engine.reports.questions.answers import ask, ask_places, ask_trends
from whystars.engine.result.about import clauses_about
from whystars.engine.result.filters import Filters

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


def test_newer_reviews_are_found_and_a_filter_changes_no_match(hotel):
    longer = hotel.extend(
        whystars.read_reviews(reviews_of((2, "No pets are allowed here."), (5, "A lovely sunset."))).table
    )
    found = PETS.apply(longer).reviews
    assert ("added-0" in found["id"], "added-1" in found["id"]) == (True, False)
    assert PETS.apply(Filters(state="TX").apply(longer)).reviews.equals(found.filter(state="TX"))
    shuffled = longer.reviews.sample(fraction=0.5, shuffle=True, seed=0)
    assert PETS.mask(shuffled, longer).tolist() == shuffled["id"].is_in(found["id"].implode()).to_list()
    some = Filters(state="TX").apply(longer)
    assert clauses_about(some, "pets", 3).equals(clauses_about(replace(some, annotations=copied(some)), "pets", 3))


def copied(fit):
    return Annotations.from_arrays(fit.annotations.to_arrays())


def test_the_signs_of_a_vector_give_nearly_its_cosine(student_fit):
    scorer, texts = student_fit.scorer, student_fit.reviews["text"]
    encoder, centre = scorer.meaning.reader.open().encoder, scorer.meaning.centre
    read = scorer.read(texts)[1].vectors
    cosines = (read.vectors @ centred(unit(encoder.encode(["breakfast"])), centre)[0])[read.row]
    question = questions.read_question("breakfast", encoder, centre, scorer.meaning.words)
    found = questions.search(student_fit.annotations.index, question._replace(echoes=0 * question.echoes), 0)
    near = cosines > 0.3
    assert near.sum() > 50
    assert np.abs(2 * found["likeness"].to_numpy() - cosines)[near].mean() < 0.025


@pytest.mark.parametrize("asked", [1, 2, 5])
def test_a_search_in_blocks_equals_plain_arithmetic(asked, monkeypatch):
    monkeypatch.setattr(questions, "CLAUSES_AT_ONCE", 37)
    random = np.random.default_rng(asked)
    per_review, counts = random.multinomial(200, np.ones(90) / 90), random.integers(0, 6, 200).astype(np.uint16)
    hashes = random.integers(0, 2**16, 40).astype(np.uint32) << 16  # They all want the same slot.
    chosen, signs = random.integers(0, 40, counts.sum()), random.integers(0, 256, (2, 200, 16), np.uint8)
    spans = np.arange(800, dtype=np.uint32).reshape(200, 4)
    index = ClauseIndex(per_review, None, spans, np.zeros(200, np.int8), *signs, counts, hashes[chosen])
    values = np.append(2 * random.integers(-16, 16, 127) + 1, 31) / 70  # Five digits hold these exactly.
    echoes = random.uniform(0, 0.6, (40, asked)) * (np.c_[:40] < 25)
    question = questions.Question(*questions.in_digits(values), hashes[:25], echoes[:25].astype(np.float32))

    rough, finer = (2.0 * np.unpackbits(signs, axis=2) - 1) @ values / np.sqrt(128) / questions.KEPT_VARIANCE
    cosines = rough + finer / 2 * (rough >= questions.LEAST_COSINE - FINER_GAIN)
    best = np.array([echoes[words].max(axis=0, initial=0) for words in np.split(chosen, counts.cumsum()[:-1])])
    likeness = (cosines >= questions.LEAST_COSINE) * (cosines.clip(max=1) + np.sort(best)[:, -min(2, asked)]) / 2
    found, expected = questions.search(index, question, 0.3), np.flatnonzero(likeness >= 0.3)
    assert 20 < len(expected) < 180
    assert found["start"].to_list() == spans[expected, 0].tolist()
    assert found["review"].to_list() == np.repeat(np.arange(90), per_review)[expected].tolist()
    assert found["likeness"].to_numpy() == pytest.approx(likeness[expected], abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_rounding_a_question_moves_each_value_by_at_most_half_a_step(seed):
    direction = np.random.default_rng(seed).standard_normal(128)
    digits, step = questions.in_digits(direction)
    counted = 2 ** np.arange(questions.DIGITS) @ np.unpackbits(digits.T.copy().view(np.uint8), axis=1)
    rounded = (2 * counted - 31) * step * np.sqrt(128) * questions.KEPT_VARIANCE
    assert np.abs(rounded - direction).max() <= np.abs(direction).max() / 31
    assert np.corrcoef(rounded, direction)[0, 1] > 0.998


def test_the_index_outlasts_a_save_and_a_merge_and_its_answers_go_with_it(hotel, tmp_path):
    hotel.save(tmp_path)
    fit, expected = whystars.load(tmp_path), clauses_about(hotel, "pets", 3)
    assert clauses_about(fit, "pets", 3).equals(expected)
    merged = merge_topics(fit, {fit.record.topics[1].id: fit.record.topics[0].id})
    assert clauses_about(merged, "pets", 3).equals(expected)
    index = weakref.ref(fit.annotations.index)
    del fit, merged
    gc.collect()
    assert index() is None


def test_the_words_of_deleted_reviews_are_forgotten(hotel):
    others = hotel.subset(~hotel.reviews["text"].str.contains("our dog").to_numpy())
    (dog,), (staff,) = (word_hashes(pl.Series([word])) for word in ("dog", "staff"))
    before, after = (one.scorer.meaning.words.hashes for one in (hotel, forget_vectors(others)))
    assert (dog in before, dog in after, staff in after) == (True, False, True)
    assert dog not in others.annotations.index.words


def test_a_fit_that_was_stored_without_an_index_asks_for_a_re_fit(hotel, tmp_path):
    scorer = replace(hotel.scorer, meaning=replace(hotel.scorer.meaning, words=None))
    replace(hotel, scorer=scorer, annotations=replace(hotel.annotations, index=None)).save(tmp_path)
    longer = whystars.load(tmp_path).extend(whystars.read_reviews(reviews_of((2, "No pets here."), (5, "Good."))).table)
    with pytest.raises(whystars.InputError, match="Fit again"):
        PETS.apply(longer)


def test_the_filter_lives_in_an_address_and_refuses_what_it_cannot_do():
    pairs = [("about", "version 2.0"), ("strictness", "4")]
    assert Filters.from_query(pairs).to_query() == pairs
    assert not Filters.from_query(pairs[1:])
    for refused in ([("about", "?!")], [("about", "a" * 201)], [pairs[0], ("strictness", "6")]):
        with pytest.raises(whystars.InputError):
            Filters.from_query(refused)
    with pytest.raises(whystars.InputError, match="from words alone"):
        PETS.apply(quick_fit(written_reviews("en", 60), encoder="none"))

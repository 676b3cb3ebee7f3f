import numpy as np
import pytest

from support.encoders import cosines, random_texts
from whystars.engine.core.arrays import pack, record_arrays, record_from_arrays, unpack
from whystars.engine.meaning.features import FIRST_PAIR, features_of
from whystars.engine.meaning.student import Student, fit_student

SAMPLE, NEW = random_texts(1500), random_texts(200, seed=1)


def vectors_by(student, encoder, texts):
    return student.encode(encoder, features_of(encoder, texts))


@pytest.fixture
def student(tiny):
    return fit_student(tiny, SAMPLE, tiny.encode(SAMPLE))


def test_it_comes_near_the_encoder_on_new_texts(tiny, student):
    expected = tiny.encode(NEW)
    centre = expected.mean(0)
    assert cosines(vectors_by(student, tiny, NEW) - centre, expected - centre).mean() > 0.85


def test_a_negation_turns_a_word_that_is_not_its_neighbour(tiny):
    def meanings(texts):
        signs = [("clean" in text) - ("dirty" in text) for text in texts]
        return np.outer(np.where(["not" in text for text in texts], -1, 1) * signs, np.ones(32)).astype(np.float32)

    forms = [
        f"{no} {filler} {word}" for no in ("not", "was") for filler in ("very", "the") for word in ("clean", "dirty")
    ]
    student = fit_student(tiny, forms * 20, meanings(forms * 20))
    unseen = [form.replace("very", "very very") for form in forms]
    assert np.array_equal(np.sign(vectors_by(student, tiny, unseen)), meanings(unseen))


def test_a_vector_is_the_same_alone_in_any_batch_and_after_storing(tiny, student):
    texts = ["", *NEW[:60], " ", "das zimmer", "not", "the room", ""]
    together = vectors_by(student, tiny, texts)
    stored = record_from_arrays(Student, unpack(pack(record_arrays(student))))
    assert np.array_equal(np.concatenate([vectors_by(stored, tiny, [text]) for text in texts]), together)
    assert np.array_equal(vectors_by(student, tiny, texts[::-1])[::-1], together)
    assert vectors_by(student, tiny, []).shape == (0, 32)


def test_another_language_is_unfamiliar(tiny, student):
    texts = ["the room was clean", "das zimmer war sauber", "the room was sauber", ""]
    assert student.unfamiliar(features_of(tiny, texts)).tolist() == [False, True, False, False]


def test_it_forgets_tokens_that_no_remaining_text_uses(tiny, student):
    remaining = [text for text in SAMPLE if "pool" not in text]
    smaller, pool = student.keeping_only(features_of(tiny, remaining).keys), tiny.tokenise_words(["pool"])[0][0]
    for one, knows in ((student, True), (smaller, False)):
        assert (pool in one.keys % 2**32) == (pool + FIRST_PAIR + 1 in one.keys >> 32) == knows
        assert (pool in one.familiar_tokens) == knows
    assert np.array_equal(vectors_by(smaller, tiny, remaining), vectors_by(student, tiny, remaining))
    assert np.isfinite(vectors_by(student.keeping_only(features_of(tiny, []).keys), tiny, NEW)).all()


@pytest.mark.parametrize("texts", [["room"], ["", ""], ["the room"] * 5])
def test_a_sample_with_no_variety_gives_its_one_vector(tiny, texts):
    vectors = tiny.encode(texts)
    assert vectors_by(fit_student(tiny, texts, vectors), tiny, texts) == pytest.approx(vectors, abs=1e-4)


def test_the_student_gives_the_same_vectors_from_its_kept_table(tiny, monkeypatch):
    texts = ["the pool was not clean", "the pool was clean", "kind staff", "the staff was not kind"] * 3
    student = fit_student(tiny, texts, tiny.encode(texts))
    features = features_of(tiny, [*texts, "a cold room", ""])
    direct = student.encode(tiny, features)
    monkeypatch.setattr("whystars.engine.meaning.student.MANY_FEATURES", 0)
    assert np.array_equal(student.encode(tiny, features), direct)

import re
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whystars.engine.text import tokens as module
from whystars.engine.text.tokens import tokenise

PIECES = ["a", "Dr", "but", "n't", "did", "5", "stars", "é", "房", "👍", " ", " ", ".", ",", "'", "/", "\n", "<br", "&"]
TEXTS = st.lists(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join), max_size=6)


def tokens_of(*texts):
    return tokenise(pl.Series(texts, dtype=pl.String))


def words(text):
    tokens = tokens_of(text)
    return tokens.types.gather(tokens.words).to_list()


def clauses(text):
    return [text[start:stop] for start, stop in tokens_of(text).clause_span]


def sentences(text):
    tokens = tokens_of(text)
    return [text[tokens.clause_span[a, 0] : tokens.clause_span[b - 1, 1]] for a, b in pairwise(tokens.sentence_start)]


def nested(tokens):
    """Reviews of sentences of clauses, in plain values that do not depend on the numbering of words."""
    spelt = tokens.types.gather(tokens.words).to_list()
    bounds = zip(pairwise(tokens.clause_start), tokens.clause_span.tolist(), tokens.after_mark, strict=True)
    parts = [(spelt[a:b], span, mark) for (a, b), span, mark in bounds]
    grouped = [parts[a:b] for a, b in pairwise(tokens.sentence_start)]
    return [grouped[a:b] for a, b in pairwise(tokens.review_start)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Smith was 3.5 hours late. ", "Never again!"],
        ["Nice pool.", "bad wifi.", "Ok"],
        ["Great Dr. ", "He listens."],
        ["We left at 6 a.m. for the U.S. border."],
        ["Pool, gym etc. were shut. ", "Sad"],
        ["Pool, gym etc. ", "Nothing else"],
        ["Found it on booking.com for $1,200.50"],
        ["Title\n", "Body... ", "more?! ", '"Yes."'],
        ["很好。", "不错！"],
        ["¿Limpio? ", "¡Sí!"],
    ],
)
def test_sentence_ends(expected):
    assert sentences("".join(expected)) == [sentence.strip() for sentence in expected]


@pytest.mark.parametrize(
    "expected",
    [
        ["Small room,", "thin walls;", "nice staff", "but no pool."],
        ["Nothing but praise"],
        ["It was clean though."],
        ["Limpio", "pero ruidoso"],
        ["Location: great"],
    ],
)
def test_clause_ends(expected):
    assert clauses(" ".join(expected)) == expected
    assert len(sentences(" ".join(expected))) == 1


@pytest.mark.parametrize(
    "spelling", ["didn't", "didn’t", "didn`t", "didn´t", "DIDNT", "didnot", "did'nt", "did_n't", "didn_t", "did_not"]
)
def test_spellings_of_a_negation_agree(spelling):
    assert words(spelling.replace("_", " ")) == ["did", "not"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("can't cannot ca n't won't wo n't won", "can not can not can not will not will not won"),
        ("the hotel's 'best' O'Hare check-in", "the hotel s best ohare check in"),
        ("l'hôtel n’est pas", "l hôtel ne est pas"),
        ("CAFÉ cafe\u0301 Ｃafé", "café café café"),
        ("ХОРОШО होटल", "хорошо होटल"),
        ("good👍🏽❤️", "good 👍 ❤"),
        ("房间干净 好 wifi很快", "房间 间干 干净 好 wifi 很快"),
        ("A/C w/o heat&amp;light<br />ok", "ac without heat light ok"),
        ("aaaaaaaaaaaab baaaaaaaaaaab ab1 ab", "aaaaaaaaaaaab baaaaaaaaaaab ab1 ab"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    "title",
    ["Five Stars", "1 star", "5/5", "4.5 stars!", "10 out of 10", "★★★☆☆", "I give it two stars", "Cinco estrellas"],
)
def test_a_stated_rating_is_no_evidence(title):
    assert clauses(f"{title}\nSoft bed") == ["Soft bed"]
    assert nested(tokens_of(title)) == [[]]


@pytest.mark.parametrize("text", ["A five star hotel", "Open 24/7", "We saw stars", "Room 5"])
def test_other_numbers_and_stars_stay(text):
    assert clauses(text) == [text]


def test_wordless_reviews_keep_their_rows():
    assert [len(review) for review in nested(tokens_of("", None, "ok", "?!"))] == [0, 0, 1, 0]
    assert len(tokens_of()) == 0


@pytest.mark.parametrize(
    ("text", "count"), [("x" * 100_000, 1), ("x," * 50_000, 50_000), ("房" * 100_000, 99_999)], ids="abc"
)
def test_longest_reviews(text, count):
    tokens = tokens_of(text)
    assert len(tokens.words) == count
    assert tokens.clause_span[-1, 1] == len(text)


@given(st.text("qxzQXZжЖ -", max_size=200))
def test_plain_words_match_a_regular_expression(text):
    assert words(text) == re.findall(r"\w+", text.lower())


@given(TEXTS)
def test_a_text_gets_the_same_tokens_alone_and_in_a_batch(texts):
    together = tokens_of(*texts)
    assert nested(together) == [review for text in texts for review in nested(tokens_of(text))]
    assert together.types.is_unique().all()
    assert (np.diff(together.clause_start) > 0).all()
    assert (np.diff(together.sentence_start) > 0).all()
    for text, review in zip(texts, nested(together), strict=True):
        offsets = [offset for sentence in review for _, span, _ in sentence for offset in span]
        assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])


@given(TEXTS, st.randoms())
def test_take(texts, random):
    rows = random.choices(range(len(texts)), k=4) if texts else []
    assert nested(tokens_of(*texts).take(np.array(rows))) == nested(tokens_of(*(texts[row] for row in rows)))


def test_small_batches_and_a_full_table_change_nothing(monkeypatch):
    texts = [f"w{number} x{number}, but y{number % 7}." for number in range(300)]
    whole = nested(tokens_of(*texts))
    monkeypatch.setattr(module, "BATCH_BYTES", 1000)
    monkeypatch.setattr(module, "BATCH_SPELLINGS", 4)
    assert nested(tokens_of(*texts)) == whole

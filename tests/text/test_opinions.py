import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whystars.engine.text.clause_texts import clause_texts
from whystars.engine.text.tokens import tokenise

WORDS = "lovely awful great staff breakfast and or but not wasn't was were the we very a 5 stars und 房 :( - , , . \n"
TEXTS = st.lists(
    st.lists(st.sampled_from(WORDS.split(" ")), max_size=20).map(" ".join) | st.text(max_size=20), max_size=6
)


def split(*texts, by_opinion=True):
    return tokenise(pl.Series(texts, dtype=pl.String), by_opinion)


def clauses(text):
    return [text[start:stop] for start, stop in split(text).clause_span]


@pytest.mark.parametrize(
    "expected",
    [
        ["Lovely staff", "and awful breakfast"],
        ["Lovely staff", "and a very poor breakfast"],
        ["The staff were lovely", "and the breakfast was awful."],
        ["Great location", "terrible breakfast"],
        ["Das Zimmer war sauber", "und das Personal war nett."],
        ["Small room,", "thin walls;", "nice staff", "but no pool."],
        ["The staff were friendly and helpful."],
        ["The bed and the pillows were soft."],
        ["The staff were not friendly, helpful or polite."],
        ["Great food, service, and prices"],
        ["Unfortunately, the lift was broken."],
        ["We waited 10 - 15 minutes."],
    ],
    ids=" | ".join,
)
def test_a_clause_holds_one_opinion(expected):
    assert clauses(" ".join(expected)) == expected


@given(TEXTS)
def test_clauses_tile_each_text_and_keep_all_its_words(texts):
    tokens, by_commas = split(*texts), split(*texts, by_opinion=False)
    assert tokens.types.gather(tokens.words).equals(by_commas.types.gather(by_commas.words))
    assert tokens.review_word_start.tolist() == by_commas.review_word_start.tolist()
    assert tokens.review_start.tolist() == by_commas.review_start.tolist()
    assert len(clause_texts(pl.Series(texts, dtype=pl.String), tokens)) == tokens.clauses
    for row, text in enumerate(texts):
        own = tokens.take([row])
        edges = own.clause_span.ravel().tolist()
        assert edges == sorted(edges) == split(text).clause_span.ravel().tolist()
        assert (own.clause_span[:, 0] < own.clause_span[:, 1]).all()
        between = zip([0, *edges[1::2]], [*edges[::2], len(text)], strict=True)
        assert not len(split(*(text[start:stop] for start, stop in between)).words)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GREAT   pool!!", ["great pool"]),
        ("It was n't clean.", ["it wasn't clean"]),
        ("The pool :(", ["the pool - disappointing"]),
        ("The pool :-)", ["the pool - lovely"]),
        ("Lovely staff - awful breakfast", ["lovely staff", "awful breakfast"]),
    ],
)
def test_the_encoder_reads_a_plain_form_of_each_clause(text, expected):
    assert clause_texts(pl.Series([text]), split(text)).to_list() == expected

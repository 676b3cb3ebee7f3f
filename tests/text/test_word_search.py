from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from whystars.engine.text import word_search
from whystars.engine.text.word_search import rows_with, spans_in, terms_of


@pytest.mark.parametrize(
    ("search", "text", "marked"),
    [
        ("rat", "A RAT, a rat rat! Great rates for rats.", ["RAT", "rat", "rat"]),
        ("rat", "Great rates, décorat", []),
        ("rat*", "Great rates for rats", ["rates", "rats"]),
        ("didn’t", "We didn't, and they DIDN’T.", ["didn't", "DIDN’T"]),
        ("didn't", "We didn’t", ["didn’t"]),
        ("cafe", "Le Café, le cafe\u0301, la cafétéria", ["Café", "cafe\u0301"]),
        ("FRÜHSTÜCK strasse", "Fruhstuck an der Straße", ["Fruhstuck", "Straße"]),
        ("“room was” cold,", "The room\n was cold", ["room\n was", "cold"]),
        ("room cold", "The room was warm", []),
        ("еще", "Ещё раз", ["Ещё"]),
        ("早餐", "酒店的早餐很好", ["早餐"]),
        ("wifi", "房间wifi很慢, ＷｉＦｉ", ["wifi", "ＷｉＦｉ"]),
        ("バス", "シャトルバスとパス", ["バス"]),
        ("직원", "직원이 친절해요", ["직원"]),
        ("$20 a.c. (", "Only $20 for the a.c. (wow)", ["$20", "a.c", "("]),
        ("r..m", "room", []),
        ("* [a-z]+ \\ &&~~#", "5* [a-z]+ \\ &&~~#", ["*", "[a-z]+", "\\", "&&~~#"]),
    ],
)
def test_a_search_finds_and_marks_whole_words(search, text, marked):
    terms = terms_of(search)
    found = rows_with(pl.Series(["nothing", text]), np.arange(2), terms).tolist()
    assert found == ([1] if marked else [])
    assert [text[start:stop] for _ in found for start, stop in spans_in(text, terms)] == marked


def test_the_quick_search_of_ascii_finds_what_the_full_pattern_does_in_any_blocks(monkeypatch):
    monkeypatch.setattr(word_search, "BLOCK_ROWS", 70)
    random, pieces = np.random.default_rng(0), ["rat", "RAT", "s", "didn", "t", "2", "é", *"_'`-. \n  "]
    texts, rows = pl.Series(["".join(random.choice(pieces, 6)) for _ in range(20_000)]), np.arange(1, 20_000, 2)
    for search in ("rat", "rat*", "didn't", '"rat s"', "rat-2", "2 rat"):
        terms = terms_of(search)
        expected = rows_with(texts, rows, [replace(term, in_ascii=None) for term in terms])
        assert all(term.in_ascii for term in terms)
        assert len(expected)
        assert rows_with(texts, rows, terms).tolist() == expected.tolist()

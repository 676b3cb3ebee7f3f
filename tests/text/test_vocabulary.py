from itertools import pairwise

import polars as pl
import pytest

from whystars.engine.core.arrays import pack, unpack
from whystars.engine.core.errors import InputError
from whystars.engine.text import vocabulary as module
from whystars.engine.text.corpus import encode
from whystars.engine.text.tokens import tokenise
from whystars.engine.text.vocabulary import Vocabulary, build_vocabulary, missing_seeds, seed_notes


def build(texts, aspects=None, preset=None):
    return build_vocabulary(tokenise(pl.Series(texts)), aspects or {}, preset)


def units(texts, vocabulary, unit):
    corpus = encode(tokenise(pl.Series(texts)), vocabulary, unit)
    spelt = [[vocabulary.terms[term] for term in corpus.words[a:b]] for a, b in pairwise(corpus.unit_start)]
    return [spelt[a:b] for a, b in pairwise(corpus.review_start)]


def seeded(vocabulary):
    return {term: topic for term, topic in zip(vocabulary.terms, vocabulary.seed_topic, strict=True) if topic >= 0}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The room wasn't a help to us, and we never got 2 of them", "room not help never got"),
        ("La habitación no es muy nueva y el trabajo es de un día", "habitación no nueva trabajo día"),
        ("Le personnel n'est pas dans la chambre", "personnel ne pas chambre"),
        ("Это не был номер и мы его не видели", "не номер видели"),
    ],
)
def test_only_function_words_stop(text, terms):
    assert set(build([text] * 2).terms) == set(terms.split())


def test_a_word_stops_by_the_language_of_most_of_its_reviews():
    english = ["The man and his son had a hat in the car"] * 10
    german = ["Das Zimmer ist sehr klein und der Mann hat die Tür zu"] * 3
    assert set(build(english + german).terms) == {"man", "son", "hat", "car", "zimmer", "klein", "mann", "tür"}


def test_rare_words_go_unless_they_are_seeds_or_all_there_is():
    assert build(["pool gym gym", "pool spa"], {"a": ["spa"]}).terms == ["pool", "spa"]
    assert build(["good", "bad"]).terms == ["bad", "good"]
    with pytest.raises(InputError, match="no usable words"):
        build(["the", "5 stars", "", "12345"])


def test_the_cap_keeps_the_commonest_words_and_the_seeds(monkeypatch):
    monkeypatch.setattr(module, "MAX_WORDS", 1)
    assert build(["pool gym spa"] * 2 + ["pool"], {"a": ["spa"]}).terms == ["pool", "spa"]


def test_phrases_and_prefixes():
    texts = ["Front-desk helped, air conditioning", "The front, desk. Helpful", "checked in at the front desk bell"]
    vocabulary = build(texts, {"a": ["FRONT DESK", "help*", "checked in", "front desk bell"], "b": ["air cond*"]})
    assert units(texts, vocabulary, "clause") == [
        [["front desk", "helped"], ["air conditioning"]],
        [["front"], ["desk"], ["helpful"]],
        [["checked in", "front desk bell"]],
    ]
    assert seeded(vocabulary)["air conditioning"] == 1


def test_a_seed_in_a_script_without_spaces():
    vocabulary = build(["这里服务员很好"], {"service": ["服务员"]})
    assert list(seeded(vocabulary).values()) == [0]


def test_who_gets_a_contested_word():
    aspects = {"a": ["bed*", "pool"], "b": ["bedroom", "bedb*", "Pool", "sauna", "hot tub"]}
    vocabulary = build(["beds bedroom bedbugs pool"], aspects)
    assert seeded(vocabulary) == {"beds": 0, "pool": 0, "bedroom": 1, "bedbugs": 1}
    assert missing_seeds(vocabulary, aspects) == {"b": ["sauna", "hot tub"]}
    never, both = seed_notes(vocabulary, aspects)
    assert "sauna, hot tub" in never
    assert "It counts for a" in both


def test_units_and_wordless_reviews():
    texts = ["", "Pool, and so, gym but spa. It was. Bar", "the", "bar"]
    vocabulary = build(texts * 2)
    assert units(texts, vocabulary, "clause") == [[], [["pool"], ["gym"], ["spa"], ["bar"]], [], [["bar"]]]
    assert units(texts, vocabulary, "sentence") == [[], [["pool", "gym", "spa"], ["bar"]], [], [["bar"]]]
    assert encode(tokenise(pl.Series(texts)), vocabulary, "sentence").unit_clauses.tolist() == [[0, 4], [5, 6], [7, 8]]
    assert units(["unseen", ""], vocabulary, "clause") == [[], []]


def test_the_paper_preset_survives_storage():
    texts = ["pool, gym but spa"] * 298 + ["sauna"] * 2
    assert "sauna" in build(texts).terms
    stored = Vocabulary.from_arrays(unpack(pack(build(texts, {"a": ["spa"]}, "paper").to_arrays())))
    assert "sauna" not in stored.terms
    assert seeded(stored) == {"spa": 0}
    assert units(texts[:1], stored, "sentence") == [[["pool"], ["gym", "spa"]]]

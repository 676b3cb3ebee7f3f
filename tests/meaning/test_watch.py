"""The watch list's reading of model-written reviews."""

import polars as pl
import pytest

from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.reader import RememberingEncoder
from whystars.engine.meaning.search.watch import find_grave, find_like, grave_kinds

pytestmark = pytest.mark.system

GRAVE = {
    "Nice pool. Two hundred euros were stolen from my suitcase.": ["theft"],
    "A stranger let himself into our room at night.": ["theft"],
    "Wir hatten nach dem Abendessen alle eine Lebensmittelvergiftung.": ["illness"],
    "卫生间里有好几只蟑螂。": ["pests"],
    "I slipped on their wet stairs and broke my arm.": ["injury"],
    "The barman made racist comments about my wife. There were rats in the yard.": ["discrimination", "pests"],
}
HARMLESS = [
    "What a killer view from the roof!",
    "We ate at the buffet all week and nobody got ill.",
    "Ten days of seafood and not one of us was sick.",
    "Thirty dollars for breakfast is daylight robbery.",
    "I looked for bed bugs and there were none.",
    "The receptionist was rude and the room was dirty.",
    "I came in with a broken wrist and Dr. Lee was wonderful.",
    "The children loved the snakes and spiders in the reptile house.",
    "The bed was hard and hurt my back.",
    "",
    "?!",
]


@pytest.fixture(scope="module")
def source():
    return RememberingEncoder(open_encoder(), 1)


def test_it_finds_grave_matters_and_not_figures_of_speech_or_denials(source):
    texts = pl.Series([*GRAVE, *HARMLESS, None])
    assert grave_kinds(texts, source) == [*GRAVE.values(), *[[]] * (len(HARMLESS) + 1)]
    assert [grave_kinds(texts[at : at + 1], source)[0] for at in range(len(texts))] == grave_kinds(texts, source)
    _, _, start, stop, _ = find_grave(texts, source).row(0)
    assert texts[0][start:stop] == "Two hundred euros were stolen from my suitcase."


def test_a_denial_does_not_hide_the_danger_beside_it(source):
    assert grave_kinds(pl.Series(["The heater caught fire and luckily nobody was hurt."]), source) == [["injury"]]


def test_a_users_own_sentence_is_found_in_other_words(source):
    texts = ["Lovely garden. We had no hot water at all.", "Es gab kein heißes Wasser.", "The water was nice and hot."]
    texts += ["There was no air conditioning.", ""]
    assert find_like(pl.Series(texts), "There was no hot water", source)["review"].to_list() == [0, 1]
    assert find_like(pl.Series([""]), "There was no hot water", source).is_empty()


def test_score_names_the_kinds(fit):
    assert [row["watch"] for row in fit.score([next(iter(GRAVE)), HARMLESS[0]])] == [["theft"], []]

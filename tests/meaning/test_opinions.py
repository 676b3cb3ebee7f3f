"""What a fit with the real encoder makes of sentences that words alone get wrong. All are model-written."""

import numpy as np
import polars as pl
import pytest

from support.meanings import SENTENCES, opinions, quick_fit
from whystars.engine.meaning import built_in
from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.labeller import _polarity
from whystars.engine.meaning.polarity import polarity_model
from whystars.engine.meaning.search.watch import watch_model
from whystars.engine.meaning.theme_space import theme_space
from whystars.engine.text.labelling import Polarity
from whystars.engine.text.tokens import tokenise


def signs(fit, text):
    """Of each clause: -1 for a complaint, 1 for praise and 0 for neither."""
    return fit.scorer.read(pl.Series([text]))[1].polarity.sign.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lovely staff and awful breakfast", {"service": "praise", "food": "complaint"}),
        ("Rude staff and delicious breakfast", {"service": "complaint", "food": "praise"}),
        ("The staff were lovely and the breakfast was awful.", {"service": "praise", "food": "complaint"}),
        ("Lovely staff - awful breakfast", {"service": "praise", "food": "complaint"}),
        ("Great location terrible breakfast", {"location": "praise", "food": "complaint"}),
        ("The sausages were not fully cooked.", {"food": "complaint"}),
        ("I wish the bed was more comfortable.", {"bed": "complaint"}),
        ("The staff were not friendly, helpful or polite.", {"service": "complaint"}),
        ("The staff could not have been more helpful.", {"service": "praise"}),
        ("The pool :(", {"amenities": "complaint"}),
        ("The pool :)", {"amenities": "praise"}),
        ("Breakfast is served from seven.", {"food": "neither"}),
        ("The pool is on the third floor.", {"amenities": "neither"}),
    ],
)
def test_each_aspect_gets_its_own_polarity(fit, text, expected):
    assert opinions(fit, text) == expected


@pytest.mark.parametrize("text", ["The comforter had burn holes in it.", "There was a hair in the tub."])
def test_a_complaint_needs_no_word_of_complaint(fit, text):
    assert signs(fit, text) == [-1]


def test_a_polite_request_is_no_praise(fit):
    assert opinions(fit, "Kindly improve your breakfast.")["food"] in ("complaint", "neither")


@pytest.mark.parametrize("side", [-1, 1])
def test_words_can_cancel_an_opinion_but_not_reverse_it(side):
    chances = np.array([[0.5, 0.45, 0.05] if side < 0 else [0.45, 0.5, 0.05]], np.float32)
    by_words = Polarity(*np.zeros((2, 1), np.float32), np.array([-side], np.float32))
    assert _polarity(np.log(chances), by_words, tokenise(pl.Series(["one clause"]))).sign[0] != -side


def test_a_seed_is_no_verdict(fit):
    assert "friendly" in next(topic for topic in fit.record.topics if topic.id == "service").seeds
    assert "service" not in opinions(fit, "The hotel is pet friendly.")
    assert "service" not in opinions(fit, "Pet friendly")


def test_polarity_needs_no_ratings(reviews):
    unrated = quick_fit(reviews.head(30).drop("rating"), aspects="hotels")
    assert opinions(unrated, "Lovely staff and awful breakfast") == {"service": "praise", "food": "complaint"}
    assert signs(unrated, "The comforter had burn holes in it. We arrived on a Tuesday.") == [-1, 0]


@pytest.mark.parametrize("language", ["de", "es"])
def test_other_languages_get_the_same_aspects(either_fit, language):
    found = {subject: [opinions(either_fit, text) for text in pair] for subject, pair in SENTENCES[language].items()}
    assert found == {subject: [{subject: "praise"}, {subject: "complaint"}] for subject in found}


@pytest.mark.parametrize("text", ["Le déjeuner était très mauvais.", "Завтрак был ужасный.", "朝食がまずかった。"])
def test_so_does_a_language_that_the_fit_never_saw(either_fit, text):
    assert opinions(either_fit, text) == {"food": "complaint"}


@pytest.mark.parametrize("aspects", ["hotels", "none"])
def test_no_free_topic_is_a_language(fit, reviews, aspects):
    if aspects == "none":
        fit = quick_fit(reviews, aspects="none", topics=8, previous=fit)
    free = [number for number, topic in enumerate(fit.record.topics) if not topic.is_aspect]
    assert free
    for language in ("de", "es"):
        words = set(" ".join(text for pair in SENTENCES[language].values() for text in pair).lower().split())
        in_language = fit.reviews["id"].str.starts_with(f"{language}-").to_numpy()
        for number in free:
            assert set(fit.record.topics[number].words) & words <= {"hotel", "personal"}
            mentions = fit.annotations.mention[:, number] > 0.5
            assert not (mentions[in_language].mean() > 0.5 and mentions[~in_language].mean() < 0.1)
    assert any("other languages" in note for note in fit.record.notes)


def test_a_text_with_no_words_has_no_topic(either_fit):
    assert [opinions(either_fit, text) for text in ("", "...", "\x00")] == [{}, {}, {}]


def test_labels_teach_sentences_that_share_no_word_with_them(fit, reviews):
    taught = ["It poured with rain every day.", "A storm blew all afternoon.", "The weather was grey and wet."]
    taught += ["We had sunshine all week.", "It snowed on Friday.", "Thick fog hung about until noon."]
    labels = [(text, "location") for text in taught] + [(SENTENCES["en"]["food"][0], "food")]
    gold = pl.DataFrame(labels, ["text", "aspects"], orient="row").with_columns(split=pl.lit("train"))
    learnt = quick_fit(reviews, previous=fit, gold=gold)
    for text in ("Das Wetter war regnerisch.", "Drizzle and thunder throughout."):
        assert "location" not in opinions(fit, text)
        assert "location" in opinions(learnt, text)
    assert opinions(learnt, "The staff were rude.") == {"service": "complaint"}


def test_the_shipped_models_are_those_of_the_examples(monkeypatch):
    def only_shipped(kind, encoder, texts):
        asked.append(name_of(kind, encoder, texts))
        assert (built_in.SHIPPED / asked[-1]).exists(), "Run benchmarks/train_built_in.py."
        return asked[-1]

    asked, name_of = [], built_in.file_name
    monkeypatch.setattr(built_in, "file_name", only_shipped)
    for model in (polarity_model, theme_space):
        model(open_encoder(), 1)
    watch_model.__wrapped__(open_encoder())
    assert sorted(asked) == sorted(path.name for path in built_in.SHIPPED.iterdir())


def test_a_happy_review_does_not_turn_a_complaint_into_praise():
    tokens = tokenise(pl.Series(["Great. " * 30 + "Odd."]))
    scores = np.log([[0.01, 0.98, 0.01]] * 30 + [[0.7, 0.29, 0.01]])
    no_words = Polarity(*np.zeros((3, tokens.clauses), np.float32))
    assert _polarity(scores, no_words, tokens).sign[-1] == 0

"""Aspects that are described and not seeded, and packs that are chosen by meaning. All texts are model-written."""

from itertools import combinations

import polars as pl
import pytest

import whystars
from support.meanings import SENTENCES, opinions, quick_fit, written_reviews

DESCRIBED = {
    "q1": {"about": "Finding a space for the car, and what parking costs."},
    "q2": {"examples": ["our puppy was made welcome", "there is a fee for each cat", "no animals in the rooms"]},
    "q3": {"about": "Das Frühstück, das Essen und die Getränke."},
    "q4": {"examples": ["la conexión a internet era muy lenta", "no había señal de wifi"]},
    "q5": ["staff", "receptionist"],
}
"""The ids give nothing away."""
LAW_FIRM = [
    "My solicitor explained every step of the divorce.",
    "They settled my injury claim out of court.",
    "The paralegal never returned my calls.",
    "Their fees were far above the quote, and not worth the money.",
    "The attorney was well prepared for the hearing.",
    "I received the contract quickly and in good order.",
    "They drew up our wills in a week.",
    "The quality of the legal advice was excellent.",
    "My case dragged on for two years.",
    "I would recommend this firm to anyone.",
]
SMART_SPEAKER = [
    "The speaker sounds great for its size.",
    "It often fails to hear my voice.",
    "I bought this device for the kitchen.",
    "It arrived at the right answer to every question.",
    "It stopped working after three months.",
    "Good product for the price.",
    "I order it to play music and it does.",
    "Setting it up was easy.",
    "The plastic feels cheap.",
    "It delivers plenty of bass.",
    "This gadget works as advertised.",
    "I purchased a second one as a gift.",
]


def reviews_from(sentences):
    return pl.DataFrame({"text": [" ".join(pair) for pair in combinations(sentences, 2)]})


def aspect_ids(fit):
    return [topic.id for topic in fit.record.topics if topic.is_aspect]


@pytest.fixture(scope="module")
def described():
    return quick_fit(written_reviews("en", 100), aspects=DESCRIBED)


@pytest.mark.parametrize(
    ("aspect", "subject", "new_complaint"),
    [
        pytest.param("q1", "parking", "We circled the block for ages and there was nowhere to park.", id="sentence"),
        pytest.param("q2", "pets", "They refused to take our spaniel.", id="examples"),
        pytest.param("q3", "food", "The meals were awful.", id="German sentence"),
        pytest.param("q4", "internet", "I could never get online.", id="Spanish examples"),
        pytest.param("q5", "service", "The manager shouted at my wife.", id="seeds"),
    ],
)
def test_an_aspect_is_found_however_it_was_given(described, aspect, subject, new_complaint):
    said = [opinions(described, text) for text in (*SENTENCES["en"][subject], new_complaint)]
    found = [{topic: side for topic, side in one.items() if topic in DESCRIBED} for one in said]
    right = [{aspect: "praise"}, {aspect: "complaint"}, {aspect: "complaint"}]
    # So little is given that a sentence may be missed, but none may get the wrong aspect or side.
    assert all(one in (expected, {}) for one, expected in zip(found, right, strict=True))
    assert found.count({}) <= 1


def test_a_refit_keeps_descriptions_and_examples(described):
    again = quick_fit(written_reviews("en", 110), previous=described)
    assert aspect_ids(again) == list(DESCRIBED)
    assert again.record.topics[0].about == DESCRIBED["q1"]["about"]
    assert again.record.topics[1].examples == DESCRIBED["q2"]["examples"]


def test_from_words_alone_a_description_serves_as_seeds():
    by_words = quick_fit(written_reviews("en", 100), aspects=DESCRIBED, encoder="none")
    assert all(list(opinions(by_words, text)) == ["q1"] for text in SENTENCES["en"]["parking"])


def test_hotel_reviews_get_the_hotel_pack(fit):
    assert fit.record.pack == "hotels"
    assert {"service", "room", "bed", "cleanliness", "location", "food"} <= set(aspect_ids(fit))


def test_so_does_the_demo():
    assert quick_fit(whystars.demo_reviews(60)).record.pack == "hotels"


def test_a_law_firm_gets_no_pack():
    fit = quick_fit(reviews_from(LAW_FIRM))
    assert (fit.record.pack, aspect_ids(fit)) == (None, [])
    assert "No built-in aspect pack" in fit.record.notes[0]


def test_an_aspect_that_no_review_discusses_is_left_out():
    fit = quick_fit(reviews_from(SMART_SPEAKER))
    assert fit.record.pack == "products"
    assert "performance" in aspect_ids(fit)
    assert "delivery" not in aspect_ids(fit)
    assert any("left out" in note and "delivery" in note for note in fit.record.notes)


def test_a_free_topic_that_is_a_kind_of_an_aspect_counts_there_and_stays_so():
    reviews = whystars.demo_reviews(600)
    first = quick_fit(reviews, aspects="hotels", topics=24)
    again = quick_fit(reviews, previous=first)
    for one in (first, again):
        folded = {k: topic for k, topic in enumerate(one.record.topics) if topic.part_of}
        assert {"room", "amenities"} >= {topic.part_of for topic in folded.values()} > set()
        assert all(topic.hidden for topic in folded.values())
        assert not one.annotations.mention[:, list(folded)].any()
        assert {effect.topic for effect in one.record.effects}.isdisjoint(topic.id for topic in folded.values())
        assert opinions(one, "The air conditioning was broken.") == {"room": "complaint"}
    assert [topic.part_of for topic in again.record.topics] == [topic.part_of for topic in first.record.topics]


def test_a_topic_with_both_complaints_and_praise_is_not_named_by_either():
    fit = quick_fit(written_reviews("en", 100), aspects={"food": ["breakfast"]}, topics=6)
    names = {topic.name for topic in fit.record.topics if not topic.is_aspect}
    assert len(names) == 5
    assert names.isdisjoint(text.lower().rstrip(".") for pair in SENTENCES["en"].values() for text in pair)


def test_a_free_topic_that_no_review_mentions_is_no_driver():
    fit = quick_fit(written_reviews("en", 100), aspects="hotels", topics=20)
    free = {topic.id: k for k, topic in enumerate(fit.record.topics) if not topic.is_aspect and not topic.part_of}
    empty = {topic for topic, k in free.items() if not fit.annotations.mention[:, k].any()}
    drivers = {driver.topic for driver in whystars.drivers(fit).drivers}
    assert empty
    assert drivers.isdisjoint(empty)
    assert drivers >= {"service", "food"}

import numpy as np
import polars as pl

from whystars.engine.text.corpus import encode
from whystars.engine.text.naming import describe_topics
from whystars.engine.text.tokens import tokenise
from whystars.engine.text.vocabulary import build_vocabulary


def describe(groups, aspects=None):
    """Each group's texts, twenty times over, make one topic."""
    tokens = tokenise(pl.Series([text for texts in groups for text in texts * 20]))
    vocabulary = build_vocabulary(tokens, aspects or {})
    corpus = encode(tokens, vocabulary, "clause")
    review_topic = np.repeat(np.arange(len(groups)), [20 * len(texts) for texts in groups])
    unit_topic = np.repeat(review_topic, np.diff(corpus.review_start))
    counts = np.zeros((len(vocabulary), len(groups)))
    np.add.at(counts, (corpus.words, np.repeat(unit_topic, np.diff(corpus.unit_start))), 1)
    return describe_topics(tokens, vocabulary, corpus, unit_topic, counts / np.maximum(counts.sum(axis=0), 1))


def test_names_phrases_and_suggestions():
    shuttle, bed = describe(
        [
            ["great airport shuttle", "airport shuttle is not great", "the driver of the van is great", "driver, van"],
            ["great bed and mattress", "the beds are great", "bed is not great", "bed and mattress"],
        ],
        {"bed": ["bed*"]},
    )
    assert shuttle.name == "airport shuttle, driver"
    assert shuttle.words[0] == "great"
    assert "great" not in shuttle.distinctive[:4]
    assert "driver van" not in shuttle.phrases
    assert bed.name == "bed, mattress"
    assert bed.suggested_seeds == ["mattress"]


def test_filler_words_name_a_topic_only_within_a_phrase():
    building, again, _ = describe(
        [
            ["it needs this, it needs that", "the building needs it", "needs a renovation", "a building, a renovation"],
            ["we would come back", "we will come back", "back we come"],
            ["breakfast coffee eggs bacon toast juice"] * 4,
        ]
    )
    assert building.distinctive[0] == "needs"
    assert (building.name, again.name) == ("building, renovation", "come back")


def test_twin_and_empty_topics_get_names_of_their_own():
    described = describe([["pool"], ["pool"], [], []])
    assert len({topic.name for topic in described}) == 4
    assert described[2].words == []


def test_bigrams_are_joined_again():
    assert describe([["服务员"], ["游泳池"], ["停车场"]])[0].name == "服务员"

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from whystars.engine.fitting import aspect_doubts as checks


@pytest.fixture(scope="module")
def doubts(fit):
    """The doubts on the fit's aspects, by id, after some changes to the aspect `service` or to the mentions."""
    source = fit.scorer.meaning.reader.open()
    source.remember(fit.vectors)

    def find(mentions=fit.annotations.mentions, **changes):
        topics = [one.model_copy(update=changes) if one.id == "service" else one for one in fit.record.topics]
        annotations = replace(fit.annotations, mentions=mentions)
        found = checks.aspect_doubts(topics, replace(fit.scorer, source=source), annotations, fit.reviews["text"])
        return {topics[k].id: reason for k, reason in found.items()}

    return find


def test_sound_aspects_are_in_no_doubt(fit, doubts):
    assert doubts() == {}


def test_an_aspect_is_doubted_when_its_sentences_are_about_something_else(doubts):
    assert doubts(name="taxes", about="", seeds=["inheritance", "dividend"]) == {"service": checks.STRAYED}
    assert doubts(name="parking") == {"service": checks.MISNAMED}


def test_a_name_is_doubted_when_no_topic_but_many_sentences_suit_it(fit, doubts):
    """The parking sentences are dealt out among the other topics."""
    mentions, ids = fit.annotations.mentions, [one.id for one in fit.record.topics]
    others = [ids.index(name) for name in ("room", "location", "food")]
    dealt = pl.lit(pl.Series(others)).gather(pl.int_range(pl.len()) % 3).cast(mentions["topic"].dtype)
    mentions = mentions.with_columns(topic=pl.when(topic=ids.index("parking")).then(dealt).otherwise("topic"))
    assert doubts(mentions, name="parking", about="", examples=[])["service"] == checks.MISNAMED
    assert "service" not in doubts(mentions, name="parking") | doubts(mentions, name="aspect 1", about="", examples=[])


def test_an_aspect_of_random_sentences_is_doubted(fit, doubts):
    topics = np.random.default_rng(0).permutation(fit.annotations.mentions["topic"].to_numpy())
    assert doubts(fit.annotations.mentions.with_columns(topic=pl.Series(topics)))["service"] == checks.SCATTERED

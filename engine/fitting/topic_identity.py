"""Gives topics their ids, names and colours, and keeps these across re-fits."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Arrays
from ..core.record import Topic, TopicChanges
from ..models.registry import model_class
from ..result.fit import Fit
from ..sampling.alignment import SAME_TOPIC, match_topics, stability
from ..sampling.plan import Posterior
from ..text.naming import TopicWords, describe_topics
from ..text.vocabulary import Vocabulary, missing_seeds
from .preparation import PreparedReviews

NAMING_REVIEWS = 20_000


class NamedTopics(NamedTuple):
    topics: list[Topic]
    changes: TopicChanges | None
    """Since the previous fit, if there was one."""
    last_number: int
    """The highest number that a free topic's id has ever had."""


def carried_parameters(previous: Fit, vocabulary: Vocabulary) -> Arrays:
    """An earlier fit's parameters on a new vocabulary. A new word is equally unlikely in every topic."""
    old = previous.scorer.vocabulary.index
    rows = np.array([old.get(term, -1) for term in vocabulary.terms])
    return model_class(previous.scorer.model).for_terms(previous.scorer.parameters, rows)


def name_topics(prepared: PreparedReviews, posterior: Posterior, previous: Fit | None) -> NamedTopics:
    vocabulary, seeds = prepared.setup.vocabulary, prepared.setup.aspects.seeds
    tokens, table = prepared.reviews.texts.tokens.sample(NAMING_REVIEWS), posterior.parameters["word_probabilities"]
    corpus, inference = prepared.sampling.labeller(posterior.parameters).infer(tokens)
    # A topic that got no clause has no words but its seeds.
    used = posterior.draws["topic_share"].any(axis=(0, 1))
    shown = table * (used | (vocabulary.seed_topic[:, None] == np.arange(table.shape[1])))
    words = describe_topics(tokens, vocabulary, corpus, inference.mention.argmax(axis=1), shown)
    named = identify_topics(seeds, words, table, vocabulary, previous)
    missing, measured = missing_seeds(vocabulary, seeds), stability(table, posterior.other_starts)
    for index, topic in enumerate(named.topics):
        topic.missing_seeds = missing.get(topic.id, [])
        topic.restates_verdict = index in posterior.restating
        topic.stability = measured[index] if measured else topic.stability
        topic.tentative = not topic.seeds and topic.stability is not None and topic.stability < SAME_TOPIC
    return named


def identify_topics(
    seeds: dict[str, list[str]],
    words: Sequence[TopicWords],
    word_probabilities: Array,
    vocabulary: Vocabulary,
    previous: Fit | None,
) -> NamedTopics:
    earlier = {topic.id: topic for topic in previous.record.topics} if previous else {}
    ids: list[str | None] = [*seeds, *[None] * (len(words) - len(seeds))]
    if previous:
        old = carried_parameters(previous, vocabulary)["word_probabilities"]
        partners, scores = match_topics(word_probabilities, old)
        for index in range(len(seeds), len(words)):
            partner = previous.record.topics[partners[index]]
            if scores[index] >= SAME_TOPIC and not partner.seeds and partner.id not in seeds:
                ids[index] = partner.id

    number = previous.record.last_topic_number if previous else len(seeds)
    taken = {earlier[topic].colour for topic in ids if topic in earlier}
    colours = (colour for colour in itertools.count() if colour not in taken)
    names = {earlier[topic].name for topic in ids if topic in earlier} | set(seeds)
    topics = []
    for topic_id, found in zip(ids, words, strict=True):
        while topic_id is None:
            number += 1
            topic_id = None if f"t{number}" in seeds else f"t{number}"
        kept = earlier.get(topic_id)
        name = topic_id.replace("_", " ") if topic_id in seeds else found.name
        if not kept and topic_id not in seeds and name in names:
            name = f"{name} ({topic_id})"
        topics.append(
            Topic(
                id=topic_id,
                name=kept.name if kept else name,
                named_automatically=kept.named_automatically if kept else topic_id not in seeds,
                colour=kept.colour if kept else next(colours),
                words=found.words,
                distinctive=found.telling,
                seeds=seeds.get(topic_id, []),
                suggested_seeds=found.suggested_seeds,
                stability=kept.stability if kept else None,
            )
        )
    now = [topic.id for topic in topics]
    changes = TopicChanges(
        kept=[topic for topic in now if topic in earlier],
        new=[topic for topic in now if topic not in earlier],
        vanished=[topic for topic in earlier if topic not in now],
    )
    return NamedTopics(topics, changes if previous else None, number)

"""Gives topics their ids, names and colours, and keeps these across re-fits."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array, Arrays
from ..core.record import Topic, TopicChanges
from ..result.fit import Fit
from ..sampling.alignment import SAME_TOPIC, match_topics
from ..text.naming import TopicWords
from ..text.vocabulary import Vocabulary


def carried_parameters(previous: Fit, vocabulary: Vocabulary) -> Arrays:
    """An earlier fit's parameters on a new vocabulary. A new word is equally unlikely in every topic."""
    old = previous.scorer.vocabulary.index
    rows = np.array([old.get(term, -1) for term in vocabulary.terms])
    carried = dict(previous.scorer.parameters)
    for name, values in carried.items():
        if name.startswith("word_"):
            carried[name] = values[rows]
            carried[name][rows < 0] = values[values > 0].min() if name.endswith("probabilities") else 0
    return carried


def identify_topics(
    seeds: dict[str, list[str]],
    words: Sequence[TopicWords],
    word_probabilities: Array,
    vocabulary: Vocabulary,
    previous: Fit | None,
) -> tuple[list[Topic], TopicChanges | None, int]:
    """The topics, what changed since `previous`, and the highest number that a free topic's id has ever had."""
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
    return topics, changes if previous else None, number

"""Gives topics their ids, names and colours, and keeps these across re-fits."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.record import Topic, TopicChanges
from ..core.settings import Aspect
from ..editing.edits import with_distinct_names
from ..editing.next_aspects import changing_subject
from ..result.scorer import Scorer
from ..sampling.alignment import SAME_TOPIC, pair_off, similarity, stability
from ..sampling.plan import Posterior
from ..text.naming import TopicWords
from ..text.vocabulary import missing_seeds
from .lineage import TOPIC_PREFIX, Lineage, id_numbers
from .preparation import PreparedReviews
from .topic_words import sampled_words, words_by_meaning
from .warm_start import carried_words

CONTINUITY = 0.2
"""Added to a topic's similarity to the earlier topic that its chains started from."""


class NamedTopics(NamedTuple):
    topics: list[Topic]
    changes: TopicChanges | None
    """Since the closest earlier fit, if there was one."""
    last_number: int
    """The highest number that a free topic's id has ever had."""


def name_topics(
    prepared: PreparedReviews, posterior: Posterior, scorer: Scorer, lineage: Lineage, origins: Sequence[str | None]
) -> NamedTopics:
    """`origins` are those of a `WarmStart`, and empty if the chains started afresh."""
    chosen, vocabulary, table = prepared.setup.chosen, scorer.vocabulary, scorer.word_probabilities
    words = words_by_meaning(prepared, scorer) if scorer.meaning else sampled_words(prepared, posterior, scorer)
    ids = carried_ids(list(chosen.aspects), scorer, lineage, origins)
    named = identify_topics(chosen.aspects, words, ids, lineage)
    missing = missing_seeds(vocabulary, {name: aspect.seeds for name, aspect in chosen.aspects.items()})
    measured = stability(table, posterior.other_starts)
    for index, topic in enumerate(named.topics):
        topic.missing_seeds = missing.get(topic.id, [])
        topic.examples = [] if chosen.pack else topic.examples
        topic.restates_verdict = index in posterior.restating
        if scorer.meaning and (aspect := scorer.meaning.counts_as[index]) != index:
            topic.part_of, topic.hidden = named.topics[aspect].id, True
        topic.stability = measured[index] if measured else topic.stability
        topic.tentative = not topic.is_aspect and topic.stability is not None and topic.stability < SAME_TOPIC
    return named


def carried_ids(
    aspects: Sequence[str], scorer: Scorer, lineage: Lineage, origins: Sequence[str | None]
) -> list[str | None]:
    """Each topic's id, or None for a new topic. Free topics are matched one to one with those of the earlier fits."""
    table = scorer.word_probabilities
    likeness: dict[str, Array] = {}
    for earlier in lineage.earlier:
        scores = similarity(table, carried_words(earlier.scorer, scorer.vocabulary))
        for topic, column in zip(earlier.record.topics, scores.T, strict=True):
            # An id such as "service" passes to a free topic only if the aspect was set free.
            can_be_free = not topic.is_aspect or topic.id in origins or id_numbers(TOPIC_PREFIX, [topic.id])
            if can_be_free and topic.id not in aspects:
                likeness[topic.id] = np.maximum(column, likeness.get(topic.id, 0))
    for index, origin in enumerate(origins):
        if origin in likeness:
            likeness[origin][index] += CONTINUITY
    candidates = list(likeness)
    scores = np.reshape(list(likeness.values()), (len(candidates), table.shape[1])).T[len(aspects) :]
    partners, paired = pair_off(scores * (scores >= SAME_TOPIC))
    return [*aspects, *(candidates[k] if score else None for k, score in zip(partners, paired, strict=True))]


def identify_topics(
    aspects: Mapping[str, Aspect], words: Sequence[TopicWords], carried: Sequence[str | None], lineage: Lineage
) -> NamedTopics:
    records = [earlier.record for earlier in lineage.earlier]
    earlier = {topic.id: topic for record in reversed(records) for topic in record.topics}
    used = [len(aspects), *id_numbers(TOPIC_PREFIX, aspects), *(record.last_topic_number for record in records)]
    numbers = lineage.reserve(TOPIC_PREFIX, carried.count(None), max(used))
    new_ids = (f"{TOPIC_PREFIX}{number}" for number in numbers)
    ids = [topic_id or next(new_ids) for topic_id in carried]

    # Topics from different fits may have had the same colour. The first keeps it.
    owners = {earlier[topic].colour: topic for topic in reversed(ids) if topic in earlier}
    kept_colours = {topic: colour for colour, topic in owners.items()}
    colours = (colour for colour in itertools.count() if colour not in owners)
    seeds = {name: aspect.seeds for name, aspect in aspects.items()}
    turned = changing_subject(*lineage.earlier[0], seeds) if records else []
    misnamed = {topic.id for topic in turned if topic.named_automatically}
    topics = []
    for topic_id, found in zip(ids, words, strict=True):
        kept = earlier.get(topic_id)
        if kept and topic_id not in misnamed:
            name = kept.name
        else:
            name = topic_id.replace("_", " ") if topic_id in aspects and not kept else found.name
        topics.append(
            Topic(
                id=topic_id,
                name=name,
                named_automatically=kept.named_automatically if kept else topic_id not in aspects,
                colour=kept_colours[topic_id] if topic_id in kept_colours else next(colours),
                words=found.words,
                distinctive=found.telling,
                **dict(aspects.get(topic_id, Aspect())),
                suggested_seeds=found.suggested_seeds,
                stability=kept.stability if kept else None,
            )
        )
    topics = with_distinct_names(topics, first={*aspects, *earlier})
    return NamedTopics(topics, _changes(records[0].topics, ids) if records else None, numbers.stop - 1)


def _changes(earlier: list[Topic], now: list[str]) -> TopicChanges:
    before = [topic.id for topic in earlier]
    return TopicChanges(
        kept=[topic for topic in now if topic in before],
        new=[topic for topic in now if topic not in before],
        vanished=[topic for topic in before if topic not in now],
    )

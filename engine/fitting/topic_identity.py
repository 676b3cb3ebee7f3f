"""Gives topics their ids, names and colours, and keeps these across re-fits."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.annotations import LIKELY
from ..core.arrays import Array, Arrays
from ..core.record import Topic, TopicChanges
from ..core.settings import Aspect
from ..models.registry import model_class
from ..result.fit import Fit
from ..result.scorer import Scorer
from ..sampling.alignment import SAME_TOPIC, match_topics, stability
from ..sampling.plan import Posterior
from ..text.corpus import encode
from ..text.labelling import run_labellers
from ..text.naming import TopicWords, describe_clauses, describe_topics
from ..text.vocabulary import Vocabulary, missing_seeds
from .preparation import PreparedReviews

NAMING_REVIEWS, NAMING_CLAUSES = 20_000, 40_000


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


def name_topics(prepared: PreparedReviews, posterior: Posterior, scorer: Scorer, previous: Fit | None) -> NamedTopics:
    chosen, vocabulary, table = prepared.setup.chosen, scorer.vocabulary, scorer.word_probabilities
    words = _words_by_meaning(prepared, scorer) if scorer.meaning else _sampled_words(prepared, posterior, scorer)
    named = identify_topics(chosen.aspects, words, table, vocabulary, previous)
    missing = missing_seeds(vocabulary, {name: aspect.seeds for name, aspect in chosen.aspects.items()})
    measured = stability(table, posterior.other_starts)
    for index, topic in enumerate(named.topics):
        topic.missing_seeds = missing.get(topic.id, [])
        topic.examples = [] if chosen.pack else topic.examples
        topic.restates_verdict = index in posterior.restating
        topic.stability = measured[index] if measured else topic.stability
        topic.tentative = not topic.is_aspect and topic.stability is not None and topic.stability < SAME_TOPIC
    return named


def _sampled_words(prepared: PreparedReviews, posterior: Posterior, scorer: Scorer) -> list[TopicWords]:
    tokens, table = prepared.reviews.texts.tokens.sample(NAMING_REVIEWS), scorer.word_probabilities
    corpus, inference = scorer.topic_model.infer(tokens)
    # A topic that got no clause has no words but its seeds.
    used = posterior.draws["topic_share"].any(axis=(0, 1))
    shown = table * (used | (scorer.vocabulary.seed_topic[:, None] == np.arange(table.shape[1])))
    return describe_topics(tokens, scorer.vocabulary, corpus, inference.mention.argmax(axis=1), shown)


def _words_by_meaning(prepared: PreparedReviews, scorer: Scorer) -> list[TopicWords]:
    """The words of the clauses that each topic ends up with, in the sampler's language."""
    rows = prepared.setup.training_rows
    clauses = np.diff(prepared.reviews.texts.tokens.review_clause_start)[rows].sum()
    texts = prepared.reviews.texts.take(rows[:: clauses // NAMING_CLAUSES + 1])
    corpus = encode(texts.tokens, scorer.vocabulary, "clause")
    mention = run_labellers(scorer.labellers, texts).topics.mention[corpus.unit_clauses[:, 0]]
    # The clauses with no topic stand as one more, against which the others' words must stand out.
    unit_topic = np.column_stack([mention, np.full(corpus.units, LIKELY)]).argmax(axis=1)
    return describe_clauses(texts.tokens, scorer.vocabulary, corpus, unit_topic, mention.shape[1] + 1)[:-1]


def identify_topics(
    aspects: Mapping[str, Aspect],
    words: Sequence[TopicWords],
    word_probabilities: Array,
    vocabulary: Vocabulary,
    previous: Fit | None,
) -> NamedTopics:
    earlier = {topic.id: topic for topic in previous.record.topics} if previous else {}
    ids: list[str | None] = [*aspects, *[None] * (len(words) - len(aspects))]
    if previous:
        old = carried_parameters(previous, vocabulary)["word_probabilities"]
        partners, scores = match_topics(word_probabilities, old)
        for index in range(len(aspects), len(words)):
            partner = previous.record.topics[partners[index]]
            if scores[index] >= SAME_TOPIC and not partner.is_aspect and partner.id not in aspects:
                ids[index] = partner.id

    number = previous.record.last_topic_number if previous else len(aspects)
    taken = {earlier[topic].colour for topic in ids if topic in earlier}
    colours = (colour for colour in itertools.count() if colour not in taken)
    names = {earlier[topic].name for topic in ids if topic in earlier} | set(aspects)
    topics = []
    for topic_id, found in zip(ids, words, strict=True):
        while topic_id is None:
            number += 1
            topic_id = None if f"t{number}" in aspects else f"t{number}"
        kept = earlier.get(topic_id)
        name = topic_id.replace("_", " ") if topic_id in aspects else found.name
        if not kept and topic_id not in aspects and name in names:
            name = f"{name} ({topic_id})"
        topics.append(
            Topic(
                id=topic_id,
                name=kept.name if kept else name,
                named_automatically=kept.named_automatically if kept else topic_id not in aspects,
                colour=kept.colour if kept else next(colours),
                words=found.words,
                distinctive=found.telling,
                **dict(aspects.get(topic_id, Aspect())),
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

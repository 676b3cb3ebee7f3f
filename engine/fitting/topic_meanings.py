"""After the sampler: what its topics mean, so that they can be found in any wording and any language."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..meaning.aspect_classifier import centred
from ..meaning.classifier import Classifier, fit_classifier
from ..meaning.labeller import ASPECT_THRESHOLD, Meaning, folded, sampler_evidence
from ..meaning.polarity import polarity_model
from ..meaning.theme_space import theme_space
from ..meaning.words import encode_words
from ..models.labeller import TopicLabeller
from ..text.labelling import run_labellers
from .meaning import ReadReviews

WEIGHT_VARIANCE = 3
"""The prior variance of each weight in the classifier that learns the sampler's topics."""
EXAMPLES_SHARE, FREE_WEIGHT = 0.55, 0.5
"""In what that classifier is taught: the examples' share of an aspect's evidence, and the weight of a free topic."""
KIND_OF_ASPECT = 0.4
"""A free topic is a kind of an aspect when the aspect's examples give its clauses this mean chance."""
RESTATING, RESTATING_IN_WORDS_TOO = 0.5, 0.42
"""A free topic only restates the verdict when its clauses have this mean chance of being pointless."""


class SampledTopics(NamedTuple):
    labeller: TopicLabeller
    languages: Array
    terms: Array
    """(terms,) bool: those that the sampler saw."""
    restating: list[int]
    """The topics whose words are those of verdicts."""


def learn_topics(
    read: ReadReviews, from_examples: Classifier, sampler: SampledTopics, counted_as_before: Mapping[int, int]
) -> tuple[Meaning, list[int]]:
    """The meaning, and the topics that only restate the verdict.

    Each sampled clause gets one topic, from the examples and the sampler together, and a classifier learns those.
    `counted_as_before` is for topics that continue earlier ones. They stay apart or folded, as their user knows them.
    """
    encoder, threads = read.source.encoder, read.source.threads
    polarity, space = polarity_model(encoder, threads), theme_space(encoder, threads)
    topics = run_labellers([sampler.labeller], read.texts).topics
    sampled, readable = sampler_evidence(read.texts, topics, sampler.languages, sampler.terms)
    rows = np.flatnonzero(readable[read.clauses])
    sampled, vectors = sampled[read.clauses[rows]], centred(read.sample.vectors[rows], read.sample.centre)
    by_examples = from_examples.chances(vectors)
    aspects, count = by_examples.shape[1] - 1, sampled.shape[1]

    weights = sampled / np.maximum(sampled.sum(axis=0), 1)
    pointless = space.is_pointless.chances(read.sample.vectors[rows])[:, 1] @ weights
    needed = np.where(np.isin(np.arange(count), sampler.restating), RESTATING_IN_WORDS_TOO, RESTATING)
    restating = [topic for topic in range(aspects, count) if pointless[topic] >= needed[topic]]
    counts_as, profiles = np.arange(count), weights.T @ by_examples
    for topic in range(aspects, count):
        nearest = profiles[topic].argmax()
        is_kind = nearest < aspects and profiles[topic, nearest] >= KIND_OF_ASPECT and topic not in restating
        counts_as[topic] = counted_as_before.get(topic, nearest if is_kind else topic)

    answers = _answers(by_examples[:, :-1], folded(sampled, counts_as))
    from_corpus, centre = fit_classifier(vectors, answers, count + 1, WEIGHT_VARIANCE), read.sample.centre
    classifiers = polarity, space, centre, from_examples, from_corpus
    words = encode_words(read.texts.tokens, read.source)
    return Meaning(read.reader, *classifiers, counts_as, sampler.languages, sampler.terms, words), restating


def _answers(by_examples: Array, sampled: Array) -> Array:
    """Each clause's topic, or the number of topics for a clause that has none."""
    aspects = by_examples.shape[1]
    of_aspects = EXAMPLES_SHARE * by_examples + (1 - EXAMPLES_SHARE) * sampled[:, :aspects]
    is_unclaimed = of_aspects.max(axis=1, keepdims=True, initial=0) < ASPECT_THRESHOLD
    evidence = np.concatenate([of_aspects, FREE_WEIGHT * sampled[:, aspects:] * is_unclaimed], axis=1)
    return np.asarray(np.where(evidence.max(axis=1) >= ASPECT_THRESHOLD, evidence.argmax(axis=1), sampled.shape[1]))

"""The labeller that reads for meaning: each clause's topics and polarity, from its vector and from its words."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, softmax

from ..core.arrays import Array
from ..core.ragged import run_sums
from ..text.clause_texts import clause_texts
from ..text.corpus import Corpus
from ..text.labelling import ClauseVectors, Labels, Polarity, SplitTexts, TopicLabels
from ..text.tokens import Tokens
from .aspect_classifier import centred
from .classifier import Classifier
from .clause_classifier import ClauseClassifier
from .reader import Reader, RememberingEncoder
from .theme_space import ThemeSpace
from .words import WordVectors

SAMPLER_WEIGHT = 1.0
"""The sampler's say in a clause's aspects, where each classifier has a say of one. A seed alone cannot reach the
threshold."""
STAND_IN_EXAMPLES = 0.7
"""Where the sampler cannot read a clause, the classifier that learnt from it votes in its place. In a small corpus that
one learns little, so the vote is at least this share of the other classifier's."""
NEIGHBOUR_WEIGHT = 0.5
"""How far a clause with no subject of its own, such as "but it was cold", takes that of the clause beside it."""
ASPECT_THRESHOLD, FREE_THRESHOLD = 0.38, 0.55
"""The blended evidence at which a topic becomes likelier than not. A clause can have two aspects, hence under half."""
VALENCE_WEIGHT = 1.5
"""How far what the ratings taught about a clause's words moves the log odds of complaint and of praise."""
SENTENCE_WEIGHT = 0.12
"""How far a clause leans towards the polarity of the clauses beside it in its sentence."""
TONE_WEIGHT, TONE_DOUBT = 3, 5
"""A complaint needs more evidence where the review's other sentences are happy, and praise where they are not. Their
tone is averaged with so many clauses of no tone, so a short review has little."""
COMPLAINT_THRESHOLD, PRAISE_THRESHOLD = 0.58, 0.42
PLAIN_CHANCE = 0.9
"""How sure the classifier must be to contradict a heading such as "Disliked:"."""
SHARPNESS = 3
LEAST_CHANCE = 0.05
"""Smaller chances would add up to a mention in any long review."""
UNKNOWN_LANGUAGE = ""
TOWARDS_PRAISE = np.array([-1, 1, 0], np.float32)
"""For the scores of complaint, praise and neither."""


@dataclass(frozen=True)
class Meaning:
    reader: Reader
    polarity: ClauseClassifier
    theme_space: ThemeSpace
    centre: Array
    from_examples: Classifier
    """Of the aspects, then "none of these"."""
    from_corpus: Classifier
    """Of all topics, then "none of these". It learnt from the sampler's topics, and carries them to any language."""
    counts_as: Array
    """(topics,): for a free topic that is a kind of an aspect, that aspect. For any other, itself."""
    sampled_languages: Array
    """The sampler has a say only in reviews of these languages."""
    sampled_terms: Array
    """(terms,) bool: those that the sampler saw. It has a say only in clauses that hold one."""
    words: WordVectors | None = None
    """Missing from a fit that was stored without an index of its clauses."""


@dataclass(frozen=True)
class MeaningLabeller:
    meaning: Meaning
    source: RememberingEncoder

    def label(self, texts: SplitTexts, so_far: Labels) -> Labels:
        meaning, tokens = self.meaning, texts.tokens
        read = meaning.reader.read(clause_texts(texts.texts, tokens), self.source, meaning.polarity)
        vectors = centred(read.vectors, meaning.centre)
        by_examples, by_corpus = (
            one.chances(vectors)[read.row] for one in (meaning.from_examples, meaning.from_corpus)
        )
        sampled, readable = sampler_evidence(texts, so_far.topics, meaning.sampled_languages, meaning.sampled_terms)
        mention = _topic_chances(by_examples, by_corpus, folded(sampled, meaning.counts_as), readable, tokens)
        topics = TopicLabels(_every_clause(so_far.topics.units, tokens), mention, _shares(mention, so_far, tokens))
        scores = meaning.polarity.scores(read.vectors, read.features)[read.row]
        polarity = _polarity(scores, so_far.polarity, tokens)
        opinions = meaning.theme_space.opinions(read, tokens, polarity, softmax(scores, axis=1)[:, 0])
        meanings = ClauseVectors(read.row, read.hashes, vectors)
        return replace(so_far, topics=topics, polarity=polarity, vectors=meanings, opinions=opinions)


def sampler_evidence(texts: SplitTexts, topics: TopicLabels, languages: Array, terms: Array) -> tuple[Array, Array]:
    """The sampler's (clauses, topics) chances, and (clauses, 1) whether it can read each clause."""
    units, tokens = topics.units, texts.tokens
    chances, readable = np.zeros((tokens.clauses, topics.mention.shape[1]), np.float32), np.zeros(tokens.clauses, bool)
    chances[units.unit_clauses[:, 0]] = topics.mention
    readable[units.unit_clauses[:, 0]] = run_sums(terms[units.words], units.unit_start) > 0
    in_language = texts.languages.fill_null(UNKNOWN_LANGUAGE).is_in(languages.tolist()).to_numpy()
    readable &= np.repeat(in_language, np.diff(tokens.review_clause_start))
    return chances, readable[:, None].astype(np.float32)


def folded(chances: Array, counts_as: Array) -> Array:
    """(clauses, topics) chances, with each topic's moved to the topic that it counts as."""
    moved = chances.copy()
    for topic in np.flatnonzero(counts_as != np.arange(len(counts_as))):
        moved[:, counts_as[topic]] = np.minimum(moved[:, counts_as[topic]] + moved[:, topic], 1)
        moved[:, topic] = 0
    return moved


def _topic_chances(by_examples: Array, by_corpus: Array, sampled: Array, readable: Array, tokens: Tokens) -> Array:
    aspects, say = by_examples.shape[1] - 1, SAMPLER_WEIGHT * readable
    stand_in = np.maximum(by_corpus[:, :aspects], STAND_IN_EXAMPLES * by_examples[:, :-1])
    by_words = np.where(readable, sampled[:, :aspects], stand_in)
    evidence = (by_examples[:, :-1] + by_corpus[:, :aspects] + SAMPLER_WEIGHT * by_words) / (2 + SAMPLER_WEIGHT)
    unclaimed = np.maximum(1 - evidence.sum(axis=1, keepdims=True), 0)
    evidence += NEIGHBOUR_WEIGHT * unclaimed * np.maximum(*_neighbours(evidence, tokens))
    of_aspects = _sharpened(evidence, ASPECT_THRESHOLD)
    # A free topic takes only what no aspect has taken.
    free = (by_corpus[:, aspects:-1] + say * sampled[:, aspects:]) / (1 + say)
    of_free = _sharpened(free * (1 - of_aspects.max(axis=1, keepdims=True, initial=0)), FREE_THRESHOLD)
    return np.concatenate([of_aspects, of_free], axis=1)


def _polarity(scores: Array, by_words: Polarity, tokens: Tokens) -> Polarity:
    plain = (softmax(scores, axis=1) > PLAIN_CHANCE) @ TOWARDS_PRAISE
    lean = VALENCE_WEIGHT * by_words.sentiment
    own = np.clip(scores[:, 1] - scores[:, 0] + 2 * lean, -4, 4)[:, None]
    lean = lean + SENTENCE_WEIGHT * np.add(*_neighbours(own, tokens))[:, 0]
    shift = lean[:, None] * TOWARDS_PRAISE
    # Words can take the classifier's opinion away, but they are too easily misled to turn it into the opposite.
    on_verdict = np.take_along_axis(shift, scores.argmax(axis=1)[:, None], axis=1)
    scores = scores + np.where(on_verdict < 0, on_verdict * np.abs(TOWARDS_PRAISE), shift)
    chances = softmax(scores, axis=1)
    tone = _tone_of_other_sentences(chances[:, 1] - chances[:, 0], tokens)
    toned = softmax(scores + np.minimum(TONE_WEIGHT * tone[:, None] * TOWARDS_PRAISE, 0), axis=1)
    # What the tone takes from one opinion does not go to the other.
    complaint, praise, _ = np.minimum(toned, chances).T
    return Polarity(
        _sharpened(complaint, COMPLAINT_THRESHOLD),
        _sharpened(praise * (praise > complaint), PRAISE_THRESHOLD),
        praise - complaint,
    ).on_sides(tokens, plain)


def _tone_of_other_sentences(sentiment: Array, tokens: Tokens) -> Array:
    """For each clause, from -1 to 1."""

    def totals(start: Array) -> Array:
        return np.repeat([run_sums(sentiment, start), np.diff(start)], np.diff(start), axis=1)

    total, clauses = totals(tokens.review_clause_start) - totals(tokens.sentence_start)
    return np.asarray(total / (clauses + TONE_DOUBT), np.float32)


def _neighbours(values: Array, tokens: Tokens) -> tuple[Array, Array]:
    """The rows of the clause before and of the clause after. Zeros where the sentence has none."""
    before, after = np.roll(values, 1, axis=0), np.roll(values, -1, axis=0)
    before[tokens.sentence_start[:-1]] = after[tokens.sentence_start[1:] - 1] = 0
    return before, after


def _sharpened(evidence: Array, threshold: float) -> Array:
    """Chances that pass one half at the threshold, and mostly lie near 0 or 1.

    Effects rest on labels that are drawn from these chances. Vague ones would add noise, and shrink every effect.
    """
    chances = expit(SHARPNESS * (logit(np.clip(evidence, 1e-6, 1 - 1e-6, dtype=np.float64)) - logit(threshold)))
    return np.where(chances > 1 - LEAST_CHANCE, 1, chances * (chances >= LEAST_CHANCE)).astype(np.float32)


def _every_clause(units: Corpus, tokens: Tokens) -> Corpus:
    """With a unit for each clause, even one that holds no term of the vocabulary."""
    clauses = np.arange(tokens.clauses + 1)
    start = units.unit_start[np.searchsorted(units.unit_clauses[:, 0], clauses)]
    spans = np.column_stack([clauses[:-1], clauses[1:]])
    return Corpus(units.words, start, tokens.review_clause_start, spans, units.terms)


def _shares(mention: Array, so_far: Labels, tokens: Tokens) -> Array:
    """Each clause's words are divided among its topics. A review that mentions none keeps the sampler's shares."""
    words = np.diff(tokens.clause_start)[:, None] * mention / np.maximum(mention.sum(axis=1, keepdims=True), 1)
    totals = run_sums(words, tokens.review_clause_start) + 1e-6 * so_far.topics.share
    return np.asarray(totals / totals.sum(axis=1, keepdims=True), np.float32)

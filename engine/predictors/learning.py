"""Learn from labelled sentences or reviews how to correct the sampler's aspects.

One logistic regression per aspect sees a clause's topic probabilities, words and vector, and those of its sentence. An
entry has the aspect if any of its clauses does, so whole reviews teach it too. With no labels it changes nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl
import scipy  # SciPy loads `optimize` on first use, so scoring never pays for that import.
from scipy import sparse, special

from ..core.arrays import Array, Arrays
from ..core.ragged import run_sums
from ..stats.scores import indicators
from ..text.corpus import Corpus
from ..text.labelling import Labels, SplitTexts
from ..text.tokens import Tokens

FLOOR = 0.01
PENALTY = 1.0
VECTOR_WEIGHT = 2.0
POSITIVE_WEIGHT = 2.0
"""The threshold that gives the best F1 is about half of that F1. Weighting positives moves the threshold near 0.5."""
UNLABELLED_REVIEWS, UNLABELLED_WEIGHT = 300, 300.0
"""Unlabelled clauses keep the sampler's answers with this total weight. Corrections are all mistakes, and alone
they would teach that the sampler is always wrong."""
MIN_REMEMBERED_TERMS = 3
VECTOR_REVIEWS, VECTOR_TERMS, DIMENSIONS = 5000, 3000, 50


@dataclass(frozen=True)
class Learner:
    topics: Array
    """(aspects,) the topics that have labels."""
    weights: Array
    """(features, aspects), added to the log odds of the sampler."""
    sentences: Array
    """Sorted fingerprints of the labelled sentences. Each keeps its labels wherever it occurs."""
    answers: Array
    """(sentences, aspects) int8: 1 for yes, 0 for no and -1 where the aspect was not offered."""

    def label(self, texts: SplitTexts, so_far: Labels) -> Labels:
        return replace(so_far, topics=replace(so_far.topics, mention=self._correct(texts.tokens, so_far)))

    def _correct(self, tokens: Tokens, labels: Labels) -> Array:
        """(units, topics) float32: the corrected probability that each clause mentions each topic."""
        probabilities = labels.topics.mention
        corrected = probabilities.astype(np.float32)
        if not len(corrected):
            return corrected
        start = _sentence_start(tokens, labels.topics.units)
        odds = _log_odds(probabilities[:, self.topics]) + _Features(labels, start).times(self.weights)
        sentence = np.repeat(np.arange(len(start) - 1), np.diff(start))
        best = odds == np.maximum.reduceat(odds, start[:-1])[sentence]
        whole = -np.expm1(-np.add.reduceat(np.logaddexp(0, odds), start[:-1]))[sentence]
        learnt, sampled = np.where(best, whole, special.expit(odds)), probabilities[:, self.topics]
        # Small chances on every clause would add up to a mention in any long review, and blur the drivers.
        learnt = np.where(learnt >= 0.5, np.maximum(learnt, sampled), np.minimum(learnt, sampled))

        prints = _fingerprints(labels, start)[sentence]
        known = np.isin(prints, self.sentences)
        answers = self.answers[np.searchsorted(self.sentences, prints[known])]
        learnt[known] = np.where(answers < 0, learnt[known], answers * np.maximum(learnt[known], best[known]))
        corrected[:, self.topics] = learnt
        return corrected

    def to_arrays(self) -> Arrays:
        return dict(vars(self))

    @staticmethod
    def from_arrays(arrays: Arrays) -> "Learner":
        return Learner(*(arrays[field.name] for field in fields(Learner)))


class _Features:
    """A clause's own features, then those of its sentence, which are kept once per sentence."""

    def __init__(self, labels: Labels, start: Array) -> None:
        corpus, probabilities = labels.topics.units, labels.topics.mention
        meanings = (
            VECTOR_WEIGHT * labels.vectors.vectors[labels.vectors.row] if labels.vectors else probabilities[:, :0]
        )
        self.sentence = np.repeat(np.arange(len(start) - 1), np.diff(start))
        self.members = _groups(start)
        self.own = _describe(corpus, corpus.unit_start, probabilities, meanings)
        likeliest, mean = (
            np.maximum.reduceat(probabilities, start[:-1]),
            run_sums(meanings, start) / np.diff(start)[:, None],
        )
        self.shared = _describe(corpus, corpus.unit_start[start], likeliest, mean)

    def times(self, weights: Array) -> Array:
        own, shared = np.vsplit(weights, 2)
        return np.asarray(self.own @ own + (self.shared @ shared)[self.sentence])

    def transposed_times(self, slopes: Array) -> Array:
        return np.vstack([self.own.T @ slopes, self.shared.T @ (self.members @ slopes)])


def _describe(corpus: Corpus, start: Array, probabilities: Array, meanings: Array) -> sparse.csr_array:
    length = np.maximum(np.diff(start), 1)
    values = np.repeat(length**-0.25, np.diff(start))
    words = sparse.csr_array((values, corpus.words, start), shape=(len(length), corpus.terms))
    dense = np.column_stack(
        [np.full(len(length), 3.0), np.log(length), np.where(probabilities > FLOOR, probabilities, 0), meanings]
    )
    return sparse.hstack([sparse.csr_array(dense), words], format="csr", dtype=np.float32)


def _log_odds(probabilities: Array) -> Array:
    return np.asarray(special.logit(np.clip(probabilities, FLOOR, 1 - FLOOR)))


def _groups(start: Array) -> sparse.csr_array:
    """(groups, units) indicators, for groups of consecutive units."""
    return sparse.csr_array((np.ones(start[-1]), np.arange(start[-1]), start), shape=(len(start) - 1, start[-1]))


def _sentence_start(tokens: Tokens, corpus: Corpus) -> Array:
    """(sentences + 1,) into units, for the sentences that have any."""
    sentence = np.searchsorted(tokens.sentence_start, corpus.unit_clauses[:, 0], side="right")
    return np.flatnonzero(np.diff(sentence, prepend=-1, append=-1))


def _fingerprints(labels: Labels, start: Array) -> Array:
    """A hash of each sentence's terms, from which its text cannot be read; 0 if it has too few to be told apart."""
    if labels.vectors:
        return np.asarray(np.add.reduceat(labels.vectors.hashes[labels.vectors.row], start[:-1]))
    corpus = labels.topics.units
    mixed = (corpus.words.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    edges = corpus.unit_start[start]
    return np.asarray(
        np.add.reduceat(mixed ^ mixed >> np.uint64(29), edges[:-1]) * (np.diff(edges) >= MIN_REMEMBERED_TERMS)
    )


def _word_vectors(corpus: Corpus) -> sparse.csr_array:
    """(terms, dimensions) unit vectors of the commonest terms, close for terms that occur with the same other terms."""
    counts = np.bincount(corpus.words, minlength=corpus.terms)
    common = np.argsort(-counts, kind="stable")[: min(VECTOR_TERMS, np.count_nonzero(counts >= 5))]
    if len(common) < 2 * DIMENSIONS:
        return sparse.csr_array((corpus.terms, 0))
    clauses = sparse.csr_array(
        (np.ones(len(corpus.words)), corpus.words, corpus.unit_start), (corpus.units, corpus.terms)
    )
    pairs = (clauses[:, common].T @ clauses[:, common]).tocoo()
    total = pairs.sum(axis=0)
    pairs.data = np.maximum(np.log(pairs.data * (total**0.75).sum() / (total[pairs.row] * total[pairs.col] ** 0.75)), 0)
    vectors, sizes, _ = scipy.sparse.linalg.svds(pairs.tocsr(), DIMENSIONS, tol=1e-2, rng=0)
    vectors *= np.sqrt(sizes)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return sparse.eye_array(corpus.terms, format="csc")[:, common] @ sparse.csr_array(vectors)


def _basis(features: _Features, vectors: sparse.csr_array) -> sparse.csr_array:
    """(features, parameters). Each feature that occurs has a weight of its own, and similar words share more."""
    used = np.flatnonzero(np.bincount(features.own.indices))
    others = sparse.csr_array((features.own.shape[1] - vectors.shape[0], vectors.shape[1]))
    own = sparse.eye_array(features.own.shape[1], format="csc")[:, used]
    half = sparse.hstack([own, sparse.vstack([others, vectors])])
    return sparse.block_diag([half, half], format="csr")


def learn_labels(
    labels: pl.DataFrame,
    topic_ids: Sequence[str],
    read: Callable[[pl.Series], tuple[Tokens, Labels]],
    unlabelled: pl.Series,
) -> Learner | None:
    """Fit to `labels` (text, aspects). None if they name no topic, or hold no word that the fit knows.

    An optional list column `asked` names the aspects that the rater could choose from; others stay unknown.
    """
    offered = labels["asked" if "asked" in labels.columns else "aspects"].explode().drop_nulls().unique()
    names = [name for name in topic_ids if name in offered]
    if not names:
        return None
    topics = np.array([topic_ids.index(name) for name in names])
    truth = indicators(labels["aspects"], names) > 0
    asked = indicators(labels["asked"], names) > 0 if "asked" in labels.columns else np.ones_like(truth)
    unchanged = unlabelled.gather_every(max(1, len(unlabelled) // UNLABELLED_REVIEWS)).str.slice(0, 2000)
    tokens, found = read(pl.concat([labels["text"], unchanged]))
    corpus, probabilities = found.topics.units, found.topics.mention
    entry_start = corpus.review_start[: labels.height + 1]
    labelled, units = int(entry_start[-1]), len(probabilities)
    if not labelled:
        return None

    start = _sentence_start(tokens, corpus)
    features = _Features(found, start)
    sample = unlabelled.gather_every(max(1, len(unlabelled) // VECTOR_REVIEWS)).str.slice(0, 2000)
    # The encoder's vectors already tell which words are alike.
    alike = sparse.csr_array((corpus.terms, 0)) if found.vectors else _word_vectors(read(sample)[1].topics.units)
    basis = _basis(features, alike)
    offset = _log_odds(probabilities[:, topics])
    groups = _groups(np.concatenate([entry_start, np.arange(labelled + 1, units + 1)]))
    target = np.vstack([truth, special.expit(offset[labelled:])])
    weight = np.vstack(
        [
            asked * np.where(truth, POSITIVE_WEIGHT, 1.0) * (np.diff(entry_start) > 0)[:, None],
            np.full((units - labelled, len(names)), UNLABELLED_WEIGHT / max(1, units - labelled)),
        ]
    )

    def loss(flat: Array) -> tuple[float, Array]:
        weights = basis @ flat.reshape(-1, len(names))
        odds = offset + features.times(weights)
        # No clause has the aspect with probability exp(-rate).
        rate = groups @ np.logaddexp(0, odds) + 1e-9
        present = -np.expm1(-rate)
        value = (weight * ((1 - target) * rate - target * np.log(present))).sum() + PENALTY * flat @ flat / 2
        slopes = (groups.T @ (weight * (1 - target / present))) * special.expit(odds)
        return float(value), (basis.T @ features.transposed_times(slopes)).ravel() + PENALTY * flat

    options = {"maxiter": 150, "ftol": 1e-6}
    best = scipy.optimize.minimize(
        loss, np.zeros(basis.shape[1] * len(names)), jac=True, method="L-BFGS-B", options=options
    )

    # Later labels of the same sentence win.
    first = np.searchsorted(start, entry_start)
    single = np.flatnonzero(np.diff(first) == 1)[::-1]
    prints, latest = np.unique(_fingerprints(found, start)[first[single]], return_index=True)
    weights = (basis @ best.x.reshape(-1, len(names))).astype(np.float32)
    answers = np.where(asked, truth, -1).astype(np.int8)[single[latest]]
    return Learner(topics, weights, prints[prints > 0], answers[prints > 0])

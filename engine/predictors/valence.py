"""Whether a clause is praise or complaint, learnt from the ratings of whole reviews.

A review's position on the rating scale is logistic in the sum of its clauses' scores over √(its number of words).
A clause's score adds up ridge weights of its words, word pairs and negated words, and its lexicon totals. The mean
rating and the effect of length have weights of their own, so a neutral clause scores about 0 in any corpus.
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ..core.arrays import Array, Arrays
from ..core.ragged import run_sums
from ..kernels import clause_ridge
from ..kernels.lanes import WIDTH
from ..kernels.tables import as_lane_table, lane_table
from ..text.function_words import NEGATIONS
from ..text.labelling import NO_FOLD, Labels, Polarity, SplitTexts
from ..text.lexicon import word_valences
from ..text.tokens import Tokens

FOLDS = WIDTH - 1
"""Lane f of the kernel leaves out fold f. The last lane leaves out nothing, and scores all other reviews."""
MAX_SLOTS = 1 << 20
PASSES = 4
DISLIKED_SALT = np.uint64(0x9E3779B9)

# Prior variances of the weights, for a feature in one review of twenty. Rarer ones get more, as with tf-idf.
WORD_VARIANCE = 4.0
PAIR_VARIANCE = 2.0
# The dense features, in order: positive and negative lexicon totals, a constant, and the root of the length.
DENSE_MEAN = np.array([0.5, 0.8, 0.0, 0.0])
DENSE_VARIANCE = np.array([0.1, 0.1, 9.0, 0.1])
DENSE_REFIT = 0.05
"""The prior variance of the change that the ridge makes to each dense weight."""
NEGATED_PRAISE, NEGATED_COMPLAINT = -0.75, -0.5
"""What a negator multiplies a word's valence by: "not good" is clearly bad, "not bad" is mildly good."""

MIN_UNIT = 1.5
"""Keeps the scores of a corpus that says nothing about its ratings from being scaled up into opinions."""
LEXICON_SHARE = 0.3
"""The lexicon's fixed weight in sentiment.

Where nearly every rating is the top one, the ridge learns little from words of praise, and the lexicon must still mark
them.
"""
TYPICAL_CLAUSE = 6
POLARITY_THRESHOLD = 0.35
PLAIN_VALENCE, PLAIN_WORDS = 1.8, 9
"""How strong and how short a clause must be to contradict a heading such as "Disliked:"."""


@dataclass(frozen=True)
class Valence:
    weights: Array
    """(slots, lanes) float32. A stored model keeps only the last lane."""
    dense: Array
    """(4, lanes): weights of the dense features."""
    unit: Array
    """(lanes,): the clause score that counts as strong."""
    scale: Array
    """The lowest and highest prediction. NaN if there were no ratings."""

    def label(self, texts: SplitTexts, so_far: Labels) -> Labels:
        last = len(self.unit) - 1
        lanes = np.where(texts.folds == NO_FOLD, last, np.minimum(texts.folds, last))
        features = _Features(texts.tokens)
        sentiment, predicted = self._score(features, lanes)
        complaint, praise = ((sign * sentiment > POLARITY_THRESHOLD).astype(np.float32) for sign in (-1, 1))
        # Ratings give a bare "the location" a sentiment too, so only the lexicon can contradict a heading.
        total = features.lexicon.sum(axis=1)
        is_plain = (np.abs(total) >= PLAIN_VALENCE) & (total * sentiment > 0) & (features.clause_words <= PLAIN_WORDS)
        polarity = Polarity(complaint, praise, sentiment).on_sides(texts.tokens, np.sign(total) * is_plain)
        return replace(so_far, polarity=polarity, predicted=predicted)

    def without_folds(self) -> "Valence":
        """The part that learnt from every rating, which is all that new reviews need."""
        return Valence(self.weights[:, -1:].copy(), self.dense[:, -1:].copy(), self.unit[-1:], self.scale)

    def to_arrays(self) -> Arrays:
        return {"weights": self.weights, "dense": self.dense, "unit": self.unit, "scale": self.scale}

    @staticmethod
    def from_arrays(arrays: Arrays) -> "Valence":
        return Valence(arrays["weights"], arrays["dense"], arrays["unit"], arrays["scale"])

    def _score(self, features: "_Features", lanes: Array) -> tuple[Array, Array]:
        """Each clause's sentiment, and each review's predicted rating."""
        learnt = clause_ridge.clause_sums(features.text, self.weights, lanes)
        logit = features.damping * features.review_sums(learnt)
        for column, weight in zip(features.dense.T, self.dense, strict=True):
            logit += column * weight[lanes]
        low, high = self.scale
        predicted = (low + (high - low) * expit(logit)).astype(np.float32)

        clause_lane = np.repeat(lanes.astype(np.uint8), features.clauses)
        positive, negative = features.lexicon.T
        dense = self.dense.astype(np.float32)
        learnt += positive * dense[0, clause_lane] + negative * dense[1, clause_lane]
        strength = learnt / self.unit.astype(np.float32)[clause_lane] + LEXICON_SHARE * (positive + negative)
        # Every word adds a little noise, so a long clause needs a larger score for the same sentiment.
        sentiment = strength / np.sqrt(features.clause_words / TYPICAL_CLAUSE + strength * strength)
        return sentiment, predicted


class _Features:
    def __init__(self, tokens: Tokens) -> None:
        # A batch of reviews uses few of its corpus's words, so only those are looked up.
        used = np.bincount(tokens.words, minlength=len(tokens.types)) > 0
        words = (np.cumsum(used, dtype=np.int32) - 1)[tokens.words]
        types, valences = tokens.types.filter(used).to_list(), word_valences()
        hashes = np.fromiter((zlib.crc32(word.encode()) for word in types), np.uint64, len(types))
        negates = np.fromiter((word in NEGATIONS for word in types), bool, len(types))
        valence = np.fromiter((valences.get(word, 0.0) for word in types), np.float32, len(types))
        negated = valence * np.where(valence > 0, NEGATED_PRAISE, NEGATED_COMPLAINT)
        if (tokens.side < 0).any():
            # "The breakfast" says something else under "Disliked:", so there it has weights of its own.
            is_subject = (valence == 0) & ~negates
            disliked = np.repeat(tokens.side < 0, np.diff(tokens.clause_start)) & is_subject[words]
            words, hashes = words + disliked * np.int32(len(types)), np.append(hashes, hashes ^ DISLIKED_SALT)
            negates, valence, negated = (np.tile(one, 2) for one in (negates, valence, negated))
        self.text = (words, tokens.clause_start, tokens.review_clause_start, hashes, negates)
        self.clauses = np.diff(tokens.review_clause_start)
        self.clause_words = np.diff(tokens.clause_start).astype(np.float32) + 1
        self.lexicon = clause_ridge.lexicon_totals(self.text, valence, negated)
        self.words = np.diff(tokens.review_word_start)
        root_length = np.sqrt(self.words + 1)
        self.damping = 1 / root_length
        totals = [self.damping * self.review_sums(column) for column in self.lexicon.T]
        self.dense = np.column_stack([*totals, np.ones(len(tokens)), root_length / 5 - 1.5])

    def review_sums(self, per_clause: Array) -> Array:
        return run_sums(per_clause, self.text[2])


def fit_valence(texts: SplitTexts, ratings: Array, scale: tuple[float, float] | None) -> Valence:
    """Learn from the reviews whose rating is not NaN, once without each fold and once with all of them.

    A review is then scored without its own fold, so its own rating never colours its clauses. Without ratings, or
    with only one value, sentiment comes from the lexicon.
    """
    rated = np.flatnonzero(~np.isnan(ratings))
    given = ratings[rated]
    if not len(rated) or given.min() == given.max():
        only = given[0] if len(rated) else np.nan
        return Valence(np.zeros((2, 1), np.float32), DENSE_MEAN[:, None], np.array([MIN_UNIT]), np.full(2, only))

    low, high = scale or (given.min(), given.max())
    targets = np.clip((given - low) / (high - low), 0, 1)
    weights, dense = _fit_lanes(_Features(texts.tokens), rated, targets, texts.folds[rated])
    return Valence(weights, dense, _units(texts.tokens, weights, dense), np.array([low, high], float))


def _fit_lanes(features: _Features, rated: Array, targets: Array, folds: Array) -> tuple[Array, Array]:
    """The dense features are fitted first.

    Their weights are the ridge's prior mean, so the ridge converges in a few passes.
    """
    dense, damping = features.dense[rated], features.damping[rated]
    start = [_fit_dense(dense[folds != lane], targets[folds != lane]) for lane in range(WIDTH)]
    dense_weights = as_lane_table(np.column_stack(start))

    slots = min(MAX_SLOTS, 1 << int(32 * features.words[rated].sum() + 1024).bit_length())
    reviews = clause_ridge.count_reviews(features.text, rated, slots)
    rarity = (np.log((len(rated) + 1) / (reviews + 1)) + 1) / 4
    variance = (rarity**2 * np.repeat([WORD_VARIANCE, PAIR_VARIANCE], slots // 2)).astype(np.float32)
    variance[reviews < 2] = 0
    dense_variance = np.full(4, DENSE_REFIT)
    norms = clause_ridge.squared_norms(features.text, rated, variance) * damping**2 + dense**2 @ dense_variance

    weights, duals = lane_table(slots, WIDTH), lane_table(len(rated), WIDTH)
    data = (rated, targets, folds, norms, damping, dense, dense_variance, variance)
    rng = np.random.default_rng(0)
    for _ in range(PASSES):
        clause_ridge.ascend(features.text, rng.permutation(len(rated)), *data, duals, dense_weights, weights)
    return weights, dense_weights.astype(np.float64)


def _fit_dense(dense: Array, targets: Array) -> Array:
    """Penalised logistic regression by Newton's method, on at most 20,000 evenly spread reviews."""
    step = len(dense) // 20_000 + 1
    dense, targets = dense[::step], targets[::step]
    weights = np.zeros(len(DENSE_MEAN))
    for _ in range(8):
        fitted = expit(dense @ weights)
        curvature = (dense.T * (fitted * (1 - fitted))) @ dense + np.diag(1 / DENSE_VARIANCE)
        weights += np.linalg.solve(curvature, (targets - fitted) @ dense - (weights - DENSE_MEAN) / DENSE_VARIANCE)
    return weights


def _units(tokens: Tokens, weights: Array, dense: Array) -> Array:
    """Each lane's root mean square clause score, on a sample of the text."""
    sample = _Features(tokens.sample(1000))
    units = []
    for lane in range(WIDTH):
        learnt = clause_ridge.clause_sums(sample.text, weights, np.full(len(sample.clauses), lane))
        scores = learnt + sample.lexicon @ dense[:2, lane]
        units.append(np.sqrt(scores @ scores / max(len(scores), 1)))
    return np.maximum(units, MIN_UNIT)

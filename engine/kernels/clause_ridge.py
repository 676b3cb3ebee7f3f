"""Ridge regression of ratings on hashed words and word pairs, with every cross-fitting fold in its own lane.

Features are never stored: each pass hashes them again from the words, so memory does not grow with the text.
`text` is (words, clause_start, review_clauses, word_hash, negates): the last two are indexed by word type, and
review r has the clauses `review_clauses[r]:review_clauses[r + 1]`. A table of weights has a row per slot. Words
take the first half of the slots and pairs the second.
"""

import numpy as np

from ..core.arrays import Array
from .compiler import inline, inline_allocating, kernel
from .lane_math import exp
from .lanes import WIDTH, Lanes, if_below, load, maximum, one_hot, splat, store

Text = tuple[Array, Array, Array, Array, Array]

NEGATION_REACH = 4
"""How many following words of the same clause a negator applies to."""
NEGATED = np.uint64(0x5851F42D4C957F2D)
MIXER = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)


@inline
def _slot(key: np.uint64, size: np.uint64) -> np.uint64:
    return (((key * MIXER) >> HALF) * size) >> HALF


@inline
def _hash_clauses(text: Text, first: int, last: int, table_size: int, slots: Array) -> int:
    """Write the features of these clauses to `slots`, and return how many there are."""
    words, clause_start, _, word_hash, negates = text
    size = np.uint64(table_size // 2)
    count = 0
    for clause in range(first, last):
        reach, previous = 0, np.uint64(0)
        for at in range(clause_start[clause], clause_start[clause + 1]):
            word = np.uint32(words[at])
            key = word_hash[word] ^ (NEGATED if reach > 0 else np.uint64(0))
            slots[count] = _slot(key, size)
            slots[count + 1] = size + _slot(previous * MIXER + key, size)
            count += 2 if at > clause_start[clause] else 1
            previous = key
            reach = NEGATION_REACH if negates[word] else reach - 1
    return count


@inline_allocating
def _buffer(text: Text) -> Array:
    _, clause_start, review_clauses, _, _ = text
    longest = 0
    for review in range(len(review_clauses) - 1):
        longest = max(longest, clause_start[review_clauses[review + 1]] - clause_start[review_clauses[review]])
    return np.empty(2 * longest + 1, np.uint32)


@kernel
def lexicon_totals(text: Text, valence: Array, negated_valence: Array) -> Array:
    """(clauses, 2): each clause's sums of positive and of negative word valences."""
    words, clause_start, _, _, negates = text
    totals = np.zeros((len(clause_start) - 1, 2), np.float32)
    for clause in range(len(totals)):
        reach, positive, negative = 0, 0.0, 0.0
        for at in range(clause_start[clause], clause_start[clause + 1]):
            word = words[at]
            value = negated_valence[word] if reach > 0 else valence[word]
            positive += max(value, 0.0)
            negative += min(value, 0.0)
            reach = NEGATION_REACH if negates[word] else reach - 1
        totals[clause, 0], totals[clause, 1] = positive, negative
    return totals


@kernel
def count_reviews(text: Text, reviews: Array, table_size: int) -> Array:
    """In how many of these reviews each slot occurs."""
    review_clauses, slots = text[2], _buffer(text)
    table = np.zeros((table_size, 2), np.int32)
    for review in reviews:
        for k in range(_hash_clauses(text, review_clauses[review], review_clauses[review + 1], table_size, slots)):
            table[slots[k], 0] += table[slots[k], 1] != review + 1
            table[slots[k], 1] = review + 1
    return table[:, 0].copy()


@kernel
def squared_norms(text: Text, reviews: Array, variance: Array) -> Array:
    """For each of these reviews, the sum over slots of count² × prior variance."""
    review_clauses, slots = text[2], _buffer(text)
    seen, norms = np.zeros(len(variance), np.int32), np.zeros(len(reviews))
    for i, review in enumerate(reviews):
        count = _hash_clauses(text, review_clauses[review], review_clauses[review + 1], len(variance), slots)
        total = 0.0
        for k in range(count):
            total += (2 * seen[slots[k]] + 1) * variance[slots[k]]
            seen[slots[k]] += 1
        for k in range(count):
            seen[slots[k]] = 0
        norms[i] = total
    return norms


@inline
def _best_dual(target: float, without: Lanes, norm: float) -> Lanes:
    """Solve dual = target - logistic(without + norm × dual) by bisection."""
    dual, step = splat(target - 0.5), 0.25
    for _ in range(16):
        score = maximum(without + norm * dual, -30.0)
        dual = dual + if_below(dual, target - 1.0 / (1.0 + exp(maximum(0.0 - score, -30.0))), step, -step)
        step /= 2
    return dual


@kernel
def ascend(
    text: Text,
    order: Array,
    reviews: Array,
    targets: Array,
    folds: Array,
    norms: Array,
    damping: Array,
    dense: Array,
    dense_variance: Array,
    variance: Array,
    duals: Array,
    dense_weights: Array,
    weights: Array,
) -> None:
    """One pass of dual coordinate ascent (Shalev-Shwartz and Zhang 2013) on the logistic loss, in place.

    The score of `reviews[i]` is `dense[i] · dense_weights + damping[i] × Σ weights[slot]`, and `norms[i]` is its
    prior variance. Lane `folds[i]` never learns from it.
    """
    review_clauses, slots = text[2], _buffer(text)
    for i in order:
        count = _hash_clauses(text, review_clauses[reviews[i]], review_clauses[reviews[i] + 1], len(variance), slots)
        score = splat(0.0)
        for k in range(count):
            score += load(weights, slots[k] * WIDTH)
        score *= damping[i]
        for k in range(dense.shape[1]):
            score += dense[i, k] * load(dense_weights, k * WIDTH)
        old = load(duals, i * WIDTH)
        new = _best_dual(targets[i], score - norms[i] * old, norms[i]) * (1.0 - one_hot(folds[i]))
        store(duals, i * WIDTH, new)
        change = new - old
        for k in range(dense.shape[1]):
            store(dense_weights, k * WIDTH, load(dense_weights, k * WIDTH) + dense[i, k] * dense_variance[k] * change)
        change *= damping[i]
        for k in range(count):
            store(weights, slots[k] * WIDTH, load(weights, slots[k] * WIDTH) + variance[slots[k]] * change)


@kernel
def clause_sums(text: Text, weights: Array, lanes: Array) -> Array:
    """Each clause's sum of weights, read from column `lanes[r]` for review r."""
    review_clauses, slots = text[2], _buffer(text)
    sums = np.zeros(review_clauses[-1], np.float32)
    for review in range(len(lanes)):
        for clause in range(review_clauses[review], review_clauses[review + 1]):
            total = 0.0
            for k in range(_hash_clauses(text, clause, clause + 1, len(weights), slots)):
                total += weights[slots[k], lanes[review]]
            sums[clause] = total
    return sums

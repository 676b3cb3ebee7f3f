"""Scores every clause of an index against one question."""

import numpy as np

from ...core.arrays import Array
from ...kernels.compiler import inline, kernel

EMPTY = -1
FINER_GAIN = 0.1
"""The finer signs hardly ever add more to a cosine, so most clauses are ruled out without reading them."""


@kernel
def word_slots(hashes: Array) -> Array:
    """A hash table with linear probing, in which each slot holds a position in `hashes`. Of two equal, the later."""
    size = 1
    while size < 16 * len(hashes):
        size *= 2
    slots = np.full(size, EMPTY, np.int32)
    for position in range(len(hashes)):
        slots[_slot_of(hashes[position], hashes, slots)] = position
    return slots


@inline
def _slot_of(word: int, hashes: Array, slots: Array) -> int:
    """Where the word is, or else the empty slot where it would go."""
    slot = word & (len(slots) - 1)
    while slots[slot] != EMPTY and hashes[slots[slot]] != word:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inline
def _cosine(signs: Array, clause: int, byte_cosines: Array) -> float:
    """Four sums at a time, since each addition would otherwise wait for the last."""
    a = b = c = d = np.float32(0)
    for byte in range(0, signs.shape[1], 4):
        a += byte_cosines[byte, signs[clause, byte]]
        b += byte_cosines[byte + 1, signs[clause, byte + 1]]
        c += byte_cosines[byte + 2, signs[clause, byte + 2]]
        d += byte_cosines[byte + 3, signs[clause, byte + 3]]
    return float((a + b) + (c + d))


@kernel
def scan_clauses(
    signs: Array,
    finer_signs: Array,
    word_counts: Array,
    words: Array,
    byte_cosines: Array,
    echoing_words: Array,
    echoes: Array,
    slots: Array,
    least_cosine: float,
) -> Array:
    """(clauses,) float32: the mean of the cosine and of the second best echo, or 0 under the least cosine.

    Each of the question's words is echoed by the clause's word that is most like it. One word alone is its own second.
    """
    likeness, best = np.zeros(len(signs), np.float32), np.zeros(echoes.shape[1], np.float32)
    stop = 0
    for clause in range(len(signs)):
        start, stop = stop, stop + word_counts[clause]
        cosine = _cosine(signs, clause, byte_cosines)
        if cosine >= least_cosine - FINER_GAIN:
            cosine += _cosine(finer_signs, clause, byte_cosines) / 2
        if cosine < least_cosine:
            continue
        best[:] = 0
        for at in range(start, stop):
            position = slots[_slot_of(words[at], echoing_words, slots)]
            if position != EMPTY:
                for asked in range(len(best)):
                    best[asked] = max(best[asked], echoes[position, asked])
        first = second = np.float32(0)
        for echo in best:
            first, second = max(first, echo), max(second, min(first, echo))
        likeness[clause] = (np.minimum(cosine, 1) + (second if len(best) > 1 else first)) / 2
    return likeness

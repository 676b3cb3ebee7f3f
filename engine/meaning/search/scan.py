"""Scores every clause of an index against one question."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ...core.arrays import Array
from ...kernels.compiler import inline, kernel

EMPTY = -1
DIGITS = 5
"""The bits that each value of a question is rounded to, so that a product is a count of bits."""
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


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_: Any, bits: Any) -> Any:
    """How many bits of a 64-bit number are set."""
    return types.int64(bits), lambda context, builder, signature, values: builder.ctpop(values[0])


@inline
def _product(signs: Array, clause: int, digits: Array) -> int:
    """Of a clause's signs with the question's whole numbers, each a sum of ±1, ±2, ±4 and so on."""
    differences = 0
    for part in range(signs.shape[1]):
        bits = signs[clause, part]
        for digit in range(DIGITS):
            differences += _ones(bits ^ digits[part, digit]) << digit
    return int(64 * signs.shape[1] * (2**DIGITS - 1) - 2 * differences)


@kernel
def scan_clauses(
    signs: Array,
    finer_signs: Array,
    word_counts: Array,
    words: Array,
    digits: Array,
    step: float,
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
        cosine = step * _product(signs, clause, digits)
        if cosine >= least_cosine - FINER_GAIN:
            cosine += step * _product(finer_signs, clause, digits) / 2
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

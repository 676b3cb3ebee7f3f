"""How near each clause lies to a question, such as "pets".

A clause's whole vector would take too much room, so the index keeps two bits of each value. Their product with the
question's own vector still estimates the cosine of the two (Gordo et al. 2014).
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from ...core.arrays import Array
from ...core.clause_index import SPAN_COLUMNS, ClauseIndex
from ...core.machine import usable_cores
from ...core.ragged import starts_of
from ...text.clause_texts import plain
from ...text.labelling import ClauseVectors, Polarity
from ...text.tokens import Tokens, tokenise
from ..aspect_classifier import centred
from ..encoder import Encoder
from ..rowwise import times, unit
from ..words import WordVectors, has_substance, word_hashes, words_of_substance
from .passages import FULL_ECHO, MOST_WORDS
from .scan import DIGITS, scan_clauses, word_slots

LEAST_COSINE = 0.2
UNRELATED, SAME = 0.3, 0.8
"""The cosines between two words at which an echo begins, and at which it is full."""
CLAUSES_AT_ONCE = 500_000
MIXED_VALUES = 64
HADAMARD = (-1.0) ** np.bitwise_count(np.c_[:MIXED_VALUES] & np.r_[:MIXED_VALUES]) / np.sqrt(MIXED_VALUES)
"""A rotation that stored indexes depend on."""
KEPT_VARIANCE = 0.881
"""Of a normal value that is rounded to ±0.5 or ±1.5 standard deviations (Max 1960)."""


class Question(NamedTuple):
    digits: Array
    """(dimensions / 64, `DIGITS`) uint64: the question's values as odd whole numbers, one binary digit at a time."""
    step: float
    """What a product of 1 between those numbers and a clause's signs adds to their cosine."""
    words: Array
    """uint32: the hashes of the words that echo one of the question's."""
    echoes: Array
    """(words, the question's words of substance) float32, from 0 to `FULL_ECHO`."""


def index_clauses(tokens: Tokens, vectors: ClauseVectors, polarity: Polarity) -> ClauseIndex:
    (words, word_start), values = words_of_substance(tokens), _rotated(vectors.vectors)
    rest = values - np.copysign(np.float32(values.shape[1] ** -0.5), values)
    return ClauseIndex(
        review_clauses=np.diff(tokens.review_clause_start).astype(np.uint32),
        review_words=np.diff(word_start[tokens.review_clause_start]).astype(np.uint32),
        spans=np.hstack([tokens.clause_span, tokens.sentence_spans(np.arange(tokens.clauses))]),
        polarity=polarity.sign,
        signs=np.packbits(values >= 0, axis=1)[vectors.row],
        finer_signs=np.packbits(rest >= 0, axis=1)[vectors.row],
        clause_words=np.diff(word_start).astype(np.uint16),
        words=words,
    )


def read_question(question: str, encoder: Encoder, centre: Array, known: WordVectors) -> Question:
    tokens = tokenise(text := plain(pl.Series([question])))
    own = tokens.types.gather(tokens.words).unique(maintain_order=True)
    asked = (own.filter(has_substance(own)).to_list() or own.to_list() or text.to_list())[:MOST_WORDS]
    vectors = unit(encoder.encode([text.item(), *asked]))
    hashes = np.append(known.hashes, word_hashes(pl.Series(asked)))
    cosines = times(np.vstack([known.vectors, vectors[1:]]), vectors[1:].T)
    echoes = FULL_ECHO * ((cosines - UNRELATED) / (SAME - UNRELATED)).clip(0, 1)
    echoing, direction = echoes.any(axis=1), _rotated(centred(vectors[:1], centre))[0]
    return Question(*in_digits(direction), hashes[echoing], echoes[echoing])


def _rotated(vectors: Array) -> Array:
    """The same cosines, with each large value spread over many, since a sign does not show how large a value is."""
    spare = -vectors.shape[1] % MIXED_VALUES
    padded = np.pad(vectors, ((0, 0), (0, spare))) if spare else vectors
    return times(padded.reshape(-1, MIXED_VALUES), HADAMARD).reshape(padded.shape)


def in_digits(direction: Array) -> tuple[Array, float]:
    """A sign stands for one standard deviation of the values of a unit vector, and a finer sign for half of one."""
    largest = 2**DIGITS - 1
    size = max(float(np.abs(direction).max()), 1e-12) / largest
    counted = np.rint((direction / size + largest) / 2).astype(np.uint8)
    digits = np.packbits(counted >> np.c_[:DIGITS] & 1, axis=1).view(np.uint64)
    return np.ascontiguousarray(digits.T), size / len(direction) ** 0.5 / KEPT_VARIANCE


def search(index: ClauseIndex, question: Question, least: float) -> pl.DataFrame:
    """The clauses whose `likeness` is at least this, in reading order, each with its `review`, spans and `polarity`.

    Likeness is the mean of a clause's cosine with the question, and of how its words echo the question's. The cosine
    alone takes any talk of prices for "hidden fees", so two of the question's words need an echo.
    """
    slots, firsts = word_slots(question.words), range(0, len(index.signs) or 1, CLAUSES_AT_ONCE)
    blocks = [slice(first, first + CLAUSES_AT_ONCE) for first in firsts]
    word_start = starts_of(np.array([index.clause_words[block].sum() for block in blocks]))
    digits, step, echoing, echoes = question

    def scan(block: slice, first_word: int) -> tuple[Array, Array]:
        signs, finer = index.signs[block].view(np.uint64), index.finer_signs[block].view(np.uint64)
        counts, words = index.clause_words[block], index.words[first_word:]
        likeness = scan_clauses(signs, finer, counts, words, digits, step, echoing, echoes, slots, LEAST_COSINE)
        near = np.flatnonzero(likeness >= least)
        return block.start + near, likeness[near]

    with ThreadPoolExecutor(usable_cores(), "question") as pool:
        clauses, likeness = map(np.concatenate, zip(*pool.map(scan, blocks, word_start), strict=True))
    return pl.DataFrame(
        {
            "review": (np.searchsorted(index.clause_start, clauses, side="right") - 1).astype(np.uint32),
            **dict(zip(SPAN_COLUMNS, np.take(index.spans, clauses, axis=0).T, strict=True)),
            "polarity": index.polarity[clauses],
            "likeness": likeness,
        }
    )

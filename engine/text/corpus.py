"""Reviews as the sampler sees them.

A term is an entry of the vocabulary: a word or a seed phrase. A unit is the clause or sentence that takes one topic.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..core.arrays import Array
from ..kernels.batches import Batches, batch_units
from .tokens import Tokens
from .vocabulary import Vocabulary

Unit = Literal["clause", "sentence"]


@dataclass(frozen=True)
class Corpus:
    words: Array
    """(tokens,) int32, into the vocabulary's terms."""
    unit_start: Array
    """(units + 1,) int64, into `words`. No unit that a sampler sees is empty."""
    review_start: Array
    """(reviews + 1,) int64, into the units. A review without terms has none."""
    unit_clauses: Array
    """(units, 2) int64: each unit's first clause in the tokens, and the clause after its last."""
    terms: int
    """The size of the vocabulary."""

    @property
    def reviews(self) -> int:
        return len(self.review_start) - 1

    @property
    def units(self) -> int:
        return len(self.unit_start) - 1

    @cached_property
    def batches(self) -> Batches:
        return batch_units(self.words, self.unit_start, self.review_start, spacing=1)


def encode(tokens: Tokens, vocabulary: Vocabulary, unit: Unit) -> Corpus:
    """Keep the vocabulary's terms, and the units that hold any. Every review keeps its row."""
    words, term_start = vocabulary.matcher.match(tokens)
    if unit == "clause":
        bounds = np.arange(tokens.clauses + 1)
    elif vocabulary.split_at_commas:
        bounds = np.append(np.flatnonzero(tokens.after_mark), tokens.clauses)
    else:
        bounds = tokens.sentence_start
    kept = np.flatnonzero(np.diff(term_start[bounds]))
    first = bounds[kept]
    return Corpus(
        words=words,
        unit_start=np.append(term_start[first], len(words)),
        review_start=np.searchsorted(first, tokens.review_clause_start),
        unit_clauses=np.column_stack([first, bounds[kept + 1]]),
        terms=len(vocabulary),
    )


def uses_terms(tokens: Tokens, vocabulary: Vocabulary) -> Array:
    """(reviews,) bool: whether the review has any term of the vocabulary."""
    term_start = vocabulary.matcher.match(tokens)[1]
    return np.diff(term_start[tokens.review_clause_start]) > 0

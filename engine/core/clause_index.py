"""What is kept of every clause, so that a question is answered without reading the reviews again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array
from .ragged import gather_rows, starts_of

SPAN_COLUMNS = ("start", "stop", "sentence_start", "sentence_stop")
PER_CLAUSE = ("spans", "polarity", "signs", "finer_signs", "clause_words")


@dataclass(frozen=True, eq=False)
class ClauseIndex:
    """In reading order. No array holds a position in another, so two indexes are joined by joining their arrays."""

    review_clauses: Array
    """(reviews,) uint32: how many clauses each review has."""
    review_words: Array
    """(reviews,) uint32: how many of the `words` it has."""
    spans: Array
    """(clauses, 4) uint32: the character offsets that `SPAN_COLUMNS` names."""
    polarity: Array
    """(clauses,) int8: -1 for a complaint, 1 for praise and 0 for neither."""
    signs: Array
    """(clauses, dimensions / 8) uint8: a bit for each positive value of the clause's rotated vector."""
    finer_signs: Array
    """The same for what is left of each value after the size that its sign stands for."""
    clause_words: Array
    """(clauses,) uint16: how many of the `words` each clause has."""
    words: Array
    """uint32: a hash of each word of substance."""

    @cached_property
    def clause_start(self) -> Array:
        """(reviews + 1,): review r owns the clauses `clause_start[r]:clause_start[r + 1]`."""
        return starts_of(self.review_clauses)

    @cached_property
    def word_start(self) -> Array:
        """The same for `words`."""
        return starts_of(self.review_words)

    def take(self, rows: Array) -> "ClauseIndex":
        """The index of these reviews."""
        clauses, words = (gather_rows(start, rows)[1] for start in (self.clause_start, self.word_start))
        return ClauseIndex(
            review_clauses=self.review_clauses[rows],
            review_words=self.review_words[rows],
            words=self.words[words],
            **{name: np.take(getattr(self, name), clauses, axis=0) for name in PER_CLAUSE},
        )

"""Finding a list of words and phrases in tokens."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array
from ..kernels import tokenise_terms
from .tokens import Tokens


class TermMatcher:
    """Where phrases overlap, the one that starts first wins, and then the longest. None crosses a clause's end."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._terms = len(terms)
        # Entry 0 is any unknown word, and entry n + 1 is term n. Words met only within phrases follow.
        self._entries = {term: number + 1 for number, term in enumerate(terms)}
        rows = []
        for number, term in enumerate(terms):
            if " " in term:
                entries = [self._entries.setdefault(word, len(self._entries) + 1) for word in term.split(" ")]
                rows.append([number, len(entries), *entries])
        rows.sort(key=lambda row: (row[2], -row[1]))
        self._phrases = np.zeros((len(rows), max(map(len, rows), default=3)), np.int32)
        for phrase, row in zip(self._phrases, rows, strict=True):
            phrase[: len(row)] = row
        self._phrase_start = np.searchsorted(self._phrases[:, 2], np.arange(len(self._entries) + 2))
        self._entry_term = np.full(len(self._entries) + 1, -1, np.int32)
        self._entry_term[1 : len(terms) + 1] = np.arange(len(terms))

    def match(self, tokens: Tokens) -> tuple[Array, Array]:
        """The terms in reading order, int32, and (clauses + 1,) where each clause's terms begin."""
        entries = np.array([self._entries.get(word, 0) for word in tokens.types.to_list()], np.int32)
        terms, start = np.empty(len(tokens.words), np.int32), np.empty(tokens.clauses + 1, np.int64)
        tokenise_terms.match_terms(
            tokens.words,
            tokens.clause_start,
            entries,
            self._entry_term,
            self._phrase_start,
            self._phrases,
            terms,
            start,
        )
        return terms[: start[-1]], start

    def count_reviews(self, tokens: Tokens) -> Array:
        """(terms,) the number of reviews that hold each term."""
        terms, start = self.match(tokens)
        counts = np.zeros(self._terms, np.int64)
        tokenise_terms.count_reviews(terms, start[tokens.review_clause_start], np.full(self._terms, -1), counts)
        return counts

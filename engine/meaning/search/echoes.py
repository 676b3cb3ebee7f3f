"""How far a clause's words echo a question's, by the encoder's vectors of single words: "dog" echoes "pets"."""

import numpy as np
import polars as pl
from scipy import sparse

from ...core.arrays import Array
from ...text.function_words import function_words
from ...text.tokens import Tokens, tokenise
from ..encoder import Encoder
from ..rowwise import times, unit
from .passages import FULL_ECHO, MOST_WORDS

FEW_WORDS = 1_000
"""Of a batch with more new words than this, those that it uses once are not encoded. They echo only themselves."""
UNRELATED, SAME = 0.3, 0.8
"""The cosines between two words at which an echo begins, and at which it is full."""


class Words:
    """The words of the texts that have been read, each with a number."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._numbers: dict[str, int] = {}
        self._encoded: Array = np.empty(0, np.int64)
        self._vectors: Array = np.empty((0, encoder.dimensions), np.float32)

    def add(self, tokens: Tokens) -> sparse.csr_array:
        """(clauses, words): which words each clause has."""
        numbers = np.array([self._numbers.setdefault(word, len(self._numbers)) for word in tokens.types], np.int32)
        uses = np.bincount(tokens.words, minlength=len(numbers))
        new = (uses > 0) & _has_substance(tokens.types) & ~np.isin(numbers, self._encoded)
        new &= uses > (new.sum() > FEW_WORDS)
        self._encoded = np.append(self._encoded, numbers[new])
        self._vectors = np.vstack([self._vectors, unit(self._encoder.encode(tokens.types.filter(new).to_list()))])
        cells = np.ones(len(tokens.words), bool), numbers[tokens.words], tokens.clause_start.astype(np.int32)
        return sparse.csr_array(cells, (tokens.clauses, len(self._numbers)))

    def echoes(self, question: str) -> Array:
        """(words, the question's words of substance), from 0 to `FULL_ECHO`."""
        tokens = tokenise(pl.Series([question]))
        own = tokens.types.gather(tokens.words).unique(maintain_order=True)
        asked = (own.filter(_has_substance(own)).to_list() or own.to_list() or [question])[:MOST_WORDS]
        echoes = np.zeros((len(self._numbers) + 1, len(asked)), np.float32)
        cosines = times(self._vectors, unit(self._encoder.encode(asked)).T)
        echoes[self._encoded] = FULL_ECHO * ((cosines - UNRELATED) / (SAME - UNRELATED)).clip(0, 1)
        echoes[[self._numbers.get(word, -1) for word in asked], np.arange(len(asked))] = FULL_ECHO
        return echoes[:-1]


def _has_substance(words: pl.Series) -> Array:
    return np.asarray((~words.is_in(function_words()["english"]) & words.str.contains(r"\p{L}")).to_numpy())

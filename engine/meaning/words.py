"""Single words as the encoder sees them. They tell that "dog" echoes "pets"."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.holdout import text_hashes
from ..core.ragged import starts_of
from ..text.function_words import function_words
from ..text.tokens import Tokens
from .reader import RememberingEncoder
from .rowwise import unit

MOST_ENCODED_WORDS = 6_000
"""The most used ones. Any other word echoes only itself."""


@dataclass(frozen=True)
class WordVectors:
    hashes: Array
    """(words,) uint32."""
    vectors: Array
    """(words, dimensions) float16, of length one."""

    def keeping_only(self, hashes: Array) -> Self:
        kept = np.isin(self.hashes, hashes)
        return type(self)(self.hashes[kept], self.vectors[kept])


def encode_words(tokens: Tokens, source: RememberingEncoder) -> WordVectors:
    uses = pl.DataFrame({"word": tokens.types, "uses": np.bincount(tokens.words, minlength=len(tokens.types))})
    used = uses.filter(pl.col("uses") > 0, has_substance(tokens.types))
    words = used.sort("uses", "word", descending=[True, False])["word"].head(MOST_ENCODED_WORDS)
    return WordVectors(word_hashes(words), unit(source.encode(words)).astype(np.float16))


def words_of_substance(tokens: Tokens) -> tuple[Array, Array]:
    """Their hashes in reading order, and (clauses + 1,) where each clause's begin."""
    is_wanted = np.bincount(tokens.words, minlength=len(tokens.types)) > 0
    is_wanted[is_wanted] = has_substance(tokens.types.filter(is_wanted)).to_numpy()
    hashes = np.zeros(len(is_wanted), np.uint32)
    hashes[is_wanted] = word_hashes(tokens.types.filter(is_wanted))
    kept = is_wanted[tokens.words]
    return hashes[tokens.words[kept]], starts_of(kept)[tokens.clause_start]


def has_substance(words: pl.Series) -> pl.Series:
    return ~words.is_in(function_words()["english"]) & words.str.contains(r"\p{L}")


def word_hashes(words: pl.Series) -> Array:
    return text_hashes(words).astype(np.uint32)

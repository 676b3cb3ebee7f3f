"""Two checks on the watch list's classifier, which is too sure of texts that are unlike anything it learnt from."""

from functools import cache

import numpy as np
import polars as pl

from ...core.arrays import Array
from ...text.example_clauses import example_groups
from ..encoder import Encoder
from ..features import features_of
from ..rowwise import times, unit
from .passages import token_sums

NEIGHBOURS = 3
UNLIKE_WORD, SAME_WORD = 0.7, 0.95
"""The cosines between which a word goes from not naming a kind to naming it."""
WORD = r"\p{Han}{1,2}|\p{Katakana}+|[\w&&[^\p{Han}\p{Katakana}]]+"
"""Chinese and Japanese have no spaces, so a character or two stand for a word."""
DENIED = r"\b(nobody|no one|nothing|(none|not one|neither) of( \w+){1,3}) (was|were|got|fell|became) \w+"
"""The last word of "nobody was hurt" names nothing that happened."""


def nearness_margins(vectors: Array, examples: Array, groups: Array) -> Array:
    """(texts, kinds): how much higher a text's cosine is with its nearest examples of a kind than with lookalikes.

    `groups` numbers the kind of each of the `examples`, and the last group is the lookalikes.
    """
    cosines = times(vectors, unit(examples).T)
    nearest = [np.sort(cosines[:, groups == group])[:, -NEIGHBOURS:].mean(1) for group in range(groups.max() + 1)]
    return np.asarray(np.stack(nearest[:-1], axis=1) - nearest[-1][:, None])


def naming(encoder: Encoder, sentences: pl.Series) -> Array:
    """(sentences, kinds), from 0 to 1: how plainly the sentence's words name the kind, as "stolen" names theft."""
    sentences = sentences.str.replace_all(DENIED, "")
    table = pl.DataFrame({"word": sentences.str.extract_all(WORD)}).with_row_index().explode("word").drop_nulls()
    words, names = _word_vectors(encoder, table["word"].to_list()), _names(encoder)
    best = np.zeros((len(sentences), len(names)), np.float32)
    for kind, (vectors, pairs) in enumerate(names):
        np.maximum.at(best[:, kind], table["index"].to_numpy(), times(words, vectors.T).max(1))
        if pairs:
            best[sentences.str.contains(rf"\b({'|'.join(pairs)})\b").to_numpy(), kind] = 1
    return np.asarray(((best - UNLIKE_WORD) / (SAME_WORD - UNLIKE_WORD)).clip(0, 1))


@cache
def _names(encoder: Encoder) -> list[tuple[Array, list[str]]]:
    """For each kind, the vectors of its single words, and its pairs of words, which must match to the letter."""
    names = []
    for lines in example_groups("grave_words"):
        listed = " ".join(lines).lower().split()
        pairs = [name.replace("_", " ") for name in listed if "_" in name]
        names.append((_word_vectors(encoder, [name for name in listed if "_" not in name]), pairs))
    return names


def _word_vectors(encoder: Encoder, words: list[str]) -> Array:
    return token_sums(encoder, features_of(encoder, words))

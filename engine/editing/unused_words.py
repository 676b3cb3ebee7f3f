"""Finds the words and phrases that no text uses."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import polars as pl

from ..text.characters import is_unspaced
from ..text.tokens import Tokens, tokenise

BATCH_TEXTS = 20_000

Pair = tuple[str, str]


def find_unused(phrases: Iterable[str], texts: pl.Series) -> set[str]:
    """Those of `phrases`, spelt as a fit spells them, that occur in none of the texts.

    A phrase of several words needs each of them to stand next to the following one. "John Smith" is therefore unused
    even where there is another John and another Smith. The search ends as soon as everything has been found.
    """
    missing = {phrase: _pairs(phrase) for phrase in phrases}
    for start in range(0, len(texts), BATCH_TEXTS):
        if not missing:
            break
        tokens = tokenise(texts.slice(start, BATCH_TEXTS))
        words = set(tokens.types.gather(np.flatnonzero(np.bincount(tokens.words))))
        pairs = _used_pairs(tokens, set().union(*missing.values()))
        missing = {
            phrase: needed - pairs
            for phrase, needed in missing.items()
            if phrase not in words and not (needed and needed <= pairs)
        }
    return set(missing)


def _pairs(phrase: str) -> set[Pair]:
    """A phrase's pairs of neighbouring words. In a script without spaces, words are overlapping pairs of characters."""
    if len(phrase) == 3 and " " not in phrase and is_unspaced(phrase[1]):
        return {(phrase[:2], phrase[1:])}
    return set(pairwise(phrase.split(" ")))


def _used_pairs(tokens: Tokens, wanted: set[Pair]) -> set[Pair]:
    """The wanted pairs of words that stand side by side in some clause."""
    number = {word: place for place, word in enumerate(tokens.types.to_list())}
    codes = {number[a] * len(number) + number[b]: (a, b) for a, b in wanted if a in number and b in number}
    if not codes:
        return set()
    found = tokens.words[:-1].astype(np.int64) * len(number) + tokens.words[1:]
    found[tokens.clause_start[1:-1] - 1] = -1
    return {codes[code] for code in np.unique(found[np.isin(found, list(codes))]).tolist()}

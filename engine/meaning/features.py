"""A text as a bag of features: its tokens, those of them that follow a negation, and pairs of neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from ..core.arrays import Array
from ..core.ragged import gather_rows, starts_of
from .encoder import Encoder

PAIR_WEIGHT = 0.7
"""Below 1, so that a pair's correction is shrunk more than a token's."""

PLAIN, NEGATED, FIRST_PAIR = 0, 1, 2
"""A feature's key is context × 2**32 + token. A pair's context is FIRST_PAIR + 1 + the token before, or FIRST_PAIR
where the token opens its text."""

_NEGATIONS = (
    r"not|no|never|nothing|none|nobody|neither|nor|without|cannot|hardly|barely|\w*n['’]t",
    r"(do|does|did|is|was|were|are|has|have|had|ca|wo|could|would|should)nt",
    r"nicht|nichts|nie|kein\w{0,2}|ohne|niet|geen|nooit|zonder|inte|ikke|ingen",
    r"ne|n['’]\w+|pas|jamais|aucune?|rien|sans|non|niente|nessun\w?|senza|nunca|nada|ni|sin|ning[uú]n\w?|não|nem|sem",
    r"не|нет|ни|без|никогда|bez|nu|δεν|tidak|لا|لم|ليس|לא|không",
)
_NEGATION = rf"(?i)^\W*({'|'.join(_NEGATIONS)})\W*$"
"""A word that negates the rest of its text. The student learns what that does, so a false match costs little."""


def contexts_of(keys: Array) -> Array:
    return keys >> 32


def tokens_of(keys: Array) -> Array:
    return keys & 0xFFFFFFFF


def places_among(keys: Array, known: Array) -> Array:
    """Each key's place in `known`, which rises, or -1. `np.isin` would sort all of `known` for every text."""
    if not len(known):
        return np.full(len(keys), -1)
    places = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[places] == keys, places, -1)


@dataclass(frozen=True)
class Features:
    keys: Array
    """(features,) int64, rising: those that the texts use."""
    weights: sparse.csr_array
    """(texts, features) float32. A row's entries are in an order that depends on its own text alone."""
    scale: Array
    """(texts,) float32: the weight of one token, which is 1 / √tokens."""

    @property
    def contexts(self) -> Array:
        return contexts_of(self.keys)

    @property
    def tokens(self) -> Array:
        return tokens_of(self.keys)

    @property
    def of_one_token(self) -> Array:
        return self.contexts < FIRST_PAIR

    def where(self, mask: Array) -> "Features":
        return Features(self.keys[mask], self.weights[:, mask], self.scale)


def features_of(encoder: Encoder, texts: Sequence[str]) -> Features:
    split = pl.Series(texts, dtype=pl.String).str.extract_all(r"\S+")
    word_start = starts_of(split.list.len().to_numpy())
    words = split.filter(split.list.len() > 0).explode()
    distinct = words.unique()
    word_numbers = words.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)
    pieces, piece_start = encoder.tokenise_words(distinct.to_list())
    token_start, places = gather_rows(piece_start, word_numbers)
    tokens, text_start = pieces[places].astype(np.int64), token_start[word_start]
    lengths = np.diff(text_start)

    negations_before = starts_of(distinct.str.contains(_NEGATION).to_numpy()[word_numbers])
    negated_words = negations_before[:-1] > np.repeat(negations_before[word_start[:-1]], np.diff(word_start))
    negated = np.repeat(negated_words, np.diff(token_start))
    before = np.roll(tokens, 1)
    before[text_start[:-1][lengths > 0]] = -1

    every_key = np.stack([PLAIN << 32 | tokens, NEGATED << 32 | tokens, (FIRST_PAIR + 1 + before) << 32 | tokens], 1)
    present = np.ones(every_key.shape, bool)
    present[:, 1] = negated
    scale = (1 / np.sqrt(np.maximum(lengths, 1))).astype(np.float32)
    values = np.repeat(scale, lengths)[:, None] * np.array([1, 1, PAIR_WEIGHT], np.float32)
    keys, columns = np.unique(every_key[present], return_inverse=True)
    row_start = starts_of(2 + negated)[text_start]
    return Features(keys, sparse.csr_array((values[present], columns, row_start), (len(texts), len(keys))), scale)

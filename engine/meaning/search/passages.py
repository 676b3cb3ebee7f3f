"""What searches by meaning start from: clauses with their sentences, and a quick stand-in for their vectors."""

import numpy as np
import polars as pl
from scipy import sparse

from ...core.arrays import Array
from ...text.clause_texts import clause_texts, plain
from ...text.function_words import function_words
from ...text.tokens import Tokens, tokenise
from ..encoder import Encoder
from ..features import PLAIN, Features, features_of
from ..rowwise import times, unit

MOST_CONTEXT = 150
"""A sentence is cut this many characters before and after its clause, since some reviews have no full stops."""
FULL_ECHO = 0.6
"""Tokens whose input vectors have this cosine count as the same word."""
MOST_WORDS = 12
SIGNS = np.array([-1, 1, 0], np.int8)
"""For the polarity model's scores of complaint, praise and neither."""


def passages_of(texts: pl.Series, tokens: Tokens | None = None) -> pl.DataFrame:
    """A row for each clause. `clause` and `sentence` are in the form that is read for meaning.

    The sentence is `text[start:stop]` of the text numbered `review`. Give `tokens` if the texts have already been
    split by opinion.
    """
    texts = texts.cast(pl.String).fill_null("")
    tokens = tokenise(texts, True) if tokens is None else tokens
    reviews, own = texts.to_list(), tokens.clause_span.astype(np.int64)
    spans = np.clip(
        tokens.sentence_spans(np.arange(tokens.clauses)), own[:, :1] - MOST_CONTEXT, own[:, 1:] + MOST_CONTEXT
    )
    table = pl.DataFrame({"review": tokens.clause_review, "start": spans[:, 0], "stop": spans[:, 1]})
    sentences = pl.Series([reviews[review][start:stop] for review, start, stop in table.iter_rows()], dtype=pl.String)
    return table.with_columns(clause=clause_texts(texts, tokens), sentence=plain(sentences))


def token_sums(encoder: Encoder, features: Features) -> Array:
    """The direction of each text's input vectors, which are alike for words of like meaning in any language."""
    tokens = features.where(features.contexts == PLAIN)
    return unit(tokens.weights @ encoder.token_vectors[tokens.tokens].astype(np.float32))


def token_echoes(encoder: Encoder, tokens: Array, asked: str) -> Array:
    """(tokens, words), from 0 to `FULL_ECHO`: how like each token is to each word of substance in what a user asked."""
    words = list(dict.fromkeys(word.strip("?,.!") for word in asked.split())) or [asked]
    words = [word for word in words if word not in function_words()["english"]] or words
    directions = token_sums(encoder, features_of(encoder, words[:MOST_WORDS]))
    return np.asarray(times(unit(encoder.token_vectors[tokens]), directions.T).clip(0, FULL_ECHO))


def best_echoes(rows: sparse.csr_array, echoes: Array) -> Array:
    """(rows, words): each word's best echo among a row's columns."""
    best, used = np.zeros((rows.shape[0], echoes.shape[1]), np.float32), np.diff(rows.indptr) > 0
    best[used] = np.maximum.reduceat(echoes[rows.indices], rows.indptr[:-1][used])
    return best

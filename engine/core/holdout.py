"""Which reviews a fit is tested on, and how it does on them."""

import hashlib

import numpy as np
import polars as pl

from .arrays import Array
from .record import Holdout

HELD_OUT_ONE_IN = 10


def identity_hashes(ids: pl.Series) -> Array:
    """A number per review that depends only on its id, in every release. So no re-fit trains on a held-out review."""
    digests = b"".join([hashlib.blake2s(review.encode(), digest_size=4).digest() for review in ids.to_list()])
    return np.frombuffer(digests, "<u4").astype(np.int64)


def text_hashes(texts: pl.Series) -> Array:
    """(texts,) uint64, the same in every release. A null counts as an empty text."""
    encoded = texts.cast(pl.String).fill_null("").cast(pl.Binary).to_list()
    return np.frombuffer(b"".join([hashlib.blake2b(text, digest_size=8).digest() for text in encoded]), "<u8")


def held_out(hashes: Array) -> Array:
    mask: Array = hashes % HELD_OUT_ONE_IN == 0
    return mask


def holdout_fit(ratings: Array, predicted: Array, mean: float, word_log_likelihood: float | None) -> Holdout | None:
    """The held-out errors, from ratings and predictions that may be NaN. The baseline guesses the training mean."""
    if not len(ratings):
        return None
    known = ~np.isnan(ratings + predicted)
    if not known.any():
        return Holdout(reviews=len(ratings), word_log_likelihood=word_log_likelihood)
    errors, guesses = (ratings - predicted)[known] ** 2, (ratings[known] - mean) ** 2
    spread = ratings[known].var()
    return Holdout(
        reviews=int(known.sum()),
        rmse=np.sqrt(errors.mean()),
        r2=1 - errors.mean() / spread if spread > 0 else None,
        baseline_rmse=np.sqrt(guesses.mean()),
        gain_z=(guesses - errors).mean() * np.sqrt(known.sum()) / max((guesses - errors).std(), 1e-12),
        word_log_likelihood=word_log_likelihood,
    )

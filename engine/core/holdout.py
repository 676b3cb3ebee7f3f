"""Which reviews a fit is tested on, and how it does on them."""

import hashlib

import numpy as np
import polars as pl

from .arrays import Array
from .record import Holdout

HELD_OUT_ONE_IN = 10
TEXTS_AT_ONCE = 50_000


def identity_hashes(ids: pl.Series) -> Array:
    """A number per review that depends only on its id, in every release. So no re-fit trains on a held-out review."""
    return _digests(ids, hashlib.blake2s, 4).view("<u4").astype(np.int64)


def text_hashes(texts: pl.Series) -> Array:
    """(texts,) uint64, the same in every release. A null counts as an empty text."""
    return _digests(texts, hashlib.blake2b, 8).view("<u8")


def _digests(texts: pl.Series, method: type[hashlib.blake2s | hashlib.blake2b], size: int) -> Array:
    encoded = texts.cast(pl.String).fill_null("").cast(pl.Binary)
    blocks = (encoded.slice(start, TEXTS_AT_ONCE).to_list() for start in range(0, len(texts), TEXTS_AT_ONCE))
    joined = (b"".join([method(text, digest_size=size).digest() for text in block]) for block in blocks)
    return np.frombuffer(b"".join(joined), np.uint8)


def held_out(hashes: Array) -> Array:
    mask: Array = hashes % HELD_OUT_ONE_IN == 0
    return mask


def holdout_fit(
    ratings: Array, predicted: Array, from_topics: Array, mean: float, word_log_likelihood: float | None
) -> Holdout | None:
    """The held-out errors, from ratings and predictions that may be NaN. The baseline guesses the training mean."""
    if not len(ratings):
        return None
    known = ~np.isnan(ratings + predicted)
    if not known.any():
        return Holdout(reviews=len(ratings), word_log_likelihood=word_log_likelihood)
    guesses, spread = (ratings[known] - mean) ** 2, ratings[known].var()

    def figures(prefix: str, predictions: Array) -> dict[str, float | None]:
        errors = (ratings - predictions)[known] ** 2
        if np.isnan(errors).any():
            return {}
        gains = guesses - errors
        return {
            f"{prefix}rmse": np.sqrt(errors.mean()),
            f"{prefix}r2": 1 - errors.mean() / spread if spread > 0 else None,
            f"{prefix}gain_z": gains.mean() * np.sqrt(len(gains)) / max(gains.std(), 1e-12),
        }

    return Holdout(
        reviews=int(known.sum()),
        baseline_rmse=np.sqrt(guesses.mean()),
        word_log_likelihood=word_log_likelihood,
        **figures("", predicted) | figures("topics_", from_topics),
    )

"""Takes deleted reviews out of the parts of a fit that only the encoder can read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.errors import EncoderUnavailableError
from ..core.holdout import text_hashes
from ..meaning.features import features_of
from ..meaning.reader import Reader
from ..result.fit import Fit
from ..result.scorer import BATCH_REVIEWS
from .meaning import clause_batches


def forget_meanings(fit: Fit) -> Fit:
    """The fit without any vector, or any token of its student, that none of its reviews has.

    No report shows these, so only a fit that is to be stored needs this. Its reviews score as before.
    Without the encoder there is no telling which tokens are still in use, so the student loses them all. It then
    leaves every clause to the encoder, which is slower and gives nearly the same scores.
    """
    meaning = fit.scorer.meaning
    if meaning and (student := meaning.reader.student):
        reader = replace(meaning.reader, student=student.keeping_only(_used_keys(fit, meaning.reader, student.keys)))
        fit = replace(fit, scorer=replace(fit.scorer, meaning=replace(meaning, reader=reader)))
    return forget_vectors(fit)


def forget_vectors(fit: Fit) -> Fit:
    """The fit with only the vectors of its own reviews' clauses and words. This needs no encoder."""
    meaning, index = fit.scorer.meaning, fit.annotations.index
    if meaning and meaning.words and index:
        meaning = replace(meaning, words=meaning.words.keeping_only(pl.Series(index.words).unique().to_numpy()))
        fit = replace(fit, scorer=replace(fit.scorer, meaning=meaning))
    if fit.vectors is None:
        return fit
    used = _seen(fit.vectors.hashes, map(text_hashes, _clauses(fit)))
    return replace(fit, vectors=fit.vectors.keeping_only(used))


def _used_keys(fit: Fit, reader: Reader, known: Array) -> Array:
    """Those of the `known` features that the fit's reviews are seen to use."""
    try:
        encoder = reader.open().encoder
    except EncoderUnavailableError:
        return known[:0]
    return _seen(known, (features_of(encoder, clauses.unique().to_list()).keys for clauses in _clauses(fit)))


def _clauses(fit: Fit) -> Iterator[pl.Series]:
    """In batches, since a large fit's reviews would not fit in memory once split."""
    for batch in fit.reviews.select("text").iter_slices(BATCH_REVIEWS):
        yield from clause_batches(fit.scorer.split(batch["text"]))


def _seen(known: Array, batches: Iterable[Array]) -> Array:
    """Those of the `known` numbers that are in some batch, in order of size."""
    unseen = known = np.unique(known)
    for batch in batches:
        if not len(unseen := unseen[~np.isin(unseen, batch)]):
            break
    return np.setdiff1d(known, unseen, assume_unique=True)

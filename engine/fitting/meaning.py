"""The meaning stage: the encoder reads the clauses before the sampler runs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.arrays import Array, pack, record_arrays, record_from_arrays, unpack
from ..core.errors import EncoderUnavailableError, InputError
from ..core.holdout import text_hashes
from ..core.progress import Progress
from ..core.settings import NO_ENCODER, FitSettings, default_encoder
from ..meaning.aspect_classifier import Sample
from ..meaning.encoder import open_encoder
from ..meaning.reader import Reader, RememberingEncoder, StoredVectors, fit_reader
from ..meaning.rowwise import unit
from ..models.registry import model_class
from ..result.fit import Fit
from ..result.scorer import BATCH_REVIEWS
from ..sampling.loop import Checkpoints, MemoryCheckpoints
from ..text.clause_texts import clause_texts
from ..text.labelling import SplitTexts
from .clauses import SplitReviews, require_reviews

SAMPLE_CLAUSES, SEARCHED_CLAUSES = 15_000, 300_000
CHECKPOINT, NO_ENCODER_CHECKPOINT = "meaning", "no-encoder"


@dataclass(frozen=True)
class Encoding:
    source: RememberingEncoder | None = None
    store: Checkpoints | None = None
    problem: str | None = None
    """Why the fit has to do without the encoder that it wanted."""


WORDS_ALONE = Encoding()


@dataclass(frozen=True)
class ReadReviews:
    source: RememberingEncoder
    reader: Reader
    texts: SplitTexts
    """Training reviews, or a sample of them."""
    clauses: Array
    """The numbers, in `texts`, of clauses that the encoder itself has read."""
    sample: Sample
    """Those clauses."""


@dataclass(frozen=True)
class _Checkpoint:
    reader: Reader
    last_taught_hash: int
    vectors: StoredVectors


def wanted_encoder(settings: FitSettings) -> str | None:
    if not model_class(settings.model).reads_for_meaning:
        if settings.encoder not in (None, NO_ENCODER):
            raise InputError(f"The model {settings.model} takes no encoder. Leave it out, or choose the model aspects.")
        return None
    name = settings.encoder or default_encoder()
    return None if name == NO_ENCODER else name


def open_encoding(
    settings: FitSettings, previous: Fit | None, store: Checkpoints, threads: int, progress: Progress
) -> Encoding:
    """The first worker to ask decides whether the fit has an encoder, since all its checkpoints depend on that."""
    name = wanted_encoder(settings)
    if name is None:
        return WORDS_ALONE
    if problem := store.load(NO_ENCODER_CHECKPOINT):
        return Encoding(problem=problem.decode())
    try:
        source = RememberingEncoder(open_encoder(name, progress), threads)
    except EncoderUnavailableError as error:
        if store.load(CHECKPOINT):
            raise
        store.save(NO_ENCODER_CHECKPOINT, str(error).encode())
        return Encoding(problem=str(error))
    if previous:
        source.remember(previous.vectors)
    return Encoding(source, store)


def read_for_meaning(reviews: SplitReviews, encoding: Encoding, progress: Progress, share: float) -> ReadReviews | None:
    """Encoding is slow, so its outcome is saved for the other workers, and for a restart.

    The reviews are this `share` of those that the reader will read.
    """
    source, store = encoding.source, encoding.store or MemoryCheckpoints()
    if source is None:
        return None
    data = store.load(CHECKPOINT)
    if saved := record_from_arrays(_Checkpoint, unpack(data)) if data else None:
        source.remember(saved.vectors)
        reader, last_taught = saved.reader, saved.last_taught_hash
    else:
        reader, last_taught = fit_reader(clause_batches(reviews.texts), source, progress, share)
    texts = _sample(reviews)
    clauses = clause_texts(texts.texts, texts.tokens)
    require_reviews(len(clauses))
    encoded = np.flatnonzero(text_hashes(clauses) <= np.uint64(last_taught))[:SAMPLE_CLAUSES]
    sample = Sample(clauses.gather(encoded), unit(source.encode(clauses.gather(encoded))))
    if not saved:
        store.save(CHECKPOINT, pack(record_arrays(_Checkpoint(reader, last_taught, source.used()))))
    return ReadReviews(source, reader, texts, encoded, sample)


def clause_batches(texts: SplitTexts) -> Iterator[pl.Series]:
    for start in range(0, len(texts), BATCH_REVIEWS):
        batch = texts.take(np.arange(start, min(start + BATCH_REVIEWS, len(texts))))
        yield clause_texts(batch.texts, batch.tokens)


def _sample(reviews: SplitReviews) -> SplitTexts:
    rows = chance_order(reviews.texts, np.flatnonzero(~reviews.held_out))
    return reviews.texts.take(rows[: count_within(reviews.texts, rows, SEARCHED_CLAUSES)])


def chance_order(texts: SplitTexts, rows: Array) -> Array:
    """The rows in an order that chance decides, and that a re-fit keeps."""
    return np.asarray(rows[np.argsort(text_hashes(texts.texts.gather(rows)), kind="stable")])


def count_within(texts: SplitTexts, rows: Array, most_clauses: int) -> int:
    """How many of the rows begin within so many clauses."""
    clauses = np.diff(texts.tokens.review_clause_start)[rows]
    return int(np.count_nonzero(np.cumsum(clauses) - clauses < most_clauses))

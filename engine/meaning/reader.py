"""Turns clauses into vectors: by the encoder while they are few, and mostly by its student when they are many."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.special import softmax

from ..core.arrays import Array
from ..core.errors import EncoderUnavailableError
from ..core.holdout import text_hashes
from ..core.machine import thread_count
from ..core.progress import Progress
from ..core.settings import default_encoder
from .clause_classifier import ClauseClassifier
from .encoder import Encoder, open_encoder
from .features import Features, features_of
from .polarity import polarity_model
from .rowwise import unit
from .source import is_folder
from .student import Student, fit_student

ENCODED_CLAUSES = 12_000
"""The encoder reads a sample of this many distinct clauses, to teach the student."""
DOUBTED_CLAUSES = 12_000
"""Then it reads about this many that the student leaves in doubt. A corpus with no more than both needs no student."""
ENCODED_PER_ROOT = 40
"""A very large corpus's sample is this many times the square root of its number of distinct clauses."""
MOST_ENCODED = 60_000
EVERY_HASH = 2**64 - 1
LEAST_STRANGENESS, SURE_COMPLAINT_DOUBT = 0.3, 0.15
"""The student errs a little on familiar tokens too, and a sure complaint still needs a good vector for its theme."""


@dataclass(frozen=True)
class StoredVectors:
    """The encoder's vectors of some texts, which spare a re-fit from encoding them again."""

    encoder_identity: str
    hashes: Array
    """(texts,) uint64."""
    vectors: Array
    """(texts, dimensions) float16."""

    def keeping_only(self, hashes: Array) -> Self:
        kept = np.isin(self.hashes, hashes)
        return replace(self, hashes=self.hashes[kept], vectors=self.vectors[kept])

    def joined(self, other: Self) -> Self:
        new = other.keeping_only(np.setdiff1d(other.hashes, self.hashes))
        return replace(self, hashes=np.append(self.hashes, new.hashes), vectors=np.vstack([self.vectors, new.vectors]))


class RememberingEncoder:
    """Encodes each text once. Safe to share between threads."""

    def __init__(self, encoder: Encoder, threads: int) -> None:
        self.encoder, self.threads = encoder, threads
        self._known: dict[int, Array] = {}
        self._used: set[int] = set()
        self._lock = threading.Lock()

    def remember(self, *sets: StoredVectors | None) -> None:
        for stored in sets:
            if stored and stored.encoder_identity == self.encoder.identity:
                self._known.update(zip(stored.hashes.tolist(), stored.vectors, strict=True))

    def encode(self, texts: pl.Series, progress: Progress | None = None) -> Array:
        """(texts, dimensions), rounded to float16 so that a stored vector equals a new one."""
        hashes = text_hashes(texts).tolist()
        with self._lock:  # The encoder has threads of its own.
            new = [at for at, one in enumerate(hashes) if one not in self._known]
            vectors = self.encoder.encode(texts.gather(new).to_list(), self.threads, progress).astype(np.float16)
            self._known.update(zip((hashes[at] for at in new), vectors, strict=True))
            self._used.update(hashes)
            return self._rows(hashes)

    def used(self) -> StoredVectors:
        """The vectors that `encode` has given."""
        hashes = sorted(self._used)
        return StoredVectors(self.encoder.identity, np.array(hashes, np.uint64), self._rows(hashes))

    def _rows(self, hashes: list[int]) -> Array:
        return np.array([self._known[one] for one in hashes], np.float16).reshape(-1, self.encoder.dimensions)


@dataclass(frozen=True)
class Readings:
    """Of some clauses. Clauses with the same text share a row."""

    row: Array
    """(clauses,)."""
    hashes: Array
    vectors: Array
    """(rows, dimensions) float32, of length one."""
    features: Features


@dataclass(frozen=True)
class Reader:
    """Who reads a clause depends on its text alone, and so does its vector."""

    encoder_name: str
    encoder_identity: str
    last_encoded_hash: int = EVERY_HASH
    """The encoder reads texts whose hash is at most this, and those that are unfamiliar to the student."""
    student: Student | None = None
    most_doubt: float = np.inf
    """Past this, the student's reading is not good enough to tell a complaint by."""

    def open(self, threads: int | None = None) -> RememberingEncoder:
        """An operator's folder stands in for the encoder that the fit named, if it holds the same weights."""
        with suppress(EncoderUnavailableError):
            if is_folder(name := default_encoder()) and (given := open_encoder(name)).identity == self.encoder_identity:
                return RememberingEncoder(given, thread_count(threads))
        if (named := open_encoder(self.encoder_name)).identity != self.encoder_identity:
            raise EncoderUnavailableError(
                f"The encoder {self.encoder_name} has other weights than the one that this model was fitted with. "
                "Restore that encoder, or fit again."
            )
        return RememberingEncoder(named, thread_count(threads))

    def read(
        self, clauses: pl.Series, source: RememberingEncoder, polarity: ClauseClassifier | None = None
    ) -> Readings:
        """With `polarity`, the encoder also reads the clauses whose polarity the student leaves in doubt."""
        hashes, first, row = np.unique(text_hashes(clauses), return_index=True, return_inverse=True)
        texts = clauses.gather(first)
        features = features_of(source.encoder, texts.to_list())
        if self.student is None:
            return Readings(row, hashes, unit(source.encode(texts)), features)
        vectors = self.student.encode(source.encoder, features)
        exact = (hashes <= np.uint64(self.last_encoded_hash)) | self.student.unfamiliar(features)
        if polarity:
            exact |= _doubts(self.student, polarity, vectors, features) > self.most_doubt
        vectors[exact] = source.encode(texts.filter(exact))
        return Readings(row, hashes, unit(vectors), features)


def _doubts(student: Student, polarity: ClauseClassifier, vectors: Array, features: Features) -> Array:
    """(texts,): greatest for a text that may or may not be a complaint, in words that the student hardly knows."""
    complaint = softmax(polarity.scores(unit(vectors), features), axis=1)[:, 0]
    strangeness = LEAST_STRANGENESS + student.unfamiliar_share(features) / features.scale
    return np.asarray(strangeness * np.sqrt(complaint * (1 + SURE_COMPLAINT_DOUBT - complaint)))


def fit_reader(
    batches: Iterator[pl.Series], source: RememberingEncoder, progress: Progress, share: float = 1.0
) -> tuple[Reader, int]:
    """For a corpus of which these batches of clauses are this `share`. Also the highest hash that the encoder read.

    The encoder's sample has the lowest hashes, so a re-fit's is mostly the same.
    """
    seen, sample = [], pl.DataFrame(schema={"hash": pl.UInt64, "text": pl.String})
    for clauses in batches:
        batch = pl.DataFrame({"hash": text_hashes(clauses), "text": clauses})
        seen.append(batch["hash"])
        sample = pl.concat([sample, batch]).unique("hash").bottom_k(MOST_ENCODED + DOUBTED_CLAUSES, by="hash")
    hashes, encoder = pl.concat(seen), source.encoder
    distinct = hashes.n_unique()
    # Unseen clauses come at about the rate of those that were seen once (Good 1953).
    in_corpus = distinct + int(hashes.is_unique().sum()) * (1 / share - 1)
    if in_corpus <= ENCODED_CLAUSES + DOUBTED_CLAUSES:
        source.encode(sample["text"], progress)
        return Reader(encoder.name, encoder.identity), EVERY_HASH
    size = min(max(ENCODED_CLAUSES, round(ENCODED_PER_ROOT * distinct**0.5)), MOST_ENCODED, distinct * 9 // 10 + 1)
    sample = sample.sort("hash")
    taught, others = sample.head(size), sample["text"][min(size, distinct - 1) :]
    vectors = source.encode(taught["text"], lambda done, stage: progress(done / 2, stage))
    student = fit_student(encoder, taught["text"].to_list(), vectors.astype(np.float32))

    features = features_of(encoder, others.to_list())
    doubts = _doubts(student, polarity_model(encoder, source.threads), student.encode(encoder, features), features)
    doubts[student.unfamiliar(features)] = 0  # The encoder reads these in any case.
    most_doubt = float(np.quantile(doubts, 1 - DOUBTED_CLAUSES / (in_corpus - size)))
    source.encode(others.filter(doubts > most_doubt), lambda done, stage: progress((1 + done) / 2, stage))
    # Beyond a sample, a low hash is no sign that the encoder has already read the clause.
    last_taught = taught["hash"][-1]
    return Reader(encoder.name, encoder.identity, last_taught if share == 1 else 0, student, most_doubt), last_taught
